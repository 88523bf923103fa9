//! The end of a run, which `run` and `finish` share: saving a claim, and telling how it ended.

use shared::cli::Stop;
use shared::record::{EntryState, Environment};

use super::held::{Held, is_failing};
use super::start::BatchRun;
use crate::heartbeat::Pulse;
use crate::report::run::{Ending, Report};
use crate::rules::{Halt, Saved};

impl BatchRun<'_> {
    /// Saves the claim. If that cannot be done, the run is stopped and the saving tried once more.
    pub(super) async fn save(&self, Held { claim, store, .. }: &mut Held) -> Result<(), Stop> {
        let mut saved = store.change(|record| claim.save(record)).await;
        if let Err(stop) = &saved {
            self.notifier.console.error(format!("no further task will start: {stop}"));
            claim.stop(Halt::Failed, self.clock().now());
            saved = store.change(|record| claim.save(record)).await;
        }
        match saved? {
            Saved::Kept => Ok(()),
            Saved::Lost => Err(Stop::failed(
                "this run's claim has expired and another run has taken it up; if runs take this \
                 long, raise the batch's `timeout`",
            )),
        }
    }

    /// Tells of a run whose end the record does not show.
    pub(super) async fn unrecorded(&self, held: &Held, stop: Stop) -> Stop {
        self.raise(&self.subject().unrecorded(held.claim.entry(), &stop.message)).await;
        stop
    }

    /// Tells everyone how a finished claim ended.
    pub(super) async fn conclude(&self, held: &Held) -> Report {
        let (claim, entry) = (&held.claim, held.claim.entry());
        let (slot, state) = (&entry.slot, entry.state);
        let (ending, message) = match state {
            EntryState::Cancelled => (Ending::Cancelled, format!("{slot} was cancelled")),
            _ if !claim.did_its_work() => (Ending::Failed, format!("{slot} failed")),
            EntryState::Succeeded => (Ending::Succeeded, format!("{slot} succeeded")),
            _ => (Ending::Succeeded, format!("that task is done, but {slot} is still incomplete")),
        };
        let pulse = if state == EntryState::Succeeded { Pulse::Success } else { Pulse::Failure };
        let people = async {
            if ending != Ending::Succeeded {
                self.raise(&self.subject().failed(claim)).await;
            } else if (claim.is_ahead() || held.was_failing) && !is_failing(&held.store) {
                self.all_clear(held).await;
            }
        };
        tokio::join!(self.beat(pulse, held), people);
        self.report(ending, Some(entry), message)
    }

    /// An incident that is never resolved swallows the next, so whatever may have opened one counts:
    /// a failure, a deadline that `health` saw pass, or a refusal, which only the Issue remembers.
    async fn all_clear(&self, held: &Held) {
        let entry = held.claim.entry();
        let alert = self.subject().recovered(entry);
        let was_overdue = held.deadline_was.is_some_and(|at| Some(at) < entry.finished_at);
        let had_issue = self.request.environment == Environment::Prod
            && self.notifier.close_issue(&self.batch.name, &alert).await;
        if held.was_failing || was_overdue || had_issue {
            self.notifier.alert(&alert).await;
        }
    }
}
