//! What a verdict goes by.

use std::collections::BTreeMap;

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};

use super::run::Run;
use crate::record::{Entry, Record};
use crate::slot::Slot;
use crate::time::Timestamp;

/// A read of the record can trail the write by ten seconds or more. The list of runs, whose lag is not
/// documented, gets the same allowance.
pub const STALE_READ: TimeDelta = TimeDelta::seconds(30);
/// How far a sender's clock may be ahead of GitHub's before its self-check says so.
const CLOCK_LEAD: TimeDelta = TimeDelta::seconds(30);

/// A slot, and the work that it stands for.
#[derive(Clone, Debug)]
pub struct Expected<'a> {
    pub slot: &'a Slot,
    pub date: NaiveDate,
    /// Whether the batch has no other slot that day, so that a run of the date is a run of this slot.
    pub is_only_of_date: bool,
    /// The local time of its latest cron occurrence, if a calendar can move that.
    pub occurrence: Option<NaiveDateTime>,
    /// The values that its sender gives. A param that is not here has its default.
    pub params: &'a BTreeMap<String, String>,
}

impl<'a> From<&'a Entry> for Expected<'a> {
    fn from(claim: &'a Entry) -> Self {
        let Entry { slot, date, params, .. } = claim;
        Self { slot, date: *date, is_only_of_date: false, occurrence: None, params }
    }
}

/// How the slot was asked for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Its run, if that is known.
    pub run_id: Option<u64>,
    /// Whether it went by `workflow_dispatch`, as the manual form does.
    pub by_form: bool,
    /// Whether the workflow claims slots, so that a duplicate's run succeeds too.
    pub is_guarded: bool,
    pub asks_for_dry_run: bool,
    /// When a person sent it again, if it may have run before that.
    pub resent_at: Option<Timestamp>,
    /// Whether [`STALE_READ`] has gone by since its run was seen to end, by the sender's own clock.
    pub has_waited: bool,
}

impl Request {
    /// What ended before a slot was sent again by hand says nothing of the new request.
    pub(super) fn follows(&self, ended: Timestamp) -> bool {
        self.resent_at.is_some_and(|sent| ended + CLOCK_LEAD < sent)
    }
}

#[derive(Clone, Debug)]
pub enum Source<T, E> {
    Unused,
    /// Unknown, which is never taken for missing.
    Failed(E),
    Seen(T),
}

impl<T, E> Source<T, E> {
    pub fn seen(&self) -> Option<&T> {
        if let Self::Seen(value) = self { Some(value) } else { None }
    }

    pub fn failure(&self) -> Option<&E> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Evidence<E> {
    /// `Seen(None)` when there is no record yet.
    pub record: Source<Option<Record>, E>,
    /// The workflow's recent runs, newest first.
    pub runs: Source<Vec<Run>, E>,
}

impl<E> Evidence<E> {
    pub fn failure(&self) -> Option<&E> {
        self.record.failure().or(self.runs.failure())
    }
}
