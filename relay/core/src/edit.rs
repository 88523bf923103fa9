//! The slot that an edit of a schedule can lose.
//!
//! On the 22nd, the 25th of each month is changed to the 20th. The old slot never comes and the new
//! one is past, so that month has none, though both schedules give it one.

use chrono::{Datelike, NaiveDate, TimeDelta};
use model::schedule::{Due, Entry, Schedule};
use model::time::Timestamp;

/// Enough slots to show how often a schedule comes round.
const SAMPLE: usize = 8;
/// Further than a calendar moves a slot from its occurrence.
const SHIFT_REACH: TimeDelta = TimeDelta::days(200);

/// The new schedule's latest slot up to `mark`, if the edit leaves its period with fewer slots than
/// either schedule gives it. The old schedule's slots up to `now` are accounted for.
pub(crate) fn lost_by_edit(
    old: &Schedule,
    new: &Schedule,
    mark: Timestamp,
    now: Timestamp,
) -> Option<Due> {
    let line = old.rule().line();
    let sample: Vec<Due> = line.after(now).map_while(Result::ok).take(SAMPLE + 1).collect();
    let gap = (sample.last()?.at - sample.first()?.at) / SAMPLE as i32;
    let awaited = old.after(now).next()?.ok()?;
    let period = period(old.rule().zone.date(awaited.first_anchor), gap)?;
    let (was, is) = (slots_of(old, period), slots_of(new, period));
    let left = was.iter().filter(|due| due.at <= now).count()
        + is.iter().filter(|due| due.at > mark).count();
    is.iter().rfind(|due| due.at <= mark).filter(|_| left < was.len().min(is.len())).copied()
}

/// The first and last date of the shortest period around `date` that a slot every `gap` would fill.
fn period(date: NaiveDate, gap: TimeDelta) -> Option<(NaiveDate, NaiveDate)> {
    let months = match gap.num_hours() {
        ..36 => return Some((date, date)),
        36..240 => {
            let week = date.week(chrono::Weekday::Mon);
            return Some((week.first_day(), week.last_day()));
        }
        240..1080 => 1,
        1080..2880 => 3,
        _ => 12,
    };
    let first = date.with_day(1)?.with_month0(date.month0() / months * months)?;
    Some((first, (first + chrono::Months::new(months)).pred_opt()?))
}

/// The slots that stand for an occurrence on those dates.
fn slots_of(schedule: &Schedule, (first, last): (NaiveDate, NaiveDate)) -> Vec<Due> {
    let zone = &schedule.rule().zone;
    let reach = if schedule.is_shifted() { SHIFT_REACH } else { TimeDelta::days(1) };
    let entries = schedule.entries(zone.start_of(first) - reach, zone.start_of(last) + reach);
    let slots =
        entries.filter_map(|entry| if let Entry::Due(due) = entry { Some(due) } else { None });
    slots
        .filter(|due| zone.date(due.first_anchor) <= last && zone.date(due.last_anchor) >= first)
        .collect()
}
