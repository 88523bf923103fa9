//! Seeded histories with known truth, played into the real store, and into naive stand-ins for it
//! to show that the histories are hard enough.
//!
//! `INBOX_SEEDS=0..500 cargo test --workspace --lib simulation` plays more, or one again.

mod feed;
mod rounding;

use std::collections::BTreeMap;
use std::ops;

use shared::time::Span;

use self::feed::{History, Tally, history, instant, spell};
use super::key::Key;
use super::matching::tests::by_the_book;
use super::range::{Moment, Range, Standing};
use super::request::{Fetch, Status};
use super::{Config, Request, Store};

const SEEDS: ops::Range<u64> = 0..24;

fn seeds() -> ops::Range<u64> {
    let Ok(seeds) = std::env::var("INBOX_SEEDS") else { return SEEDS };
    let (first, end) = seeds.split_once("..").expect("INBOX_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn config(history: &History) -> Config {
    let mut config = Config::default();
    config.settings.slack = Span(history.slack);
    config
}

fn parse(body: &str, config: &Config) -> Request {
    Request::parse(body.as_bytes(), config, instant(1_000_000)).unwrap()
}

fn tally<'a>(rows: impl IntoIterator<Item = (&'a Key, &'a str, Moment)>) -> Tally {
    let mut tally = Tally::new();
    for (key, values, until) in rows {
        let (_, target) = key.parts().next().unwrap();
        let values: BTreeMap<String, i64> = serde_json::from_str(values).unwrap();
        *tally.entry((target.clone(), values["price"], spell(until.into()))).or_default() += 1;
    }
    tally
}

/// What a batch has in the end, when it reads on from its cursor after every request.
fn play(history: &History) -> Tally {
    let config = config(history);
    let mut store = Store::in_memory(&config).unwrap();
    let mut handed: Vec<super::store::Entry> = Vec::new();
    for delivery in &history.deliveries {
        let request = parse(&delivery.body, &config);
        let added = match delivery.crash_after {
            Some(writes) => store.add_but_crash(&request, writes).map_or(0, |answer| answer.added),
            None => store.add(&request, None, instant(0)).unwrap().added,
        };
        let rows = store.rows_after(handed.last().map(|row| row.cursor).unwrap_or_default());
        assert_eq!(rows.len(), added);
        handed.extend(rows);
    }
    tally(
        handed.iter().map(|row| (&row.key, row.values.as_ref().unwrap().get(), row.until.unwrap())),
    )
}

#[test]
fn the_inbox_ends_with_exactly_the_true_rows() {
    for seed in seeds() {
        let history = history(seed);
        assert_eq!(play(&history), history.truth, "INBOX_SEEDS={seed}..{}", seed + 1);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    /// Old rows are thrown out before matching, which leaves their twins free.
    OldRowsSitOut,
    /// One stored row answers for any number of arrivals.
    NotOneToOne,
    PartialMovesWatermark,
}

/// One key of an inbox in memory that has a [`Flaw`].
#[derive(Default)]
struct Naive {
    watermark: Option<Moment>,
    rows: BTreeMap<String, Vec<Range>>,
}

impl Naive {
    fn take(&mut self, fetch: &Fetch, flaw: Option<Flaw>) {
        let mut equal: BTreeMap<&str, (Vec<Range>, Vec<bool>)> = BTreeMap::new();
        for row in &fetch.rows {
            let when = row.when.unwrap();
            let is_old = when.against(self.watermark) == Standing::Old;
            if !(is_old && flaw == Some(Flaw::OldRowsSitOut)) {
                equal.entry(&row.values.json).or_default().extend([(when.range, is_old)]);
            }
        }
        for (values, (arriving, is_old)) in equal {
            let stored = self.rows.entry(values.to_owned()).or_default();
            let twins = match flaw {
                Some(Flaw::NotOneToOne) => {
                    arriving.iter().map(|row| by_the_book(&[*row], stored)[0]).collect()
                }
                _ => by_the_book(&arriving, stored),
            };
            let added = (0..arriving.len()).filter(|&row| twins[row].is_none() && !is_old[row]);
            stored.extend(added.map(|row| arriving[row]));
        }
        if fetch.status == Status::Complete
            || (fetch.status == Status::Partial && flaw == Some(Flaw::PartialMovesWatermark))
        {
            self.watermark = self.watermark.max(Some(fetch.fetched_at));
        }
    }
}

fn play_naively(history: &History, flaw: Option<Flaw>) -> Tally {
    let config = config(history);
    let mut keys: BTreeMap<Key, Naive> = BTreeMap::new();
    for delivery in history.deliveries.iter().filter(|delivery| delivery.crash_after.is_none()) {
        for fetch in parse(&delivery.body, &config).fetches {
            keys.entry(fetch.key.clone()).or_default().take(&fetch, flaw);
        }
    }
    tally(keys.iter().flat_map(|(key, naive)| {
        naive.rows.iter().flat_map(move |(values, ranges)| {
            ranges.iter().map(move |range| (key, values.as_str(), range.until))
        })
    }))
}

#[test]
fn the_simulation_catches_naive_matching() {
    let total = |tally: &Tally| tally.values().sum::<usize>();
    for flaw in [Flaw::OldRowsSitOut, Flaw::NotOneToOne, Flaw::PartialMovesWatermark] {
        // On a history that the stand-in gets right otherwise, the flaw is what loses the rows.
        let caught = SEEDS.map(history).any(|history| {
            total(&play_naively(&history, Some(flaw))) < total(&history.truth)
                && play_naively(&history, None) == history.truth
        });
        assert!(caught, "{flaw:?} went unnoticed");
    }
}
