//! What a blocked slot waits for, and what a bad one holds up.

use relay_core::{Need, SlotRow};
use shared::slot::Slot;
use shared::text;

use super::locale::Locale;
use super::markup::slot_path;
use super::tone::{Badge, Tone};
use crate::config::Job;
use crate::engine::status::{Report, State};

/// Of the jobs that a sentence names.
const MAX_NAMES: usize = 3;

pub(super) struct Waits<'a> {
    /// Those that need a person come first.
    pub(super) slots: Vec<Awaited<'a>>,
    /// How many more there are, and when the wait ends.
    pub(super) terms: String,
}

pub(super) struct Awaited<'a> {
    pub(super) name: &'a str,
    /// Its page and its time; `None` where the job has a mistake.
    pub(super) slot: Option<(String, String)>,
    pub(super) badge: Badge,
}

impl<'a> Waits<'a> {
    /// `None` unless it waits for other slots.
    pub(super) fn of(locale: Locale, report: &Report, job: &Job, row: &'a SlotRow) -> Option<Self> {
        let until = locale.when(job.zone(), row.wake_at().filter(|_| !row.needs().is_empty())?);
        let awaited = |need: &'a Need| {
            let upstream = report.jobs.iter().find(|it| it.name == need.job).and_then(|it| it.job);
            let slot = upstream.zip(need.at).map(|(upstream, at)| {
                (
                    slot_path(&upstream.slot(at)),
                    locale.when_seen_from(job.zone(), upstream.zone(), at),
                )
            });
            Awaited { name: &need.job, slot, badge: badge(locale, need) }
        };
        let more = match row.needs().more {
            0 => String::new(),
            more => locale.pick(&text!("And {more} more. ", "ほか {more} 件。")),
        };
        let terms = text!(
            "{more}It is sent by itself once each has succeeded or been skipped, and waits until {until}.",
            "{more}すべてが成功するかスキップされると、自動で送信されます。待機の期限は {until} です。"
        );
        let slots = stuck_first(row).into_iter().map(awaited).collect();
        Some(Self { slots, terms: locale.pick(&terms) })
    }
}

/// A slot's note. That of a blocked one is cut to `waits for extract (failed), rates (running)`.
pub(super) fn short_note(locale: Locale, row: &SlotRow) -> String {
    let mut needs: Vec<&Need> = Vec::new();
    for need in stuck_first(row) {
        if needs.iter().all(|it| it.job != need.job) {
            needs.push(need);
        }
    }
    let names = needs.iter().map(|need| {
        let (job, state) = (&need.job, badge(locale, need).text);
        locale.pick(&text!("{job} ({state})", "{job}（{state}）"))
    });
    match list(locale, names) {
        Some(names) => locale.pick(&text!("waits for {names}", "{names}を待っています")),
        None => locale.note(row.note()),
    }
}

/// `Holds up: sales-report`, if any job waits for `slot`.
pub(super) fn held_up(locale: Locale, report: &Report, slot: &Slot) -> Option<String> {
    let is_it = |need: &Need| need.job == slot.job && need.at == Some(slot.at);
    let waits = |row: &&SlotRow| row.needs().named.iter().any(is_it);
    let jobs = report.jobs.iter().filter(|job| job.blocked.iter().any(waits));
    let names = list(locale, jobs.map(|job| job.name.to_owned()))?;
    Some(locale.pick(&text!("holds up {names}", "待機中の後続ジョブ: {names}")))
}

fn list(locale: Locale, mut names: impl Iterator<Item = String>) -> Option<String> {
    let first = Vec::from_iter(names.by_ref().take(MAX_NAMES)).join(locale.say(", ", "、"));
    match names.count() {
        0 => Some(first).filter(|it| !it.is_empty()),
        more => Some(locale.pick(&text!("{first} and {more} more", "{first} ほか {more} 件"))),
    }
}

fn stuck_first(row: &SlotRow) -> Vec<&Need> {
    let mut needs = Vec::from_iter(&row.needs().named);
    needs.sort_by_key(|need| !need.is_stuck());
    needs
}

fn badge(locale: Locale, need: &Need) -> Badge {
    match (need.at, need.status) {
        (None, _) => Badge::new(Tone::Bad, State::Broken.word(locale.0)),
        (_, None) => Badge::new(Tone::Off, locale.say("not yet known", "状態未確認")),
        (_, Some(status)) => Badge::new(Tone::of_status(status), &locale.status(status)),
    }
}
