//! How far a repair has come, by the record and the runs.

use model::record::{Entry, EntryState, TaskState};
use model::schedule::Due;
use model::text::sanitize;
use model::time::Timestamp;
use model::verdict::{Run, RunState, STALE_READ, State, Verdict};

use crate::job::Job;
use crate::poll::{PollResult, Source};
use crate::slot::{Phase, Progress, Purpose, Repair, SlotRow, Stage};

impl Job {
    /// The slot as the ledger would have it after this poll. `None` if nothing has word of it.
    pub fn row_after(
        &self,
        due: &Due,
        row: Option<&SlotRow>,
        poll: &PollResult,
        now: Timestamp,
    ) -> Option<SlotRow> {
        let mut after = row.cloned().unwrap_or_else(|| self.row_of_another(due));
        let has_runs = self.follow.as_ref().is_some_and(|follow| follow.workflow.is_some());
        let verdict = match poll.record.seen() {
            _ if after.is_followed() && has_runs => self.verdict(&after, poll, now),
            Some(Some(record)) => self.recorded_verdict(&after, record),
            _ => None,
        };
        let verdict =
            verdict.filter(|it| !matches!(it.state, State::TurnedAway | State::Displaced));
        if row.is_none() && verdict.is_none() {
            return None;
        }
        if let Some(verdict) = verdict {
            observe(&mut after, verdict);
        }
        self.advance_repair(&mut after, poll, now);
        Some(after)
    }

    pub(super) fn advance_repair(&self, row: &mut SlotRow, poll: &PollResult, now: Timestamp) {
        let Some(mut repair) = row.repairs.pending().cloned() else { return };
        let record = poll.record.seen().and_then(Option::as_ref);
        let claim = record.and_then(|record| self.claim_of(row, record));
        let is_newer = record.is_some_and(|record| Some(record.edition()) > repair.edition);
        let own = claim.filter(|claim| is_newer && is_taken_up(&repair, claim));
        repair.run = own.and_then(|claim| claim.holder.run_id()).or(repair.run);
        let runs = poll.runs.seen().map_or(&[][..], Vec::as_slice);
        let run =
            runs.iter().find(|run| Some(run.id) == repair.run && run.attempt > repair.attempt);
        match (own, &poll.record) {
            (Some(claim), _) => by_claim(&mut repair, claim, run, now),
            (None, Source::Failed(_)) => {}
            (None, Source::Seen(_)) => without_claim(&mut repair, claim, run, now),
            (None, Source::Unused) => {
                if let Some(run) = run {
                    by_run(&mut repair, run);
                    observe(row, Verdict::of_run(run));
                }
            }
        }
        let follow = self.follow.clone().unwrap_or_default();
        let (limit, what) = match repair.stage {
            _ if poll.record.failure().is_some() => {
                (follow.finish_within, "it was not seen to end within")
            }
            Stage::Running => (follow.finish_within, "it did not end within"),
            // A guarded workflow's re-run shows in the record only as it ends.
            Stage::Taken if repair.target.is_none() => {
                (follow.finish_within, "it did not end within")
            }
            _ if run.is_some() => (follow.finish_within, "it did not start within"),
            _ => (follow.start_within, "it did not start within"),
        };
        if repair.is_pending() && now >= repair.at + limit.0 {
            let stage = if repair.stage == Stage::Running { Stage::Failed } else { Stage::NotRun };
            let cause = Some(&repair.note).filter(|it| !it.is_empty()).map(|it| format!("; {it}"));
            repair.end(stage, format!("{what} {limit}{}", cause.unwrap_or_default()));
        }
        row.repairs.last = Some(repair);
    }
}

fn observe(row: &mut SlotRow, verdict: Verdict) {
    let before = match *row.phase() {
        Phase::Sent { progress, .. } | Phase::Claimed { progress, .. } => progress,
        _ => Progress::Sent,
    };
    row.observe(before.after(verdict.state, before == Progress::Overdue), verdict);
}

/// Whether the claim's holder does what was asked. Any new one finishes a slot, but only the
/// request's own run stands for a task that was named.
fn is_taken_up(repair: &Repair, claim: &Entry) -> bool {
    if repair.purpose == Purpose::Redo {
        return claim.redone.as_ref().map(|it| it.redo.to_string()) == repair.target;
    }
    let holder = &claim.holder;
    let is_own = match repair.run {
        Some(id) => claim.last_attempt_of(id).is_some(),
        None => holder.target == repair.target,
    };
    let is_new_attempt = repair.target.is_none() && is_own && holder.attempt > repair.attempt;
    let is_new = is_new_attempt || Some(&holder.token) != repair.holder.as_ref();
    is_new && (is_own || repair.task().is_none())
}

/// Whether a run ended long enough ago for the record to show all that it wrote.
pub(super) fn is_settled(run: &Run, now: Timestamp) -> bool {
    run.has_ended() && now - run.updated_at >= STALE_READ
}

fn by_claim(repair: &mut Repair, claim: &Entry, run: Option<&Run>, now: Timestamp) {
    let task = repair.task().and_then(|name| claim.task(name));
    // A person asked for the optional tasks too.
    let is_asked =
        |name: &String| repair.purpose != Purpose::Rerun && !repair.spared.contains(name);
    let left = claim.undone().find(|(name, _)| is_asked(name)).filter(|_| task.is_none());
    let left = left.map(|(name, state)| format!("task `{}` {state}", sanitize(name)));
    match claim.state {
        EntryState::Running if run.is_some_and(|run| is_settled(run, now)) => {
            repair.end(Stage::Failed, "its run ended without reporting");
        }
        EntryState::Running => repair.end(Stage::Running, ""),
        EntryState::Succeeded if let Some(left) = left => repair.end(Stage::Failed, left),
        state if task.map_or(state == EntryState::Succeeded, TaskState::is_done) => {
            repair.end(Stage::Succeeded, "");
        }
        _ => repair.end(Stage::Failed, Verdict::of_claim(claim).explanation()),
    }
}

fn without_claim(repair: &mut Repair, claim: Option<&Entry>, run: Option<&Run>, now: Timestamp) {
    let Some(run) = run.filter(|run| is_settled(run, now)) else { return };
    let is_done = claim.is_some_and(|claim| claim.state == EntryState::Succeeded)
        && repair.purpose != Purpose::Redo;
    match run.state {
        RunState::Succeeded if is_done && repair.task().is_none() => {
            repair.end(Stage::Succeeded, "");
        }
        _ => repair.end(
            Stage::NotRun,
            format!("{} ended before it claimed the slot, so no task ran", run.url),
        ),
    }
}

fn by_run(repair: &mut Repair, run: &Run) {
    match run.state {
        RunState::Queued => repair.end(Stage::Taken, ""),
        RunState::InProgress => repair.end(Stage::Running, ""),
        RunState::Succeeded => repair.end(Stage::Succeeded, ""),
        RunState::Cancelled => repair.end(Stage::Failed, "the run was cancelled"),
        RunState::Failed(_) => repair.end(Stage::Failed, Verdict::of_run(run).note),
    }
}
