//! Words, dates and times in the reader's language.

use chrono::{Datelike, NaiveDate, TimeDelta};
use relay_core::{SlotRow, Status};
use shared::text;
use shared::text::{Language, Text};
use shared::time::Timestamp;
use shared::zone::Zone;

use crate::engine::status::words;

const WEEKDAYS: [(&str, &str); 7] = [
    ("Mon", "月"),
    ("Tue", "火"),
    ("Wed", "水"),
    ("Thu", "木"),
    ("Fri", "金"),
    ("Sat", "土"),
    ("Sun", "日"),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Locale(pub(crate) Language);

impl Locale {
    /// A phrase stands beside its translation, so that neither can be forgotten.
    pub(super) fn say<'a>(&self, en: &'a str, ja: &'a str) -> &'a str {
        match self.0 {
            Language::En => en,
            Language::Ja => ja,
        }
    }

    pub(super) fn pick(&self, text: &Text) -> String {
        text.get(self.0).to_owned()
    }

    pub(super) fn status(&self, status: Status) -> String {
        words::status(status, self.0)
    }

    /// A note from the ledger or the record.
    pub(super) fn note(&self, note: &str) -> String {
        self.pick(&Text::of_note(note))
    }

    /// From Monday.
    pub(super) fn weekdays(&self) -> [&'static str; 7] {
        WEEKDAYS.map(|(en, ja)| self.say(en, ja))
    }

    /// `Mon 13 Jul 2026`
    pub(super) fn day(&self, date: NaiveDate) -> String {
        let weekday = self.weekdays()[date.weekday().num_days_from_monday() as usize];
        match self.0 {
            Language::En => format!("{weekday} {}", date.format("%-d %b %Y")),
            Language::Ja => format!("{}({weekday})", date.format("%Y年%-m月%-d日")),
        }
    }

    /// `Mon 13 Jul 2026, 21:15`
    pub(super) fn when(&self, zone: &Zone, at: Timestamp) -> String {
        self.with_day(zone, at, &zone.clock(at, "%H:%M"))
    }

    /// With its zone, unless that is the one that the reader expects.
    pub(super) fn when_seen_from(&self, usual: &Zone, zone: &Zone, at: Timestamp) -> String {
        let when = self.when(zone, at);
        if zone == usual { when } else { format!("{when} {zone}") }
    }

    /// To the second, and with its day unless that is the day of `near`.
    pub(super) fn moment(&self, zone: &Zone, at: Timestamp, near: Option<Timestamp>) -> String {
        let time = zone.clock(at, "%H:%M:%S");
        match near.is_some_and(|near| zone.date(near) == zone.date(at)) {
            true => time,
            false => self.with_day(zone, at, &time),
        }
    }

    /// `+12ms`
    pub(super) fn signed(&self, length: TimeDelta) -> String {
        format!("{}{}", if length < TimeDelta::zero() { "" } else { "+" }, self.span(length))
    }

    /// `2m late`. Under a second is on time, and a list need not say so on every line.
    pub(super) fn late(&self, row: &SlotRow) -> Option<String> {
        let span = self.span(row.lateness().filter(|late| late.num_seconds() > 0)?);
        Some(self.pick(&text!("{span} late", "{span}遅れ")))
    }

    pub(super) fn span(&self, length: TimeDelta) -> String {
        words::span(length, self.0)
    }

    fn with_day(&self, zone: &Zone, at: Timestamp, time: &str) -> String {
        format!("{}{}{time}", self.day(zone.date(at)), self.say(", ", " "))
    }
}
