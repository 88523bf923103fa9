//! The acts that the page offers, and their buttons.

use relay_core::SlotRow;
use shared::slot::Slot;

use super::frame::Frame;
use super::locale::Locale;
use super::markup::job_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Act {
    Recover,
    Skip,
    Unskip,
    Ack,
    Pause,
    Resume,
}

impl Act {
    const ALL: [Self; 6] =
        [Self::Recover, Self::Skip, Self::Unskip, Self::Ack, Self::Pause, Self::Resume];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|act| act.name() == name)
    }

    /// In its address.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Recover => "recover",
            Self::Skip => "skip",
            Self::Unskip => "unskip",
            Self::Ack => "ack",
            Self::Pause => "pause",
            Self::Resume => "resume",
        }
    }

    pub(super) fn label(&self, locale: &Locale) -> &'static str {
        match self {
            Self::Recover => locale.say("Recover", "復旧する"),
            Self::Skip => locale.say("Skip", "スキップ"),
            Self::Unskip => locale.say("Undo the skip", "スキップを取り消す"),
            Self::Ack => locale.say("Acknowledge", "確認済みにする"),
            Self::Pause => locale.say("Pause", "一時停止"),
            Self::Resume => locale.say("Resume", "再開する"),
        }
    }
}

/// A link to an act's confirmation.
pub(super) struct Button {
    pub(super) path: String,
    pub(super) label: &'static str,
    pub(super) is_main: bool,
}

impl Button {
    /// `None` on a page that does not steer.
    pub(super) fn new(frame: &Frame, act: Act, job: &str, query: &str) -> Option<Self> {
        frame.can_steer.then(|| Self {
            path: format!("{}/{}{query}", job_path(job), act.name()),
            label: act.label(&frame.locale),
            is_main: matches!(act, Act::Recover | Act::Resume),
        })
    }

    pub(super) fn for_slot(frame: &Frame, slot: &Slot, acts: &[Act]) -> Vec<Self> {
        let query = format!("?slot={slot}");
        acts.iter().filter_map(|act| Self::new(frame, *act, &slot.job, &query)).collect()
    }
}

/// What there is to do about a slot. `is_open` says that it is an open problem.
pub(super) fn acts_on(row: &SlotRow, is_open: bool) -> &'static [Act] {
    match row.status() {
        _ if row.repairs.pending().is_some() => &[],
        _ if is_open => &[Act::Recover, Act::Skip, Act::Ack],
        status if status.is_trouble() => &[Act::Recover],
        relay_core::Status::Blocked => &[Act::Skip],
        relay_core::Status::Paused => &[Act::Recover],
        _ if row.is_skipped_by_person() => &[Act::Unskip],
        _ => &[],
    }
}
