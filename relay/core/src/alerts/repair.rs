//! The alert for a repair that did not finish its slot.

use model::alert::{Alert, AlertKind};
use model::text;
use model::text::Text;

use super::next_step::show;
use super::{About, about_slot, next_step};
use crate::job::Job;
use crate::slot::{Purpose, Repair, SlotRow, Stage};

pub(crate) fn repair_failed(job: &Job, row: &SlotRow, repair: &Repair) -> Alert {
    let count = repair.attempt;
    // With `rerun`, this is the first that anyone hears of the failure.
    let (kind, summary) = match repair.purpose {
        Purpose::Rerun => (AlertKind::RunFailed, text!("the run failed", "実行が失敗しました")),
        Purpose::Recover => {
            (AlertKind::RepairFailed, text!("the recovery failed", "復旧に失敗しました"))
        }
        Purpose::Redo => {
            (AlertKind::RepairFailed, text!("the redo failed", "やり直しに失敗しました"))
        }
    };
    let why = Text::of_note(&repair.note);
    let gave_up =
        text!("`rerun` gave up at re-run {count}:", "`rerun` は {count} 回目で断念しました:");
    let detail = match (repair.purpose, repair.stage) {
        (Purpose::Rerun, Stage::Failed) => Text::join([&gave_up, &why], " "),
        (Purpose::Rerun, _) => {
            Text::join([&Text::of_note(row.note()), &Text::join([&gave_up, &why], " ")], "\n")
        }
        _ => why,
    };
    let hint = match row.status().is_trouble() {
        true => next_step(job, row),
        false => show(job, row.slot.at),
    };
    let alert = about_slot(job, row, About::Run, kind, summary, &[&detail]);
    Alert { hint, link: repair.run.map(|id| job.run_page(id)).or(alert.link), ..alert }
}
