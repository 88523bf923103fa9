//! Which of a workflow's runs to read: pages back to a slot, then by id those that the pages lack.

use chrono::TimeDelta;
use model::time::Timestamp;
use model::verdict::Run;

use crate::answer::Failure;
use crate::job::Job;
use crate::recheck::runs_to_recheck;
use crate::slot::SlotRow;

pub const RUNS_PER_PAGE: usize = 100;
/// A workflow with more runs since a slot is not one that can be followed by its runs.
const MAX_PAGES: usize = 10;
/// Runs are read from this long before a slot was sent: another relay's may have come first.
const MARGIN: TimeDelta = TimeDelta::hours(2);

/// Where the runs come from: GitHub, or the simulation's model of it.
#[expect(async_fn_in_trait, reason = "the relay runs on one thread")]
pub trait RunSource {
    /// One page, from 1, newest first; and whether another follows.
    async fn page(&self, number: usize) -> Result<(Vec<Run>, bool), Failure>;
    /// `None` if there is no such run.
    async fn run(&self, id: u64) -> Result<Option<Run>, Failure>;
}

/// The runs since about `since`, and those with the ids `known`.
pub struct RunSearch {
    pub since: Timestamp,
    pub known: Vec<u64>,
}

impl RunSearch {
    /// What a job's open slots need; `None` if none of them needs the runs.
    pub fn for_slots(job: &Job, open: &[SlotRow], now: Timestamp) -> Option<Self> {
        let followed = open.iter().filter(|row| row.is_followed());
        let since = followed.clone().filter_map(SlotRow::sent_at).min();
        let repairs = open.iter().filter_map(|row| row.repairs.pending()?.run);
        let known = followed.filter_map(|row| row.run().id).chain(runs_to_recheck(job, open));
        let known: Vec<u64> = known.chain(repairs).collect();
        (since.is_some() || !known.is_empty()).then(|| Self { since: since.unwrap_or(now), known })
    }

    /// Newest first.
    pub async fn read(&self, source: &impl RunSource) -> Result<Vec<Run>, Failure> {
        let mut found: Vec<Run> = Vec::new();
        for number in 1.. {
            if number > MAX_PAGES {
                let most = MAX_PAGES * RUNS_PER_PAGE;
                let what = format!("the workflow has over {most} runs since the slot");
                return Err(Failure::unreadable(what));
            }
            let (runs, has_next) = source.page(number).await?;
            found.extend(runs);
            if !has_next || found.last().is_some_and(|run| run.created_at < self.since - MARGIN) {
                break;
            }
        }
        for id in &self.known {
            if found.iter().all(|run| run.id != *id) {
                found.extend(source.run(*id).await?);
            }
        }
        Ok(found)
    }
}
