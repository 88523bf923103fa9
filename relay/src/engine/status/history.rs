//! Slots and steering commands, in one order of time.

use std::cmp::Reverse;

use serde::{Serialize, Serializer};
use shared::time::Timestamp;

use crate::engine::view::SlotView;
use crate::ledger::{Ledger, SlotFilter, Steering};
use relay_core::SlotRow;

#[derive(Debug)]
pub(crate) enum Line {
    Slot(SlotRow),
    Steering(Steering),
}

impl Line {
    pub(crate) fn at(&self) -> Timestamp {
        match self {
            Self::Slot(row) => row.slot.at,
            Self::Steering(line) => line.at,
        }
    }

    pub(crate) fn job(&self) -> &str {
        match self {
            Self::Slot(row) => &row.slot.job,
            Self::Steering(line) => &line.job,
        }
    }
}

/// The newest `limit` lines that any of `filters` admits, newest first. Steering has no status, so
/// a filter on that leaves it out.
pub(crate) fn read<'a>(
    ledger: &Ledger,
    filters: impl IntoIterator<Item = SlotFilter<'a>>,
    limit: u32,
) -> anyhow::Result<Vec<Line>> {
    let mut lines = Vec::new();
    for filter in filters {
        let filter = SlotFilter { limit: Some(limit), ..filter };
        if filter.statuses.is_empty() {
            lines.extend(ledger.steering(&filter)?.into_iter().map(Line::Steering));
        }
        lines.extend(ledger.slots(&filter)?.into_iter().map(Line::Slot));
        lines.sort_by_key(|line| Reverse(line.at()));
        lines.truncate(limit as usize);
    }
    Ok(lines)
}

/// What a steering line says: `until it is resumed: stocktaking (by ana)`.
pub(crate) fn steering_note(line: &Steering) -> String {
    match &line.user {
        Some(user) => format!("{} (by {})", line.note, shared::text::sanitize(user)),
        None => line.note.clone(),
    }
}

/// These JSON fields are public.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum LineView<'a> {
    Slot(SlotView<'a>),
    Steering { job: &'a str, at: Timestamp, command: &'a str, note: &'a str, user: Option<&'a str> },
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let view = match self {
            Self::Slot(row) => LineView::Slot(row.into()),
            Self::Steering(Steering { at, job, command, note, user }) => {
                LineView::Steering { job, at: *at, command, note, user: user.as_deref() }
            }
        };
        view.serialize(serializer)
    }
}
