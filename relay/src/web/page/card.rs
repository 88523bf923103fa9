//! A job at a glance.

use chrono::TimeDelta;
use relay_core::{SlotRow, Status};
use shared::text::Language;
use shared::time::{Span, Timestamp, iso};
use shared::zone::Zone;

use crate::engine::status::{JobReport, State, words};

/// How a status is drawn. Each has a shape and a sign of its own, besides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Sent,
    Busy,
    Off,
    Paused,
    Bad,
}

impl Tone {
    pub(super) const LEGEND: [(Self, &str); 6] = [
        (Self::Good, "succeeded"),
        (Self::Sent, "sent"),
        (Self::Busy, "under way"),
        (Self::Bad, "trouble"),
        (Self::Paused, "paused"),
        (Self::Off, "skipped"),
    ];

    pub(super) fn of(row: &SlotRow) -> Self {
        match row.status() {
            status if status.is_trouble() => Self::Bad,
            Status::Succeeded => Self::Good,
            Status::Paused => Self::Paused,
            Status::Skipped | Status::Yielded => Self::Off,
            _ if row.is_active() || row.status() == Status::Running => Self::Busy,
            _ => Self::Sent,
        }
    }

    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Sent => "sent",
            Self::Busy => "busy",
            Self::Off => "off",
            Self::Paused => "paused",
            Self::Bad => "bad",
        }
    }
}

pub(super) struct Card<'a> {
    pub(super) name: &'a str,
    pub(super) state: &'static str,
    pub(super) tone: Tone,
    /// `None` for a broken job, which has no page.
    pub(super) setup: Option<Setup>,
    pub(super) pause: Option<String>,
    last: Option<Fact>,
    next: Option<Fact>,
    pub(super) strip: Vec<Cell>,
    /// The slot that the page shows in full.
    pub(super) chosen: Option<Timestamp>,
}

pub(super) struct Setup {
    pub(super) description: Option<String>,
    pub(super) repo: String,
    pub(super) cron: String,
    pub(super) zone: String,
}

pub(super) struct Fact {
    pub(super) when: String,
    pub(super) detail: String,
}

/// One slot of a strip.
pub(super) struct Cell {
    pub(super) at: Timestamp,
    pub(super) tone: Tone,
    pub(super) title: String,
}

impl<'a> Card<'a> {
    pub(super) fn new(report: &JobReport<'a>, rows: &[SlotRow], now: Timestamp) -> Self {
        let zone = report.job.map_or(Zone::UTC, |job| job.zone().clone());
        let last = |row: &SlotRow| Fact {
            when: local(&zone, row.slot.at),
            detail: match row.lateness() {
                Some(late) => {
                    format!("{} · {}", words::status(row.status(), Language::En), signed(late))
                }
                None => words::status(row.status(), Language::En),
            },
        };
        Self {
            name: report.name,
            state: report.state.word(Language::En),
            tone: match report.state {
                State::Broken | State::Trouble => Tone::Bad,
                State::Paused => Tone::Paused,
                State::Ok => Tone::Good,
            },
            setup: report.job.map(|job| Setup {
                description: job.description.clone(),
                repo: job.repo.to_string(),
                cron: job.schedule.rule().describe(),
                zone: zone.name().to_owned(),
            }),
            pause: report
                .pause
                .map(|pause| words::pause(pause, |at| local(&zone, at), Language::En)),
            last: report.job.and(report.last).map(last),
            next: report.next.map(|at| Fact {
                when: local(&zone, at),
                detail: words::relative(at, now, Language::En),
            }),
            strip: rows.iter().map(|row| Cell::new(&zone, row)).collect(),
            chosen: None,
        }
    }

    pub(super) fn facts(&self) -> [(&'static str, Option<&Fact>); 2] {
        [("Last", self.last.as_ref()), ("Next", self.next.as_ref())]
    }

    pub(super) fn is_chosen(&self, cell: &Cell) -> bool {
        self.chosen == Some(cell.at)
    }
}

impl Cell {
    pub(super) fn new(zone: &Zone, row: &SlotRow) -> Self {
        let title =
            format!("{}, {}", local(zone, row.slot.at), words::what_happened(row, Language::En));
        Self { at: row.slot.at, tone: Tone::of(row), title }
    }

    pub(super) fn query(&self) -> String {
        format!("?at={}", iso(self.at))
    }
}

/// `Mon 13 Jul, 21:15`
pub(super) fn local(zone: &Zone, at: Timestamp) -> String {
    zone.local(at).format("%a %-d %b, %H:%M").to_string()
}

/// `+12ms`
pub(super) fn signed(length: TimeDelta) -> String {
    format!("{}{}", if length < TimeDelta::zero() { "" } else { "+" }, Span(length))
}
