//! Why a day has a slot or none, by the rule and calendar as they are now.

use chrono::NaiveDate;
use serde::Serialize;
use shared::calendar::{Day, Reason};
use shared::schedule::{OnDayOff, Plan, Schedule};

/// What the rule makes of one day.
#[derive(Debug, Serialize)]
pub(crate) struct Why {
    pub(crate) verdict: Verdict,
    /// Null beyond the calendar's data.
    business_day: Option<bool>,
    /// What makes it a day off.
    day_off: Option<DayOff>,
    /// The first and last occurrence that another day gave to this one.
    moved_from: Option<[NaiveDate; 2]>,
    /// Where this day's own occurrence went.
    moved_to: Option<NaiveDate>,
    estimated: bool,
    /// The same in sentences.
    pub(crate) reasons: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Due,
    Skipped,
    Moved,
    Held,
    NotScheduled,
}

#[derive(Debug, Serialize)]
struct DayOff {
    name: String,
    source: String,
}

impl Why {
    pub(crate) fn of(schedule: &Schedule, date: NaiveDate) -> Self {
        let day = schedule.day(date);
        let plan = schedule.plan(date);
        let moved_to = schedule.landing(date).filter(|landing| *landing != date);
        let (moved_from, estimated) = match plan {
            Some(Plan::Runs { first, last, estimated }) => {
                (Some([first, last]).filter(|anchors| *anchors != [date; 2]), estimated)
            }
            _ => (None, matches!(day, Day::Off(Reason { estimated: true, .. }))),
        };
        let verdict = match (&plan, moved_to) {
            (Some(Plan::Runs { .. }), _) => Verdict::Due,
            (Some(Plan::Held(_)), _) => Verdict::Held,
            (Some(Plan::Skipped(_)), _) => Verdict::Skipped,
            (None, Some(_)) => Verdict::Moved,
            (None, None) => Verdict::NotScheduled,
        };
        let mut reasons = vec![own_occurrence(schedule, date, moved_to)];
        if let Some([first, last]) = moved_from {
            let days = first.iter_days().take_while(|day| *day <= last);
            let anchors = days.filter(|day| *day != date && schedule.rule().names(*day));
            reasons.extend(anchors.map(|anchor| arrival(schedule, anchor)));
        }
        match plan {
            Some(Plan::Held(why)) => reasons.push(format!("Its slot is held: {why}.")),
            _ if estimated => {
                reasons.push("This may change: a holiday's date is only estimated.".to_owned())
            }
            _ => {}
        }
        reasons.splice(0..0, schedule.calendar().map(|_| kind_of_day(date, &day)));
        let day_off = match &day {
            Day::Off(Reason { name, source, .. }) => {
                Some(DayOff { name: name.to_string(), source: source.to_string() })
            }
            Day::Open(_) | Day::Uncovered => None,
        };
        let business_day = (day != Day::Uncovered).then_some(day_off.is_none());
        Self { verdict, business_day, day_off, moved_from, moved_to, estimated, reasons }
    }
}

fn kind_of_day(date: NaiveDate, day: &Day) -> String {
    match day {
        Day::Open(None) => format!("{date} is a business day."),
        Day::Open(Some(reason)) => format!("{date} is a business day: {reason}."),
        Day::Off(reason) => format!("{date} is a day off: {reason}."),
        Day::Uncovered => format!("The calendar has no data for {date}."),
    }
}

/// Whether the cron line names the day, and what then becomes of that occurrence.
fn own_occurrence(schedule: &Schedule, date: NaiveDate, moved_to: Option<NaiveDate>) -> String {
    let (rule, day) = (schedule.rule(), &schedule.day(date));
    let cron = &rule.cron;
    if !cron.iter().any(|line| line.names(date)) {
        return format!("The schedule `{cron}` does not name it.");
    }
    if let Some(every) = rule.every.filter(|_| !rule.names(date)) {
        return format!("The schedule `{cron}` names it, but is kept only {every}.");
    }
    let outcome = match (moved_to, day) {
        (Some(to), _) => {
            let doubt = matches!(schedule.plan(to), Some(Plan::Held(_)));
            let doubt = if doubt { ", where it is held for lack of holiday data" } else { "" };
            format!(", and {} moves it to {to}{doubt}", keys_at_work(schedule, day))
        }
        (None, Day::Off(_)) => ", and it is skipped".to_owned(),
        (None, _) => String::new(),
    };
    format!("The schedule `{cron}` names it{outcome}.")
}

/// Why the occurrence of another day lands on this one.
fn arrival(schedule: &Schedule, anchor: NaiveDate) -> String {
    let day = schedule.day(anchor);
    let cause = match &day {
        Day::Off(reason) => format!("; that is a day off: {reason}"),
        Day::Open(_) | Day::Uncovered => String::new(),
    };
    format!("The occurrence of {anchor} is moved here by {}{cause}.", keys_at_work(schedule, &day))
}

/// The keys that move an occurrence which falls on such a day.
fn keys_at_work(schedule: &Schedule, day: &Day) -> String {
    let rule = schedule.rule();
    let roll = match (day, rule.on_day_off) {
        (Day::Off(_), OnDayOff::Next) => Some("`on_day_off = \"next\"`".to_owned()),
        (Day::Off(_), OnDayOff::Previous) => Some("`on_day_off = \"previous\"`".to_owned()),
        _ => None,
    };
    let offset = (rule.offset != 0).then(|| format!("`offset = {}`", rule.offset));
    roll.into_iter().chain(offset).collect::<Vec<_>>().join(" with ")
}
