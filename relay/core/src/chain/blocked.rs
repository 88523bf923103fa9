//! A slot that waits for other jobs: it leaves once they are done, or is missed when `wait` runs out.

use chrono::SubsecRound;
use model::schedule::Due;
use model::time::{Span, Timestamp};

use super::needs::Lacking;
use crate::alerts::{self, SlotList};
use crate::decision::Decision;
use crate::pace::{NO_TURN, Pace};
use crate::slot::{Needs, SlotRow, Status, Unsent};

/// Bounds a pass's work for a frequent job with a long `wait`. The oldest give way.
const MAX_BLOCKED: usize = 100;

impl Decision<'_> {
    /// Whether the slot is one to wait with, though `catch_up` may be past.
    pub(crate) fn may_wait(&self, at: Timestamp) -> bool {
        !self.job.after.is_empty()
            && self.now.trunc_subsecs(0) <= at + self.job.wait.max(self.job.catch_up)
    }

    pub(crate) fn block(&mut self, due: &Due) {
        self.state.newest = self.state.newest.max(Some((due.at, due.date)));
        self.put(SlotRow::blocked(self.job.slot(due.at), due.date, due.at + self.job.wait));
    }

    /// Decides on each blocked slot, by what it lacks as things stand.
    pub(crate) fn judge_blocked(
        &mut self,
        lacking: &[(Timestamp, Lacking)],
        mut pace: Option<&mut Pace>,
    ) {
        let (mut missed, mut gave_way) = (SlotList::default(), SlotList::default());
        let mut ran_out = Vec::new();
        for (nth, (at, lacks)) in lacking.iter().enumerate() {
            let is_it = |row: &SlotRow| row.slot.at == *at && row.status() == Status::Blocked;
            let Some(&index) = self.rows_where(is_it).first() else { continue };
            let (row, job, newer) = (&self.state.open[index], self.job, &lacking[nth + 1..]);
            let has_waited = !row.note().is_empty();
            let waits = has_waited || !lacks.needs.is_empty();
            let limit = if waits { job.wait } else { job.catch_up };
            let is_late = self.now.trunc_subsecs(0) > *at + limit;
            // An hourly job that waited all night for a daily one sends one slot, not all. Each date
            // keeps a slot, and so does each slot that another job needs.
            let stands_in = |(other, it): &(Timestamp, Lacking)| {
                it.needs.is_empty()
                    && it.latest == lacks.latest
                    && job.zone().date(*other) == job.zone().date(*at)
            };
            let is_replaced = lacks.needs.is_empty()
                && job.downstream.direct.is_empty()
                && newer.iter().any(stands_in);

            let why_missed = if let Some(reason) = self.paused(*at) {
                self.state.open[index].stop_sending(Unsent::Paused, reason, false);
                continue;
            } else if is_late && waits {
                let note =
                    format!("`wait` ({}) ran out; {}", Span(job.wait), what_was_left(&lacks.needs));
                self.state.open[index].stop_sending(Unsent::Missed, note, false);
                ran_out.push((index, &lacks.needs));
                continue;
            } else if is_late {
                format!("no pass came within `catch_up` ({})", Span(job.catch_up))
            } else if is_replaced || newer.len() >= MAX_BLOCKED {
                "a newer slot was due".to_owned()
            } else if let Some(note) = self.reason_to_wait(index, &lacks.needs) {
                self.state.open[index].keep_blocked(*at + job.wait, lacks.needs.clone(), note);
                continue;
            } else if self.release(index, has_waited, pace.as_deref_mut()) {
                continue;
            } else {
                NO_TURN.to_owned()
            };
            if has_waited { &mut gave_way } else { &mut missed }.push(&job.slot(*at));
            self.state.open[index].stop_sending(Unsent::Missed, why_missed, false);
        }
        for (index, needs) in ran_out {
            self.raise(alerts::wait_ran_out(self.job, &self.state.open[index], needs), "");
        }
        if !gave_way.is_empty() {
            self.raise(alerts::gave_way(self.job, &gave_way), "waited");
        }
        self.report_given_up(&missed);
        self.send_ready();
    }

    /// Waiting has bunched the slots up, so they go one at a time: the runner would turn the second away.
    fn reason_to_wait(&self, index: usize, needs: &Needs) -> Option<String> {
        if !needs.is_empty() {
            return Some(format!("waits for {}", needs.describe().en));
        }
        let has_waited = !self.state.open[index].note().is_empty();
        let is_in_the_way = |other: &&SlotRow| {
            use Status::*;
            matches!(other.status(), Waiting | Sending | Sent | Running)
                && other.is_active()
                && (has_waited || other.released_at.is_some())
        };
        let other = self.state.open.iter().find(is_in_the_way)?;
        Some(format!("waits for the end of {}", other.slot))
    }

    /// False if the rate limit has no turn for it.
    fn release(&mut self, index: usize, has_waited: bool, pace: Option<&mut Pace>) -> bool {
        let (now, row) = (self.now, &mut self.state.open[index]);
        let released_at = has_waited.then_some(now);
        let last_chance = row.slot.at.max(released_at.unwrap_or_default()) + self.job.catch_up;
        let Some(turn) = pace.map_or(Some(now), |pace| pace.book(self.job, now, last_chance))
        else {
            return false;
        };
        row.release(turn, released_at);
        self.stay_for(turn);
        true
    }

    /// A release that knows nothing of `after` takes a blocked slot for a held one, and would say nothing.
    pub(crate) fn leave_word_of_blocked(&mut self) {
        let mut slots = SlotList::default();
        self.state.blocked().for_each(|row| slots.push(&row.slot));
        let alert = (!slots.is_empty()).then(|| alerts::left_blocked(self.job, &slots));
        self.state.throttle.leave_for_older_release(alert);
    }
}

fn what_was_left(needs: &Needs) -> String {
    if needs.is_empty() {
        return "it could not leave in time, though it needs nothing more".to_owned();
    }
    format!("it still needed {}", needs.describe().en)
}
