//! The times at which a person has said that a batch is not to run.
//!
//! They are a file of their own beside the record, which only relays write. A runner that knows
//! nothing of them neither erases them nor trips over them.

use std::ops::RangeInclusive;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::github::{Contents, Reply};
use crate::record::Environment;
use crate::text::sanitize;
use crate::time::Timestamp;

/// The format that this release reads and writes.
const VERSION: u32 = 1;
/// Of one batch. More than a daily batch has slots in the time for which skips are kept.
pub const MAX_SKIPS: usize = 500;
/// How long a skip is kept after its end: as long as the ledger keeps its slots.
pub const KEPT_FOR: TimeDelta = TimeDelta::days(400);
const SECOND: TimeDelta = TimeDelta::seconds(1);

/// The file's name, on [`crate::record::BRANCH`].
pub fn path(batch: &str, environment: Environment) -> String {
    format!("{batch}.{environment}.skips.json")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skips {
    /// Counts the changes, so that a stale read gives itself away.
    pub revision: u64,
    /// Oldest first. No two overlap.
    pub skips: Vec<Skip>,
}

/// A span of time rather than slots, so that it holds for every sender and through an edit of the schedule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skip {
    pub from: Timestamp,
    /// Its last second.
    pub to: Timestamp,
    /// The first slot after it, for a runner that lacks the schedule or its days off.
    pub next: Option<Timestamp>,
    pub reason: String,
    pub by: Option<String>,
    /// When it was made.
    pub at: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    version: u32,
    #[serde(flatten)]
    rest: T,
}

impl Skip {
    /// `stocktaking (by ana)`
    pub fn note(&self) -> String {
        match &self.by {
            Some(by) => format!("{} (by {})", sanitize(&self.reason), sanitize(by)),
            None => sanitize(&self.reason),
        }
    }

    pub fn overlaps(&self, span: &RangeInclusive<Timestamp>) -> bool {
        self.from <= *span.end() && *span.start() <= self.to
    }
}

impl Skips {
    pub fn is_unused(&self) -> bool {
        self.revision == 0
    }

    pub fn covering(&self, at: Timestamp) -> Option<&Skip> {
        self.skips.iter().find(|skip| skip.overlaps(&(at..=at)))
    }

    /// The slot `at` if it is to run, or else the first after it that is. `after` gives the slot
    /// that follows a skip.
    pub fn first_to_run(
        &self,
        mut at: Timestamp,
        after: impl Fn(&Skip) -> Option<Timestamp>,
    ) -> Option<Timestamp> {
        while let Some(skip) = self.covering(at) {
            at = after(skip).filter(|next| *next > skip.to)?;
        }
        Some(at)
    }

    /// Takes `span` out of every skip, which may split one in two.
    pub fn remove(&mut self, span: &RangeInclusive<Timestamp>) {
        let parts = self.skips.drain(..).flat_map(|skip| {
            let before = Skip { to: skip.to.min(*span.start() - SECOND), ..skip.clone() };
            [before, Skip { from: skip.from.max(*span.end() + SECOND), ..skip }]
        });
        self.skips = parts.filter(|part| part.from <= part.to).collect();
    }

    /// It takes the place of any earlier skip of the same time.
    pub fn add(&mut self, skip: Skip) {
        self.remove(&(skip.from..=skip.to));
        self.skips.insert(self.skips.partition_point(|other| other.from < skip.from), skip);
    }

    /// What cannot be read is never taken for no skips.
    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Anything {}
        let damaged = |why: &dyn std::fmt::Display| {
            let why = sanitize(&why.to_string());
            format!("the file of skips is damaged ({why}); restore its last valid version")
        };
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(bytes);
        let File { version, rest: Anything {} } =
            serde_json::from_str(&text).map_err(|error| damaged(&error))?;
        if version > VERSION {
            return Err(format!(
                "the file of skips has format version {version} and this release knows only \
                 {VERSION}; upgrade this program"
            ));
        }
        let skips: Self = serde_json::from_str(&text).map_err(|error| damaged(&error))?;
        let is_sane = |at: Timestamp| (0..=253_402_300_799).contains(&at.timestamp());
        let times = |skip: &Skip| [skip.from, skip.to, skip.next.unwrap_or(skip.to)];
        if skips.skips.len() > MAX_SKIPS {
            Err(damaged(&format_args!("it has over {MAX_SKIPS} skips")))
        } else if !skips.skips.iter().flat_map(times).all(is_sane) {
            Err(damaged(&"it has a time outside the years 1970 to 9999"))
        } else {
            Ok(skips)
        }
    }

    pub fn to_json(&self) -> String {
        let file = File { version: VERSION, rest: self };
        serde_json::to_string_pretty(&file).expect("every key is a string") + "\n"
    }

    /// Reads a 200 from `GET …/contents/PATH?ref=…`. Gives the blob's `sha` too.
    pub fn from_contents(reply: &Reply) -> Result<(Self, String), String> {
        let contents: Contents = reply.json()?;
        Ok((Self::from_json(&contents.bytes()?)?, contents.sha))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(day: u32) -> Timestamp {
        format!("2026-07-{day:02}T00:00:00Z").parse().unwrap()
    }

    fn skip(first: u32, last: u32, reason: &str) -> Skip {
        let (from, next, reason) = (day(first), day(last + 1), reason.to_owned());
        Skip { from, to: next - SECOND, next: Some(next), reason, by: None, at: day(1) }
    }

    #[test]
    fn a_later_word_replaces_just_its_own_days() {
        let mut skips = Skips::default();
        skips.add(skip(10, 15, "a"));
        skips.add(skip(12, 12, "b"));
        skips.remove(&(day(14)..=day(15) - SECOND));
        let reason = |it| skips.covering(day(it)).map_or("-", |skip| &skip.reason);
        assert_eq!((9..=16).map(reason).collect::<String>(), "-aaba-a-");
        assert!(skips.skips.is_sorted_by(|one, next| one.to < next.from));
    }

    #[test]
    fn skips_that_touch_are_passed_together() {
        let skips = Skips { revision: 1, skips: vec![skip(10, 11, "a"), skip(12, 12, "b")] };
        assert_eq!(skips.first_to_run(day(9), |skip| skip.next), Some(day(9)));
        assert_eq!(skips.first_to_run(day(10), |skip| skip.next), Some(day(13)));
        assert_eq!(skips.first_to_run(day(10), |skip| Some(skip.from)), None);
    }

    #[test]
    fn what_cannot_be_read_is_never_no_skips() {
        let skips = Skips { revision: 1, skips: vec![skip(10, 11, "a")] };
        let saved = format!("\u{feff}{}", skips.to_json().replace('\n', "\r\n"));
        assert_eq!(Skips::from_json(saved.as_bytes()), Ok(skips));
        assert!(Skips::from_json(br#"{"version": 2}"#).unwrap_err().contains("upgrade"));
        for damaged in ["", "{}", r#"{"version": 1}"#, &saved.replace("2026", "+202600")] {
            assert!(Skips::from_json(damaged.as_bytes()).unwrap_err().contains("damaged"));
        }
    }
}
