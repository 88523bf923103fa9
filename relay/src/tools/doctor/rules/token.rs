//! Does the credential work, for how long, and for a dispatch?

use chrono::{DateTime, TimeDelta};
use relay_core::alerts::likely_cause;
use relay_core::{Cause, Failure};
use shared::cli::Exit;
use shared::text;
use shared::time::{Span, Timestamp};

use crate::config::{Credential, Job, Target};
use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::doctor::snapshot::{Repository, Snapshot};

/// The days before its end at which a token is alerted again, nearest first.
const NOTICES: [(i64, &str); 3] = [(1, "1d"), (3, "3d"), (14, "14d")];

/// `snapshots` are all that were taken with one credential.
pub(in crate::tools::doctor) fn judge(snapshots: &[&Snapshot], now: Timestamp) -> Vec<Finding> {
    let job = snapshots[0].job();
    let check = Check::new("token.works", job.credential.source());
    if let Some(repository) =
        snapshots.iter().find_map(|snapshot| snapshot.repository.as_ref().ok())
    {
        return vec![check.ok("GitHub takes it"), expiry(job, repository, now)];
    }
    let mut failures = snapshots.iter().filter_map(|snapshot| snapshot.repository.as_ref().err());
    let own = failures.find(|it| matches!(it.cause, Cause::NoCredential | Cause::BadToken));
    let Some(Failure { cause, what, .. }) = own else {
        return vec![check.not_made("no repository was reached with it", "")];
    };
    let fix = likely_cause(job, *cause);
    let finding = match cause {
        Cause::BadToken => check
            .failed(text!("GitHub rejects it: {what}", "GitHub に拒否されました: {what}"), fix)
            .alerted("rejected"),
        // Every pass alerts a missing one.
        _ => check.failed(what.as_str(), fix),
    };
    vec![finding.exits(Exit::Credential)]
}

fn expiry(job: &Job, repository: &Repository, now: Timestamp) -> Finding {
    let source = job.credential.source();
    let check = Check::new("token.expiry", source);
    let written = match (&job.credential, &repository.token_expiry) {
        (Credential::App(_), _) => return check.ok("an App's tokens are renewed as needed"),
        (_, None) => return check.ok("GitHub names no end for it"),
        (_, Some(written)) => written,
    };
    let Some(end) = parse_expiry(written) else {
        let why = format!("GitHub gives its end as `{written}`, which is not understood");
        return check.not_made(why, "See the token's settings page.");
    };
    let (shown, left) = (job.zone().show(end), Span(end - now));
    let what = text!(
        "the token expires in {left}, at {shown}",
        "トークンはあと {left}（{shown}）で期限切れになります"
    );
    let fix = text!(
        "Put a new token in {source}, or use a GitHub App, which does not expire.",
        "新しいトークンを設定する（{source}）か、期限のない GitHub App を使ってください。"
    );
    match NOTICES.iter().find(|(days, _)| left.0 <= TimeDelta::days(*days)) {
        Some((_, stage)) => check.warning(what, fix).alerted(stage),
        None => check.ok(what),
    }
}

fn parse_expiry(written: &str) -> Option<Timestamp> {
    let end = DateTime::parse_from_str(&written.replace("UTC", "+0000"), "%F %T %z");
    end.ok().map(|end| end.to_utc())
}

/// Only a dispatch proves that a token may write, but some tokens plainly may not.
pub(super) fn write(job: &Job, repository: &Repository) -> Finding {
    let check = Check::new("token.write", &job.name);
    let read = match job.target {
        Target::Event { .. } => repository.workflows.as_ref().err(),
        Target::Workflow { .. } => repository.states.as_ref().err(),
    };
    let is_enough = |scope: &String| {
        scope == "repo" || (scope == "public_repo" && !repository.metadata.private)
    };
    let (what, fix) = match (read, &repository.scopes) {
        (_, Some(scopes)) if !scopes.iter().any(is_enough) => (
            text!(
                "the classic token lacks the scope for a dispatch",
                "クラシックトークンに送信用のスコープがありません"
            ),
            text!("Give it the scope `repo`.", "スコープ `repo` を与えてください。"),
        ),
        (Some(Failure { cause: Cause::Permission, what, .. }), _) => (
            text!(
                "the credential may not even read what a dispatch writes to: {what}",
                "認証情報に、送信に必要な権限がありません: {what}"
            ),
            likely_cause(job, Cause::Permission),
        ),
        _ => {
            let fix = format!("Once the workflow uses `runner`, try: relay send {}", job.name);
            let why = "only a dispatch proves that the credential may send one";
            return Finding { clears: read.is_none(), ..check.not_made(why, fix) };
        }
    };
    check.failed(what, fix).exits(Exit::Credential).alerted("lacking")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_of_githubs_spellings_are_read() {
        let read = |written| parse_expiry(written).map(shared::time::iso);
        assert_eq!(read("2027-01-31 23:00:00 UTC").unwrap(), "2027-01-31T23:00:00Z");
        assert_eq!(read("2027-01-31 23:00:00 -0700").unwrap(), "2027-02-01T06:00:00Z");
        assert_eq!(read("soon"), None);
    }
}
