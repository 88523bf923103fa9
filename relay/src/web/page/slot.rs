//! One slot's page, to which alerts link: what failed, and the buttons that repair it.

use askama::Template;
use relay_core::{Problem, SlotRow, Stage, Status};
use shared::record::TaskState;
use shared::slot::Slot;
use shared::text;

use super::act::{Act, Button, acts_on};
use super::chain::Chain;
use super::frame::Frame;
use super::history::steered;
use super::locale::Locale;
use super::markup::{self, link};
use super::problem::Concern;
use super::timeline::Timeline;
use super::tone::{Badge, Tone};
use super::waits::{Waits, held_up};
use crate::config::Job;
use crate::engine::status::Report;
use crate::engine::status::detail::{Detail, Moment, RepairLine, TaskLine, What};
use crate::ledger::Ledger;

#[derive(Template)]
#[template(path = "web/slot.html", whitespace = "minimize")]
struct SlotPage<'a> {
    frame: Frame,
    job: &'a Job,
    slot: &'a Slot,
    when: String,
    badge: Badge,
    note: String,
    /// In place of the note, while it is blocked.
    waits: Option<Waits<'a>>,
    held_up: Option<String>,
    /// How its problem or its repair stands.
    remarks: Vec<(Badge, String)>,
    buttons: Vec<Button>,
    /// What to type, where no button does it.
    command: Option<&'a str>,
    run: Option<String>,
    /// Why GitHub could not be read.
    unread: Option<String>,
    /// The relay's own, which may keep a repair from being followed.
    concerns: Vec<Concern<'a>>,
    chain: Option<Chain<'a>>,
    tasks: Vec<(&'a str, Badge, String)>,
    events: Vec<(String, String)>,
    /// In place of the events, where GitHub did not answer.
    timeline: Option<Timeline>,
}

/// The record's `detail` is fresher than the ledger's `row`, so it has the last word. `None` if
/// there is no such job.
pub(crate) fn slot(
    frame: Frame,
    report: Report,
    ledger: &Ledger,
    slot: &Slot,
    row: Option<&SlotRow>,
    detail: Option<&Detail>,
) -> anyhow::Result<Option<String>> {
    let locale = frame.locale;
    let Some(job) = report.jobs.iter().find(|it| it.name == slot.job).and_then(|it| it.job) else {
        return Ok(None);
    };
    let status = detail.map_or(row.map(SlotRow::status), |detail| detail.status);
    let note = detail.map_or(row.map_or("", SlotRow::note), |detail| &detail.note);
    let run =
        detail.map_or(row.and_then(|row| row.run().url.as_deref()), |it| it.run_url.as_deref());
    let command = detail.and_then(|detail| detail.next.as_deref());
    let acts = match row {
        _ if status == Some(Status::Succeeded) => &[],
        Some(row) => acts_on(row, report.problems.iter().any(|it| it.slot.as_ref() == Some(slot))),
        None if command.is_some() => &[Act::Recover, Act::Skip][..],
        None => &[],
    };
    let is_acknowledged = row.is_some_and(|row| row.problem == Some(Problem::Acknowledged));
    let acknowledged = (is_acknowledged && status.is_some_and(Status::is_trouble)).then(|| {
        let remark = locale.say("It was left undone.", "未完了のままクローズされています。");
        (Badge::new(Tone::Off, locale.say("acknowledged", "確認済み")), remark.to_owned())
    });
    let repair = detail.and_then(|detail| detail.repair.as_ref()).map(|it| repair(locale, job, it));
    let (tasks, moments) = detail.map_or((&[][..], &[][..]), |it| (&it.tasks, &it.timeline));
    // The record does not keep their order, but this is near it.
    let mut tasks = Vec::from_iter(tasks);
    tasks.sort_by_key(|task| (!task.state.is_done(), task.state == TaskState::Skipped));
    let relays_own = report.problems.iter().filter(|it| it.job.is_none());
    let page = SlotPage {
        job,
        slot,
        when: locale.when(job.zone(), slot.at),
        badge: match status {
            Some(status) => Badge::new(Tone::of_status(status), &locale.status(status)),
            None => Badge::new(Tone::Off, locale.say("no trace of it", "記録なし")),
        },
        note: locale.note(note),
        waits: row
            .filter(|_| status == Some(Status::Blocked))
            .and_then(|row| Waits::of(locale, &report, job, row)),
        held_up: held_up(locale, &report, slot).filter(|_| status != Some(Status::Succeeded)),
        remarks: acknowledged.into_iter().chain(repair).collect(),
        buttons: Button::for_slot(&frame, slot, acts),
        command: command.filter(|it| !frame.can_steer || !it.starts_with("relay recover")),
        run: run.and_then(link),
        unread: detail
            .map_or(Some(""), |detail| detail.unread.as_deref())
            .map(|it| locale.note(it)),
        concerns: Concern::all(&frame, &report, ledger, relays_own)?,
        chain: Chain::around(locale, &report, &job.name)
            .filter(|_| status.is_some_and(|it| it == Status::Blocked || it.is_trouble())),
        tasks: tasks.into_iter().map(|it| task(locale, it)).collect(),
        events: moments.iter().map(|it| event(locale, job, slot, it)).collect(),
        timeline: row.filter(|_| detail.is_none()).map(|row| Timeline::new(locale, job, row)),
        frame: frame.dated(report.now, job.zone()),
    };
    Ok(Some(page.render()?))
}

