//! A job at a glance.

use relay_core::{Pause, SlotRow};
use shared::text;
use shared::text::sanitize;
use shared::time::Timestamp;
use shared::zone::Zone;

use super::act::{Act, Button};
use super::frame::Frame;
use super::locale::Locale;
use super::markup::slot_path;
use super::tone::{Badge, Tone};
use super::waits::short_note;
use crate::engine::status::{JobReport, words};
use crate::ledger::{Ledger, SlotFilter};

/// A month of a daily job.
const STRIP_SLOTS: u32 = 30;

pub(super) struct Card<'a> {
    pub(super) name: &'a str,
    pub(super) badge: Badge,
    /// `None` for a broken job, which has no page.
    pub(super) setup: Option<Setup>,
    pub(super) pause: Option<String>,
    /// The oldest slot that waits for other jobs: its page, and what it waits for.
    pub(super) blocked: Option<(String, String)>,
    pub(super) facts: [(&'static str, Option<Fact>); 2],
    /// Oldest first, each with its title.
    pub(super) strip: Vec<(Tone, String)>,
    /// The strip in a sentence.
    pub(super) tally: String,
}

pub(super) struct Setup {
    pub(super) description: Option<String>,
    pub(super) repo: String,
    pub(super) schedule: String,
    pub(super) zone: String,
}

pub(super) struct Fact {
    pub(super) when: String,
    pub(super) detail: String,
}

impl<'a> Card<'a> {
    pub(super) fn new(
        locale: Locale,
        report: &JobReport<'a>,
        ledger: &Ledger,
        now: Timestamp,
    ) -> anyhow::Result<Self> {
        let zone = &report.job.map_or(Zone::UTC, |job| job.zone().clone());
        let rows = recent(ledger, report.name, STRIP_SLOTS)?;
        let last = report.last.map(|row| Fact {
            when: locale.when(zone, row.slot.at),
            detail: match locale.late(row) {
                Some(late) => format!("{} · {late}", locale.status(row.status())),
                None => locale.status(row.status()),
            },
        });
        let next = report.next.map(|at| Fact {
            when: locale.when(zone, at),
            detail: words::relative(at, now, locale.0),
        });
        let cell = |row: &SlotRow| {
            let (when, what) =
                (locale.when(zone, row.slot.at), words::what_happened(row, locale.0));
            (Tone::of(row), format!("{when}, {what}"))
        };
        let pause = report.pause.map(|pause| paused(locale, report.name, zone, pause, ledger));
        Ok(Self {
            name: report.name,
            badge: Badge::of_job(locale, report),
            setup: report.job.map(|job| Setup {
                description: job.description.clone(),
                repo: job.repo.to_string(),
                schedule: job.schedule.rule().describe(),
                zone: zone.name().to_owned(),
            }),
            pause: pause.transpose()?,
            blocked: report
                .blocked
                .first()
                .map(|row| (slot_path(&row.slot), short_note(locale, row))),
            facts: [(locale.say("Last", "前回"), last), (locale.say("Next", "次回"), next)],
            strip: rows.iter().map(cell).collect(),
            tally: tally(locale, &rows),
        })
    }

    pub(super) fn buttons(&self, frame: &Frame) -> Vec<Button> {
        let pause = if self.pause.is_some() { Act::Resume } else { Act::Pause };
        let skip = Button::new(frame, Act::Skip, self.name, "")
            .map(|it| Button { label: frame.say("Skip dates", "日付をスキップ"), ..it });
        Button::new(frame, pause, self.name, "").into_iter().chain(skip).collect()
    }
}

/// `Paused by ana until Mon 27 Jul 2026, 00:00: stocktaking`
fn paused(
    locale: Locale,
    job: &str,
    zone: &Zone,
    pause: &Pause,
    ledger: &Ledger,
) -> anyhow::Result<String> {
    let acts = ledger.steering(&SlotFilter { from: Some(pause.since), ..SlotFilter::job(job) })?;
    let user = acts.into_iter().find(|act| act.command == "pause").and_then(|act| act.user);
    let terms = words::pause(pause, |at| locale.when(zone, at), locale.0);
    Ok(locale.pick(&match user.as_deref().map(sanitize) {
        Some(user) => text!("Paused by {user} {terms}", "{user} が一時停止。{terms}"),
        None => text!("Paused {terms}", "一時停止中。{terms}"),
    }))
}

/// `Recent slots: 28 succeeded, 2 trouble`
fn tally(locale: Locale, rows: &[SlotRow]) -> String {
    let counts = Tone::ALL.into_iter().filter_map(|tone| {
        let (name, count) =
            (tone.name(&locale), rows.iter().filter(|it| Tone::of(it) == tone).count());
        (count > 0).then(|| locale.pick(&text!("{count} {name}", "{name} {count} 件")))
    });
    let counts = Vec::from_iter(counts).join(locale.say(", ", "、"));
    locale.pick(&text!("Recent slots: {counts}", "最近のスロット: {counts}"))
}

/// Oldest first.
pub(super) fn recent(ledger: &Ledger, job: &str, count: u32) -> anyhow::Result<Vec<SlotRow>> {
    let mut rows = ledger.slots(&SlotFilter { limit: Some(count), ..SlotFilter::job(job) })?;
    rows.reverse();
    Ok(rows)
}
