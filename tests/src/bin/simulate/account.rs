//! "Never silent": the slots that one relay answers for, and what it has said of each.
//!
//! Each relay is held to this alone. Neither the other relay's alerts count nor the runner's.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chrono::TimeDelta;
use relay_core::{SlotRow, Status};
use shared::alert::Alert;
use shared::schedule::Entry;
use shared::slot::Slot;
use shared::time::Timestamp;

use crate::relay_shell::Ledger;
use crate::scenario::{Edition, Sources};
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
    pub(crate) owed: BTreeSet<Timestamp>,
    /// The schedule that the relay last saw, and the instant after which its slots are owed.
    term: Option<(Rc<Edition>, Timestamp)>,
    is_closed: bool,
    was_edited: bool,
    last_pass: Timestamp,
    /// The latest instant that any pass has looked at, by a clock right or wrong.
    reach: Timestamp,
    /// Each slot's status, and how many alerts had gone out before it came to that.
    statuses: BTreeMap<Timestamp, (Status, u64)>,
    alerts: u64,
    /// With the number of the latest alert that did.
    named: BTreeMap<Timestamp, u64>,
    ranges: Vec<(Timestamp, Timestamp, u64)>,
    forgiven: BTreeSet<Timestamp>,
    requests: BTreeMap<Timestamp, u32>,
}

impl Account {
    /// A schedule's slots are owed from the first pass that sees it, but not those before a slot
    /// that may already have been handled.
    pub(crate) fn passed(&mut self, edition: &Rc<Edition>, clock: Timestamp) {
        if !self.is_closed && self.term.as_ref().is_none_or(|(seen, _)| !Rc::ptr_eq(seen, edition))
        {
            // Slots that were not yet handled follow a changed calendar, even into the past.
            let is_moved =
                self.term.as_ref().is_some_and(|(seen, _)| seen.holidays != edition.holidays);
            self.was_edited |= self.term.is_some();
            self.end_term(if is_moved { self.last_pass } else { clock });
            self.term = Some((edition.clone(), clock.max(self.reach)));
        }
        self.last_pass = clock;
        self.reach = self.reach.max(clock + edition.job().early);
    }

    pub(crate) fn stop_owing(&mut self, now: Timestamp) {
        // Later slots may yet fall to an edit that the relay has not seen.
        self.end_term(now.min(self.last_pass));
        self.is_closed = true;
    }

    fn end_term(&mut self, until: Timestamp) {
        let Some((edition, from)) = self.term.take() else { return };
        let entries = edition.job().schedule.entries(from, until.max(from));
        self.owed.extend(entries.filter_map(|entry| match entry {
            Entry::Due(due) => Some(due.at),
            Entry::Held { at, .. } => Some(at),
            Entry::DayOff { .. } => None,
        }));
    }

    /// A relay cannot tell of what went down with its ledger, and starts afresh.
    pub(crate) fn forgive(&mut self, lost: &Ledger) {
        self.end_term(self.last_pass);
        let in_trouble = self.statuses.iter().filter(|(_, (status, _))| status.is_trouble());
        self.forgiven.extend(in_trouble.map(|(at, _)| at).chain(lost.open.keys()));
        self.requests.clear();
    }

    /// Counts a request, and gives how many there have been for the slot.
    pub(crate) fn requested(&mut self, slot: Timestamp) -> u32 {
        *self.requests.entry(slot).and_modify(|count| *count += 1).or_insert(1)
    }

    /// Whether the row's status is new.
    pub(crate) fn recorded(&mut self, row: &SlotRow) -> bool {
        let is_new = self.status(row.slot.at) != Some(row.status());
        if is_new {
            self.statuses.insert(row.slot.at, (row.status(), self.alerts));
        }
        is_new
    }

    fn status(&self, slot: Timestamp) -> Option<Status> {
        self.statuses.get(&slot).map(|(status, _)| *status)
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

    /// `None` for a slot that has gone silent. Only an alert since its last change of status counts:
    /// one about a dispatch that then got through says nothing of the run.
    pub(crate) fn outcome(&self, slot: Timestamp, world: &World) -> Option<Outcome> {
        let (work, status) = (world.work(slot), self.status(slot));
        let since = self.statuses.get(&slot).map_or(0, |(_, alerts)| *alerts);
        let in_range =
            |(first, last, alert): &(_, _, u64)| (*first..=*last).contains(&slot) && *alert > since;
        if work.is_some_and(|work| work.succeeded) {
            Some(Outcome::Succeeded)
        } else if self.named.get(&slot).is_some_and(|alert| *alert > since) {
            Some(Outcome::NamedInAlert)
        } else if self.ranges.iter().any(in_range) {
            Some(Outcome::InAlertedRange)
        } else if status == Some(Status::Yielded)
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
        let nearby = self.statuses.range(slot - TimeDelta::days(2)..slot);
        let mut sent = nearby.filter(|(_, (status, _))| *status != Status::Skipped);
        let was_moved = self.was_edited && world.edition.job().schedule.is_shifted();
        was_moved || sent.any(|(other, _)| world.work_of(*other) == world.work_of(slot))
    }

    pub(crate) fn first_silent(&self, world: &World) -> Option<String> {
        let slot = *self.owed.iter().rfind(|slot| self.outcome(**slot, world).is_none())?;
        let status = self.status(slot).map_or("not in the ledger".to_owned(), |it| it.to_string());
        Some(format!("nobody was told of {} ({status})", Slot::new("job", slot)))
    }
}
