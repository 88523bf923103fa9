//! One thing that needs a person, with its buttons.

use super::act::{Button, acts_on};
use super::frame::Frame;
use super::markup::{job_path, slot_path};
use super::tone::{Badge, Tone};
use super::waits::held_up;
use crate::engine::status::{OpenProblem, Report};
use crate::ledger::Ledger;

pub(super) struct Concern<'a> {
    /// It stays the same from one refresh to the next.
    pub(super) id: Option<String>,
    pub(super) name: &'a str,
    /// `None` for the relay itself, and for a broken job.
    pub(super) job_path: Option<String>,
    pub(super) slot: Option<BadSlot>,
    pub(super) message: String,
    pub(super) held_up: Option<String>,
    /// What to type, where no button does it.
    pub(super) hint: &'a str,
    pub(super) buttons: Vec<Button>,
}

pub(super) struct BadSlot {
    pub(super) path: String,
    pub(super) when: String,
    pub(super) badges: Vec<Badge>,
}

impl<'a> Concern<'a> {
    pub(super) fn all(
        frame: &Frame,
        report: &Report,
        ledger: &Ledger,
        problems: impl IntoIterator<Item = &'a OpenProblem<'a>>,
    ) -> anyhow::Result<Vec<Self>> {
        problems.into_iter().map(|problem| Self::new(frame, report, ledger, problem)).collect()
    }

    fn new(
        frame: &Frame,
        report: &Report,
        ledger: &Ledger,
        problem: &'a OpenProblem,
    ) -> anyhow::Result<Self> {
        let locale = frame.locale;
        let job = report.jobs.iter().find(|it| Some(it.name) == problem.job).and_then(|it| it.job);
        let plain = Self {
            id: problem.slot.as_ref().map(|slot| format!("problem-{slot}")),
            name: problem.job.unwrap_or("relay"),
            job_path: job.map(|job| job_path(&job.name)),
            slot: None,
            message: problem.message.clone(),
            held_up: problem.slot.as_ref().and_then(|slot| held_up(locale, report, slot)),
            hint: &problem.hint,
            buttons: Vec::new(),
        };
        let row = problem.slot.as_ref().map(|slot| ledger.slot(slot)).transpose()?.flatten();
        let Some((job, row)) = job.zip(row) else { return Ok(plain) };
        let repairing = Badge::new(Tone::Busy, locale.say("being repaired", "復旧中"));
        let badges = [Some(Badge::of_slot(locale, &row)), row.repairs.pending().map(|_| repairing)];
        Ok(Self {
            slot: Some(BadSlot {
                path: slot_path(&row.slot),
                when: locale.when(job.zone(), row.slot.at),
                badges: badges.into_iter().flatten().collect(),
            }),
            message: locale.note(row.note()),
            hint: if frame.can_steer { "" } else { plain.hint },
            buttons: Button::for_slot(frame, &row.slot, acts_on(&row, true)),
            ..plain
        })
    }
}
