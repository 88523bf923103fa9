//! One `[jobs.NAME]` table, and the checks that make a [`Job`] of it.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use relay_core::{Downstream, plain};
use serde::Deserialize;
use shared::alert::Channels;
use shared::batch::{After, Wait};
use shared::calendar::Calendars;
use shared::config::{Problems, Section};
use shared::github::{ApiUrl, Repo};
use shared::schedule::{CronLines, Every, Interval, OnDayOff, Rule, Schedule, StartDate};
use shared::secret::SecretSource;
use shared::slot::check_name;
use shared::text::{sanitize, suggest};
use shared::time::Span;
use shared::zone::Zone;

use super::json_table::JsonTable;
use super::siblings::IDLE_POLL;
use super::{App, Credential, Follow, Guard, Job, MAX_EARLY, Target, WorkflowFile};

/// A ten-minute job is then silent for most of a day.
const MAX_ALERT_AFTER: usize = 100;
/// A fault that outlasts this many re-runs needs a person.
const MAX_RERUNS: u32 = 3;
const MAX_DESCRIPTION_CHARS: usize = 200;

/// One job: what to send, where, and when.
// Required keys are optional here, so that a mistake in one does not hide the job's other mistakes.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JobKeys {
    /// The repository, as `owner/name`.
    #[schemars(with = "Repo")]
    repo: Option<Repo>,
    /// The type of the `repository_dispatch` event.
    event_type: Option<String>,
    /// The event's `client_payload`: at most 9 keys and 64 KB. The relay adds the key `relay`, with
    /// `slot`, `date`, `next` (the following slot) and `attempt`. A later attempt also has
    /// `resent`, which is false if no earlier one can have run. Where a calendar can move slots,
    /// `occurrences` has the `first` and `last` local time that the slot stands for.
    payload: Option<JsonTable>,
    /// Instead of `event_type`: the workflow to start by `workflow_dispatch`.
    workflow: Option<WorkflowFile>,
    /// With `workflow`: the branch or tag to run.
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    /// With `workflow`: at most 25 inputs, sent as strings. The runner takes this as a manual run,
    /// so give `environment = "prod"` and `confirm_dml = true`.
    inputs: Option<JsonTable>,
    /// With `workflow`: the input that gets the slot id. `guard = "claim"` requires it.
    slot_input: Option<String>,
    /// When the job is due: five cron fields read in its time zone, or a list of up to 32 such
    /// lines. Lines that name the same instant give one slot.
    #[schemars(with = "CronLines")]
    schedule: Option<CronLines>,
    /// Keeps the slots of every Nth day, week or month from `starting`, before any business-day
    /// shift: `10d`, `2w` or `3mo`, with N up to 366. A week is seven days counted from
    /// `starting`, and a month is a calendar month.
    every: Option<Interval>,
    /// The local date from which `every` counts. No earlier day has an occurrence.
    starting: Option<StartDate>,
    /// The IANA zone that the cron line is read in. The default is the file's.
    timezone: Option<Zone>,
    /// A name under `[calendars]`, or a country code. Without one, every day is a business day.
    calendar: Option<String>,
    /// What happens to an occurrence on a day off.
    #[serde(default)]
    on_day_off: OnDayOff,
    /// Business days to add after that, from -100 to 100. Occurrences that land together are one
    /// slot.
    #[serde(default)]
    offset: i32,
    /// How late a slot may still be sent. The default is 1h.
    catch_up: Option<Span>,
    /// How early a slot may be sent, for a timer that can fire ahead: up to 15m, and under half the
    /// gap between slots. The daemon ignores it.
    early: Option<Span>,
    #[serde(default)]
    guard: Guard,
    #[expect(dead_code, reason = "parsed as a section of its own; it stands here for the schema")]
    follow: Option<Follow>,
    /// Skip slots while this workflow, on the default branch, still has a `schedule`.
    yield_to_schedule: Option<WorkflowFile>,
    /// The channels that hear of this job. The default is all.
    alerts: Option<Vec<String>>,
    /// A line of up to 200 characters, shown in `status`, alerts and the page.
    description: Option<String>,
    /// Whether each bad slot stays a problem until it is repaired or acknowledged, rather than until
    /// a later one succeeds. The default is true for a job with at most one slot a day.
    keep_open: Option<bool>,
    /// Alert from this many bad slots in a row: 1 (the default) to 100. A failed dispatch is always
    /// alerted at once.
    alert_after: Option<usize>,
    /// How often to re-run the failed jobs of a failed run: 0 (the default) to 3. The alert waits
    /// until the last has failed. A task that succeeded is never repeated, and one that was stopped
    /// midway only if it is `idempotent`. This needs `guard = "claim"`, `follow`, and the permission
    /// Actions: write.
    #[serde(default)]
    rerun: u32,
    /// Jobs that must have succeeded first; at most 200, each with `follow`. A slot is `blocked` until
    /// each of their slots since this job's previous one, and at least their latest, has succeeded or
    /// been skipped. One that is acknowledged or paused does not count.
    #[serde(default)]
    after: After,
    /// How long past its time a slot may wait for `after`, whatever `catch_up` says. Then it is
    /// alerted, and only a person sends it. The default is 12h, and the limit 31d.
    wait: Option<Wait>,
    /// A token for this job alone.
    token: Option<SecretSource>,
    /// A GitHub App for this job alone.
    app: Option<App>,
}

