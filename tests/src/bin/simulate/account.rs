//! "Never silent": the slots that one relay answers for, and what it has said of each.
//!
//! Each relay is held to this alone. Neither the other relay's alerts count nor the runner's.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chrono::TimeDelta;
use relay_core::{SlotRow, Status};
use shared::alert::Alert;
use shared::schedule::{Due, Entry};
use shared::slot::Slot;
use shared::time::Timestamp;

use crate::ledger::Ledger;
use crate::scenario::{Edition, Period, Scenario, Sources};
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Outcome {
    Succeeded,
    NamedInAlert,
    InAlertedRange,
    SkippedForReason,
    /// The job has no `follow`, so the relay's duty ended when GitHub took the request.
    TakenUnfollowed,
    /// It was open, or its alert was being held back, when the ledger was lost.
    LostWithLedger,
}

#[derive(Default)]
pub(crate) struct Account {
    pub(crate) job: usize,
    pub(crate) owed: BTreeSet<Timestamp>,
    /// The schedule that the relay last saw, and the instant after which its slots are owed.
    term: Option<(Rc<Edition>, Timestamp)>,
    is_closed: bool,
    was_edited: bool,
    last_pass: Timestamp,
    /// The latest instant that any pass has looked at, by a clock right or wrong.
    reach: Timestamp,
    statuses: BTreeMap<Timestamp, Standing>,
    alerts: u64,
    /// With the number of the latest alert that did.
    named: BTreeMap<Timestamp, u64>,
    ranges: Vec<(Timestamp, Timestamp, u64)>,
    forgiven: BTreeSet<Timestamp>,
    /// The attempt with which the slot's present round of sending began, and its requests so far.
    requests: BTreeMap<Timestamp, (u32, u32)>,
}

struct Standing {
    status: Status,
    is_skipped_by_person: bool,
    /// When it came to that, by the true clock.
    since: Timestamp,
    /// How many alerts had gone out by then.
    alerts: u64,
}

impl Account {
    pub(crate) fn of(job: usize) -> Self {
        Self { job, ..Self::default() }
    }

    /// A schedule's slots are owed from the first pass that sees it, but not those before a slot
    /// that may already have been handled.
    pub(crate) fn passed(&mut self, edition: &Rc<Edition>, scenario: &Scenario, clock: Timestamp) {
        if !self.is_closed && self.term.as_ref().is_none_or(|(seen, _)| !Rc::ptr_eq(seen, edition))
        {
            // Slots that were not yet handled follow a changed calendar, even into the past.
            let is_moved = self
                .term
                .as_ref()
                .is_some_and(|(seen, _)| seen.timetable.closures != edition.timetable.closures);
            if scenario.daily && !is_moved && clock >= self.reach {
                self.owed.extend(self.lost_by_edit(edition, scenario.period, clock));
            }
            self.was_edited |= self.term.is_some();
            self.end_term(if is_moved { self.last_pass } else { clock });
            self.term = Some((edition.clone(), clock.max(self.reach)));
        }
        self.last_pass = clock;
        self.reach = self.reach.max(clock + edition.job(self.job).early);
    }

    /// The period's one slot, if it was still to come and the edit has put it in the past.
    fn lost_by_edit(&self, new: &Edition, period: Period, clock: Timestamp) -> Option<Timestamp> {
        let (old, new) = (self.term.as_ref()?.0.job(self.job), new.job(self.job));
        let awaited = old.schedule.after(clock).next()?.ok()?;
        let lost = new.schedule.until(clock).next()?.ok()?;
        let period_of = |due: Due| period.first_day(new.zone().date(due.first_anchor));
        // After several edits, the period may have had a slot all the same.
        let start = new.zone().start_of(period_of(lost).min(lost.date));
        let is_empty = self.statuses.range(start..).all(|(at, _)| *at == lost.at);
        (period_of(awaited) == period_of(lost) && is_empty).then_some(lost.at)
    }

    pub(crate) fn stop_owing(&mut self, now: Timestamp) {
        // Later slots may yet fall to an edit that the relay has not seen.
        self.end_term(now.min(self.last_pass));
        self.is_closed = true;
    }

    fn end_term(&mut self, until: Timestamp) {
        let Some((edition, from)) = self.term.take() else { return };
        let entries = edition.job(self.job).schedule.entries(from, until.max(from));
        self.owed.extend(entries.filter_map(|entry| match entry {
            Entry::Due(due) => Some(due.at),
            Entry::Held { at, .. } => Some(at),
            Entry::DayOff { .. } => None,
        }));
    }

    /// A relay cannot tell of what went down with its ledger, and starts afresh.
    pub(crate) fn forgive(&mut self, lost: &Ledger) {
        self.end_term(self.last_pass);
        let in_trouble = self.statuses.iter().filter(|(_, it)| it.status.is_trouble());
        self.forgiven
            .extend(in_trouble.map(|(at, _)| *at).chain(lost.open().map(|row| row.slot.at)));
        self.requests.clear();
    }

    /// Counts a request, and gives how many this round has had. One that a frozen pass makes late
    /// belongs to the round before.
    pub(crate) fn requested(&mut self, slot: Timestamp, attempt: u32) -> u32 {
        let (first, count) = self.requests.entry(slot).or_default();
        *count += u32::from(attempt >= *first);
        *count
    }

