//! What is due: each slot since the mark is sent, or recorded with the reason why not.

use std::collections::VecDeque;

use chrono::{SubsecRound, TimeDelta};
use model::exit::Exit;
use model::schedule::{Due, Entry, Rule, Schedule};
use model::time::{Span, Timestamp};

use crate::alerts::{self, About, SlotList};
use crate::decision::{Decision, Pass};
use crate::edit::lost_by_edit;
use crate::job::MAX_EARLY;
use crate::pace::NO_TURN;
use crate::slot::{SlotRow, Status, Unsent};
use crate::state::written_rule;

/// A new or edited schedule owns the slots of the last five minutes, so that one saved just as its
/// slot falls due still runs.
const LOOK_BACK: TimeDelta = TimeDelta::minutes(5);
/// `early` and an ordinary correction of the clock stay within this.
pub const MARK_TOLERANCE: TimeDelta = TimeDelta::minutes(30);
/// After a longer outage, or a wild clock, older slots are named only by the range in the alert.
const LONGEST_WALK: TimeDelta = TimeDelta::days(400);
const MAX_ROWS_AT_ONCE: usize = 2000;
const MOVED: &str = "a change of calendar moved it into the past";

impl Decision<'_> {
    pub(crate) fn take_due(&mut self, pass: &mut Pass) {
        let mut missed = SlotList::default();
        let mark = self.mark_for_current_rule(pass, &mut missed);
        if !self.job.downstream.direct.is_empty() {
            self.state.rows_since.get_or_insert(mark);
        }
        self.check_clock(mark);
        self.catch_moved_slot(mark);

        let early = if pass.timer_may_be_early { self.job.early } else { TimeDelta::zero() };
        let entries = self.walk(&self.job.schedule, mark, self.now + early, &mut missed);
        let newest_due = entries.iter().rposition(|entry| matches!(entry, Entry::Due(_)));
        let last_held =
            entries.iter().rfind(|entry| matches!(entry, Entry::Held { .. })).map(Entry::at);
        let mut held = SlotList::default();
        for (index, entry) in entries.into_iter().enumerate() {
            let at = entry.at();
            self.state.mark = Some(at);
            match entry {
                Entry::Due(due) => self.take(&due, Some(index) == newest_due, pass, &mut missed),
                Entry::DayOff { date, reason, .. } => {
                    self.record(SlotRow::unsent(self.job.slot(at), date, Unsent::Skipped, reason))
                }
                Entry::Held { date, why, .. } => {
                    if self.state.skips.covering(at).is_none() {
                        held.push(&self.job.slot(at));
                    }
                    self.record(SlotRow::unsent(
                        self.job.slot(at),
                        date,
                        Unsent::Held,
                        why.to_string(),
                    ));
                }
            }
        }
        if let Some(at) = last_held.filter(|_| self.job.schedule.is_shifted()) {
            self.state.unsent_shifted =
                self.job.schedule.last_anchor(at).map(|anchor| (at, anchor));
        }
        self.report(missed, held, pass.previous);
        let mark = self.state.mark;
        self.state.pauses.retain(|pause| pause.until.is_none() || pause.until > mark);
        // An edit can carry the mark past one of these, which still has its date.
        let zone = self.job.zone();
        for at in self.state.sent_ahead.extract_if(.., |at| Some(*at) <= mark) {
            self.state.newest = self.state.newest.max(Some((at, zone.date(at))));
        }
    }

    /// The mark to go on from, which a new job or an edited schedule sets afresh.
    fn mark_for_current_rule(&mut self, pass: &Pass, missed: &mut SlotList) -> Timestamp {
        let rule = self.job.schedule.rule();
        let old_rule = std::mem::replace(&mut self.state.rule, written_rule(self.job));
        // A second short of the look-back, since the slot at the mark itself counts as handled.
        let start = (self.now - LOOK_BACK).trunc_subsecs(0) - TimeDelta::seconds(1);
        let mark = match self.state.mark {
            Some(mark) if old_rule == self.state.rule => return mark,
            Some(mark) => {
                let old = serde_json::from_str::<Rule>(&old_rule).ok();
                if old.as_ref().is_none_or(|old| !old.has_same_days(rule)) {
                    self.state.anchor = None;
                    self.state.sent_occurrences.clear();
                }
                if let Some(old) = old {
                    // If its calendar is gone, naming a day too many is better than one too few.
                    let old = pass.old_schedule.clone().unwrap_or_else(|| old.line());
                    self.close_old_schedule(&old, mark, start, missed);
                    self.catch_slot_moved_by_edit(&old, mark.max(start));
                    self.catch_slot_lost_by_edit(&old, mark.max(start));
                }
                mark.max(start)
            }
            None => self.mark_after_loss().unwrap_or(start),
        };
        self.state.mark = Some(mark);
        if self.job.schedule.is_shifted() {
            self.state.anchor =
                self.state.anchor.max(self.latest_until(mark).map(|due| due.last_anchor));
        }
        mark
    }

    fn close_old_schedule(
        &mut self,
        old: &Schedule,
        mark: Timestamp,
        start: Timestamp,
        missed: &mut SlotList,
    ) {
        for entry in self.walk(old, mark, self.now, missed) {
            let at = entry.at();
            let also_new = at > start && self.latest_until(at).is_some_and(|due| due.at == at);
            let (date, status, note) = match (entry, self.paused(at)) {
                _ if also_new || self.state.sent_ahead.contains(&at) => continue,
                (Entry::DayOff { date, reason, .. }, _) => (date, Unsent::Skipped, reason),
                (Entry::Due(Due { date, .. }) | Entry::Held { date, .. }, Some(reason)) => {
                    (date, Unsent::Paused, reason)
                }
                (Entry::Due(Due { date, .. }) | Entry::Held { date, .. }, None) => {
                    missed.push(&self.job.slot(at));
                    (date, Unsent::Missed, "unsent when the schedule was edited".to_owned())
                }
            };
            self.record(SlotRow::unsent(self.job.slot(at), date, status, note));
        }
    }

    /// The entries in `(after, until]`; of very many, the newest, with the rest counted as missed.
    fn walk(
        &self,
        schedule: &Schedule,
        after: Timestamp,
        until: Timestamp,
        missed: &mut SlotList,
    ) -> VecDeque<Entry> {
        let from = after.max(self.now - LONGEST_WALK);
        if from > after
            && let Some(Ok(first)) = schedule.after(after).next()
            && first.at <= from
            && self.paused(first.at).is_none()
        {
            missed.push_open_ended(&self.job.slot(first.at));
        }
        let mut kept = VecDeque::new();
        for entry in schedule.entries(from, until.max(from)) {
            kept.push_back(entry);
            if kept.len() > MAX_ROWS_AT_ONCE
                && let Some(Entry::Due(Due { at, .. }) | Entry::Held { at, .. }) = kept.pop_front()
                && self.paused(at).is_none()
            {
                missed.push(&self.job.slot(at));
            }
        }
        kept
    }

    fn take(&mut self, due: &Due, is_newest: bool, pass: &mut Pass, missed: &mut SlotList) {
        let (date_taken, repeat) = (self.date_taken(due), self.repeats(due));
        self.state.anchor = self.state.anchor.max(Some(due.last_anchor));
        if self.state.sent_ahead.contains(&due.at) {
            return;
        }
        if let Some(reason) = date_taken {
            let slot = self.job.slot(due.at);
            return self.record(SlotRow::unsent(slot, due.date, Unsent::Skipped, reason));
        }
        let unsent_shifted =
            self.state.unsent_shifted.filter(|(_, anchor)| repeat && *anchor == due.last_anchor);
        if repeat && unsent_shifted.is_none() {
            return self.record(self.job.repeat_row(due));
        }
        let last_chance = due.at + self.job.catch_up;
        let is_in_time = self.now <= last_chance || self.may_wait(due.at);
        let shifted = self.job.schedule.is_shifted();
        let (status, note) = if let Some(reason) = self.paused(due.at) {
            (Unsent::Paused, reason)
        } else if self.take_as_unknown(due, is_newest && is_in_time) {
            return;
        } else if let Some(slot) = unsent_shifted.map(|(at, _)| self.job.slot(at)) {
            // A person may have run it since that alert, so it is theirs to decide.
            (
                Unsent::Missed,
                format!("a change of calendar moved it here from {slot}, which was missed"),
            )
        } else if shifted && self.now > last_chance && pass.previous > Some(last_chance) {
            (Unsent::Missed, format!("{MOVED}, or the job could not be read at the time"))
        } else if is_newest && self.may_wait(due.at) {
            return self.block(due);
        } else if self.now.trunc_subsecs(0) > last_chance {
            (
                Unsent::Missed,
                format!("no pass came within `catch_up` ({})", Span(self.job.catch_up)),
            )
        } else if !is_newest {
            (Unsent::Missed, "a newer slot was due".to_owned())
        } else if let Some(turn) = pass.pace.as_mut().map_or(Some(self.now), |pace| {
            pace.book(self.job, self.now, self.job.last_turn(due.at))
        }) {
            return self.enqueue(due, turn, missed);
        } else {
            (Unsent::Missed, NO_TURN.to_owned())
        };
        if status == Unsent::Missed {
            missed.push(&self.job.slot(due.at));
            self.state.unsent_shifted = shifted.then_some((due.at, due.last_anchor));
        }
        self.record(SlotRow::unsent(self.job.slot(due.at), due.date, status, note));
    }

    /// The note for a slot whose date another has had, where a date has only one.
    fn date_taken(&self, due: &Due) -> Option<String> {
        let zone = self.job.zone();
        let ahead = self.state.sent_ahead.iter().map(|at| (*at, zone.date(*at)));
        let mut taken = self.state.newest.into_iter().chain(ahead);
        let (at, _) = taken
            .find(|sent| model::same_date::sent_covers(&self.job.schedule, *sent, due.date))?;
        Some(format!("{} already has a slot, {}", due.date, self.job.slot(at)))
    }

    /// Whether a slot's cron occurrence was accounted for before the calendar moved it.
    fn repeats(&self, due: &Due) -> bool {
        let (schedule, zone) = (&self.job.schedule, self.job.zone());
        let daily = schedule.has_one_time_of_day();
        // Two times of day have one anchor if the clocks skipped the first on the day they came from.
        let is_days_second = !daily && self.state.newest.is_some_and(|(_, date)| date == due.date);
        let is_passed = |anchor| {
            due.last_anchor < anchor
                || (due.last_anchor == anchor && !is_days_second)
                || (daily
                    && schedule.is_shifted()
                    && zone.date(due.last_anchor) == zone.date(anchor))
        };
        // A slot that a person sent ahead of the mark has not moved the anchor.
        self.state.anchor.is_some_and(is_passed) || self.state.sent_as(self.job, due).is_some()
    }

    /// The note for a slot that falls inside a pause, or was still unsent when one began. A skip
    /// holds a slot back in the same way, and [`Self::close_skipped`] then tells the two apart.
    pub(crate) fn paused(&self, at: Timestamp) -> Option<String> {
        if let Some(skip) = self.state.skips.covering(at) {
            return Some(skip.note());
        }
        let mut pauses = self.state.pauses.iter();
        let pause = pauses
            .find(|pause| pause.covers(at) || (at < pause.since && pause.covers(self.now)))?;
        Some(pause.reason.clone().unwrap_or_else(|| "paused".to_owned()))
    }

    /// A new holiday can pull a slot back behind the mark, where no walk would meet it.
    fn catch_moved_slot(&mut self, mark: Timestamp) {
        if !self.job.schedule.is_shifted() {
            return;
        }
        let Some(due) =
            self.latest_until(mark).filter(|due| Some(due.last_anchor) > self.state.anchor)
        else {
            return;
        };
        if self.state.anchor.replace(due.last_anchor).is_some() {
            self.report_moved(&due);
        }
    }

    /// So can naming another calendar or shift, for an occurrence that was still to be sent.
    fn catch_slot_moved_by_edit(&mut self, old: &Schedule, mark: Timestamp) {
        let (was, is) = (old.rule(), self.job.schedule.rule());
        if (&was.cron, was.every, &was.zone) == (&is.cron, is.every, &is.zone)
            && let Some(Ok(awaited)) = old.after(self.now).next()
            && let Some(due) = self.latest_until(mark)
            && due.last_anchor >= awaited.first_anchor
            && Some(due.last_anchor) > self.state.anchor
        {
            self.report_moved(&due);
        }
    }

    /// And an edit of the cron line or the zone can leave a day, a week or a month without its slot.
    fn catch_slot_lost_by_edit(&mut self, old: &Schedule, mark: Timestamp) {
        let Some(due) = lost_by_edit(old, &self.job.schedule, mark, self.now) else { return };
        let is_known = |row: &SlotRow| row.slot.at == due.at;
        if self.date_taken(&due).is_some() || self.state.open.iter().any(is_known) {
            return;
        }
        let (why, note) = match self.paused(due.at) {
            Some(reason) => (Unsent::Paused, reason),
            None => (Unsent::Missed, "an edit of the schedule moved it into the past".to_owned()),
        };
        if self.state.newest.is_none_or(|(at, _)| at < due.at) {
            let row = SlotRow::unsent(self.job.slot(due.at), due.date, why, note);
            if why == Unsent::Missed {
                self.raise(alerts::moved(self.job, &row), "");
            }
            self.record(row);
        }
    }

    fn report_moved(&mut self, due: &Due) {
        // Occurrences that land together count once, so joining a slot that was sent is no loss.
        if self.state.newest.is_none_or(|(at, _)| at < due.at) {
            let row = SlotRow::unsent(self.job.slot(due.at), due.date, Unsent::Missed, MOVED);
            self.state.unsent_shifted = Some((due.at, due.last_anchor));
            self.raise(alerts::moved(self.job, &row), "");
            self.record(row);
        }
    }

    fn check_clock(&mut self, mark: Timestamp) {
        let (job, now) = (self.job, self.now);
        if mark > now + MARK_TOLERANCE {
            self.raise(alerts::mark_ahead(job, mark, now), "");
        } else if !self.state.throttle.is_empty() {
            self.resolve(About::Clock, || alerts::clock_recovered(job));
        }
    }

    fn report(&mut self, missed: SlotList, held: SlotList, previous_pass: Option<Timestamp>) {
        if !missed.is_empty() {
            let just_before = |row: &SlotRow| {
                let lead = row.slot.at - previous_pass?;
                (row.status() == Status::Missed && lead > TimeDelta::zero() && lead <= MAX_EARLY)
                    .then_some(lead)
            };
            let lead = self.state.open.iter().find_map(just_before);
            let last = self.state.open.iter().rfind(|row| row.status() == Status::Missed);
            // A range is never held back: a reminder could not name its slots.
            let cause = missed.range_start().unwrap_or_default();
            self.raise_from_nth(alerts::missed(self.job, &missed, last, lead), cause);
        }
        if let Some(row) = self
            .state
            .open
            .iter()
            .rfind(|row| row.status() == Status::Held)
            .filter(|_| !held.is_empty())
        {
            self.step.exit = Some(Exit::Failed);
            let cause = held.range_start().unwrap_or_default();
            self.raise(alerts::uncovered(self.job, &held, row), cause);
        }
    }

    fn latest_until(&self, at: Timestamp) -> Option<Due> {
        self.job.schedule.until(at).next()?.ok()
    }

    /// Records a slot that is not sent, but never over one that was.
    fn record(&mut self, row: SlotRow) {
        if !self.state.sent_ahead.contains(&row.slot.at) {
            self.put(row);
        }
    }
}
