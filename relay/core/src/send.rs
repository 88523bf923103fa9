//! Sending a slot: the intent, the answer, and the bounded retries.

use chrono::{SubsecRound, TimeDelta};
use model::exit::Exit;
use model::payload::Envelope;
use model::schedule::Due;
use model::time::Timestamp;
use model::verdict::RunInfo;

use crate::alerts::{self, About, Next, SlotList};
use crate::answer::{Answer, Cause, Failure};
use crate::decision::{Action, Decision};
use crate::job::Guard;
use crate::pace::Pace;
use crate::slot::{Problem, SlotRow, Status, Tries, Unsent};

/// The wait before each retry, and so their number. The first leaves the alert time to go out.
const BACKOFF: [TimeDelta; 3] =
    [TimeDelta::seconds(2), TimeDelta::seconds(6), TimeDelta::seconds(18)];
/// A pass stays this long for retries, so that a daily timer gets them too.
const RETRY_WINDOW: TimeDelta = TimeDelta::minutes(2);
/// How soon a later pass looks again for a token that was missing.
const CREDENTIAL_WAIT: TimeDelta = TimeDelta::seconds(10);
/// How soon a slot that waits for a backfill's run is looked at again.
const GIVE_WAY: TimeDelta = TimeDelta::seconds(30);
/// It waits no longer than until this is left of `catch_up`: time for a five-minute timer to come.
pub(crate) const LAST_TURN: TimeDelta = TimeDelta::minutes(6);

