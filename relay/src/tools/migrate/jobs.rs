//! The relay's jobs that stand in for a workflow's cron lines, and how the two may overlap.

use std::collections::BTreeSet;
use std::fmt::Write;

use chrono::TimeDelta;
use shared::batch::{Batch, Selector};
use shared::schedule::{OnDayOff, Rule, Schedule, first_difference};
use shared::text::sanitize;
use shared::time::Timestamp;
use yaml_serde::Value;

use super::context::Context;
use super::gates::{any_entry, ungated, work_reads};
use super::lines::{self, Group, as_name, name_of_file, numbered};
use super::related;
use crate::config::Guard;
use crate::github::workflow::RunnerUse;

/// Two schedules that agree for this long agree across both clock changes and every month's end.
const HORIZON: TimeDelta = TimeDelta::days(400);
/// By how many instants two schedules of one rhythm can differ, at the ends of [`HORIZON`].
const EDGE_INSTANTS: usize = 2;
pub(super) const TYPE_SUFFIX: &str = "-scheduled";

struct Job {
    name: String,
    event_type: String,
    schedule: Schedule,
    calendar_keys: Vec<(&'static str, toml::Value)>,
    /// The batch whose record the relay can follow.
    batch: Option<String>,
}

pub(super) struct Jobs {
    jobs: Vec<Job>,
    /// For a workflow with no cron line left.
    default_type: String,
    pub(super) guard: Guard,
    /// Whether the relay must wait until `schedule` is gone.
    pub(super) yields: bool,
    /// Whether the cron lines and the batch give different instants.
    pub(super) differs_from_batch: bool,
    pub(super) notes: Vec<String>,
}

impl Jobs {
    pub(super) fn plan(tree: &Value, context: &Context) -> Result<Self, String> {
        let stem = name_of_file(context.file.as_str());
        let type_for = |batch: Option<&Batch<Rule>>| event_type(context, batch, &stem);

        let mut plan = Self {
            jobs: Vec::new(),
            default_type: type_for(batch_for(None, context)?)?,
            guard: Guard::None,
            yields: false,
            differs_from_batch: false,
            notes: Vec::new(),
        };
        plan.choose_guard(tree, context);
        let lines = schedules_of_jobs(tree, context)?;
        let schedules = plan.when_work_is_due(lines, batch_for(None, context)?, context.now);
        let name = job_name(&stem, context);
        for (index, line) in schedules.iter().enumerate() {
            let batch = batch_for(Some(line), context)?;
            plan.differs_from_batch |=
                batch.is_none() && context.runner.is_some() && context.workflow.guard().is_some();
            let recorded = plan.guard == Guard::Claim
                && context
                    .runner
                    .as_ref()
                    .is_some_and(|config| config.keeps_records_in(context.repo.as_ref()));
            let schedule = plan.meet(line, &schedules, batch, context.now);
            plan.jobs.push(Job {
                name: numbered(&name, index, schedules.len()),
                event_type: type_for(batch)?,
                schedule,
                calendar_keys: batch.map(calendar_keys).unwrap_or_default(),
                batch: batch.filter(|_| recorded).map(|batch| batch.name.clone()),
            });
        }
        if instants(&schedules, context.now).windows(2).any(|pair| pair[0] == pair[1]) {
            plan.note("Two cron lines sometimes fall on the same minute. Each job then sends, as each line fires today.");
        }
        Ok(plan)
    }

    fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The runner passes over a `schedule` run when no slot is due, but runs any slot that a
    /// dispatch names. A job on a daily cron line would so run a monthly batch every day.
    fn when_work_is_due(
        &mut self,
        lines: Vec<Schedule>,
        batch: Option<&Batch<Rule>>,
        now: Timestamp,
    ) -> Vec<Schedule> {
        let Some(theirs) = batch.and_then(without_calendar) else { return lines };
        let theirs = vec![theirs];
        if self.guard == Guard::None
            || instants(&theirs, now).len() + EDGE_INSTANTS >= instants(&lines, now).len()
        {
            return lines;
        }
        self.differs_from_batch = true;
        self.note(
            "The cron lines fire more often than the batch is due, and the runner runs every slot that the \
             relay sends. So the job has the batch's `schedule`, and not the workflow's.",
        );
        theirs
    }

