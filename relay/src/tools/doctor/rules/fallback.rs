//! Does the workflow's own `schedule` fire for the batch's slots?

use chrono::TimeDelta;
use shared::batch::{Batch, Selector};
use shared::schedule::{Rule, Schedule, first_difference};
use shared::text::sanitize;
use shared::time::Timestamp;

use super::route::Route;
use crate::github::workflow::RunnerUse;
use crate::tools::doctor::finding::Finding;
use crate::tools::doctor::runner_file::RemoteFile;

/// Over a year of daily slots, so that both changes of summer time have their turn.
const SLOTS_COMPARED: usize = 400;
const HORIZON: TimeDelta = TimeDelta::days(800);

pub(super) fn judge(
    route: Route,
    remote: &RemoteFile,
    batch: &Batch<Rule>,
    now: Timestamp,
) -> Option<Finding> {
    let Route { job, workflow, .. } = route;
    // The self-check alerts none of this, so it need not pay for it.
    remote.schedules.as_ref().filter(|_| workflow.runner_use() == RunnerUse::Claim)?;
    let (check, file) = (route.check("runner.cron"), sanitize(route.file));
    let (whose, rule) =
        batch.schedule.as_ref().map_or(("job", job.schedule.rule()), |it| ("batch", it));
    let generated = rule.fallback_lines().unwrap_or_else(|| rule.cron.clone());
    let wanted = Vec::from_iter(generated.iter().map(|line| format!("`cron: \"{line}\"`")));
    let fix =
        format!("Write {} with `timezone: {}` under `schedule`.", wanted.join(" and "), rule.zone);
    let is_named = workflow.runner_calls().any(|it| it.batch.is_some() || it.has_variable_batch);
    let mut lines = Vec::new();
    for line in workflow.schedules() {
        let line = match line.schedule() {
            Ok(line) => line,
            Err(why) => return Some(check.not_made(format!("a cron line of {file}: {why}"), fix)),
        };
        let cron = line.rule().cron.iter().next()?;
        // A guarded workflow with a batch for each line picks by the line.
        let is_own = |line: &_| rule.cron.iter().any(|own| own == line);
        if workflow.guard().is_some()
            && workflow.runner_calls().any(|call| call.has_variable_batch)
            && !line.rule().cron.iter().all(is_own)
        {
            continue;
        }
        match remote.file.pick(is_named.then_some(&*batch.name), Some(Selector::Cron(cron)), now) {
            Ok(picked) if picked.name == batch.name => lines.push(line),
            Ok(_) => {}
            Err(_) => {
                let what = format!(
                    "the line `{cron}` of {file} points to no single batch, so the runner refuses its runs"
                );
                return Some(check.failed(what, fix));
            }
        }
    }
    lines.first()?;

    // A workflow cannot say `every`: it fires in the other weeks too, and the runner finds no slot.
    let whole = Schedule::every_day(rule.cron.clone(), rule.zone.clone());
    let slots: Vec<_> = instants(&whole, now, now + HORIZON).take(SLOTS_COMPARED).collect();
    let fires = |after, until| lines.iter().flat_map(move |line| instants(line, after, until));
    let (last, generated) = (*slots.last()?, Schedule::every_day(generated, rule.zone.clone()));
    let fired = Vec::from_iter(fires(now, last));
    // The lines of `runner sync` fire on further days, on which the batch finds no slot.
    let is_generated = batch.schedule.is_some()
        && first_difference(&Vec::from_iter(instants(&generated, now, last)), &fired).is_none();
    let Some(at) = first_difference(&slots, &fired).filter(|_| !is_generated) else {
        return Some(check.ok(format!("the `schedule` in {file} fires at the {whose}'s times")));
    };
    // A run by `schedule` takes the batch's latest slot, so a line that is only later still serves.
    let is_unserved = |pair: &&[Timestamp]| {
        let until = (pair[0] + Batch::LATEST_START).min(pair[1] - TimeDelta::seconds(1));
        fires(pair[0] - TimeDelta::seconds(1), until).next().is_none()
    };
    let what = format!("the `schedule` in {file} differs from the {whose}'s");
    Some(match slots.windows(2).find(is_unserved).filter(|_| batch.schedule.is_some()) {
        Some(pair) => {
            let at = rule.zone.show(pair[0]);
            check.failed(format!("{what}, and would not run the slot at {at}"), fix)
        }
        None => check.warning(format!("{what}, first at {}", rule.zone.show(at)), fix),
    })
}

fn instants(
    line: &Schedule,
    after: Timestamp,
    until: Timestamp,
) -> impl Iterator<Item = Timestamp> + use<> {
    line.entries(after, until).map(|entry| entry.at())
}
