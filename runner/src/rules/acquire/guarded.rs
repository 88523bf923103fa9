//! A run meets a slot whose claim covers every job of a workflow.
//!
//! "Re-run failed jobs" starts work without `begin`, on the answer that it gave before, and nothing
//! can stop that. So until the slot has succeeded no other run is given it, and such a re-run has
//! nobody to race. "Re-run all jobs" does come through `begin`, and passes only if it repeats nothing.

use shared::record::{Entry, EntryState, Jobs, Record};

use super::{ClaimResult, Decision, refused};

impl Decision<'_> {
    /// `Some` is a record to write before asking again; with `None` the usual rules decide.
    pub(super) fn check_guarded(&self, entry: &Entry) -> Result<Option<Record>, ClaimResult> {
        let Some(jobs) = entry.jobs.as_ref().filter(|_| entry.state != EntryState::Succeeded)
        else {
            return Ok(None);
        };
        let Entry { slot, holder, .. } = entry;
        if holder.run_id != self.run.id {
            return Err(refused(
                "slot_taken",
                format!(
                    "{slot} stays with {holder}, whose failed jobs can start again at any time; \
                     press \"Re-run failed jobs\" there"
                ),
            ));
        }
        let why = if !jobs.worked.is_empty() {
            let names = Vec::from_iter(jobs.worked.iter().map(String::as_str)).join("`, `");
            format!("would repeat the work of `{names}`")
        } else if jobs.as_of_attempt == self.run.attempt {
            return Ok(None);
        } else if jobs.as_of_attempt > 0 && jobs.as_of_attempt + 1 == self.run.attempt {
            // Noted first, so that a refusal further on leaves no attempt unaccounted for.
            let mut record = self.record.clone();
            for it in record.claims.iter_mut().filter(|it| it.slot == *slot) {
                it.jobs = Some(Jobs { as_of_attempt: self.run.attempt, ..Jobs::default() });
            }
            return Ok(Some(record));
        } else {
            "could repeat work, since an earlier attempt never reported".to_owned()
        };
        Err(refused(
            "would_repeat",
            format!(
                "re-running all jobs of {slot} {why}, so none was started. GitHub can no longer \
                 re-run only the failed ones: do what is left by hand, then close the problem \
                 with `relay ack`"
            ),
        ))
    }
}
