//! One event for one job, and what comes of it.

use chrono::TimeDelta;
use model::alert::Alert;
use model::exit::Exit;
use model::payload::Envelope;
use model::schedule::{Due, Schedule};
use model::skips::Skips;
use model::time::Timestamp;

use crate::alerts::{self, About};
use crate::answer::Answer;
use crate::chain::Lacking;
use crate::job::Job;
use crate::pace::Pace;
use crate::poll::{PollResult, ScheduleCheck};
use crate::repair::{Call, CallAnswer, Order};
use crate::slot::{Purpose, SlotRow};
use crate::state::{EarlierSlots, JobState};

pub enum Event<'a> {
    /// A pass begins.
    Pass(Pass<'a>),
    /// What each of [`JobState::blocked`] lacks as things stand, oldest first.
    Unblock { lacking: Vec<(Timestamp, Lacking)>, pace: Option<&'a mut Pace> },
    /// Another job needs slots of this one that only its record can tell of.
    Needed(EarlierSlots),
    /// The time of an [`Action::WakeAt`] has come.
    Wake,
    /// The outcome of an [`Action::Dispatch`].
    Answered { at: Timestamp, attempt: u32, answer: Answer, pace: Option<&'a mut Pace> },
    /// The outcome of an [`Action::Poll`], and how long the rate limit asks to leave before the next.
    /// `closed` are the ledger's slots from [`JobState::closed_slots_from`] on.
    /// `skips` are read where [`JobState::may_lack_skips`].
    Polled { poll: PollResult, skips: Option<Skips>, closed: Vec<SlotRow>, interval: TimeDelta },
    /// The outcome of an [`Action::ReadSchedule`].
    ScheduleRead { at: Timestamp, poll: ScheduleCheck, interval: TimeDelta },
    /// A person has changed the skips. `closed` are the slots from [`JobState::first_changed_by`] on.
    Skipped { skips: Skips, closed: Vec<SlotRow> },
    /// A person asks for this slot, whatever its age. `before` is its row so far.
    ByHand { due: Due, before: Option<&'a SlotRow> },
    /// A person has agreed to a [`crate::Plan`]. `row` is the slot as they saw it.
    Repair { row: SlotRow, order: Order, purpose: Purpose },
    /// The outcome of an [`Action::Repair`].
    RepairAnswered { at: Timestamp, asked: Timestamp, answer: CallAnswer },
}

/// What the shell knows as a pass begins.
pub struct Pass<'a> {
    /// When the pass before this one began.
    pub previous: Option<Timestamp>,
    /// Whether it is certain that no other pass has a request under way.
    pub alone: bool,
    /// False in the daemon, which wakes on the second and has no use for `early`.
    pub timer_may_be_early: bool,
    /// The schedule of [`JobState::rule_before_edit`], if there is one and its calendar loads.
    pub old_schedule: Option<Schedule>,
    /// `None` when pacing is off.
    pub pace: Option<&'a mut Pace>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Send this slot, once.
    Dispatch(Envelope),
    /// Make this call for the slot `at`, once. `asked` tells it from the slot's other repairs.
    Repair { at: Timestamp, asked: Timestamp, call: Call },
    /// Read the record and the runs, for the slots in [`JobState::open`].
    Poll,
    /// Find out whether the workflow still has a `schedule`, and whether that ran this slot.
    ReadSchedule(Timestamp),
    /// Stay until then, and decide again.
    WakeAt(Timestamp),
}

#[derive(Debug, Default)]
pub struct Step {
    /// The slots that are new or have changed.
    pub rows: Vec<SlotRow>,
    pub alerts: Vec<Alert>,
    pub actions: Vec<Action>,
    /// How the job's sending stands now, if this step bears on it.
    pub exit: Option<Exit>,
    /// Whether a blocked slot, of this job or of one that comes after it, may now lack something else.
    pub concerns_downstream: bool,
}

/// One decision in the making. Rows are changed in, and added to, `state.open`; those that are
/// closed are swept out at the end.
pub(crate) struct Decision<'a> {
    pub(crate) job: &'a Job,
    pub(crate) state: &'a mut JobState,
    pub(crate) now: Timestamp,
    pub(crate) step: Step,
}

impl Decision<'_> {
    /// The indices of the active rows that `test` accepts.
    pub(crate) fn rows_where(&self, test: impl Fn(&SlotRow) -> bool) -> Vec<usize> {
        let rows = self.state.open.iter().enumerate();
        rows.filter(|(_, row)| row.is_active() && test(row)).map(|(index, _)| index).collect()
    }

    /// Adds a row, in place of any that the slot had. A slot that is still bad stays a problem.
    pub(crate) fn put(&mut self, mut row: SlotRow) {
        match self.state.open.iter_mut().rfind(|old| old.is_open() && old.slot.at == row.slot.at) {
            Some(old) => {
                row.problem = old.problem.filter(|_| row.status().is_trouble());
                *old = row;
            }
            None => self.state.open.push(row),
        }
    }

    /// Tells a person, unless they have just heard the same: `cause` is what counts as the same.
    pub(crate) fn raise(&mut self, alert: Alert, cause: &str) {
        let alert = alerts::with_downstream(self.job, alert);
        self.step.alerts.extend(self.state.throttle.raise(alert, cause, self.now));
    }

    /// Tells a person that a trouble is over, if they have heard of it.
    pub(crate) fn resolve(&mut self, about: About, recovery: impl FnOnce() -> Alert) {
        let topic = about.topic(self.job);
        self.step.alerts.extend(self.state.throttle.resolve(&topic, recovery, self.now));
    }
}
