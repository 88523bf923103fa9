//! Pairing arriving rows with stored rows of the same key and values, one to one.
//!
//! Both sides are taken by earliest end. That pairs as many as can be paired, so nothing is
//! doubled, and leaves over the latest arrivals, which are the ones that can be new. Old rows take
//! part like any other: left out, their twins would be free for a boundary row to take.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::range::{Moment, Range, Standing};
use super::when::When;

/// A stored row, as matching sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Twin {
    pub(super) id: i64,
    pub(super) range: Range,
}

/// A place among stored rows, which are in order of their end and then their id.
pub(super) type Place = (Moment, i64);

impl Twin {
    pub(super) fn place(self) -> Place {
        (self.range.until, self.id)
    }
}

/// The twin of each arriving range, if it has one.
///
/// `next` gives the first stored row after a place, and need not look past the instant given with
/// it. No stored range is wider than `widest`. Only stored rows near an unpaired arrival are asked
/// for, however many there are.
pub(super) fn pair<E>(
    arriving: &[Range],
    widest: TimeDelta,
    mut next: impl FnMut(Place, Moment) -> Result<Option<Twin>, E>,
) -> Result<Vec<Option<Twin>>, E> {
    let mut twins = vec![None; arriving.len()];
    let mut ahead: Vec<(usize, Range)> = arriving.iter().copied().enumerate().collect();
    ahead.sort_by_key(|(_, range)| range.after);
    let mut ahead = ahead.into_iter().peekable();
    // Each round jumps to the earliest start that is left, and goes on while anything waits.
    while let Some(&(_, Range { after: start, .. })) = ahead.peek() {
        let mut place = (start, i64::MAX);
        // Unpaired arrivals that start before the next stored row ends, by their end.
        let mut waiting = BTreeSet::new();
        while let Some((index, row)) = ahead.next_if(|(_, row)| row.after == start) {
            waiting.insert((row.until, row.after, index));
        }
        while let Some(&(last_end, ..)) = waiting.last()
            && let Some(twin) = next(place, last_end + widest)?
        {
            let Range { after, until } = twin.range;
            while let Some((index, row)) = ahead.next_if(|(_, row)| row.after < until) {
                waiting.insert((row.until, row.after, index));
            }
            // The first to end later than the twin starts.
            if let Some(&found @ (.., index)) = waiting.range((after, until, 0)..).next() {
                waiting.remove(&found);
                twins[index] = Some(twin);
            }
            // No stored row from here on starts early enough for these.
            while waiting.first().is_some_and(|(end, ..)| *end + widest <= until) {
                waiting.pop_first();
            }
            place = twin.place();
        }
    }
    Ok(twins)
}

/// The twins that must start earlier from now on, given what [`pair`] found for `arriving`.
///
/// Up to the watermark every event is stored, so pairs in order are the true pairs. Past it,
/// partial fetches leave holes: an earlier event may take a twin whose own event is then added
/// again. The count is right, but the twin now stands for the earlier event, which has to find it
/// in later fetches. A wider twin can also be taken by a row that is new, so only those are
/// stretched that may have been passed down in this way from an added row.
pub(super) fn stretched(
    arriving: &[When],
    twins: &[Option<Twin>],
    watermark: Option<Moment>,
) -> Vec<Twin> {
    let rows = || arriving.iter().zip(twins);
    let added =
        rows().filter(|(row, twin)| twin.is_none() && row.against(watermark) != Standing::Old);
    // The earliest start among the rows whose own twin may have gone to another.
    let Some(mut reach) = added.map(|(row, _)| row.range.after).min() else { return Vec::new() };
    let mut pairs: Vec<(Moment, Twin)> =
        rows().filter_map(|(row, twin)| Some((row.range.after, (*twin)?))).collect();
    pairs.sort_by_key(|(_, twin)| Reverse(twin.place()));
    let mut stretched = Vec::new();
    for (after, Twin { id, range }) in pairs {
        if range.until <= reach || range.against(watermark) == Standing::Old {
            break;
        }
        reach = reach.min(after);
        if after < range.after {
            stretched.push(Twin { id, range: Range { after, ..range } });
        }
    }
    stretched
}

