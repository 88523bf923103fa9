//! The record: a batch's claims and its dead man's switch.
//!
//! This is the stored format and how to read it. The rules for changing it are the runner's.

mod branch;
mod consistency;
mod entry;
mod jobs;
mod told;

use std::collections::BTreeMap;
use std::fmt;

pub use branch::{BRANCH, blocked_write, commit_message, first_commit, first_tree};
use chrono::NaiveDate;
pub use entry::{Entry, EntryState, Holder, Redone, STEPS, TaskRow, TaskState};
use serde::{Deserialize, Serialize};
pub use told::Told;

pub use self::jobs::{BEGIN_JOB, CANCELLED_JOB, FINISH_JOB, IN_PARTS, Jobs};
use crate::github::{Contents, Reply};
use crate::slot::Slot;
use crate::text::sanitize;
use crate::time::Timestamp;

/// The format that this release reads and writes.
pub const VERSION: u32 = 1;
/// Two months of a daily batch, which is twice as long as GitHub offers a re-run.
pub const KEPT_CLAIMS: usize = 60;

/// A record's file, on [`BRANCH`] or in a state folder.
pub fn path(batch: &str, environment: Environment) -> String {
    format!("{batch}.{environment}.json")
}

/// Which systems a run writes to. Each has a record of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Environment {
    Dev,
    Prod,
}

