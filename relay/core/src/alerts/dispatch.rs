//! Alerts about sending.

use model::alert::{Alert, AlertKind};
use model::text;
use model::text::Text;
use model::time::Timestamp;

use super::next_step::show;
use super::{About, about_slot, next_step};
use crate::answer::{Cause, Failure};
use crate::job::{Credential, Job, Target};
use crate::slot::SlotRow;

/// What follows a failed dispatch.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Next {
    RetryAt(Timestamp),
    Refused,
    /// It may have landed, and no claim would turn a second one away.
    Unsafe,
    /// The retries or the time have run out.
    TooLate,
}

pub(crate) fn dispatch_failed(job: &Job, row: &SlotRow, failure: &Failure, next: Next) -> Alert {
    let what = Text::of_note(&failure.what);
    let summary =
        text!("the dispatch failed: {what}", "ディスパッチに失敗しました: {what}", what = what);
    let outlook = match next {
        Next::RetryAt(at) => {
            let at = job.zone().show(at);
            text!("It is sent again, from {at}.", "{at} 以降に再送します。")
        }
        Next::Refused => text!(
            "It is not sent again: the answer would be the same.",
            "同じ結果になるため、再送しません。"
        ),
        Next::Unsafe => text!(
            "It is not sent again: without guard = \"claim\" it could run twice.",
            "guard = \"claim\" がなく二重実行のおそれがあるため、再送しません。"
        ),
        Next::TooLate => {
            text!("It is too late to send it again.", "期限を過ぎるため、再送しません。")
        }
    };
    let step = match next {
        Next::RetryAt(_) => show(job, row.slot.at),
        _ => next_step(job, row),
    };
    Alert {
        hint: Text::join([&likely_cause(job, failure.cause), &accepted_is_not_run(), &step], "\n"),
        ..about_slot(
            job,
            row,
            About::Dispatch,
            AlertKind::DispatchFailed,
            summary,
            &[&what, &outlook],
        )
    }
}

pub(crate) fn gave_up(job: &Job, row: &SlotRow, cause: Option<Cause>) -> Alert {
    let (attempts, note) = (row.attempts, Text::of_note(row.note()));
    let summary =
        text!("gave up on the dispatch: {note}", "ディスパッチを断念しました: {note}", note = note);
    let detail = text!("Requests made: {attempts}.", "送信回数: {attempts}。");
    let cause = cause.map(|cause| likely_cause(job, cause)).unwrap_or_default();
    Alert {
        hint: Text::join([&cause, &accepted_is_not_run(), &next_step(job, row)], "\n"),
        ..about_slot(job, row, About::Dispatch, AlertKind::DispatchGaveUp, summary, &[&detail])
    }
}

pub(crate) fn dispatch_recovered(job: &Job, row: &SlotRow) -> Alert {
    let summary = text!(
        "recovered: GitHub took the dispatch",
        "復旧しました: GitHub がディスパッチを受け付けました"
    );
    Alert {
        hint: accepted_is_not_run(),
        ..about_slot(job, row, About::Dispatch, AlertKind::Recovered, summary, &[])
    }
}

fn accepted_is_not_run() -> Text {
    text!(
        "A 204 alone never proves a run: it says only that GitHub took the request.",
        "204 は GitHub がリクエストを受け付けたことを示すだけで、実行された証拠にはなりません。"
    )
}

/// What is most often behind a failure, and how to fix it.
pub fn likely_cause(job: &Job, cause: Cause) -> Text {
    let (repo, source) = (&job.repo, Text::of_note(&job.credential.source().to_string()));
    let is_app = matches!(job.credential, Credential::App(_));
    let is_event = matches!(job.target, Target::Event { .. });
    match cause {
        Cause::NoCredential => {
            text!(
                "Put the credential in {source}.",
                "認証情報を設定してください（{source}）。",
                source = source
            )
        }
        Cause::NoConnection => text!(
            "Check this host's network, DNS, proxy and CA store, and `api_url`.",
            "このホストのネットワーク、DNS、プロキシ、CA ストアと `api_url` を確認してください。"
        ),
        Cause::RateLimit => text!(
            "The token has hit a rate limit; see what else uses it.",
            "トークンがレート制限に達しました。同じトークンを使う他の処理を確認してください。"
        ),
        Cause::Moved => text!(
            "{repo} was probably renamed or transferred; put its new name in `repo`.",
            "{repo} は名前の変更か移管が行われた可能性があります。`repo` を新しい名前にしてください。"
        ),
        Cause::BadToken if is_app => text!(
            "GitHub rejected the App's key; check `app.id`, the key, and this host's clock.",
            "App の鍵が拒否されました。`app.id`、秘密鍵、このホストの時計を確認してください。"
        ),
        Cause::BadToken => text!(
            "The token has probably expired or been revoked; put a new one in {source}.",
            "トークンの期限切れか失効が考えられます。新しいトークンを設定してください（{source}）。",
            source = source
        ),
        Cause::Permission if is_event => text!(
            "repository_dispatch needs the permission Contents: write on {repo}, not Actions.",
            "repository_dispatch には {repo} の Contents: write 権限が必要です（Actions ではありません）。"
        ),
        Cause::Permission => text!(
            "workflow_dispatch needs the permission Actions: write on {repo}.",
            "workflow_dispatch には {repo} の Actions: write 権限が必要です。"
        ),
        Cause::NotFound if is_event => text!(
            "The repository {repo} is wrong or was renamed, or the credential cannot see it (it needs Contents: write).",
            "リポジトリ {repo} の名前が誤っているか変更された、または認証情報から見えません（Contents: write が必要です）。"
        ),
        Cause::NotFound => text!(
            "The repository {repo} is wrong or was renamed, the credential cannot see it, or the workflow is not on its default branch.",
            "リポジトリ {repo} の名前が誤っているか変更された、認証情報から見えない、またはワークフローがデフォルトブランチにありません。"
        ),
        Cause::Invalid if is_event => text!(
            "GitHub rejected the event type or the payload; run `relay check`.",
            "イベントタイプかペイロードが拒否されました。`relay check` を実行してください。"
        ),
        Cause::Invalid => text!(
            "Check `ref` and `inputs`, and that the workflow is enabled and has a workflow_dispatch trigger.",
            "`ref` と `inputs`、ワークフローが有効で workflow_dispatch トリガーを持つことを確認してください。"
        ),
        Cause::Lost | Cause::Unexpected => text!(
            "GitHub, or a proxy on the way, is in trouble; see GitHub's status page, and check `api_url`.",
            "GitHub か経路上のプロキシの障害が考えられます。GitHub のステータスと `api_url` を確認してください。"
        ),
        Cause::Crash => text!(
            "The relay was killed, or its host went down; see the host's logs.",
            "relay が強制終了されたか、ホストが停止しました。ホストのログを確認してください。"
        ),
    }
}