    /// A person's request is owed too, and has retries of its own.
    pub(crate) fn sent_by_hand(&mut self, slot: Timestamp, attempt: u32) {
        self.owed.insert(slot);
        self.requests.insert(slot, (attempt, 0));
    }

    /// Whether the row's status is new.
    pub(crate) fn recorded(&mut self, row: &SlotRow, now: Timestamp) -> bool {
        let (status, before) = (row.status(), self.statuses.get(&row.slot.at));
        if before.is_some_and(|it| it.status == status) {
            return false;
        }
        // A bad slot that is no longer a problem needs no second alert for being bad in another way.
        let is_settled = status.is_trouble() && !row.is_problem() && !row.is_active();
        let told = before.filter(|it| is_settled && it.status.is_trouble());
        let alerts = told.map_or(self.alerts, |it| it.alerts);
        let is_skipped_by_person = row.is_skipped_by_person();
        self.statuses
            .insert(row.slot.at, Standing { status, is_skipped_by_person, since: now, alerts });
        true
    }

    fn status(&self, slot: Timestamp) -> Option<Status> {
        self.statuses.get(&slot).map(|it| it.status)
    }

    pub(crate) fn changed_at(&self, slot: Timestamp) -> Option<Timestamp> {
        self.statuses.get(&slot).map(|it| it.since)
    }

    /// Reads an alert as a person would: by its words. Good news tells of no trouble, except in the
    /// line that lists the repeats which were held back.
    pub(crate) fn alerted(&mut self, alert: &Alert) {
        self.alerts += 1;
        let instant = |word: &str| Some(word.trim_end_matches([',', '.']).parse::<Slot>().ok()?.at);
        for line in alert.detail.en.lines() {
            if alert.resolved && !line.starts_with("In trouble since") {
                continue;
            }
            let words = line.split(' ').filter(|word| word.contains('@'));
            match words.filter_map(instant).collect::<Vec<_>>()[..] {
                [first, last] if line.contains("the slots from") => {
                    self.ranges.push((first, last, self.alerts));
                }
                ref slots => self.named.extend(slots.iter().map(|at| (*at, self.alerts))),
            }
        }
    }

    pub(crate) fn printed(&mut self, slots: &[Timestamp]) {
        self.alerts += 1;
        let is_bad =
            |at: &&Timestamp| self.statuses.get(at).is_some_and(|it| it.status.is_trouble());
        self.named.extend(slots.iter().filter(is_bad).map(|at| (*at, self.alerts)));
    }

    /// `None` for a slot that has gone silent. Only an alert since its last change of status counts:
    /// one about a dispatch that then got through says nothing of the run.
    pub(crate) fn outcome(&self, slot: Timestamp, world: &World) -> Option<Outcome> {
        let (work, status) = (world.work(slot), self.status(slot));
        let since = self.statuses.get(&slot).map_or(0, |it| it.alerts);
        let in_range =
            |(first, last, alert): &(_, _, u64)| (*first..=*last).contains(&slot) && *alert > since;
        // The work of a green slot may have been done on another day; `verdicts` has checked it.
        let is_green = status == Some(Status::Succeeded) && world.scenario.reads_record();
        if is_green || world.has_succeeded(world.edition.job(self.job), slot) {
            Some(Outcome::Succeeded)
        } else if self.named.get(&slot).is_some_and(|alert| *alert > since) {
            Some(Outcome::NamedInAlert)
        } else if self.ranges.iter().any(in_range) {
            Some(Outcome::InAlertedRange)
        } else if matches!(status, Some(Status::Yielded | Status::Paused))
            || self.statuses.get(&slot).is_some_and(|it| it.is_skipped_by_person)
            || (status == Some(Status::Skipped) && self.may_skip(slot, world))
            || (!world.scenario.reads_record() && work.is_some_and(|work| work.turned_away))
        {
            Some(Outcome::SkippedForReason)
        } else if world.scenario.sources == Sources::None && work.is_some_and(|work| work.taken) {
            Some(Outcome::TakenUnfollowed)
        } else {
            self.forgiven.contains(&slot).then_some(Outcome::LostWithLedger)
        }
    }

    /// A due slot may be skipped only as the repeat of one that an edit had put elsewhere.
    fn may_skip(&self, slot: Timestamp, world: &World) -> bool {
        let job = world.edition.job(self.job);
        let nearby = self.statuses.range(slot - TimeDelta::days(2)..slot + TimeDelta::days(2));
        let mut sent =
            nearby.filter(|(_, it)| it.status != Status::Skipped || it.is_skipped_by_person);
        let is_same_date = |other: Timestamp| job.zone().date(other) == job.zone().date(slot);
        (self.was_edited && job.schedule.is_shifted())
            || (job.schedule.has_one_time_of_day() && sent.any(|(other, _)| is_same_date(*other)))
    }

    pub(crate) fn first_silent(&self, world: &World) -> Option<String> {
        let slot = *self.owed.iter().rfind(|slot| self.outcome(**slot, world).is_none())?;
        let status = self.status(slot).map_or("not in the ledger".to_owned(), |it| it.to_string());
        Some(format!("nobody was told of {} ({status})", world.edition.job(self.job).slot(slot)))
    }
}