fn repair(locale: Locale, job: &Job, repair: &RepairLine) -> (Badge, String) {
    let when = locale.when(job.zone(), repair.at);
    let asked = locale.pick(&text!("Asked for on {when}.", "{when} に要求。"));
    let (tone, text, remark) = match repair.stage {
        Stage::Succeeded => (Tone::Good, locale.say("repaired", "復旧済み"), asked),
        Stage::Taken | Stage::Running => {
            (Tone::Busy, locale.say("being repaired", "復旧中"), asked)
        }
        Stage::Deferred | Stage::Unanswered => {
            (Tone::Busy, locale.say("being repaired", "復旧中"), locale.note(&repair.note))
        }
        Stage::Failed | Stage::NotRun => {
            (Tone::Bad, locale.say("repair failed", "復旧失敗"), locale.note(&repair.note))
        }
    };
    (Badge::new(tone, text), remark)
}

fn task(locale: Locale, task: &TaskLine) -> (&str, Badge, String) {
    let (tone, en, ja) = match task.state {
        TaskState::Running => (Tone::Busy, "running", "実行中"),
        TaskState::Succeeded => (Tone::Good, "succeeded", "成功"),
        TaskState::Empty => (Tone::Good, "nothing to do", "対象なし"),
        TaskState::NotDue => (Tone::Off, "not due", "対象外の月"),
        TaskState::Covered => (Tone::Good, "done by a later slot", "後続スロットで処理済み"),
        TaskState::Failed => (Tone::Bad, "failed", "失敗"),
        TaskState::TimedOut => (Tone::Bad, "timed out", "時間超過"),
        TaskState::Interrupted => (Tone::Bad, "interrupted", "中断"),
        TaskState::Skipped => (Tone::Off, "not started", "未実行"),
    };
    let reason = locale.note(task.reason.as_deref().unwrap_or_default());
    (&task.name, Badge::new(tone, locale.say(en, ja)), reason)
}

fn event(locale: Locale, job: &Job, slot: &Slot, moment: &Moment) -> (String, String) {
    let what = match &moment.what {
        What::Due => locale.say("due", "予定時刻").to_owned(),
        What::Sent => locale.say("sent", "送信").to_owned(),
        What::Started => locale.say("started", "開始").to_owned(),
        What::Resumed => locale.say("taken up again", "再実行を開始").to_owned(),
        What::Ended { status } => locale.status(*status),
        What::TaskFailed { task, reason } => {
            let reason = locale.note(reason);
            locale.pick(&text!("`{task}` failed: {reason}", "`{task}` が失敗: {reason}"))
        }
        What::Steered { command, note, user } => {
            let colon = if note.is_empty() { "" } else { ": " };
            format!("{}{colon}{note}", steered(locale, command, user.as_deref()))
        }
    };
    (locale.moment(job.zone(), moment.at, Some(slot.at)), what)
}