impl Decision<'_> {
    /// Takes up a slot for sending at `turn`. Older ones that still wait give way to it.
    pub(crate) fn enqueue(&mut self, due: &Due, turn: Timestamp, missed: &mut SlotList) {
        for index in self.rows_where(|row| row.status() == Status::Waiting) {
            self.give_up(index, "a newer slot was due", missed);
        }
        self.state.newest = self.state.newest.max(Some((due.at, due.date)));
        self.put(SlotRow::waiting(self.job.slot(due.at), due.date, turn));
        self.stay_for(turn);
    }

    pub(crate) fn send_by_hand(&mut self, due: &Due, before: Option<&SlotRow>) {
        if Some(due.at) > self.state.mark {
            self.state.sent_ahead.insert(due.at);
        }
        if let Some((_, anchor)) = self.state.unsent_shifted.take_if(|(at, _)| *at == due.at) {
            self.state.anchor = self.state.anchor.max(Some(anchor));
        }
        self.state.newest = self.state.newest.max(Some((due.at, due.date)));
        self.state.open.retain(|row| row.slot.at != due.at);
        let mut row = SlotRow::waiting(self.job.slot(due.at), due.date, self.now);
        row.attempts = before.map_or(0, |row| row.attempts);
        row.earlier = before.filter(|row| row.is_taken()).map(SlotRow::deciding_status);
        row.by_hand = true;
        // Sending it again repairs nothing yet.
        row.problem = before.and_then(|row| row.problem).filter(|it| *it == Problem::Open);
        self.state.open.push(row);
        self.dispatch(self.state.open.len() - 1);
    }

    /// Settles the slots that a dead pass left behind.
    pub(crate) fn take_over_dead_requests(&mut self, alone: bool) {
        let now = self.now;
        let orphaned = |row: &SlotRow| alone || row.is_awake(now);
        for index in self.rows_where(|row| row.status() == Status::Checking && orphaned(row)) {
            self.state.open[index].drop_check(now);
        }
        for index in self.rows_where(|row| row.status() == Status::Sending && orphaned(row)) {
            let what = "the relay stopped with the request under way".to_owned();
            self.failed(index, &Failure { cause: Cause::Crash, what, wait: None }, None);
        }
    }

    pub(crate) fn send_ready(&mut self) {
        let (now, mut missed) = (self.now, SlotList::default());
        let gives_way = self.gives_way_to_backfill();
        for index in self.rows_where(|row| row.status() == Status::Waiting && row.is_awake(now)) {
            let row = &self.state.open[index];
            if row.tries().is_none()
                && let Some(reason) = self.paused(row.slot.at)
            {
                self.state.open[index].stop_sending(Unsent::Paused, reason, false);
            } else if self.paused(row.slot.at).is_some() {
                self.give_up(index, "the job was paused", &mut missed);
            } else if now.trunc_subsecs(0) > self.last_chance(row) {
                self.give_up(index, "`catch_up` ran out", &mut missed);
            } else if row.sent_at().is_some() && self.job.guard != Guard::Claim {
                self.give_up(index, "the job lost its `guard = \"claim\"`", &mut missed);
            } else if row.tries().is_none() && gives_way && now + LAST_TURN < self.last_chance(row)
            {
                self.state.open[index].wake(Some(now + GIVE_WAY));
                // The end of a repair shows only in a poll, and this slot is already late.
                if self.state.is_repairing() {
                    self.state.recheck.at = Some(now);
                }
            } else if row.tries().is_none() && self.job.yield_to_schedule.is_some() {
                self.check_schedule(index);
            } else {
                self.dispatch(index);
            }
        }
        self.report_given_up(&missed);
    }

    pub(crate) fn report_given_up(&mut self, missed: &SlotList) {
        if !missed.is_empty() {
            let last = self.state.open.iter().rfind(|row| row.status() == Status::Missed);
            self.raise_from_nth(alerts::missed(self.job, missed, last, None), "");
        }
    }

    /// Whether a repair or a slot sent by hand is running, so that the runner would turn another away.
    pub(crate) fn gives_way_to_backfill(&self) -> bool {
        let is_running = |row: &SlotRow| {
            matches!(row.status(), Status::Sending | Status::Sent | Status::Running)
        };
        self.job.guard == Guard::Claim
            && self.job.follow.is_some()
            && (self.state.is_repairing()
                || !self.rows_where(|row| row.by_hand && is_running(row)).is_empty())
    }

    pub(crate) fn send_what_gave_way(&mut self) {
        for index in self.rows_where(|row| row.status() == Status::Waiting && row.tries().is_none())
        {
            self.state.open[index].wake(Some(self.now));
        }
        self.send_ready();
    }

    /// The one place that makes a dispatch, always beside the row that admits to it.
    pub(crate) fn dispatch(&mut self, index: usize) {
        // A run that claims a slot leaves a record, so with none the earlier requests ran nothing.
        let has_no_record = self.job.reads_record() && self.state.recheck.has_found_no_record;
        let (schedule, row) = (&self.job.schedule, &mut self.state.open[index]);
        if !row.start_request(self.now) {
            return;
        }
        let envelope = Envelope {
            slot: row.slot.clone(),
            date: Some(row.date),
            next: self.job.next_to_run(&self.state.skips, row.slot.at),
            attempt: Some(row.attempts),
            resent: (row.attempts > 1)
                .then(|| (row.earlier.is_some() && !has_no_record) || row.sent_at().is_some()),
            occurrences: schedule.movable_occurrences(row.slot.at),
        };
        self.state.note_occurrences(&envelope);
        self.step.actions.push(Action::Dispatch(envelope));
    }

    pub(crate) fn answered(
        &mut self,
        at: Timestamp,
        attempt: u32,
        answer: Answer,
        pace: Option<&mut Pace>,
    ) {
        let awaited = |row: &SlotRow| {
            row.slot.at == at && row.attempts == attempt && row.status() == Status::Sending
        };
        // Otherwise another pass has given this request up for dead, and has alerted.
        let Some(&index) = self.rows_where(awaited).first() else { return };
        match answer {
            Answer::Failed(failure) => self.failed(index, &failure, pace),
            Answer::Accepted(run) => {
                let (id, url) =
                    run.map_or((None, None), |run| (Some(run.workflow_run_id), run.html_url));
                let run = RunInfo { id, url, ..RunInfo::default() };
                self.state.open[index].request_taken(run, self.job.follow.is_some());
                self.step.exit = Some(Exit::Done);
                let (job, row) = (self.job, self.state.open[index].clone());
                self.resolve(About::Dispatch, || alerts::dispatch_recovered(job, &row));
            }
        }
    }

    fn failed(&mut self, index: usize, failure: &Failure, pace: Option<&mut Pace>) {
        let (now, cause, row) = (self.now, failure.cause, &mut self.state.open[index]);
        // Only a failure that has been alerted leaves a note.
        let is_first = row.note().is_empty();
        row.request_failed(failure, now);
        let Some(tries) = row.tries().cloned() else { return };
        self.step.exit = Some(cause.exit());

        let next = match (self.next_after(index, &tries, failure), pace) {
            (Next::RetryAt(at), Some(pace)) if cause != Cause::NoCredential => {
                let turns = at..=self.last_chance(&self.state.open[index]);
                pace.book_within(self.job, now, turns).map_or(Next::TooLate, Next::RetryAt)
            }
            (next, _) => next,
        };
        if let Next::RetryAt(at) = next {
            self.state.open[index].wake(Some(at));
            let stay = match cause {
                Cause::NoCredential => false,
                Cause::Crash => true,
                _ => at <= tries.first_at + RETRY_WINDOW,
            };
            self.step.actions.extend(stay.then_some(Action::WakeAt(at)));
        } else {
            let why = if cause.is_refusal() { Unsent::Refused } else { Unsent::GaveUp };
            self.state.open[index].stop_sending(why, &failure.what, self.job.follow.is_some());
        }

        let row = &self.state.open[index];
        match next {
            _ if is_first => self.raise(
                alerts::dispatch_failed(self.job, row, failure, next),
                &format!("{cause:?}"),
            ),
            Next::RetryAt(_) => {}
            _ => self.raise(alerts::gave_up(self.job, row, Some(cause)), ""),
        }
    }

    fn next_after(&self, index: usize, tries: &Tries, failure: &Failure) -> Next {
        let wait = match failure.cause {
            cause if cause.is_refusal() => return Next::Refused,
            cause if cause.may_have_landed() && self.job.guard != Guard::Claim => {
                return Next::Unsafe;
            }
            Cause::NoCredential => Some(CREDENTIAL_WAIT),
            _ => BACKOFF.get(usize::from(tries.failed) - 1).copied(),
        };
        let row = &self.state.open[index];
        let superseded = self
            .state
            .newest
            .is_some_and(|(newest, _)| newest > row.slot.at && newest > tries.first_at);
        let at = wait.max(wait.and(failure.wait)).map(|wait| self.now + wait);
        at.filter(|at| !superseded && *at <= self.last_chance(row))
            .map_or(Next::TooLate, Next::RetryAt)
    }

    /// A slot that left at the very end of `catch_up`, or by hand, still gets its quick retries.
    pub(crate) fn last_chance(&self, row: &SlotRow) -> Timestamp {
        let by_catch_up = row.slot.at.max(row.released_at.unwrap_or_default()) + self.job.catch_up;
        row.tries().map_or(by_catch_up, |tries| by_catch_up.max(tries.first_at + RETRY_WINDOW))
    }

    pub(crate) fn give_up(&mut self, index: usize, why: &str, missed: &mut SlotList) {
        let row = &mut self.state.open[index];
        if row.tries().is_none() {
            row.stop_sending(Unsent::Missed, why, false);
            return missed.push(&row.slot);
        }
        let note = format!("{}; then {why}", row.note());
        row.stop_sending(Unsent::GaveUp, note, self.job.follow.is_some());
        self.raise(alerts::gave_up(self.job, &self.state.open[index], None), "");
    }
}
