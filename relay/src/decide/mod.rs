//! Every decision about a job, with no clock, socket or disk.
//!
//! [`decide`] takes a job, its stored state, one [`Event`] and the time, and gives a [`Step`]. The
//! shell commits the changed state with the step's rows and alerts in one transaction, and only
//! then performs its actions. That order is the relay's half of "never twice": a dispatch exists as
//! an action only beside the row that says it may have left.

mod answer;
mod due;
mod follow;
pub(crate) mod notice;
mod pace;
mod roster;
mod send;
mod sighting;
mod state;
mod story;
mod yielding;

pub use answer::{Answer, Cause, Failure, RunLink};
pub(crate) use due::MARK_TOLERANCE;
pub(crate) use follow::{BLIND_LIMIT, poll_interval};
pub use pace::Pace;
pub(crate) use pace::{BURST, PER_HOUR};
pub(crate) use roster::call_roll;
pub use sighting::{Run, RunState, Sighting, Source};
pub(crate) use state::Pause;
pub use state::{JobState, SlotRow, Status};
pub(crate) use story::Stories;
pub use yielding::ScheduleSighting;

use chrono::TimeDelta;
use shared::alert::Alert;
use shared::calendar::Calendars;
use shared::cli::Exit;
use shared::payload::Envelope;
use shared::schedule::Due;
use shared::time::Timestamp;

use crate::config::Job;

#[expect(clippy::large_enum_variant, reason = "an event is made and used at once, never stored")]
pub enum Event<'a> {
    /// A pass begins.
    Pass(Pass<'a>),
    /// The time of an [`Action::WakeAt`] has come.
    Wake,
    /// The outcome of an [`Action::Dispatch`].
    Answered { at: Timestamp, attempt: u32, answer: Answer },
    /// The outcome of an [`Action::Poll`], and how long the rate limit asks to leave before the next.
    Polled { sighting: Sighting, interval: TimeDelta },
    /// The outcome of an [`Action::ReadSchedule`].
    ScheduleRead { at: Timestamp, sighting: ScheduleSighting, interval: TimeDelta },
    /// A person asks for this slot, whatever its age. `before` is its row so far.
    ByHand { due: Due, before: Option<&'a SlotRow> },
}

/// What the shell knows as a pass begins.
pub struct Pass<'a> {
    /// When the pass before this one began.
    pub previous: Option<Timestamp>,
    /// Whether it is certain that no other pass has a request under way.
    pub alone: bool,
    /// False in the daemon, which wakes on the second and has no use for `early`.
    pub timer_may_be_early: bool,
    /// For rebuilding the schedule that a job had before an edit.
    pub calendars: &'a Calendars,
    /// `None` when pacing is off.
    pub pace: Option<&'a mut Pace>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Send this slot, once.
    Dispatch(Envelope),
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
}

pub fn decide(job: &Job, state: &mut JobState, event: Event, now: Timestamp) -> Step {
    let before = state.open.clone();
    let mut turn = Turn { job, state, now, step: Step::default() };
    match event {
        Event::Pass(mut pass) => {
            turn.adopt_orphans(pass.alone);
            turn.take_due(&mut pass);
            turn.send_ready();
            turn.ask_for_news();
            let reminders = turn.state.stories.reminders(now);
            turn.step.alerts.extend(reminders);
        }
        Event::Wake => turn.send_ready(),
        Event::Answered { at, attempt, answer } => turn.answered(at, attempt, answer),
        Event::Polled { sighting, interval } => turn.polled(&sighting, interval),
        Event::ScheduleRead { at, sighting, interval } => {
            turn.schedule_read(at, &sighting, interval)
        }
        Event::ByHand { due, before } => turn.send_by_hand(&due, before),
    }
    let mut step = turn.step;
    step.rows = state.open.iter().filter(|row| !before.contains(row)).cloned().collect();
    state.open.retain(SlotRow::is_open);
    step
}

/// One decision in the making. Rows are changed in, and added to, `state.open`; those that are
/// closed are swept out at the end.
struct Turn<'a> {
    job: &'a Job,
    state: &'a mut JobState,
    now: Timestamp,
    step: Step,
}

impl Turn<'_> {
    /// The indices of the open rows that `test` accepts.
    fn rows_where(&self, test: impl Fn(&SlotRow) -> bool) -> Vec<usize> {
        let rows = self.state.open.iter().enumerate();
        rows.filter(|(_, row)| row.is_open() && test(row)).map(|(index, _)| index).collect()
    }

    /// Tells a person, unless they have just heard the same: `cause` is what counts as the same.
    fn raise(&mut self, alert: Alert, cause: &str) {
        self.step.alerts.extend(self.state.stories.raise(alert, cause, self.now));
    }

    /// Tells a person that a trouble is over, if they have heard of it.
    fn resolve(&mut self, about: notice::About, recovery: impl FnOnce() -> Alert) {
        let topic = about.topic(self.job);
        self.step.alerts.extend(self.state.stories.resolve(&topic, recovery, self.now));
    }
}
