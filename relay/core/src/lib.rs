//! Every decision about a job, with no clock, socket or disk.
//!
//! [`decide`] takes a job, its stored state, one [`Event`] and the time, and gives a [`Step`]. The
//! shell commits the changed state with the step's rows and alerts in one transaction, and only
//! then performs its actions. That order is the relay's half of "never twice": a dispatch exists as
//! an action only beside the row that says it may have left.

pub mod alerts;
mod answer;
mod chain;
mod decision;
mod due;
mod edit;
mod findings;
mod follow;
mod hand_over;
mod job;
mod lost;
mod merged_batch;
mod pace;
mod poll;
mod problems;
mod recheck;
mod reconcile;
mod rename;
mod renamed_batch;
mod repair;
mod repeat;
mod run_search;
mod send;
mod skipping;
mod slot;
mod state;
mod throttle;
mod yielding;

use std::collections::HashMap;

pub use answer::{Answer, Cause, Failure, RunLink, STEERING_FIX};
pub use chain::{Fault, Lacking, Upstreams, faults, link, needs};
use decision::Decision;
pub use decision::{Action, Event, Pass, Step};
pub use due::MARK_TOLERANCE;
pub use findings::{Findings, FoundBatch, FoundCalendar, FoundRepo, LeftOut, Origin};
pub use follow::{POLL_FAILURE_LIMIT, poll_interval};
pub use job::{
    App, Credential, Downstream, Follow, Guard, Job, MAX_EARLY, Mode, Target, WorkflowFile, plain,
};
pub use lost::doubt_after_loss;
use model::time::Timestamp;
pub use model::verdict::{Run, RunInfo, RunState};
pub use pace::{Crowd, Pace, forecast};
pub use poll::{PollResult, ScheduleCheck, Source};
pub use reconcile::{JobList, reconcile_jobs};
pub use repair::{
    Call, CallAnswer, Facts, Form, Method, Obstacle, Order, Plan, PlannedTask, RedoRequest,
};
pub use run_search::{RUNS_PER_PAGE, RunSearch, RunSource};
pub use skipping::SkipChange;
pub use slot::{
    Need, Needs, Phase, Problem, Progress, Purpose, Repair, Repairs, SlotRow, Stage, Status, Unsent,
};
pub use state::{EarlierSlots, JobState, Pause};
pub use throttle::AlertThrottle;

pub fn decide(job: &Job, state: &mut JobState, mut event: Event, now: Timestamp) -> Step {
    if let Event::Polled { closed, .. } | Event::Skipped { closed, .. } = &mut event {
        state.open.extend(closed.drain(..).filter(|row| !row.is_open()));
        state.open.sort_by_key(|row| row.slot.at);
    }
    let before: HashMap<_, _> = state.open.iter().map(|row| (row.slot.at, row.clone())).collect();
    let mut decision = Decision { job, state, now, step: Step::default() };
    match event {
        Event::Pass(mut pass) => {
            decision.take_over_dead_requests(pass.alone);
            decision.doubt_waiting_slots();
            if let Some(pace) = &mut pass.pace {
                decision.keep_turns(pace);
            }
            decision.take_due(&mut pass);
            decision.end_doubt();
            decision.send_ready();
            decision.note_unsent(&before);
            decision.request_polls();
            let reminders = decision.state.throttle.reminders(now);
            decision.step.alerts.extend(reminders);
        }
        Event::Unblock { lacking, pace } => decision.judge_blocked(&lacking, pace),
        Event::Needed(slots) => decision.ask_record(slots),
        Event::Wake => decision.send_ready(),
        Event::Answered { at, attempt, answer, pace } => {
            decision.answered(at, attempt, answer, pace)
        }
        Event::Polled { poll, skips, interval, .. } => {
            decision.take_polled_skips(skips);
            decision.polled(&poll, interval);
        }
        Event::Skipped { skips, .. } => drop(decision.take_skips(skips)),
        Event::ScheduleRead { at, poll, interval } => decision.schedule_read(at, &poll, interval),
        Event::ByHand { due, before } => decision.send_by_hand(&due, before),
        Event::Repair { row, order, purpose } => decision.repair_by_hand(row, order, purpose),
        Event::RepairAnswered { at, asked, answer } => decision.repair_answered(at, asked, answer),
    }
    decision.close_skipped();
    decision.note_unsent(&before);
    decision.state.open.sort_by_key(|row| row.slot.at);
    decision.track_problems(&before);
    decision.leave_word_of_blocked();
    let mut step = decision.step;
    let has_changed = |row: &&SlotRow| before.get(&row.slot.at) != Some(row);
    step.rows = state.open.iter().filter(has_changed).cloned().collect();
    step.concerns_downstream |= (step.rows.iter())
        .any(|row| before.get(&row.slot.at).is_none_or(|old| old.status() != row.status()));
    state.open.retain(SlotRow::is_open);
    step
}
