//! Can each source of `follow` tell what became of a slot?

use relay_core::Cause;
use shared::github::ApiUrl;
use shared::text::sanitize;

use super::route::Route;
use super::runner;
use crate::config::Target;
use crate::github::workflow::{RunnerUse, SLOT_EXPRESSION};
use crate::tools::doctor::finding::{Finding, Verdict};

/// Where one source works, a fault of the other costs only some of the alerts.
pub(super) fn judge(route: Route, api: &ApiUrl) -> Vec<Finding> {
    let sources = Vec::from_iter(runs(route, api).into_iter().chain(record(route)));
    match sources.iter().all(|source| source.verdict == Verdict::Failed) {
        true => sources,
        false => sources.into_iter().map(Finding::at_most_a_warning).collect(),
    }
}

fn runs(route: Route, api: &ApiUrl) -> Option<Finding> {
    let Route { job, repository, workflow, .. } = route;
    let (check, file) = (route.check("follow.runs"), sanitize(route.file));
    let Some(follow) = &job.follow else {
        return Some(check.warning(
            "the job is not followed, so a run that fails or never starts raises no alert here",
            format!("Add follow = {{ workflow = \"{file}\" }}."),
        ));
    };
    let followed = follow.workflow.as_ref()?;
    let fault = |what: String, fix: String| Some(route.check("follow.runs").failed(what, fix));
    if followed.as_str() != route.file {
        let what = format!("the runs of {followed} are followed, but the dispatch starts {file}");
        return fault(what, format!("Set `follow.workflow` to \"{file}\"."));
    }
    let expression = match &job.target {
        Target::Event { .. } => Some(SLOT_EXPRESSION.to_owned()),
        // Only Enterprise Server may answer without the run's id.
        Target::Workflow { slot_input, .. } => api
            .to_string()
            .ends_with("/api/v3")
            .then(|| format!("inputs.{}", slot_input.as_deref().unwrap_or("slot"))),
    };
    if let Some(expression) = expression.filter(|it| !workflow.run_name_reads(it)) {
        let what =
            format!("the `run-name` of {file} lacks the slot, so its runs cannot be matched");
        return fault(what, format!("Add to it: run-name: ${{{{ {expression} }}}}"));
    }
    match &repository.states {
        Ok(_) => Some(check.ok(format!("the runs of {file} can be read and matched"))),
        Err(failure) if failure.cause == Cause::Permission => fault(
            format!("the runs cannot be read: {}", failure.what),
            "Give the credential the permission Actions: read.".to_owned(),
        ),
        Err(failure) => Some(check.not_made(failure.what.as_str(), "")),
    }
}

fn record(route: Route) -> Option<Finding> {
    let follow = route.job.follow.as_ref()?;
    let (followed, check) = (follow.batch.as_ref()?, route.check("follow.record"));
    let fault = |what: String, fix: &str| Some(route.check("follow.record").failed(what, fix));
    let Some(call) = route.workflow.runner_call().filter(|it| it.effect() == RunnerUse::Claim)
    else {
        let what =
            format!("{} claims no slot, so there is no record to read", sanitize(route.file));
        return fault(what, "Use `runner run` in it, or follow its runs with `workflow` alone.");
    };
    let file = route.repository.runner_files.get(call.config_or_default())?;
    let file = file.as_ref().ok().and_then(Option::as_ref);
    let Some((remote, batch)) = file.and_then(|it| Some((it, runner::choose(route, it).ok()?)))
    else {
        return Some(check.not_made("the runner's batch is not known", ""));
    };
    if batch.name != *followed {
        let batch = sanitize(&batch.name);
        let what =
            format!("the record of `{followed}` is followed, but the dispatch runs `{batch}`");
        return fault(what, &format!("Set `follow.batch` to \"{batch}\"."));
    }
    let repo = &route.job.repo;
    match remote.file.keeps_records_in(Some(repo)) {
        true => Some(check.ok(format!("the runner keeps the record of `{followed}` in {repo}"))),
        false => fault(
            format!("the runner does not keep its record in {repo}, where the relay looks"),
            "Take [state] out of the runner's configuration, or follow with `workflow` alone.",
        ),
    }
}