/// What a job takes from the rest of the file.
pub(super) struct FileContext<'a> {
    pub(super) zone: Option<&'a Zone>,
    /// Whether the file has a `timezone`, valid or not.
    pub(super) names_zone: bool,
    pub(super) api_url: &'a ApiUrl,
    pub(super) credential: &'a Credential,
    pub(super) calendars: &'a Calendars,
    pub(super) channels: &'a Channels,
}

/// Gives the job if it is valid, and reports every mistake if it is not.
pub(super) fn compile(
    name: &str,
    mut section: Section,
    file: &FileContext,
    all: &mut Problems,
) -> Option<Job> {
    let mut problems = Problems::default();
    let follow = section.take_table("follow", &mut problems);
    let job = section.salvage::<JobKeys>(&mut problems).and_then(|keys| {
        Compiler { name, section: &section, file, problems: &mut problems }
            .job(keys, follow.as_ref())
    });
    let job = job.filter(|_| !problems.has_errors());
    all.append(problems);
    job
}

struct Compiler<'a> {
    name: &'a str,
    section: &'a Section<'a>,
    file: &'a FileContext<'a>,
    problems: &'a mut Problems,
}

impl Compiler<'_> {
    fn job(&mut self, mut keys: JobKeys, follow: Option<&Section>) -> Option<Job> {
        for key in ["repo", "schedule"].into_iter().filter(|key| !self.section.has(key)) {
            self.problems.push(self.section.problem("", format!("`{key}` is missing; add it")));
        }
        let target = self.target(&mut keys);
        let schedule = self.schedule(&keys);
        let (catch_up, early) = self.window(&keys);
        self.channels(keys.alerts.as_deref());
        self.rerun(&keys, follow.is_some());
        let follow = follow.and_then(|section| self.follow(section, &keys));
        let credential = Credential::from_keys(keys.token, keys.app, self.section, self.problems);
        let alert_after = keys.alert_after.unwrap_or(1);
        if !(1..=MAX_ALERT_AFTER).contains(&alert_after) {
            self.error("alert_after", format!("write 1 to {MAX_ALERT_AFTER}"));
        }
        if keys
            .description
            .as_ref()
            .is_some_and(|text| text.chars().count() > MAX_DESCRIPTION_CHARS)
        {
            self.error("description", format!("keep it to {MAX_DESCRIPTION_CHARS} characters"));
        }
        if keys.wait.is_some() && !self.section.has("after") {
            self.error("wait", "this needs `after`; add that, or remove the key");
        }
        if !keys.after.is_empty() && keys.yield_to_schedule.is_some() {
            self.error("after", "GitHub's `schedule` would not wait; remove it from the workflow, and `yield_to_schedule` here");
        }
        let (repo, schedule) = (keys.repo?, schedule?);
        Some(Job {
            name: self.name.to_owned(),
            origin: None,
            tasks: Default::default(),
            page: self.file.api_url.page_of(&repo),
            repo,
            credential: credential.unwrap_or_else(|| self.file.credential.clone()),
            target: target?,
            description: keys.description.as_deref().map(sanitize).filter(|text| !text.is_empty()),
            keep_open: keys.keep_open.unwrap_or(schedule.rule().line().has_one_time_of_day()),
            alert_after,
            rerun: keys.rerun,
            after: keys.after.to_vec(),
            wait: keys.wait.unwrap_or_default().0,
            // These three are set once all jobs are known.
            downstream: Downstream::default(),
            is_alone_on_its_dates: false,
            idle_poll: IDLE_POLL,
            schedule,
            catch_up,
            early,
            guard: keys.guard,
            follow,
            yield_to_schedule: keys.yield_to_schedule,
            alerts: keys.alerts,
        })
    }

    fn rerun(&mut self, keys: &JobKeys, is_followed: bool) {
        if keys.rerun > MAX_RERUNS {
            self.error("rerun", format!("write 0 to {MAX_RERUNS}"));
        } else if keys.rerun > 0 && keys.guard != Guard::Claim {
            self.error("rerun", "only a claim makes a re-run safe; set `guard = \"claim\"`");
        } else if keys.rerun > 0 && !is_followed {
            self.error("rerun", "the relay must see the run fail; add `follow`");
        }
    }

    fn target(&mut self, keys: &mut JobKeys) -> Option<Target> {
        let target = match (self.section.has("event_type"), self.section.has("workflow")) {
            (true, true) => {
                return self
                    .refuse("workflow", "a job sends `event_type` or starts `workflow`; keep one");
            }
            (false, false) => {
                return self
                    .refuse("", "nothing to send; add `event_type`, or `workflow` and `ref`");
            }
            (true, false) => {
                self.refuse_strays(
                    &["ref", "inputs", "slot_input"],
                    "`workflow`; with `event_type`, use `payload`",
                );
                Target::Event {
                    event_type: keys.event_type.take()?,
                    payload: keys.payload.take().unwrap_or_default().0,
                }
            }
            (false, true) => self.workflow_target(keys)?,
        };
        for (key, message) in target.over_limits(self.name) {
            self.error(key, message);
        }
        Some(target)
    }

    fn workflow_target(&mut self, keys: &mut JobKeys) -> Option<Target> {
        self.refuse_strays(&["payload"], "`event_type`; with `workflow`, use `inputs`");
        let mut inputs = BTreeMap::new();
        for (name, value) in keys.inputs.take().unwrap_or_default().0 {
            match plain(&value) {
                Some(text) => drop(inputs.insert(name, text)),
                None => self.error(
                    &format!("inputs.{name}"),
                    "an input is a string, a number or a boolean",
                ),
            }
        }
        if keys.guard == Guard::Claim && !self.section.has("slot_input") {
            self.error("guard", "a claim needs the slot; add `slot_input = \"slot\"`");
        }
        if keys.guard != Guard::None {
            let missing =
                [("environment", "it runs in `dev`"), ("confirm_dml", "it refuses a real run")];
            for (input, effect) in
                missing.into_iter().filter(|(input, _)| !inputs.contains_key(*input))
            {
                self.warn(
                    "inputs",
                    format!(
                        "the runner takes this as a manual run: without `{input}` {effect}; add it"
                    ),
                );
            }
        }
        if !self.section.has("ref") {
            self.error("workflow", "GitHub needs the branch or tag to run; add `ref = \"main\"`");
        }
        for (key, value) in [("ref", &keys.git_ref), ("slot_input", &keys.slot_input)] {
            if value.as_ref().is_some_and(|name| name.trim().is_empty()) {
                self.error(key, "this is empty; write the name");
            }
        }
        Some(Target::Workflow {
            file: keys.workflow.clone()?,
            git_ref: keys.git_ref.take().unwrap_or_default(),
            inputs,
            slot_input: keys.slot_input.clone(),
        })
    }

    fn schedule(&mut self, keys: &JobKeys) -> Option<Schedule> {
        let zone = keys.timezone.as_ref().or(self.file.zone);
        if !self.section.has("timezone") && !self.file.names_zone {
            self.error(
                "schedule",
                "no time zone; add one, like `timezone = \"Asia/Tokyo\"`, here or at the top",
            );
        }
        if keys.calendar.is_none() && self.section.has("calendar") {
            return None;
        }
        let every = match Every::from_keys(keys.every, keys.starting) {
            Ok(every) => every,
            Err(_) if self.section.has("every") && self.section.has("starting") => return None,
            Err(invalid) => return self.refuse(invalid.key, invalid.message),
        };
        // Stand-ins for an invalid line or zone let the calendar's keys be checked all the same.
        let rule = Rule {
            cron: keys.schedule.clone().or_else(|| "0 0 * * *".parse().ok())?,
            every,
            zone: zone.cloned().unwrap_or(Zone::UTC),
            calendar: keys.calendar.clone(),
            on_day_off: keys.on_day_off,
            offset: keys.offset,
        };
        match self.file.calendars.schedule(rule) {
            Ok(schedule) => (keys.schedule.is_some() && zone.is_some()).then_some(schedule),
            Err(invalid) => self.refuse(invalid.key, invalid.message),
        }
    }

    fn window(&mut self, keys: &JobKeys) -> (TimeDelta, TimeDelta) {
        let catch_up = keys.catch_up.map_or(TimeDelta::hours(1), |span| span.0);
        let early = keys.early.unwrap_or_default().0;
        if catch_up < TimeDelta::minutes(1) {
            self.warn(
                "catch_up",
                "under a minute, a timer's ordinary delay misses slots; allow more",
            );
        }
        if early > MAX_EARLY {
            self.error(
                "early",
                format!("this is over the limit of {}; set the timer closer", Span(MAX_EARLY)),
            );
        } else if !early.is_zero()
            && let Some(cron) = keys.schedule.clone()
            && let gap = Schedule::every_day(cron, Zone::UTC).shortest_gap()
            && early * 2 >= gap
        {
            self.error(
                "early",
                format!("slots can be {} apart; keep this under half of that", Span(gap)),
            );
        }
        (catch_up, early)
    }

    fn follow(&mut self, section: &Section, keys: &JobKeys) -> Option<Follow> {
        let mut follow: Follow = section.parse(self.problems)?;
        if follow.batch.is_none() {
            follow.workflow = follow.workflow.or_else(|| keys.workflow.clone());
        }
        match follow.batch.as_deref().map(check_name) {
            Some(Err(message)) => self.problems.push(section.problem("batch", message)),
            Some(Ok(())) => {}
            None if follow.workflow.is_none() && !self.section.has("workflow") => {
                self.problems
                    .push(section.problem("", "nothing to read; add `batch`, `workflow` or both"));
            }
            None if keys.guard == Guard::Claim => {
                let message = "runs alone cannot always tell the batch from a duplicate that was turned away; add `batch`";
                self.problems.push(section.problem("", message).into_warning());
            }
            None => {}
        }
        if follow.finish_within < follow.start_within {
            let message = format!(
                "this is less than `start_within` ({}); both count from the sending",
                follow.start_within
            );
            self.problems.push(section.problem("finish_within", message));
        }
        Some(follow)
    }

    fn channels(&mut self, picked: Option<&[String]>) {
        let channels = self.file.channels;
        if picked.is_some_and(<[String]>::is_empty) {
            self.error(
                "alerts",
                "a job cannot be silenced; name a channel, or remove the key to use all",
            );
        }
        for name in picked.into_iter().flatten().filter(|name| !channels.declares(name)) {
            let fix = suggest(name, channels.iter().map(|channel| channel.name()));
            self.error("alerts", format!("there is no [alerts.{}]; {fix}", sanitize(name)));
        }
    }

    fn refuse_strays(&mut self, keys: &[&str], owner: &str) {
        for key in keys.iter().filter(|key| self.section.has(key)) {
            self.problems.push(self.section.problem(key, format!("this key goes with {owner}")));
        }
    }

    fn refuse<T>(&mut self, key: &str, message: impl std::fmt::Display) -> Option<T> {
        self.error(key, message);
        None
    }

    fn error(&mut self, key: &str, message: impl std::fmt::Display) {
        self.problems.push(self.section.problem(key, message));
    }

    fn warn(&mut self, key: &str, message: impl std::fmt::Display) {
        self.problems.push(self.section.problem(key, message).into_warning());
    }
}
