//! How a state is drawn. Each tone has a shape and a sign of its own, besides its colour.

use relay_core::{SlotRow, Status};

use super::locale::Locale;
use crate::engine::status::{JobReport, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Sent,
    Busy,
    Blocked,
    Off,
    Paused,
    Bad,
}

impl Tone {
    pub(super) const ALL: [Self; 7] =
        [Self::Good, Self::Sent, Self::Busy, Self::Blocked, Self::Bad, Self::Paused, Self::Off];

    pub(super) fn of(row: &SlotRow) -> Self {
        match Self::of_status(row.status()) {
            Self::Sent if row.is_active() => Self::Busy,
            tone => tone,
        }
    }

    pub(super) fn of_status(status: Status) -> Self {
        match status {
            _ if status.is_trouble() => Self::Bad,
            Status::Succeeded => Self::Good,
            Status::Sent => Self::Sent,
            Status::Blocked => Self::Blocked,
            Status::Paused => Self::Paused,
            Status::Skipped | Status::Yielded => Self::Off,
            _ => Self::Busy,
        }
    }

    pub(super) fn class(&self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Sent => "sent",
            Self::Busy => "busy",
            Self::Blocked => "blocked",
            Self::Off => "off",
            Self::Paused => "paused",
            Self::Bad => "bad",
        }
    }

    pub(super) fn name(&self, locale: &Locale) -> &'static str {
        match self {
            Self::Good => locale.say("succeeded", "成功"),
            Self::Sent => locale.say("sent", "送信済み"),
            Self::Busy => locale.say("under way", "進行中"),
            Self::Blocked => locale.say("blocked", "先行待ち"),
            Self::Off => locale.say("skipped", "スキップ"),
            Self::Paused => locale.say("paused", "一時停止"),
            Self::Bad => locale.say("trouble", "要対応"),
        }
    }
}

/// A word in its tone.
pub(super) struct Badge {
    pub(super) tone: Tone,
    pub(super) text: String,
}

impl Badge {
    pub(super) fn new(tone: Tone, text: &str) -> Self {
        Self { tone, text: text.to_owned() }
    }

    pub(super) fn of_slot(locale: Locale, row: &SlotRow) -> Self {
        Self { tone: Tone::of(row), text: locale.status(row.status()) }
    }

    /// A job that waits needs nobody, but its work is not done, so it is not green.
    pub(super) fn of_job(locale: Locale, job: &JobReport) -> Self {
        let tone = match job.state {
            State::Broken | State::Trouble => Tone::Bad,
            State::Paused => Tone::Paused,
            State::Ok => match job.blocked.first() {
                Some(row) => return Self::of_slot(locale, row),
                None => Tone::Good,
            },
        };
        Self::new(tone, job.state.word(locale.0))
    }
}
