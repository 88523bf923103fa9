//! A slot's row as the ledger keeps it: flat JSON, of format 1.

use chrono::NaiveDate;
use model::slot::Slot;
use model::time::Timestamp;
use model::verdict::RunInfo;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::need::Needs;
use super::phase::{Phase, Tries};
use super::repairs::Repairs;
use super::row::{Problem, SlotRow};
use super::status::{Progress, Status, Unsent};

#[derive(Serialize, Deserialize)]
struct Stored {
    slot: Slot,
    date: NaiveDate,
    status: Status,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    note: String,
    #[serde(default)]
    attempts: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finished_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wake_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<Status>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    repeats: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    by_hand: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_unclaimed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Problem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tries: Option<StoredTries>,
    /// The row without a person's skip.
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<Box<SlotRow>>,
    #[serde(default, skip_serializing_if = "Repairs::is_empty")]
    repairs: Repairs,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked: Option<StoredBlock>,
    #[serde(skip_serializing_if = "Option::is_none")]
    released_at: Option<Timestamp>,
}

/// Format 1 has no status `blocked`, so such a slot is stored as `held`, with this beside it. A release
/// that passes over this never sends the slot, and shows it as trouble.
#[derive(Serialize, Deserialize)]
struct StoredBlock {
    until: Timestamp,
    needs: Needs,
}

impl SlotRow {
    pub fn stored_status(&self) -> Status {
        if self.status() == Status::Blocked { Status::Held } else { self.status() }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredTries {
    first_at: Timestamp,
    last_at: Timestamp,
    failed: u8,
}

impl Serialize for SlotRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let RunInfo { id: run_id, url: run_url, started_at, finished_at, is_unclaimed } =
            self.run().clone();
        let blocked = match self.phase() {
            Phase::Blocked { until, needs, .. } => {
                Some(StoredBlock { until: *until, needs: needs.clone() })
            }
            _ => None,
        };
        let stored = Stored {
            slot: self.slot.clone(),
            date: self.date,
            status: self.stored_status(),
            note: self.note().to_owned(),
            attempts: self.attempts,
            sent_at: self.sent_at(),
            started_at,
            finished_at,
            run_id,
            run_url,
            wake_at: self.wake_at().filter(|_| blocked.is_none()),
            blocked,
            released_at: self.released_at,
            earlier: self.earlier,
            repeats: self.repeats,
            by_hand: self.by_hand,
            is_unclaimed,
            problem: self.problem,
            repairs: self.repairs.clone(),
            tries: (self.tries()).map(|&Tries { first_at, last_at, failed, .. }| StoredTries {
                first_at,
                last_at,
                failed,
            }),
            was: self.is_skipped_by_person().then(|| {
                let mut was = Box::new(self.clone());
                was.unskip();
                was
            }),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SlotRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        let Stored { date, status, attempts, earlier, repeats, by_hand, problem, .. } = stored;
        let (slot, repairs) = (stored.slot.clone(), stored.repairs.clone());
        let released_at = stored.released_at;
        let phase = stored.into_phase().ok_or_else(|| {
            de::Error::custom(format!(
                "{slot} is `{status}`, but lacks the times that go with that"
            ))
        })?;
        Ok(Self {
            slot,
            date,
            attempts,
            earlier,
            repeats,
            by_hand,
            released_at,
            problem,
            repairs,
            phase,
        })
    }
}

impl Stored {
    fn into_phase(self) -> Option<Phase> {
        let Self { status, note, sent_at, wake_at, started_at, finished_at, .. } = self;
        let run = RunInfo {
            id: self.run_id,
            url: self.run_url,
            started_at,
            finished_at,
            is_unclaimed: self.is_unclaimed,
        };
        let tries = self.tries.map(|StoredTries { first_at, last_at, failed }| Tries {
            first_at,
            last_at,
            failed,
            maybe_taken_at: sent_at,
            error: note.clone(),
        });
        Some(match status {
            Status::Held if let Some(StoredBlock { until, needs }) = self.blocked => {
                Phase::Blocked { until, needs, note }
            }
            Status::Waiting => Phase::Waiting { until: wake_at?, tries },
            Status::Checking => Phase::Checking { until: wake_at? },
            Status::Sending => Phase::Sending { until: wake_at?, tries: tries? },
            Status::Yielded => Phase::Yielded { note, run, poll_at: wake_at },
            Status::Skipped if let Some(was) = self.was => {
                Phase::Skipped { note, was: was.phase.into() }
            }
            _ if let Some(why) = Unsent::of(status) => Phase::Unsent { why, note },
            _ if sent_at.is_none() => Phase::Claimed { progress: Progress::of(status)?, note, run },
            _ => Phase::Sent {
                at: sent_at?,
                progress: Progress::of(status)?,
                note,
                run,
                poll_at: wake_at,
            },
        })
    }
}