    fn forbid_overlap(&mut self, why: &str) {
        if self.guard == Guard::Claim {
            self.yields = true;
            self.note(format!(
                "The triggers must not overlap, so the job has `yield_to_schedule`: {why}."
            ));
        }
    }

    /// `begin` and `derive` only decide. They protect nothing unless some step reads the decision.
    fn choose_guard(&mut self, tree: &Value, context: &Context) {
        let reads = |output: &str| work_reads(tree, output);
        let command = context.workflow.runner_call().map_or("", |call| call.command.as_str());
        self.guard = match context.workflow.runner_use() {
            RunnerUse::None => Guard::None,
            RunnerUse::Claim if command == "run" || reads("real_run") => Guard::Claim,
            RunnerUse::Derive if reads("real_run") => Guard::Derive,
            _ if reads("outputs.dry_run") || reads("outputs.mode") => Guard::Derive,
            _ => Guard::None,
        };
        if !command.is_empty()
            && (self.guard == Guard::None || (command == "begin" && self.guard != Guard::Claim))
        {
            self.note(format!(
                "No step reads the `real_run` output of `runner {command}`. Give each step that writes \
                 `if: steps.ID.outputs.real_run == 'true'`."
            ));
        }
        if self.guard == Guard::Claim
            && context.runner.as_ref().is_some_and(|config| !config.keeps_claims())
        {
            self.guard = Guard::Derive;
            self.note("The runner's state has `kind = \"none\"`, so it makes no claims.");
        }
        if !command.is_empty() && context.runner.is_none() {
            self.note(
                "The runner's configuration was not found beside the workflow. See that its batch has the job's \
                 `event_type`, and either the same instants or no `schedule`.",
            );
        }
        let gaps = context.workflow.guard().map(|guard| guard.gaps.as_slice());
        for gap in gaps.unwrap_or_default() {
            self.note(format!("Pass --guard again: {gap}."));
        }
        let ungated = if gaps.is_some() { Vec::new() } else { ungated(tree) };
        if self.guard != Guard::None && !ungated.is_empty() {
            self.note(format!(
                "These steps do not test `real_run`, so a test dispatch or a duplicate runs them too. See \
                 that none of them writes: `{}`.",
                ungated.join("`, `")
            ));
        }
        self.yields = self.guard != Guard::Claim;
        if !related::listeners(tree, context).is_empty() {
            self.forbid_overlap("each duplicate would start the workflows that listen to this one");
        }
        if any_entry(tree, &|key, value| key == "cancel-in-progress" && *value != false) {
            self.forbid_overlap(
                "with `cancel-in-progress`, the second arrival would cancel the real run",
            );
            if self.guard != Guard::None {
                self.note("With `cancel-in-progress`, a test cancels a run that is under way. Send none then.");
            }
        }
    }

    /// Checks that a late `schedule` run and the dispatch come to one claim, and gives the job's schedule.
    fn meet(
        &mut self,
        line: &Schedule,
        all: &[Schedule],
        batch: Option<&Batch<Rule>>,
        now: Timestamp,
    ) -> Schedule {
        let of = |schedule: &Schedule| instants(std::slice::from_ref(schedule), now);
        let (own, zone) = (of(line), &line.rule().zone);
        if let Some(batch) = batch.filter(|batch| !calendar_keys(batch).is_empty()) {
            self.note(format!(
                "The job has the calendar keys of the batch `{}`. If they name a `[calendars.NAME]` table, copy \
                 that to relay.toml too.",
                sanitize(&batch.name)
            ));
        }
        match &batch.and_then(without_calendar) {
            // In the batch's own terms, so that both sides give a slot the same date.
            Some(theirs) if first_difference(&of(theirs), &own).is_none() => return theirs.clone(),
            Some(theirs) if is_split(&of(theirs), &instants(all, now)) => {}
            Some(_) => {
                self.differs_from_batch = true;
                self.forbid_overlap(
                    "the batch's `schedule` has other instants than the cron lines, so their claims would not meet",
                );
            }
            None if own.iter().all(|at| zone.local(*at).offset().local_minus_utc() == 0) => {}
            None => self.forbid_overlap(
                "unless its batch has a `schedule`, the runner reads a cron line as UTC, so the claims would not meet",
            ),
        }
        if let Some(batch) =
            batch.filter(|batch| own.iter().any(|at| batch.zone.date(*at) != zone.date(*at)))
        {
            self.note(format!(
                "A slot's date is not the same in {zone} as in the runner's {}. Write the job's `schedule` and \
                 `timezone` in the runner's zone, or the batch's date moves by a day.",
                batch.zone
            ));
        }
        line.clone()
    }

