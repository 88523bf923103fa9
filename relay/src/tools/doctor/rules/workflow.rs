//! Will a dispatch start the workflow, and does that do what the job says?

use shared::text;
use shared::text::{nearest, sanitize};

use super::route::Route;
use crate::config::{Guard, Job, Target};
use crate::github::workflow::RunnerUse;
use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::doctor::snapshot::Repository;

pub(super) fn listens(job: &Job, repository: &Repository) -> Finding {
    let check = Check::new("workflow.listens", &job.name);
    let workflows = match &repository.workflows {
        Ok(workflows) => workflows,
        Err(failure) => {
            let why = format!("the workflows cannot be listed: {}", failure.what);
            return check.not_made(why, "This check needs the permission Contents: read.");
        }
    };
    let branch = sanitize(&repository.metadata.default_branch);
    if let Some((file, _)) = workflows.main(job) {
        return check.ok(format!("{} on {branch} takes the dispatch", sanitize(file)));
    }
    let might_listen = |name: &str| match &job.target {
        Target::Event { .. } => true,
        Target::Workflow { file, .. } => name == file.as_str(),
    };
    if let Some((name, why)) = workflows.unread.iter().find(|(name, _)| might_listen(name)) {
        let why = format!("no listener was found, but {} was not read: {why}", sanitize(name));
        return check.not_made(why, "See whether that file is valid, and takes the dispatch.");
    }
    let (what, fix) = match &job.target {
        Target::Event { event_type, .. } => {
            let listeners = workflows.read.values().filter_map(|workflow| workflow.listener());
            let near = nearest(event_type, listeners.flat_map(|it| &it.types).map(String::as_str));
            let what = text!(
                "no workflow on {branch} listens for `{event_type}`, so GitHub answers 204 and runs nothing",
                "{branch} に `{event_type}` を受け取るワークフローがないため、GitHub は 204 を返すだけで何も実行しません"
            );
            let fix = match near.map(sanitize) {
                Some(near) => text!(
                    "One listens for `{near}`; make the two agree.",
                    "`{near}` を受け取るワークフローがあります。名前を揃えてください。"
                ),
                None => text!(
                    "Add `repository_dispatch` with `types: [{event_type}]` under its `on:`, and merge that.",
                    "`on:` に `repository_dispatch` と `types: [{event_type}]` を追加してマージしてください。"
                ),
            };
            (what, fix)
        }
        Target::Workflow { file, .. } => (
            text!(
                "{branch} has no {file} with a `workflow_dispatch` trigger",
                "{branch} に `workflow_dispatch` トリガーを持つ {file} がありません"
            ),
            text!(
                "Correct `workflow`, or add the trigger and merge it.",
                "`workflow` を修正するか、トリガーを追加してマージしてください。"
            ),
        ),
    };
    check.failed(what, fix).alerted("missing")
}

pub(super) fn enabled(route: Route) -> Finding {
    let (check, file) = (route.check("workflow.enabled"), sanitize(route.file));
    match route.repository.states.as_ref().map(|states| states.get(route.file)) {
        Err(failure) => check.not_made(
            format!("the state of {file} cannot be read: {}", failure.what),
            "This check needs the permission Actions: read.",
        ),
        Ok(None) => check.not_made(
            format!("Actions does not list {file}"),
            "See whether Actions is turned on in the repository.",
        ),
        Ok(Some(state)) if state == "active" => check.ok(format!("{file} is enabled")),
        Ok(Some(state)) => {
            let repo = &route.job.repo;
            let what = text!(
                "{file} is disabled ({state}), so a dispatch starts nothing",
                "{file} が無効（{state}）のため、送信しても実行されません"
            );
            let fix = text!(
                "Enable it on the Actions page of {repo}.",
                "{repo} の Actions ページで有効にしてください。"
            );
            check.failed(what, fix).alerted("disabled")
        }
    }
}

pub(super) fn schedule(route: Route) -> Finding {
    let Route { job, repository, workflow, .. } = route;
    let (check, file) = (route.check("workflow.schedule"), sanitize(route.file));
    if !workflow.has_schedule() {
        return check.ok(format!("{file} has no `schedule`"));
    }
    let yields = job.yield_to_schedule.as_ref().is_some_and(|to| to.as_str() == route.file);
    let claims = job.guard == Guard::Claim || workflow.runner_use() == RunnerUse::Claim;
    if !yields && !claims {
        let what = text!(
            "{file} still has a `schedule` and claims no slot, so the batch can run twice",
            "{file} に `schedule` が残っており、スロットの占有もしないため、二重実行のおそれがあります"
        );
        let fix = text!(
            "Take the `schedule` out, or run the batch with `runner run`. Until then, set yield_to_schedule = \"{file}\".",
            "`schedule` を削除するか `runner run` を使ってください。それまでは yield_to_schedule = \"{file}\" を設定します。"
        );
        return check.failed(what, fix).alerted("doubles");
    }
    if !repository.metadata.private {
        let what = text!(
            "{file} has a `schedule` in a public repository, so after 60 quiet days GitHub disables it, for dispatches too",
            "公開リポジトリの {file} に `schedule` があるため、60 日間活動がないと無効化され、送信しても実行されなくなります"
        );
        let fix = text!(
            "Take the `schedule` out, or move it to a file of its own.",
            "`schedule` を削除するか、別のファイルに移してください。"
        );
        return check.warning(what, fix).alerted("expires");
    }
    check.ok(match yields {
        true => format!("the relay leaves the slots to the `schedule` in {file}"),
        false => format!("the `schedule` in {file} meets the dispatch on one claim"),
    })
}

