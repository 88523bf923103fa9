//! Pausing a job, resuming it, and undoing a clock that ran ahead.

use relay_core::{JobState, Pause};
use serde::Serialize;
use shared::cli::Stop;
use shared::same_date;
use shared::slot::Slot;
use shared::text::Language;
use shared::text::sanitize;
use shared::time::{Span, Timestamp};

use super::Control;
use crate::config::Job;
use crate::engine::When;
use crate::engine::status::words;
use crate::ledger::{Ledger, SlotFilter};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Until {
    At(When),
    After(Span),
}

/// These JSON fields are public.
#[derive(Serialize)]
pub(crate) struct Resumed<'a> {
    job: &'a str,
    paused: bool,
    /// What changed, as the history has it.
    pub(crate) note: String,
    pub(crate) next: Option<Slot>,
}

impl Control<'_> {
    pub(crate) fn pause(
        &self,
        until: Option<Until>,
        reason: Option<&str>,
    ) -> anyhow::Result<Pause> {
        let (zone, now) = (self.job.zone(), self.clock.now());
        let until = until.map(|until| match until {
            Until::At(when) => when.start(zone),
            Until::After(span) => now + span.0,
        });
        if let Some(past) = until.filter(|until| *until <= now).map(|until| zone.show(until)) {
            Err(Stop::bad_input(format!("--until: {past} is past; give a time to come")))?;
        }
        let pause = Pause { since: now, until, reason: reason.map(sanitize) };
        self.change_state("pause", now, |_, state| {
            state.start_pause(pause.clone());
            Ok(words::pause(&pause, |at| zone.show(at), Language::En))
        })?;
        Ok(pause)
    }

    /// With `rewinds`, slots after now fall due again, unless they were sent.
    pub(crate) fn resume(&self, rewinds: bool) -> anyhow::Result<Resumed<'_>> {
        let (job, now) = (self.job, self.clock.now());
        let mut next = None;
        let note = self.change_state("resume", now, |ledger, state| {
            next = job.next_to_run(&state.skips, now).map(|at| job.slot(at));
            let note = if state.end_pause(now) { "resumed" } else { "was not paused" };
            match rewinds {
                true => Ok(format!("{note}; {}", rewind(ledger, job, state, now)?)),
                false => Ok(note.to_owned()),
            }
        })?;
        Ok(Resumed { job: &job.name, paused: false, note, next })
    }

    /// Changes the job's state and logs the note that `change` gives, in one transaction.
    fn change_state(
        &self,
        command: &str,
        now: Timestamp,
        change: impl FnOnce(&Ledger, &mut JobState) -> anyhow::Result<String>,
    ) -> anyhow::Result<String> {
        let ledger = Ledger::open(&self.config.ledger)?;
        ledger.write(|| {
            let mut state = ledger.job_state(&self.job.name)?;
            let note = change(&ledger, &mut state)?;
            ledger.put_job_state(&self.job.name, &state)?;
            self.log(&ledger, command, note.clone(), now)?;
            Ok(note)
        })
    }
}

fn rewind(
    ledger: &Ledger,
    job: &Job,
    state: &mut JobState,
    now: Timestamp,
) -> anyhow::Result<String> {
    let rows = ledger
        .slots(&SlotFilter { from: Some(now - same_date::REACH), ..SlotFilter::job(&job.name) })?;
    let (ahead, past): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.slot.at > now);
    let (sent, unsent): (Vec<_>, Vec<_>) = ahead.into_iter().partition(|row| row.may_have_left());
    unsent.iter().try_for_each(|row| ledger.forget_slot(&row.slot))?;
    let taken = past.iter().find(|row| row.is_taken());
    state.rewind(now, sent.iter().map(|row| row.slot.at), taken);
    let kept: String = sent
        .iter()
        .rev()
        .map(|row| format!("; {} was sent ahead and is not sent again", row.slot))
        .collect();
    Ok(format!("rewound to now{kept}"))
}
