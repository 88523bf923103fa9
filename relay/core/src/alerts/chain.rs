//! Alerts about jobs that wait for each other.

use model::alert::{Alert, AlertKind, Heard};
use model::text;
use model::text::Text;
use model::time::Span;

use super::next_step::{send_all, step_for_needs};
use super::{About, SlotList, about_job, about_slot};
use crate::job::Job;
use crate::slot::{Needs, SlotRow};

/// Adds to a job's trouble which others it holds up.
pub(crate) fn with_downstream(job: &Job, alert: Alert) -> Alert {
    if job.downstream.nearest.is_empty() || alert.slots.is_empty() {
        return alert;
    }
    let names = job.downstream.nearest.join(", ");
    let line = match job.downstream.has_more {
        false => text!("This holds up: {names}.", "後続のジョブが待機します: {names}"),
        true => {
            text!("This holds up: {names}, and more.", "後続のジョブが待機します: {names} ほか")
        }
    };
    // The runner knows nothing of other jobs, so its own alert cannot stand in for this one.
    Alert { detail: Text::join([&alert.detail, &line], "\n"), heard: Heard::default(), ..alert }
}

pub(crate) fn wait_ran_out(job: &Job, row: &SlotRow, needs: &Needs) -> Alert {
    let (wait, after) = (Span(job.wait), job.after.join(", "));
    let summary =
        text!("not sent: waited {wait} for {after}", "未送信: {after} を {wait} 待ちました");
    let detail = match needs.is_empty() {
        true => text!(
            "It needs nothing more, but could not leave in time.",
            "先行スロットは完了していますが、期限内に送信できませんでした。"
        ),
        false => {
            Text::join([&text!("It still needs:", "未完了の先行スロット:"), &needs.describe()], " ")
        }
    };
    let (name, slot) = (&job.name, job.slot_argument(row.slot.at));
    let send = text!(
        "It will not leave by itself. To send it: relay recover {name} {slot}",
        "自動では送信されません。送信する場合: relay recover {name} {slot}"
    );
    Alert {
        hint: Text::join([&step_for_needs(needs), &send], "\n"),
        ..about_slot(job, row, About::Unsent, AlertKind::Blocked, summary, &[&detail])
    }
}

/// Slots that waited, and were then left out for newer ones.
pub(crate) fn gave_way(job: &Job, slots: &SlotList) -> Alert {
    let summary = text!(
        "slots that waited for other jobs were not sent",
        "先行ジョブを待っていたスロットは送信されませんでした"
    );
    let lead = text!("They gave way to newer slots:", "新しいスロットを優先しました:");
    Alert { hint: send_all(job, slots), ..listing(job, AlertKind::Missed, summary, &lead, slots) }
}

/// Slots from before the relay knew the job, which its record shows were left out.
pub(crate) fn never_run(job: &Job, slots: &SlotList) -> Alert {
    let summary = text!(
        "slots that another job needs were never run",
        "後続のジョブに必要なスロットが実行されていません"
    );
    let lead = text!(
        "Due before the relay knew this job, with no claim in its record:",
        "relay への登録前のスロットで、レコードにクレームがありません:"
    );
    Alert { hint: send_all(job, slots), ..listing(job, AlertKind::Missed, summary, &lead, slots) }
}

/// Only a release that knows nothing of `after` ever sends this, so it names only that one's commands.
pub(crate) fn left_blocked(job: &Job, slots: &SlotList) -> Alert {
    let summary = text!(
        "held: this release cannot wait for other jobs",
        "保留しました: このリリースは他のジョブを待てません"
    );
    let (name, after) = (&job.name, job.after.join(", "));
    let lead = text!("Not sent, and waiting for {after}:", "未送信（{after} を待機中）:");
    let hint = text!(
        "Once those are done: relay send {name} --real --slot SLOT --yes",
        "先行ジョブの完了後: relay send {name} --real --slot SLOT --yes"
    );
    Alert { hint, ..listing(job, AlertKind::Held, summary, &lead, slots) }
}

fn listing(job: &Job, kind: AlertKind, summary: Text, lead: &Text, slots: &SlotList) -> Alert {
    let alert = about_job(job, About::Unsent, kind, summary);
    Alert {
        detail: Text::join([&alert.detail, &Text::join([lead, &slots.describe()], " ")], "\n"),
        slots: slots.ids().to_vec(),
        ..alert
    }
}