/// Never alerted: a call from a script or a reusable workflow cannot be seen.
pub(super) fn guard(route: Route) -> Finding {
    let (check, file) = (route.check("workflow.guard"), sanitize(route.file));
    let (promised, found) = (
        match route.job.guard {
            Guard::None => RunnerUse::None,
            Guard::Derive => RunnerUse::Derive,
            Guard::Claim => RunnerUse::Claim,
        },
        route.workflow.runner_use(),
    );
    let (does, word) = match found {
        RunnerUse::None => ("has no step that calls `runner`", "none"),
        RunnerUse::Derive => ("only calls `runner derive`", "derive"),
        RunnerUse::Claim => ("claims its slot with `runner`", "claim"),
    };
    let risk = match promised {
        RunnerUse::Claim => "a dispatch that is sent again could run the batch twice",
        _ => "a test dispatch would be a real run",
    };
    match promised.cmp(&found) {
        std::cmp::Ordering::Equal => check.ok(format!("{file} {does}, as `guard` says")),
        std::cmp::Ordering::Less => check.warning(
            format!("{file} {does}, which `guard` does not make use of"),
            format!("Set guard = \"{word}\"."),
        ),
        std::cmp::Ordering::Greater => check.failed(
            format!("{file} {does}, which is less than `guard` says: {risk}"),
            format!("Call `runner run` or `runner begin` in a step of {file}, or set guard = \"{word}\"."),
        ),
    }
}

pub(super) fn gate(route: Route) -> Option<Finding> {
    let (check, file) = (route.check("workflow.gate"), sanitize(route.file));
    if let Some(guard) = route.workflow.guard() {
        let fix =
            format!("Run: relay migrate .github/workflows/{file} --stage add --guard --write");
        return Some(match (&route.job.target, guard.gaps.first()) {
            (_, Some(gap)) => check.failed(format!("in {file}, {gap}"), fix),
            (Target::Event { event_type, .. }, None) if guard.claims_for(event_type) => {
                check.ok(format!("one claim covers every job of {file}"))
            }
            _ => check.failed(
                format!("the guard of {file} lets this job's dispatch through without a claim"),
                "Give the job the `event_type` that `BATCH` names in the job `runner-begin`.",
            ),
        });
    }
    let calls = route.workflow.runner_calls().filter(|call| call.command != "run");
    let call = calls.max_by_key(|call| call.is_ignored)?;
    let command = &call.command;
    if !call.is_ignored {
        return Some(check.ok(format!("{file} reads the answer of `runner {command}`")));
    }
    let what = format!("no step of {file} reads the `real_run` of `runner {command}`");
    let fix = "Give that step `id: slot`, and every step that writes \
               `if: steps.slot.outputs.real_run == 'true'`.";
    Some(match call.effect() {
        RunnerUse::Claim => {
            check.failed(format!("{what}, so a duplicate or a test does the work"), fix)
        }
        _ => check.warning(format!("{what}, so a test dispatch may do the work"), fix),
    })
}

pub(super) fn platform(route: Route) -> Option<Finding> {
    route.workflow.runner_calls().any(|call| call.on_windows).then(|| {
        route.check("workflow.platform").failed(
            format!(
                "{} calls `runner` in a job on Windows, where it does not run",
                sanitize(route.file)
            ),
            "Give that job a `runs-on` with Linux or macOS.",
        )
    })
}

pub(super) fn others(route: Route) -> Option<Finding> {
    let listeners = route.repository.workflows.as_ref().ok()?.listeners(route.job);
    let others: Vec<&str> =
        listeners.map(|(name, _)| name).filter(|name| *name != route.file).collect();
    (!others.is_empty()).then(|| {
        route.check("workflow.others").warning(
            format!("each dispatch, a test too, also starts {}", sanitize(&others.join(", "))),
            "If that is not meant, give each workflow `types:` of its own.",
        )
    })
}

pub(super) fn inputs(route: Route) -> Option<Finding> {
    let Target::Workflow { git_ref, inputs, slot_input, file } = &route.job.target else {
        return None;
    };
    let check = route.check("workflow.inputs");
    if git_ref.trim_start_matches("refs/heads/") != route.repository.metadata.default_branch {
        let why = format!("the job runs {file} at {git_ref}, and only the default branch is read");
        return Some(check.not_made(why, ""));
    }
    let (form, sent) = (route.workflow.inputs(), || inputs.keys().chain(slot_input));
    let unknown = sent().find(|name| form.iter().all(|input| input.name != **name));
    let absent = form.iter().find(|it| it.must_be_given && sent().all(|name| *name != it.name));
    Some(match (unknown, absent.map(|input| sanitize(&input.name))) {
        (Some(name), _) => check.failed(
            format!("{file} has no input `{name}`, so GitHub refuses the dispatch"),
            "Add it to the workflow, or take it out of the job.",
        ),
        (_, Some(name)) => check.failed(
            format!("{file} requires the input `{name}`, so GitHub refuses the dispatch"),
            "Add it to the job's `inputs`.",
        ),
        _ => check.ok(format!("{file} takes the job's inputs")),
    })
}
