//! Slots as an iCalendar file.

use chrono::TimeDelta;
use icalendar::{Calendar, Component, Event, EventLike, EventStatus};
use shared::schedule::Due;
use shared::time::Timestamp;

use crate::config::Job;

/// A slot is an instant, but some programs do not draw an event of no length.
const LENGTH: TimeDelta = TimeDelta::minutes(15);

/// Times are in UTC, so that the importing program's zone rules cannot move them.
pub(crate) fn write(slots: &[(&Job, Due)], now: Timestamp) -> String {
    let mut calendar: Calendar = slots.iter().map(|(job, due)| event(job, due, now)).collect();
    calendar.name("relay").to_string()
}

fn event(job: &Job, due: &Due, now: Timestamp) -> Event {
    let slot = job.slot(due.at);
    let (mark, status) = match due.estimated {
        true => (" (estimated)", EventStatus::Tentative),
        false => ("", EventStatus::Confirmed),
    };
    Event::new()
        // The same slot keeps its id, so that importing again doubles nothing.
        .uid(&format!("{}/{slot}", job.repo))
        .timestamp(now)
        .summary(&format!("{}{mark}", job.name))
        .description(&format!("{slot} in {}, at {}", job.repo, job.zone().show(due.at)))
        .starts(due.at)
        .ends(due.at + LENGTH)
        .status(status)
        .add_property("TRANSP", "TRANSPARENT")
        .done()
}
