//! What a person should do about a bad slot. Alerts and `status` give the same advice.

use model::allowlist::is_reserved;
use model::text;
use model::text::{Text, sanitize};
use model::verdict::recovery_form;

use super::SlotList;
use crate::job::{Guard, Job};
use crate::slot::{Needs, SlotRow, Status};

pub fn next_step(job: &Job, row: &SlotRow) -> Text {
    let (name, slot, is_guarded) = (&job.name, &row.slot, job.guard == Guard::Claim);
    let first = match row.status() {
        Status::Failed | Status::Cancelled if is_guarded && row.run().is_unclaimed => text!(
            "The run ended before it claimed the slot, so no task has run. Read its log, and fix the cause.",
            "スロットをクレームする前に実行が終了したため、タスクは実行されていません。実行ログを確認し、原因を解消してください。"
        ),
        Status::Failed | Status::Cancelled
            if is_guarded || (job.reads_record() && !row.run().is_unclaimed) =>
        {
            return recover(job, row);
        }
        Status::Failed | Status::Cancelled => {
            return text!(
                "Read the run's log, and see what it has already written. To run all of it again: relay send {name} --real --slot {slot} --again --yes",
                "実行ログと書き込み済みの内容を確認してください。全体を再実行する場合: relay send {name} --real --slot {slot} --again --yes"
            );
        }
        Status::Blocked => {
            let itself = text!(
                "It leaves by itself once they are done.",
                "先行スロットが完了すると自動で送信されます。"
            );
            return Text::join([&itself, &step_for_needs(row.needs())], "\n");
        }
        Status::Overdue => {
            return text!(
                "Open the run and see whether it is stuck. If it needs longer, raise `finish_within`.",
                "実行が止まっていないか確認してください。時間が足りない場合は `finish_within` を延ばしてください。"
            );
        }
        Status::NeverStarted if row.run().id.is_some() => {
            return text!(
                "Its run is still in GitHub's queue. Open it and see what it waits for: relay doctor {name}",
                "実行が GitHub のキューで待機中です。何を待っているか確認してください: relay doctor {name}"
            );
        }
        Status::TurnedAway if row.is_displaced() => {
            return text!(
                "Sending it again cannot help. Give this job a batch of its own, or give the batch the job's schedule: relay doctor {name}",
                "再送しても実行されません。このジョブ専用のバッチを作るか、バッチの schedule をジョブに合わせてください: relay doctor {name}"
            );
        }
        Status::NeverStarted => text!(
            "See that an enabled workflow on the default branch listens for this event, and that no run is stuck in the queue: relay doctor {name}",
            "デフォルトブランチの有効なワークフローがこのイベントを受けているか、実行がキューで止まっていないか確認してください: relay doctor {name}"
        ),
        Status::DryRun => text!(
            "The record has no claim for this slot. Check what the workflow passes to the runner, and `follow.batch`.",
            "レコードにこのスロットのクレームがありません。ワークフローが runner に渡す値と `follow.batch` を確認してください。"
        ),
        Status::Unknown => text!(
            "A run may have started all the same: look for it first.",
            "実行が始まっている可能性があります。先に実行履歴を確認してください。"
        ),
        status if !status.is_trouble() => {
            return text!(
                "It is under way. Wait for its end.",
                "実行中です。終了を待ってください。"
            );
        }
        _ => Text::default(),
    };
    Text::join([&first, &send_by_hand(job, slot)], "\n")
}

/// What to do about the first need that will not end well by itself, if there is one.
pub fn step_for_needs(needs: &Needs) -> Text {
    let Some(need) = needs.named.iter().find(|need| need.is_stuck()) else {
        return Text::default();
    };
    let job = &need.job;
    let Some(at) = need.at.map(model::time::iso) else {
        return text!("Fix {job}: relay check", "{job} の設定を修正してください: relay check");
    };
    text!(
        "Repair or skip what it needs: relay recover {job} {at}",
        "先行スロットを修復またはスキップしてください: relay recover {job} {at}"
    )
}

fn recover(job: &Job, row: &SlotRow) -> Text {
    let (name, slot) = (&job.name, &row.slot);
    // If the run failed before its claim, the form must bring the params.
    let params = job.target.params().into_iter().filter(|(key, _)| !is_reserved(key));
    let params = params
        .filter(|_| !job.reads_record())
        .map(|(key, value)| sanitize(&format!("{key} = {value}")));
    let form = [recovery_form(slot, job.target.environment())].into_iter().chain(params);
    let form = Vec::from_iter(form).join(", ");
    let step = text!(
        "Read the run's log, and see what the task has written. Then press Run workflow with {form}. What has succeeded is not repeated.",
        "実行ログとタスクが書き込んだ内容を確認し、Run workflow を {form} で実行してください。成功済みのタスクは繰り返されません。"
    );
    let unseen = text!(
        "Without `follow.batch` the relay cannot see that repair, so afterwards: relay ack {name} {slot}",
        "`follow.batch` がないと relay は修復を検知できません。完了後: relay ack {name} {slot}"
    );
    Text::join([&step].into_iter().chain((!job.reads_record()).then_some(&unseen)), "\n")
}

pub(super) fn send_by_hand(job: &Job, slot: &dyn std::fmt::Display) -> Text {
    let name = &job.name;
    text!(
        "If it should still run: relay send {name} --real --slot {slot} --yes",
        "実行が必要な場合: relay send {name} --real --slot {slot} --yes"
    )
}

pub(super) fn send_all(job: &Job, slots: &SlotList) -> Text {
    let name = &job.name;
    let instant = |id: Option<&String>| Some(id?.split_once('@')?.1.to_owned());
    let [from, to] =
        [slots.ids().first(), slots.ids().last()].map(|id| instant(id).unwrap_or_default());
    match slots.only() {
        Some(slot) => send_by_hand(job, &slot),
        None => text!(
            "If they should still run: relay backfill {name} --from {from} --to {to} --yes",
            "実行が必要な場合: relay backfill {name} --from {from} --to {to} --yes"
        ),
    }
}
