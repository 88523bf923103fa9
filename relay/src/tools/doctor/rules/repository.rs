//! Is the repository there, under that name?

use relay_core::Cause;
use relay_core::alerts::likely_cause;
use shared::text;

use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::doctor::snapshot::Snapshot;

pub(in crate::tools::doctor) fn reachable(snapshot: &Snapshot) -> Finding {
    let job = snapshot.job();
    let check = Check::new("repo.reachable", &job.repo);
    let failure = match &snapshot.repository {
        Ok(repository) if repository.metadata.archived => {
            let what = text!(
                "the repository is archived, so no workflow runs",
                "リポジトリがアーカイブされているため、ワークフローは実行されません"
            );
            let fix = text!(
                "Unarchive it, or remove its jobs.",
                "アーカイブを解除するか、ジョブを削除してください。"
            );
            return check.failed(what, fix).alerted("archived");
        }
        Ok(_) => return check.ok("it is reached under this name"),
        Err(failure) => failure,
    };
    let answer = &failure.what;
    let what =
        text!("the repository cannot be reached: {answer}", "リポジトリに到達できません: {answer}");
    let fix = likely_cause(job, failure.cause);
    match failure.cause {
        Cause::NoCredential | Cause::BadToken => check.not_made("the credential does not work", ""),
        Cause::Moved => check.failed(what, fix).alerted("moved"),
        Cause::NotFound => check.failed(what, fix).alerted("not_found"),
        Cause::Permission => {
            let fix = text!(
                "Give the credential access to it; an organisation may have to approve that.",
                "認証情報にアクセス権を与えてください。組織の承認が必要な場合があります。"
            );
            check.failed(what, fix).exits(failure.cause.exit()).alerted("forbidden")
        }
        _ => check.failed(what, fix),
    }
}
