//! One slot as the ledger has it, from due to finished.

use relay_core::SlotRow;
use shared::text;

use super::locale::Locale;
use super::markup::{link, slot_path};
use super::tone::Badge;
use crate::config::Job;

pub(super) struct Timeline {
    pub(super) slot: String,
    pub(super) path: String,
    pub(super) when: String,
    pub(super) badge: Badge,
    pub(super) note: String,
    /// Empty unless there were several.
    pub(super) attempts: String,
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
    pub(super) fn new(locale: Locale, job: &Job, row: &SlotRow) -> Self {
        let clock = |at| locale.moment(job.zone(), at, Some(row.slot.at));
        let absent = match (row.is_active(), row.sent_at()) {
            (true, _) => locale.say("not yet", "まだ"),
            (false, Some(_)) if job.follow.is_none() => locale.say("not followed", "追跡なし"),
            (false, _) => "",
        };
        let mut before = row.slot.at;
        let (name, time) = (locale.say("Due", "予定"), Some(clock(before)));
        let mut steps = vec![Step { name, time, detail: row.date.to_string() }];
        for (name, at) in [
            (locale.say("Sent", "送信"), row.sent_at()),
            (locale.say("Started", "開始"), row.run().started_at),
            (locale.say("Finished", "終了"), row.run().finished_at),
        ] {
            let detail = at.map_or_else(|| absent.to_owned(), |at| locale.signed(at - before));
            steps.push(Step { name, time: at.map(clock), detail });
            before = at.unwrap_or(before);
        }
        Self {
            slot: row.slot.to_string(),
            path: slot_path(&row.slot),
            when: locale.when(job.zone(), row.slot.at),
            badge: Badge::of_slot(locale, row),
            note: locale.note(row.note()),
            attempts: match row.attempts {
                0 | 1 => String::new(),
                count => locale.pick(&text!("{count} attempts", "試行 {count} 回")),
            },
            steps,
            run: row.run().url.as_deref().and_then(link),
        }
    }
}
