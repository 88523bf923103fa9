//! How often each fault struck and each slot ended how, to show what a run has covered.

use std::collections::BTreeMap;
use std::fmt;

use clap::ValueEnum;
use relay_core::Status;

use crate::account::Outcome;
use crate::dice::Fault;
use crate::repairs::RepairEnd;
use crate::runner_shell::Reception;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub(crate) seeds: u64,
    /// Due slots that were checked. One that two relays answer for counts once.
    pub(crate) slots: u64,
    pub(crate) faults: Counts<Fault>,
    pub(crate) receptions: Counts<Reception>,
    pub(crate) repairs: Counts<RepairEnd>,
    /// Each time that a ledger's row came to a status.
    pub(crate) statuses: Counts<Status>,
    /// Once for each relay.
    pub(crate) outcomes: Counts<Outcome>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Counts<T>(BTreeMap<T, u64>);

impl<T> Default for Counts<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy + Ord> Counts<T> {
    pub(crate) fn count(&mut self, what: T) {
        *self.0.entry(what).or_default() += 1;
    }

    fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(what, count)| *self.0.entry(*what).or_default() += count);
    }

    fn of(&self, what: T) -> u64 {
        self.0.get(&what).copied().unwrap_or(0)
    }
}

impl<T: Copy + Ord + ValueEnum> Counts<T> {
    fn rows(&self, group: &'static str) -> impl Iterator<Item = (&'static str, String, u64)> {
        T::value_variants().iter().filter_map(move |what| {
            let name = what.to_possible_value()?.get_name().replace(['-', '_'], " ");
            Some((group, name, self.of(*what)))
        })
    }
}

impl Tally {
    pub(crate) fn add(&mut self, other: &Self) {
        self.seeds += other.seeds;
        self.slots += other.slots;
        self.faults.add(&other.faults);
        self.receptions.add(&other.receptions);
        self.repairs.add(&other.repairs);
        self.statuses.add(&other.statuses);
        self.outcomes.add(&other.outcomes);
    }

    /// Every count with its group and name, the zeros too.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (&'static str, String, u64)> {
        let faults = self.faults.rows("fault");
        faults
            .chain(self.receptions.rows("runner"))
            .chain(self.repairs.rows("repair"))
            .chain(
                Status::all()
                    .map(|it| ("ledger", it.to_string().replace('_', " "), self.statuses.of(it))),
            )
            .chain(self.outcomes.rows("slot"))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows().map(|(of, name, count)| [of.to_owned(), name, count.to_string()]);
        f.write_str(&shared::cli::table(["OF", "WHAT", "COUNT"], rows))
    }
}
