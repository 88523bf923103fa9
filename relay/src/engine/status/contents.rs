//! What the model needs from the ledger. It costs a few lookups a job, however many slots there are.

use std::collections::HashMap;

use chrono::TimeDelta;
use relay_core::{JobState, SlotRow, Status};
use serde::Serialize;
use shared::time::Timestamp;

use crate::config::Config;
use crate::ledger::{Ledger, Loss, PassFailure, SlotFilter};

#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub(super) last_pass: Option<Timestamp>,
    /// How long a pass may be in coming, where that is known.
    pub(super) longest_silence: Option<TimeDelta>,
    pub(super) failure: Option<PassFailure>,
    pub(super) loss: Option<Loss>,
    /// The relay's own troubles that have been alerted and have not ended.
    pub(super) open_topics: Vec<String>,
    pub(super) outbox: Vec<Backlog>,
    pub(super) states: HashMap<String, JobState>,
    /// Each job's newest slot that was meant to run.
    pub(super) last: HashMap<String, SlotRow>,
    /// Where that is still under way, the newest that is not.
    pub(super) ended: HashMap<String, SlotRow>,
}

/// The alerts that wait for one channel. These JSON fields are public.
#[derive(Debug, Serialize)]
pub(crate) struct Backlog {
    /// Empty for alerts raised while every channel had a mistake.
    pub(super) channel: String,
    pub(super) alerts: usize,
    pub(super) since: Timestamp,
    /// Why the last try failed.
    pub(super) error: Option<String>,
}

impl Contents {
    pub(crate) fn read(ledger: &Ledger, config: &Config) -> anyhow::Result<Self> {
        // Read first, so that a pass under way can make the rest newer than this, but never older.
        let last_pass = ledger.files.last_pass();
        let states = ledger.job_states()?;
        let open_topics = ledger.relay_state()?.throttle.open_topics().map(str::to_owned).collect();

        let (mut last, mut ended) = (HashMap::new(), HashMap::new());
        for name in config.jobs.iter().map(|job| &job.name).chain(&config.broken_jobs) {
            let row = newest_slots(ledger, name, 1)?.pop();
            if row.as_ref().is_some_and(|row| !has_ended(row)) {
                ended.extend(last_ended(ledger, name)?.map(|row| (name.clone(), row)));
            }
            last.extend(row.map(|row| (name.clone(), row)));
        }

        let mut outbox = Vec::new();
        for (channel, _) in ledger.backlog()? {
            let entries = ledger.queued(&channel)?;
            let Some((_, oldest)) = entries.first() else { continue };
            let error = entries.iter().find_map(|(_, entry)| entry.error.clone());
            outbox.push(Backlog {
                channel,
                alerts: entries.len(),
                since: oldest.written_at,
                error,
            });
        }
        let (failure, loss) = (ledger.files.failure(), ledger.loss()?);
        Ok(Self {
            last_pass,
            longest_silence: None,
            failure,
            loss,
            open_topics,
            outbox,
            states,
            last,
            ended,
        })
    }

    /// For the daemon, which knows how often it makes a pass.
    pub(crate) fn expecting_passes(self, within: TimeDelta) -> Self {
        Self { longest_silence: Some(within), ..self }
    }
}

/// Of those that were meant to run: a day off or a pause says nothing of whether the job works.
fn newest_slots(ledger: &Ledger, job: &str, count: u32) -> anyhow::Result<Vec<SlotRow>> {
    let meant = Status::all().filter(|status| !matches!(status, Status::Skipped | Status::Paused));
    let statuses = &Vec::from_iter(meant);
    Ok(ledger.slots(&SlotFilter { statuses, limit: Some(count), ..SlotFilter::job(job) })?)
}

fn has_ended(row: &SlotRow) -> bool {
    row.status().is_trouble() || row.ended_well()
}

pub(crate) fn last_ended(ledger: &Ledger, job: &str) -> anyhow::Result<Option<SlotRow>> {
    /// More than can be under way at once.
    const LOOK_BACK: u32 = 20;
    Ok(newest_slots(ledger, job, LOOK_BACK)?.into_iter().find(has_ended))
}

/// A job's open problems, newest first. If the `last` slot to end is bad, it is one even if it is
/// from before problems were kept.
pub(crate) fn slots_in_trouble<'a>(
    state: Option<&'a JobState>,
    last: Option<&'a SlotRow>,
) -> impl Iterator<Item = &'a SlotRow> {
    let unmarked = last.filter(|row| row.status().is_trouble() && row.problem.is_none());
    let open = state.into_iter().flat_map(|state| state.open.iter().rev());
    unmarked.into_iter().chain(open.filter(|row| row.is_problem()))
}
