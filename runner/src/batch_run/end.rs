//! The end of a run, which `run` and `finish` share: telling how it ended, and saving that.

use std::cell::RefCell;
use std::time::Duration;

use shared::alert::{Alert, Channel};
use shared::cli::Stop;
use shared::record::{EntryState, Environment, Told};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::held::{Held, is_failing};
use super::start::BatchRun;
use crate::cancellation;
use crate::heartbeat::Pulse;
use crate::notify::{Occasion, next_step};
use crate::report::run::{Ending, Report};
use crate::rules::{Halt, Saved, telling};

/// How long the last save waits to learn who took the alert. A slower channel still gets it, and
/// may then hear from the relay as well.
const ALERT_HEAD_START: Duration = Duration::from_secs(5);

impl BatchRun<'_> {
    /// Saves the claim, or tells that the record does not show it.
    pub(super) async fn save(&self, held: &mut Held) -> Result<(), Stop> {
        let Err(stop) = self.save_or_stop(held).await else { return Ok(()) };
        let alert =
            self.subject().unrecorded(held.claim.entry(), held.store.record(), &stop.message);
        self.raise(&alert).await;
        Err(stop)
    }

    /// If the claim cannot be saved, the run is stopped and the saving tried once more.
    async fn save_or_stop(&self, Held { claim, store, .. }: &mut Held) -> Result<(), Stop> {
        let mut saved = store.change(|record| claim.save(record)).await;
        if let Err(stop) = &saved {
            if claim.entry().finished_at.is_none() {
                self.notifier.console.error(format!("no further task will start: {stop}"));
                claim.stop(Halt::Failed, self.clock().now());
            }
            if !cancellation::has_come().await {
                saved = store.change(|record| claim.save(record)).await;
            }
        }
        match saved? {
            Saved::Kept => Ok(()),
            Saved::Lost => Err(Stop::failed(
                "this run's claim has expired and another run has taken it up; if runs take this \
                 long, raise the batch's `timeout`",
            )),
        }
    }

    /// Saves a finished claim, and tells everyone how it ended.
    pub(super) async fn conclude(&self, held: &mut Held) -> Result<Report, Stop> {
        let (slot, state) = (&held.claim.entry().slot, held.claim.entry().state);
        let (ending, message) = match state {
            EntryState::Cancelled => (Ending::Cancelled, format!("{slot} was cancelled")),
            _ if !held.claim.did_its_work() => (Ending::Failed, format!("{slot} failed")),
            EntryState::Succeeded => (Ending::Succeeded, format!("{slot} succeeded")),
            _ => (Ending::Succeeded, format!("that task is done, but {slot} is still incomplete")),
        };
        if ending == Ending::Succeeded {
            self.save(held).await?;
            tokio::join!(self.beat(pulse(held), held), self.all_clear(held));
        } else {
            self.alert_then_save(held).await?;
        }
        let entry = held.claim.entry();
        let next_step = (ending != Ending::Succeeded || state != EntryState::Succeeded)
            .then(|| next_step::after_failure(entry, self.request.environment).en);
        Ok(Report { next_step, ..self.report(ending, Some(entry), message) })
    }

    /// The alert goes first: GitHub may be what is wrong, and whoever reads of the failure in the
    /// record must find there who has heard of it.
    async fn alert_then_save(&self, held: &mut Held) -> Result<(), Stop> {
        let (before, entry) = (held.was_told.as_ref(), held.claim.entry());
        let is_watched = !self.request.automatic || self.run.is_rerun();
        let now = entry.finished_at.unwrap_or_else(|| self.clock().now());
        let plan = telling::of_failure(before, &self.batch, entry, is_watched, now);
        let alert = self.with_unfinished(self.subject().failed(&held.claim), held);
        let hint = next_step::or_at_relay(&alert.hint, &self.request);
        let alert = Alert { hint, heard: plan.told.heard.clone(), ..alert };
        let occasion = match (plan.is_repeat, plan.reopens_issue) {
            (true, _) => Occasion::Repeat,
            (false, true) => Occasion::Relapse,
            (false, false) => Occasion::News,
        };
        let (told, (sent, hear_of_sending)) = (RefCell::new(plan.told), oneshot::channel::<()>());
        let channels = async {
            let taken = |channel: &Channel| channel.add_to(&mut told.borrow_mut().heard);
            self.notifier.alert_noting(&alert, taken).await;
            drop(sent);
        };
        let record = async {
            cancellation::briefly(timeout(ALERT_HEAD_START, hear_of_sending)).await;
            held.claim.note_told(told.borrow().clone());
            self.save(held).await?;
            self.beat(pulse(held), held).await;
            Ok(())
        };
        let (batch, environment) = (&self.batch.name, self.request.environment);
        let issue = self.notifier.open_issue(batch, environment, &alert, occasion);
        tokio::join!(channels, issue, record).2
    }

    /// An incident that is never resolved swallows the next, so whatever may have opened one counts:
    /// a failure, a deadline that `health` saw pass, or a refusal, which only the Issue remembers.
    async fn all_clear(&self, held: &Held) {
        let is_trouble = |told: Option<&Told>| told.is_some_and(Told::is_of_trouble);
        let was_in_trouble = held.was_failing || is_trouble(held.was_told.as_ref());
        let is_in_trouble = is_failing(&held.store)
            || is_trouble(held.store.record().and_then(|record| record.told.as_ref()));
        if is_in_trouble || !(held.claim.is_ahead() || was_in_trouble) {
            return;
        }
        let entry = held.claim.entry();
        let alert = self.with_unfinished(self.subject().recovered(entry), held);
        let close_issue = async {
            self.request.environment == Environment::Prod
                && self.notifier.close_issue(&self.batch.name, &alert).await
        };
        if was_in_trouble || held.deadline_was.is_some_and(|at| Some(at) < entry.finished_at) {
            tokio::join!(self.notifier.alert(&alert), close_issue);
        } else if close_issue.await {
            self.notifier.alert(&alert).await;
        }
    }

    fn with_unfinished(&self, alert: Alert, held: &Held) -> Alert {
        let known = held.store.record().zip(held.was_told.as_ref());
        let entries = known.map(|(record, told)| telling::failed_since(record, told));
        self.subject().with_unfinished(alert, &entries.unwrap_or_default())
    }
}

fn pulse(held: &Held) -> Pulse {
    if held.claim.entry().state == EntryState::Succeeded { Pulse::Success } else { Pulse::Failure }
}
