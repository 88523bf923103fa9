//! Alerts about what became of a slot that was sent.

use model::alert::Alert;
use model::text;
use model::text::Text;
use model::time::Timestamp;

use super::{About, RECOVERED, SlotList, about_job, about_slot, send_by_hand};
use crate::answer::Failure;
use crate::job::{Follow, Guard, Job};
use crate::slot::{SlotRow, Status};

/// The alert for a followed slot's status, if that is bad news.
pub(crate) fn run_trouble(job: &Job, row: &SlotRow, follow: &Follow) -> Option<Alert> {
    let (name, start_within, finish_within) =
        (&job.name, follow.start_within, follow.finish_within);
    let (kind, summary, hint) = match row.status() {
        Status::NeverStarted => (
            "never_started",
            text!(
                "sent, but never started within {start_within}",
                "送信しましたが、{start_within} 以内に実行が始まりませんでした"
            ),
            text!(
                "See that an enabled workflow on the default branch listens for this event, and that no run is stuck in the queue: relay doctor {name}",
                "デフォルトブランチの有効なワークフローがこのイベントを受けているか、実行がキューで止まっていないか確認してください: relay doctor {name}"
            ),
        ),
        Status::Failed => {
            ("run_failed", text!("the run failed", "実行が失敗しました"), how_to_fix(job))
        }
        Status::Cancelled => (
            "run_cancelled",
            text!("the run was cancelled", "実行がキャンセルされました"),
            how_to_fix(job),
        ),
        Status::Overdue => (
            "run_overdue",
            text!("still running after {finish_within}", "{finish_within} を過ぎても実行中です"),
            text!(
                "Open the run and see whether it is stuck. If it needs longer, raise `finish_within`.",
                "実行が止まっていないか確認してください。時間が足りない場合は `finish_within` を延ばしてください。"
            ),
        ),
        Status::DryRun => (
            "dry_run",
            text!(
                "the run succeeded as a dry run, but a real one was due",
                "本番実行の予定でしたが、ドライランとして成功しました"
            ),
            Text::join(
                [
                    &text!(
                        "The record has no claim for this slot. Check what the workflow passes to the runner, and `follow.batch`.",
                        "レコードにこのスロットのクレームがありません。ワークフローが runner に渡す値と `follow.batch` を確認してください。"
                    ),
                    &send_by_hand(job, &row.slot),
                ],
                "\n",
            ),
        ),
        Status::TurnedAway => (
            "turned_away",
            text!(
                "not run: another slot was still running",
                "別のスロットが実行中だったため、実行されませんでした"
            ),
            send_by_hand(job, &row.slot),
        ),
        _ => return None,
    };
    Some(Alert {
        hint,
        ..about_slot(job, row, About::Run, kind, summary, &[&Text::verbatim(row.note())])
    })
}

fn how_to_fix(job: &Job) -> Text {
    if job.guard == Guard::Claim {
        text!(
            "Read the run's log. Then press Re-run, or run the workflow with mode = recovery: what has succeeded is not repeated.",
            "実行ログを確認し、Re-run を押すか mode = recovery で実行してください。成功済みのタスクは繰り返されません。"
        )
    } else {
        text!(
            "Read the run's log, and see what it has already written before you run it again.",
            "実行ログを確認し、再実行の前に書き込み済みの内容を確かめてください。"
        )
    }
}

pub(crate) fn run_recovered(job: &Job, row: &SlotRow) -> Alert {
    about_slot(
        job,
        row,
        About::Run,
        RECOVERED,
        text!("recovered: the run succeeded", "復旧しました: 実行が成功しました"),
        &[&Text::verbatim(row.note())],
    )
}

pub(crate) fn polls_failed(
    job: &Job,
    slots: &SlotList,
    since: Timestamp,
    failure: &Failure,
) -> Alert {
    let (name, since, what) = (&job.name, job.zone().show(since), &failure.what);
    let why = text!(
        "Polls have failed since {since}: {what}",
        "{since} から確認に失敗しています: {what}"
    );
    let which = Text::join([&text!("Outcome unknown:", "結果不明:"), &slots.describe()], " ");
    Alert {
        detail: Text::join([&why, &which], "\n"),
        hint: text!(
            "Look at the runs yourself. The record needs Contents: read, and runs need Actions: read: relay doctor {name}",
            "実行履歴を直接確認してください。レコードには Contents: read、実行履歴には Actions: read が必要です: relay doctor {name}"
        ),
        slots: slots.ids().to_vec(),
        ..about_job(
            job,
            About::Polls,
            "follow_failed",
            text!("cannot follow its runs", "実行状況を確認できません"),
        )
    }
}

pub(crate) fn polls_recovered(job: &Job) -> Alert {
    about_job(
        job,
        About::Polls,
        RECOVERED,
        text!("recovered: its runs can be followed", "復旧しました: 実行状況を確認できます"),
    )
}