impl Environment {
    pub const ALL: &[(Self, &str)] =
        &[(Self::Dev, "The test systems"), (Self::Prod, "The real systems")];
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dev => "dev",
            Self::Prod => "prod",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub batch: String,
    pub environment: Environment,
    /// Counts the writes. GitHub's `sha` names content, so no two versions may read the same; and
    /// a lower number than one already seen gives a stale read away.
    pub revision: u64,
    pub created_at: Timestamp,
    pub last_success: Option<Success>,
    /// Past this, with no newer success, the batch is overdue.
    pub next_deadline: Option<Timestamp>,
    /// When the present trouble began. It ends when the newest slot has succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing_since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub told: Option<Told>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pruned: Option<Pruned>,
    /// Whether the runner that wrote last reads the skips. One that does not drops this field.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub heeds_skips: bool,
    /// The revision that the skips beside it have reached, so that a relay knows when to read them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub skips_revision: u64,
    /// Oldest slot first.
    pub claims: Vec<Entry>,
    /// Slots that came while another was running, oldest first.
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    /// By task.
    #[serde(default)]
    pub failures: BTreeMap<String, Failures>,
    /// By task: everything before this instant has been taken in.
    #[serde(default)]
    pub watermarks: BTreeMap<String, Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Success {
    pub slot: Slot,
    pub finished_at: Timestamp,
    pub run_id: Option<String>,
    pub run_url: Option<String>,
}

/// How far claims have been dropped. Nobody can tell any more whether a slot up to here ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pruned {
    pub through: Timestamp,
    /// The latest date of a dropped claim that was not a one-off.
    pub date: Option<NaiveDate>,
    /// The latest date that a dropped claim took whole.
    pub taken_date: Option<NaiveDate>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub slot: Slot,
    pub date: NaiveDate,
    pub takes_date: bool,
    pub at: Timestamp,
    /// The slot that was running.
    pub behind: Slot,
    pub run_id: Option<String>,
    pub run_url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failures {
    pub count: u64,
    /// What `count` was at the last digest.
    pub digested: u64,
    /// Oldest first.
    pub recent: Vec<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub slot: Slot,
    pub at: Timestamp,
    pub reason: String,
    pub exit_code: Option<i32>,
    pub run_id: Option<String>,
    /// The end of what the task printed; only with `include_output`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Record {
    /// Orders the copies of a record, also of one that was deleted and made again.
    pub fn edition(&self) -> (Timestamp, u64) {
        (self.created_at, self.revision)
    }

    pub fn new(batch: &str, environment: Environment, now: Timestamp) -> Self {
        Self {
            version: VERSION,
            batch: batch.to_owned(),
            environment,
            revision: 0,
            created_at: now,
            last_success: None,
            next_deadline: None,
            failing_since: None,
            told: None,
            pruned: None,
            heeds_skips: false,
            skips_revision: 0,
            claims: Vec::new(),
            skipped: Vec::new(),
            failures: BTreeMap::new(),
            watermarks: BTreeMap::new(),
        }
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let damaged = |error: serde_json::Error| {
            format!(
                "the record is damaged ({}); restore its last valid version",
                sanitize(&error.to_string())
            )
        };
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(bytes);
        let Header { version } = serde_json::from_str(&text).map_err(damaged)?;
        if version > VERSION {
            return Err(format!(
                "the record has format version {version} and this release knows only {VERSION}; \
                 upgrade this program"
            ));
        }
        serde_json::from_str(&text).map_err(damaged)
    }

    /// A line for each value, so that a commit's diff shows what changed.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// Reads a 200 from `GET …/contents/PATH?ref=…`. Gives the blob's `sha` too.
    pub fn from_contents(reply: &Reply) -> Result<(Self, String), String> {
        let contents: Contents = reply.json()?;
        if contents.is_too_large() {
            return Err("the record is over 1 MB, more than `runner` ever writes; restore its \
                        last valid version"
                .to_owned());
        }
        Ok((Self::from_json(&contents.bytes()?)?, contents.sha))
    }

    /// Whether a claim on this slot may be among those that have been dropped.
    pub fn has_forgotten(&self, at: Timestamp, date: NaiveDate, takes_date: bool) -> bool {
        self.pruned.is_some_and(|pruned| {
            let by_date = if takes_date { pruned.date } else { pruned.taken_date };
            at <= pruned.through || Some(date) <= by_date
        })
    }

    /// Whether a claim on a slot this old could only be kept by dropping a newer one.
    pub fn has_no_room_before(&self, at: Timestamp) -> bool {
        self.claims.iter().filter(|entry| entry.slot.at > at).count() >= KEPT_CLAIMS
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::{Expected, State, by_record};

    /// As the first release wrote it. Every later one must read it.
    const FIRST_FORMAT: &str = r#"{
        "version": 1, "batch": "daily", "environment": "prod", "revision": 4,
        "created_at": "2026-07-13T12:15:09Z", "last_success": null, "next_deadline": null,
        "claims": [{
            "slot": "daily@2026-07-13T12:15:00Z", "date": "2026-07-13", "takes_date": true,
            "state": "cancelled", "claimed_at": "2026-07-13T12:15:09Z",
            "finished_at": "2026-07-14T13:00:00Z",
            "holder": { "run_id": "7", "attempt": 1, "run_url": null, "token": "t", "writes": 1,
                "started_at": "2026-07-13T12:15:09Z", "expires_at": "2026-07-15T12:15:09Z" },
            "tasks": { "sum": { "state": "interrupted" } }
        }],
        "skipped": [{
            "slot": "daily@2026-07-14T12:15:00Z", "date": "2026-07-14", "takes_date": false,
            "at": "2026-07-14T12:15:05Z", "behind": "daily@2026-07-13T12:15:00Z",
            "run_id": "8", "run_url": null
        }]
    }"#;

    #[test]
    fn a_slot_is_found_by_its_instant_or_by_a_date_taken_whole() {
        let record = Record::from_json(FIRST_FORMAT.as_bytes()).unwrap();
        let state = |at: &str| {
            let (slot, params) = (Slot::new("daily", at.parse().unwrap()), &BTreeMap::new());
            let date = slot.at.date_naive();
            let slot =
                Expected { slot: &slot, date, is_only_of_date: true, occurrence: None, params };
            by_record(&slot, &record, None).map(|verdict| verdict.state)
        };
        assert_eq!(state("2026-07-13T12:15:00Z"), Some(State::Cancelled));
        assert_eq!(state("2026-07-13T12:00:00Z"), Some(State::Cancelled));
        assert_eq!(state("2026-07-14T12:15:00Z"), Some(State::TurnedAway));
        assert_eq!(state("2026-07-14T12:00:00Z"), None);
        assert_eq!(Record::from_json(record.to_json().as_bytes()).unwrap(), record);
    }

    #[test]
    fn what_cannot_be_read_is_never_an_empty_record() {
        assert!(Record::from_json(br#"{"version": 2}"#).unwrap_err().contains("upgrade"));
        for damaged in ["", "{}", r#"{"version": 1}"#] {
            assert!(Record::from_json(damaged.as_bytes()).unwrap_err().contains("damaged"));
        }
        let body = br#"{"sha": "s", "encoding": "none", "content": ""}"#.to_vec();
        let reply = Reply { status: http::StatusCode::OK, headers: http::HeaderMap::new(), body };
        assert!(Record::from_contents(&reply).unwrap_err().contains("over 1 MB"));
    }
}
