//! What a person should do about a bad slot. Alerts and `status` give the same advice, and it ends
//! in the one command to type.

use chrono::TimeDelta;
use model::schedule::Entry;
use model::text;
use model::text::Text;
use model::time::{Timestamp, iso};

use super::SlotList;
use crate::job::{Guard, Job};
use crate::slot::{Needs, SlotRow, Status};

impl Job {
    /// The slot as a command takes it: its local date where that names it alone, else its instant.
    pub fn slot_argument(&self, at: Timestamp) -> String {
        let (zone, date) = (self.zone(), self.zone().date(at));
        let [start, end] = [date, date + TimeDelta::days(1)]
            .map(|date| zone.start_of(date) - TimeDelta::seconds(1));
        let entries = self.schedule.entries(start, end);
        let mut slots = entries.filter(|entry| !matches!(entry, Entry::DayOff { .. }));
        match (slots.next(), slots.next()) {
            (Some(Entry::Due(due)), None) if due.at == at => date.to_string(),
            _ => iso(at),
        }
    }
}

pub fn next_step(job: &Job, row: &SlotRow) -> Text {
    let (first, command) = advice(job, row);
    Text::join([&first, &command], "\n")
}

/// The same, with the way to close the problem unrepaired.
pub fn next_step_or_ack(job: &Job, row: &SlotRow) -> Text {
    let ((first, command), name) = (advice(job, row), &job.name);
    let slot = job.slot_argument(row.slot.at);
    let ack = text!(
        "To leave it undone: relay ack {name} {slot}",
        "未完了のままにする場合: relay ack {name} {slot}"
    );
    Text::join([&first, &ack, &command], "\n")
}

/// What to look at first, and what to type.
fn advice(job: &Job, row: &SlotRow) -> (Text, Text) {
    let (name, at, is_guarded) = (&job.name, row.slot.at, job.guard == Guard::Claim);
    let slot = job.slot_argument(at);
    // Without its runs, a run that has died looks the same as one that is stuck.
    let cancel = text!(
        "To stop it: relay cancel {name} {slot}\nOnce it has stopped: relay recover {name} {slot}",
        "停止する場合: relay cancel {name} {slot}\n停止後の復旧: relay recover {name} {slot}"
    );
    // `recover` refuses to send what may have run, unless a claim would turn the second away.
    let send_in_doubt = match is_guarded {
        true => send_by_hand(job, at),
        false => text!(
            "If it has not run: relay send {name} --real --slot {slot} --yes",
            "実行されていない場合: relay send {name} --real --slot {slot} --yes"
        ),
    };
    let under_way =
        text!("It is under way. Wait for its end.", "実行中です。終了を待ってください。");
    match row.status() {
        _ if row.repairs.pending().is_some() => (under_way, show(job, at)),
        Status::Failed | Status::Cancelled if is_guarded && row.run().is_unclaimed => (
            text!(
                "The run ended before it claimed the slot, so no task has run. Fix the cause that its log shows: relay logs {name} {slot}",
                "スロットをクレームする前に実行が終了したため、タスクは実行されていません。ログで原因を確認してください: relay logs {name} {slot}"
            ),
            send_by_hand(job, at),
        ),
        Status::Failed | Status::Cancelled => (
            text!(
                "Fix the cause, and see what the run has written: relay logs {name} {slot}",
                "原因と書き込み済みの内容を確認してください: relay logs {name} {slot}"
            ),
            match job.reads_record() && row.run().is_unclaimed {
                true => text!(
                    "To run all of it again: relay send {name} --real --slot {slot} --again --yes",
                    "全体を再実行する場合: relay send {name} --real --slot {slot} --again --yes"
                ),
                false => text!(
                    "To run what is not done: relay recover {name} {slot}",
                    "未完了の処理を実行する場合: relay recover {name} {slot}"
                ),
            },
        ),
        Status::Blocked => (
            text!(
                "It leaves by itself once they are done.",
                "先行スロットが完了すると自動で送信されます。"
            ),
            step_for_needs(row.needs()),
        ),
        Status::Overdue => (
            text!(
                "Open the run and see whether it is stuck. If it needs longer, raise `finish_within`.",
                "実行が止まっていないか確認してください。時間が足りない場合は `finish_within` を延ばしてください。"
            ),
            cancel,
        ),
        Status::NeverStarted if row.run().id.is_some() => (
            text!(
                "Its run is still in GitHub's queue. Open it and see what it waits for: relay doctor {name}",
                "実行が GitHub のキューで待機中です。何を待っているか確認してください: relay doctor {name}"
            ),
            cancel,
        ),
        Status::NeverStarted => (
            text!(
                "See that an enabled workflow on the default branch listens for this event, and that no run is stuck in the queue: relay doctor {name}",
                "デフォルトブランチの有効なワークフローがこのイベントを受けているか、実行がキューで止まっていないか確認してください: relay doctor {name}"
            ),
            send_in_doubt,
        ),
        Status::Unknown => (
            text!(
                "A run may have started all the same: look for it first.",
                "実行が始まっている可能性があります。先に実行履歴を確認してください。"
            ),
            send_in_doubt,
        ),
        Status::TurnedAway if row.is_displaced() => (
            Text::default(),
            text!(
                "Sending it again cannot help. Give this job a batch of its own, or give the batch the job's schedule: relay doctor {name}",
                "再送しても実行されません。このジョブ専用のバッチを作るか、バッチの schedule をジョブに合わせてください: relay doctor {name}"
            ),
        ),
        Status::DryRun => (
            text!(
                "The record has no claim for this slot. Check what the workflow passes to the runner, and `follow.batch`.",
                "レコードにこのスロットのクレームがありません。ワークフローが runner に渡す値と `follow.batch` を確認してください。"
            ),
            send_by_hand(job, at),
        ),
        status if status.is_trouble() => (Text::default(), send_by_hand(job, at)),
        _ => (under_way, show(job, at)),
    }
}

/// What to do about the first need that will not end well by itself, if there is one.
pub fn step_for_needs(needs: &Needs) -> Text {
    let Some(command) = needs.repair_command() else { return Text::default() };
    text!("Repair what it needs: {command}", "先行ジョブの修復: {command}")
}

pub(super) fn show(job: &Job, at: Timestamp) -> Text {
    let (name, slot) = (&job.name, job.slot_argument(at));
    text!("See how it stands: relay show {name} {slot}", "状況の確認: relay show {name} {slot}")
}

/// For a slot that has not run.
pub(super) fn send_by_hand(job: &Job, at: Timestamp) -> Text {
    let (name, slot) = (&job.name, job.slot_argument(at));
    text!(
        "If it should still run: relay recover {name} {slot}",
        "実行が必要な場合: relay recover {name} {slot}"
    )
}

pub(super) fn send_all(job: &Job, slots: &SlotList) -> Text {
    let Some((first, last)) = slots.span() else { return Text::default() };
    if first == last {
        return send_by_hand(job, first);
    }
    let (name, [from, to]) = (&job.name, [first, last].map(|at| job.slot_argument(at)));
    text!(
        "If they should still run: relay backfill {name} --from {from} --to {to}",
        "実行が必要な場合: relay backfill {name} --from {from} --to {to}"
    )
}

/// For slots that may each be bad in another way.
pub(super) fn repair_all(job: &Job, slots: &SlotList) -> Text {
    let name = &job.name;
    match slots.span() {
        Some((first, last)) if first == last => send_by_hand(job, first),
        _ => text!(
            "To see how to repair them: relay status {name}",
            "修復方法の確認: relay status {name}"
        ),
    }
}
