//! The coming month, with its times and holidays.

use chrono::{Datelike, Days, NaiveDate, TimeDelta};
use relay_core::Pause;
use shared::calendar::{Day, Reason};
use shared::schedule::{Entry, Plan, Schedule};
use shared::skips::Skips;
use shared::text;
use shared::time::Timestamp;

use super::locale::Locale;

/// Shown from today on, and then to the end of that week.
const DAYS_AHEAD: u64 = 31;

pub(super) struct Month {
    pub(super) span: String,
    /// Whole weeks, from a Monday.
    pub(super) days: Vec<Square>,
    pub(super) notes: Vec<(String, String)>,
}

pub(super) struct Square {
    pub(super) number: u32,
    pub(super) kind: Kind,
    /// Of its first slot, with `+` if more follow.
    pub(super) time: String,
    pub(super) is_today: bool,
    pub(super) is_holiday: bool,
    pub(super) title: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Past,
    Runs,
    Paused,
    Skipped,
    Held,
    Rest,
    Idle,
}

impl Kind {
    pub(super) fn class(&self) -> &'static str {
        match self {
            Self::Past | Self::Rest | Self::Idle => "idle",
            Self::Runs => "runs",
            Self::Paused => "paused",
            Self::Skipped => "skipped",
            Self::Held => "held",
        }
    }

    pub(super) fn name(&self, locale: &Locale) -> &'static str {
        match self {
            Self::Past => locale.say("past", "過去"),
            Self::Runs => locale.say("runs", "実行"),
            Self::Paused => locale.say("paused", "一時停止"),
            Self::Skipped => locale.say("skipped", "スキップ"),
            Self::Held => locale.say("held", "保留"),
            Self::Rest => locale.say("day off", "休業日"),
            Self::Idle => locale.say("no slot", "予定なし"),
        }
    }
}

impl Month {
    pub(super) fn new(
        locale: Locale,
        schedule: &Schedule,
        pause: Option<&Pause>,
        skips: &Skips,
        now: Timestamp,
    ) -> Self {
        let zone = &schedule.rule().zone;
        let today = zone.date(now);
        let [first, last] =
            [today, today + Days::new(DAYS_AHEAD)].map(|date| date.week(chrono::Weekday::Mon));
        let (first, last) = (first.first_day(), last.last_day());
        let (mut days, mut notes) = (Vec::new(), Vec::new());
        for date in first.iter_days().take_while(|date| *date <= last) {
            let (day, plan) = (schedule.day(date), schedule.plan(date));
            let [start, end] =
                [date, date + Days::new(1)].map(|it| zone.start_of(it) - TimeDelta::seconds(1));
            let slots = schedule.entries(start, end).filter(|it| matches!(it, Entry::Due(_)));
            let slots = Vec::from_iter(slots.take(2).map(|it| it.at()));
            // A pause or a skip takes a day only if it takes the day's last slot.
            let last = schedule.until(end).next().and_then(Result::ok).map_or(end, |due| due.at);
            let kind = match (&plan, &day) {
                _ if date < today => Kind::Past,
                (Some(Plan::Runs { .. }), _) if skips.covering(last).is_some() => Kind::Skipped,
                (Some(Plan::Runs { .. }), _) if pause.is_some_and(|it| it.covers(last)) => {
                    Kind::Paused
                }
                (Some(Plan::Runs { .. }), _) => Kind::Runs,
                (Some(Plan::Held(_)), _) => Kind::Held,
                (_, Day::Off(_)) => Kind::Rest,
                _ => Kind::Idle,
            };
            let time = slots.first().filter(|_| date >= today).map(|at| {
                format!(
                    "{}{}",
                    zone.local(*at).format("%H:%M"),
                    if slots.len() > 1 { "+" } else { "" }
                )
            });
            let (name, note) = (locale.day(date), note(locale, date, &day, plan.as_ref()));
            days.push(Square {
                number: date.day(),
                kind,
                time: time.unwrap_or_default(),
                is_today: date == today,
                is_holiday: date >= today
                    && matches!(&day, Day::Off(reason) if !reason.is_weekend()),
                title: format!("{name}: {}", kind.name(&locale)),
            });
            // One line is enough for all the days past a calendar's end.
            let is_new =
                |note: &String| day != Day::Uncovered || notes.iter().all(|(_, told)| told != note);
            if let Some(note) = note.filter(|note| date >= today && is_new(note)) {
                notes.push((name, note));
            }
        }
        Self { span: format!("{} – {}", locale.day(today), locale.day(last)), days, notes }
    }

    /// The kinds that it has, of those that are marked.
    pub(super) fn legend(&self) -> Vec<Kind> {
        let marked = [Kind::Runs, Kind::Paused, Kind::Skipped, Kind::Held];
        marked.into_iter().filter(|kind| self.days.iter().any(|day| day.kind == *kind)).collect()
    }

    pub(super) fn has_full_days(&self) -> bool {
        self.days.iter().any(|day| day.time.ends_with('+'))
    }
}

fn note(locale: Locale, date: NaiveDate, day: &Day, plan: Option<&Plan>) -> Option<String> {
    let name = |reason: &Reason| {
        let mark = if reason.estimated { locale.say(" (estimated)", "（推定）") } else { "" };
        format!("{}{mark}", reason.name)
    };
    match (day, plan) {
        (Day::Uncovered, _) => Some(locale.pick(&text!(
            "The calendar has no data from here on",
            "これ以降はカレンダーのデータがありません"
        ))),
        (_, Some(Plan::Held(why))) => Some(locale.pick(&why.text())),
        (_, Some(&Plan::Runs { first, last, .. })) if !(first..=last).contains(&date) => {
            let day = locale.day(last);
            Some(locale.pick(&text!("Runs for {day}", "{day} の分を実行")))
        }
        (Day::Off(reason), _) if !reason.is_weekend() => Some(name(reason)),
        (Day::Open(Some(reason)), _) => Some(name(reason)),
        _ => None,
    }
}