    pub(super) fn first_name(&self) -> Option<&str> {
        self.jobs.first().map(|job| job.name.as_str())
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.jobs.iter().map(|job| job.name.clone()).collect()
    }

    pub(super) fn event_types(&self) -> Vec<&str> {
        let types: BTreeSet<&str> = self.jobs.iter().map(|job| job.event_type.as_str()).collect();
        if types.is_empty() { vec![&self.default_type] } else { Vec::from_iter(types) }
    }

    pub(super) fn to_toml(&self, context: &Context) -> Option<String> {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let repo = context.repo.as_ref().map_or("OWNER/NAME".to_owned(), ToString::to_string);
        let file = quoted(context.file.as_str());
        let table = |job: &Job| {
            let batch = job.batch.as_ref().map(|batch| format!("batch = {}, ", quoted(batch)));
            let follow = format!("{{ {}workflow = {file} }}", batch.unwrap_or_default());
            let keys = [
                ("repo", quoted(&repo)),
                ("event_type", quoted(&job.event_type)),
                ("schedule", job.schedule.rule().cron.to_toml().to_string()),
                ("timezone", quoted(job.schedule.rule().zone.name())),
            ];
            let calendar = job.calendar_keys.iter().map(|(key, value)| (*key, value.to_string()));
            let watch = [("guard", quoted(&self.guard.to_string())), ("follow", follow)];
            let yields = self.yields.then(|| ("yield_to_schedule", file.clone()));
            let mut text = format!("[jobs.{}]\n", job.name);
            for (key, value) in keys.into_iter().chain(calendar).chain(watch).chain(yields) {
                let _ = writeln!(text, "{key} = {value}");
            }
            text
        };
        let tables: Vec<String> = self.jobs.iter().map(table).collect();
        (!tables.is_empty()).then(|| tables.join("\n"))
    }
}

fn without_calendar(batch: &Batch<Rule>) -> Option<Schedule> {
    batch.schedule.as_ref().map(|rule| Schedule::every_day(rule.cron.clone(), rule.zone.clone()))
}

/// Whether the lines together have the batch's instants, and none twice.
fn is_split(batch: &[Timestamp], lines: &[Timestamp]) -> bool {
    batch.len() == lines.len() && first_difference(batch, lines).is_none()
}

/// The keys that tie a batch to business days, which its job needs too.
fn calendar_keys(batch: &Batch<Rule>) -> Vec<(&'static str, toml::Value)> {
    let Some(rule) = &batch.schedule else { return Vec::new() };
    let moves =
        toml::Value::try_from(rule.on_day_off).ok().filter(|_| rule.on_day_off != OnDayOff::Skip);
    let keys = [
        ("every", rule.every.map(|every| every.interval.to_string().into())),
        ("starting", rule.every.map(|every| every.starting.to_string().into())),
        ("calendar", rule.calendar.as_deref().map(Into::into)),
        ("on_day_off", moves),
        ("offset", (rule.offset != 0).then(|| rule.offset.into())),
    ];
    keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// The type that was asked for, else the batch's, else one from an earlier `add`, else a new one.
fn event_type(
    context: &Context,
    batch: Option<&Batch<Rule>>,
    stem: &str,
) -> Result<String, String> {
    let fresh = format!("{stem}{TYPE_SUFFIX}");
    let listed = context.workflow.listener().map_or(&[][..], |listener| &listener.types);
    let earlier = match listed {
        // Before the first `add`, a listed type is some other sender's.
        _ if !context.workflow.run_name_carries_slot() => None,
        [only] => Some(only),
        _ if listed.contains(&fresh) => None,
        _ => listed.iter().find(|name| name.ends_with(TYPE_SUFFIX)),
    };
    let own = batch.map_or(&[][..], |batch| &batch.event_types);
    let own = own.iter().find(|name| listed.contains(name)).or(own.first());
    let name = context
        .event_type
        .as_deref()
        .or(own.or(earlier).map(String::as_str))
        .map_or(fresh, str::to_owned);
    if let Some(batch) = batch.filter(|_| context.workflow.runner_call().is_some()) {
        batch.check_event_type(&name).map_err(|why| {
            format!("{why}; add the type to its `event_type`, or leave out --event-type")
        })?;
    }
    check_event_type(&name).map(|()| name)
}

/// It goes into YAML and into expressions as it is.
pub(super) fn check_event_type(name: &str) -> Result<(), String> {
    let awkward = |c: char| c.is_control() || matches!(c, '\'' | '"' | '\\');
    if (1..=100).contains(&name.chars().count()) && !name.contains(awkward) {
        return Ok(());
    }
    Err(format!(
        "`{}` cannot be the event type; use 1 to 100 characters, with no quote or backslash",
        sanitize(name)
    ))
}

/// A relay serves many repositories, and half of them have a daily.yml.
fn job_name(stem: &str, context: &Context) -> String {
    let Some(repo) = context.repo.as_ref().filter(|_| context.job.is_none()) else {
        return context.job.as_deref().unwrap_or(stem).to_owned();
    };
    let is_taken = |name: &str| {
        let mut others = context.known_jobs.iter().filter(|(_, other)| other != repo);
        others.any(|(known, _)| known == name || *known == numbered(name, 0, 2))
    };
    let full = repo.to_string();
    let short = as_name(&format!("{}-{stem}", full.rsplit('/').next().unwrap_or_default()));
    let plain = context.workflow.guard().is_none().then(|| stem.to_owned());
    let free = plain.into_iter().chain([short]).find(|name| !is_taken(name));
    free.unwrap_or_else(|| as_name(&format!("{full}-{stem}")))
}

/// The batch that the runner would pick for a run by this cron line.
fn batch_for<'a>(
    line: Option<&Schedule>,
    context: &'a Context,
) -> Result<Option<&'a Batch<Rule>>, String> {
    let Some(file) = &context.runner else { return Ok(None) };
    let (workflow, cron) = (&context.workflow, line.and_then(|it| it.rule().cron.iter().next()));
    if let Some(guard) = workflow.guard() {
        let mut own = file.batches.iter().filter(|batch| {
            let has_line =
                |rule: &Rule| cron.is_some_and(|cron| rule.cron.iter().any(|it| it == cron));
            batch.event_types.iter().any(|name| guard.claims_for(name))
                && batch.schedule.as_ref().is_some_and(has_line)
        });
        if let Some(batch) = own.next() {
            return Ok(Some(batch));
        }
    }
    let named = workflow.runner_call().and_then(|call| call.batch.as_deref());
    let Ok(batch) = file.pick(named, cron.map(Selector::Cron), context.now) else {
        return Ok(None);
    };
    match related::owner_of(batch, context).filter(|_| named.is_none()) {
        None => Ok(Some(batch)),
        Some(other) => Err(format!(
            "its `runner` step names no batch, so it would take `{}`, which {} runs; add a batch for it \
             to runner.toml, and name that in the step",
            sanitize(&batch.name),
            sanitize(other)
        )),
    }
}

/// Lines that start different batches cannot share a job.
fn schedules_of_jobs(tree: &Value, context: &Context) -> Result<Vec<Schedule>, String> {
    let apart = lines::apart(context)?;
    let batch = |line: &Group| Ok(batch_for(Some(&line.schedule), context)?.map(|it| &it.name));
    let batches = apart.iter().map(batch).collect::<Result<BTreeSet<_>, String>>()?;
    let groups = if batches.len() > 1 { apart } else { lines::grouped(tree, context)? };
    Ok(groups.into_iter().map(|group| group.schedule).collect())
}

fn instants(schedules: &[Schedule], now: Timestamp) -> Vec<Timestamp> {
    let ahead = schedules.iter().flat_map(|schedule| {
        schedule.after(now).flatten().map(|due| due.at).take_while(|at| *at < now + HORIZON)
    });
    let mut instants: Vec<_> = ahead.collect();
    instants.sort_unstable();
    instants
}
