//! One slot, from due to finished.

use relay_core::SlotRow;
use shared::text::Language;
use shared::time::Timestamp;

use super::{Tone, card};
use crate::config::Job;
use crate::engine::status::words;

pub(super) struct Timeline {
    pub(super) slot: String,
    pub(super) when: String,
    pub(super) status: String,
    pub(super) tone: Tone,
    pub(super) note: String,
    pub(super) attempts: u32,
    pub(super) steps: Vec<Step>,
    pub(super) run: Option<String>,
}

pub(super) struct Step {
    pub(super) name: &'static str,
    pub(super) time: Option<String>,
    /// How long after the step before, or why there is no time.
    pub(super) detail: String,
}

impl Timeline {
    pub(super) fn new(job: &Job, row: &SlotRow) -> Self {
        let zone = job.zone();
        let clock = |at: Timestamp| {
            let format = if zone.date(at) == zone.date(row.slot.at) {
                "%H:%M:%S"
            } else {
                "%-d %b %H:%M:%S"
            };
            zone.local(at).format(format).to_string()
        };
        let absent = match (row.is_active(), row.sent_at()) {
            (true, _) => "not yet",
            (false, Some(_)) if job.follow.is_none() => "not followed",
            (false, _) => "",
        };
        let mut before = row.slot.at;
        let mut steps =
            vec![Step { name: "Due", time: Some(clock(before)), detail: row.date.to_string() }];
        for (name, at) in [
            ("Sent", row.sent_at()),
            ("Started", row.run().started_at),
            ("Finished", row.run().finished_at),
        ] {
            let detail = at.map_or_else(|| absent.to_owned(), |at| card::signed(at - before));
            steps.push(Step { name, time: at.map(clock), detail });
            before = at.unwrap_or(before);
        }
        Self {
            slot: row.slot.to_string(),
            when: card::local(zone, row.slot.at),
            status: words::status(row.status(), Language::En),
            tone: Tone::of(row),
            note: row.note().to_owned(),
            attempts: row.attempts,
            steps,
            run: row.run().url.as_deref().and_then(link),
        }
    }
}

/// A run's address comes from a record that any workflow can write, so it may not be a web page.
pub(super) fn link(address: &str) -> Option<String> {
    url::Url::parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .map(String::from)
}
