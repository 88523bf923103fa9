//! Alerts about what became of a slot that was sent.

use model::alert::{Alert, AlertKind};
use model::skips::Skip;
use model::text;
use model::text::Text;
use model::time::Timestamp;

use super::next_step::{repair_all, show};
use super::{About, SlotList, about_job, about_slot, next_step};
use crate::answer::Failure;
use crate::job::{Follow, Job};
use crate::slot::{SlotRow, Status};

/// The alert for a followed slot's status, if that is a bad one.
pub(crate) fn run_trouble(job: &Job, row: &SlotRow, follow: &Follow) -> Option<Alert> {
    let (start_within, finish_within) = (follow.start_within, follow.finish_within);
    let (kind, summary) = match row.status() {
        Status::NeverStarted => (
            AlertKind::NeverStarted,
            text!(
                "sent, but never started within {start_within}",
                "送信しましたが、{start_within} 以内に実行が始まりませんでした"
            ),
        ),
        Status::Failed => (AlertKind::RunFailed, text!("the run failed", "実行が失敗しました")),
        Status::Cancelled => {
            (AlertKind::RunCancelled, text!("the run was cancelled", "実行がキャンセルされました"))
        }
        Status::Overdue => (
            AlertKind::RunOverdue,
            text!("still running after {finish_within}", "{finish_within} を過ぎても実行中です"),
        ),
        Status::DryRun => (
            AlertKind::DryRun,
            text!(
                "the run succeeded as a dry run, but a real one was due",
                "本番実行の予定でしたが、ドライランとして成功しました"
            ),
        ),
        Status::TurnedAway if !row.is_displaced() => (
            AlertKind::TurnedAway,
            text!(
                "not run: another slot was still running",
                "別のスロットが実行中だったため、実行されませんでした"
            ),
        ),
        Status::TurnedAway => (
            AlertKind::TurnedAway,
            text!(
                "not run: other work has its claim",
                "別の処理がクレーム済みのため、実行されませんでした"
            ),
        ),
        _ => return None,
    };
    let alert = about_slot(job, row, About::Run, kind, summary, &[&Text::of_note(row.note())]);
    Some(Alert { hint: next_step(job, row), ..alert })
}

pub(crate) fn run_recovered(job: &Job, row: &SlotRow, still_open: &SlotList) -> Alert {
    let summary = text!("recovered: the run succeeded", "復旧しました: 実行が成功しました");
    let alert = about_slot(
        job,
        row,
        About::Run,
        AlertKind::Recovered,
        summary,
        &[&Text::of_note(row.note())],
    );
    if still_open.is_empty() {
        return alert;
    }
    let lead = text!("Still not done:", "未完了のスロット:");
    Alert {
        detail: Text::join(
            [&alert.detail, &Text::join([&lead, &still_open.describe()], " ")],
            "\n",
        ),
        hint: repair_all(job, still_open),
        ..alert
    }
}

pub(crate) fn run_by_another(job: &Job, row: &SlotRow) -> Alert {
    let summary = text!(
        "recovered: the slot that was not sent has been run",
        "復旧しました: 未送信のスロットは実行済みです"
    );
    about_slot(job, row, About::Unsent, AlertKind::Recovered, summary, &[])
}

/// `url` is that of the run which claimed the slot.
pub(crate) fn skip_ignored(job: &Job, row: &SlotRow, skip: &Skip, url: Option<String>) -> Alert {
    let summary = text!("a skipped slot was run", "スキップしたスロットが実行されました");
    let note = Text::of_note(&skip.note());
    let why = text!("It was skipped: {note}.", "スキップの理由: {note}", note = note);
    let alert = about_slot(job, row, About::Skip, AlertKind::SkipIgnored, summary, &[&why]);
    let upgrade = text!(
        "See what the run has written. A runner that is too old knows nothing of skips: upgrade it.",
        "実行が書き込んだ内容を確認してください。古い runner はスキップに対応していないため、更新してください。"
    );
    Alert {
        hint: Text::join([&upgrade, &show(job, row.slot.at)], "\n"),
        link: url.or(alert.link),
        ..alert
    }
}

pub(crate) fn polls_failed(
    job: &Job,
    slots: &SlotList,
    since: Timestamp,
    failure: &Failure,
) -> Alert {
    let (name, since, what) = (&job.name, job.zone().show(since), Text::of_note(&failure.what));
    let why = text!(
        "Polls have failed since {since}: {what}",
        "{since} から確認に失敗しています: {what}",
        what = what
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
            AlertKind::FollowFailed,
            text!("cannot follow its runs", "実行状況を確認できません"),
        )
    }
}

pub(crate) fn polls_recovered(job: &Job) -> Alert {
    about_job(
        job,
        About::Polls,
        AlertKind::Recovered,
        text!("recovered: its runs can be followed", "復旧しました: 実行状況を確認できます"),
    )
}
