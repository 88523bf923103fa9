//! Can anything start a job's batch without waiting for what it comes after?

use shared::text;
use shared::text::sanitize;

use super::route::Route;
use crate::github::workflow::Workflow;
use crate::tools::doctor::finding::Finding;

pub(super) fn judge(route: Route) -> Option<Finding> {
    let (job, check) = (route.job, route.check("workflow.after"));
    job.after.first()?;
    let (after, batch) =
        (job.after.join(", "), job.follow.as_ref().and_then(|it| it.batch.as_ref()));
    let runs_batch = |file: &str, workflow: &Workflow| {
        file == route.file
            || (batch.is_some() && workflow.runner_calls().any(|call| call.batch.as_ref() == batch))
    };
    let mut all = route.repository.workflows.as_ref().ok()?.read.iter();
    let Some((file, _)) = all.find(|(file, it)| it.has_schedule() && runs_batch(file, it)) else {
        return Some(check.ok(format!("no `schedule` starts the batch ahead of {after}")));
    };
    let file = sanitize(file);
    let what = text!(
        "the `schedule` in {file} starts the batch without waiting for {after}",
        "{file} の `schedule` は {after} を待たずにバッチを開始します"
    );
    let fix = text!(
        "Take the `schedule` out. If it is for another batch, give each a workflow of its own.",
        "`schedule` を削除してください。別のバッチ用であれば、ワークフローを分けてください。"
    );
    Some(check.failed(what, fix).alerted("passes by"))
}