/// How a row that found no twin speaks against the chosen rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Misfit {
    /// The other rounding finds it a twin that no row has taken.
    HasTwin,
    /// It is old, yet no fetch before the watermark showed it. By the other rounding it is not old.
    MayBeNew,
}

/// Each row's misfit, given what [`pair`] found by the chosen rounding and by either.
pub(super) fn misfits(
    arriving: &[When],
    [chosen, either]: [&[Option<Twin>]; 2],
    watermark: Option<Moment>,
) -> Vec<Option<Misfit>> {
    let pairs_more = either.iter().flatten().count() > chosen.iter().flatten().count();
    let misfit = |(row, twins): (&When, (&Option<Twin>, &Option<Twin>))| match twins {
        (None, Some(_)) if pairs_more => Some(Misfit::HasTwin),
        (None, _) if row.is_old_by_rounding(watermark) => Some(Misfit::MayBeNew),
        _ => None,
    };
    arriving.iter().zip(chosen.iter().zip(either)).map(misfit).collect()
}

#[cfg(test)]
pub(super) mod tests {
    use std::convert::Infallible;

    use shared::time::Timestamp;

    use super::*;

    fn range(after: i64, until: i64) -> Range {
        let [after, until] =
            [after, until].map(|at| Timestamp::from_timestamp(at, 0).unwrap().into());
        Range { after, until }
    }

    /// The index of each arrival's twin in `stored`, and how many stored rows were asked for.
    fn paired(arriving: &[Range], stored: &[Range]) -> (Vec<Option<usize>>, usize) {
        let mut twins: Vec<Twin> =
            (0..).zip(stored).map(|(id, &range)| Twin { id, range }).collect();
        twins.sort_by_key(|twin| twin.place());
        let widest = stored.iter().map(|range| range.width()).max().unwrap_or_default();
        let mut asked = 0;
        let Ok(found) = pair(arriving, widest, |place, horizon| {
            asked += 1;
            let next = twins.partition_point(|twin| twin.place() <= place);
            Ok::<_, Infallible>(twins.get(next).copied().filter(|twin| twin.range.until <= horizon))
        });
        (found.into_iter().map(|twin| twin.map(|twin| twin.id as usize)).collect(), asked)
    }

    /// The rule as the manual states it, with no thought for speed.
    pub(crate) fn by_the_book(arriving: &[Range], stored: &[Range]) -> Vec<Option<usize>> {
        let mut order: Vec<usize> = (0..arriving.len()).collect();
        order.sort_by_key(|&index| (arriving[index].until, arriving[index].after));
        let mut free: Vec<usize> = (0..stored.len()).collect();
        free.sort_by_key(|&id| stored[id].until);
        let mut twins = vec![None; arriving.len()];
        for index in order {
            let row = arriving[index];
            let overlaps =
                |&id: &usize| stored[id].after < row.until && row.after < stored[id].until;
            twins[index] = free.iter().position(overlaps).map(|found| free.remove(found));
        }
        twins
    }

    #[test]
    fn the_sweep_pairs_as_the_rule_says() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let [arriving, stored] = [(); 2].map(|()| {
                let ranges = (0..rng.usize(..10)).map(|_| (rng.i64(0..25), rng.i64(1..8)));
                ranges.map(|(after, width)| range(after, after + width)).collect::<Vec<_>>()
            });
            assert_eq!(
                paired(&arriving, &stored).0,
                by_the_book(&arriving, &stored),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn the_work_does_not_grow_with_what_is_stored() {
        let spread = (0..10_000).map(|at| range(at * 10, at * 10 + 5));
        let stored: Vec<Range> = spread.chain([range(500, 505); 10_000]).collect();
        let arriving =
            [range(6, 9), range(500, 505), range(90_000, 90_005), range(200_000, 200_001)];
        let (twins, asked) = paired(&arriving, &stored);
        assert_eq!(twins, [None, Some(50), Some(9000), None]);
        assert!(asked <= 2 * arriving.len(), "{asked}");
    }
}
