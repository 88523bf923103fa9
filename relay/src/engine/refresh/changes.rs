//! What a refresh has changed, for people. These JSON fields are public.

use std::collections::HashMap;

use relay_core::{FoundBatch, Origin};
use serde::Serialize;
use shared::cli::Exit;

use super::source::Read;
use crate::config::source::Note;
use crate::config::{Config, Job, Source};

#[derive(Default, Serialize)]
pub(crate) struct Changes {
    /// How many jobs the sources have.
    pub(crate) jobs: usize,
    pub(crate) added: Vec<Change>,
    pub(crate) changed: Vec<Change>,
    pub(crate) removed: Vec<Change>,
    pub(crate) left_out: Vec<Note>,
    /// What could not be listed or read, and so stands as it was.
    pub(crate) failures: Vec<String>,
    #[serde(skip)]
    pub(crate) exit: Exit,
}

#[derive(Serialize)]
pub(crate) struct Change {
    pub(crate) job: String,
    repo: String,
    /// The new job's schedule, what differs, or why it went.
    pub(crate) why: String,
}

impl Changes {
    /// `all` has a read for each source, in turn.
    pub(super) fn of(config: &Config, all: &[Read]) -> Self {
        let reads: HashMap<&String, &Read> = all.iter().map(|it| (&it.source, it)).collect();
        let before = config.with_findings(all.iter().map(|it| (0, it.before.clone())).collect());
        let after = config.with_findings(all.iter().map(|it| (0, it.after.clone())).collect());
        let mut old: HashMap<&Origin, &Job> = found(&before).collect();
        let mut changes = Self::default();
        for (origin, job) in found(&after) {
            changes.jobs += 1;
            let Some(was) = old.remove(origin) else {
                changes.added.push(Change::new(job, when(job)));
                continue;
            };
            let Read { before, after, .. } = reads[&origin.source];
            let batches = before.batch(origin).zip(after.batch(origin));
            let mut parts = batches.map(|(was, is)| differences(was, is, job)).unwrap_or_default();
            parts.extend((was.name != job.name).then(|| format!("renamed from {}", was.name)));
            changes.changed.extend((!parts.is_empty()).then(|| Change::new(job, parts.join("; "))));
        }
        let standings = || after.sources.iter().map(|source| &source.standing);
        // One that a mistake has stopped is among those left out.
        let went = |(origin, job): &(&Origin, &Job)| {
            old.contains_key(origin) && !after.broken_jobs.contains(&job.name)
        };
        changes.removed.extend(found(&before).filter(went).map(|(_, job)| {
            let why = standings().find_map(|it| it.removed.get(&job.name));
            Change::new(job, why.cloned().unwrap_or_default())
        }));
        let deselected = before.sources.iter().flat_map(|it| &it.standing.deselected);
        changes.removed.extend(deselected.map(|(job, repo)| Change {
            job: job.clone(),
            repo: repo.to_string(),
            why: Source::why_not_taken(repo),
        }));
        changes.left_out.extend(standings().flat_map(|it| it.notes.iter().cloned()));
        changes.failures.extend(standings().flat_map(|it| it.failures.iter().cloned()));
        let is_whole =
            changes.failures.is_empty() && changes.left_out.iter().all(|it| !it.is_mistake);
        let exit = if is_whole { Exit::Done } else { Exit::Failed };
        changes.exit = all.iter().map(|it| it.exit).fold(exit, Exit::max);
        changes
    }
}

impl Change {
    fn new(job: &Job, why: String) -> Self {
        Self { job: job.name.clone(), repo: job.repo.to_string(), why }
    }
}

fn found(config: &Config) -> impl Iterator<Item = (&Origin, &Job)> {
    config.jobs.iter().filter_map(|job| Some((job.origin.as_ref()?, job)))
}

/// `15 21 * * * in Asia/Tokyo, calendar JP`
fn when(job: &Job) -> String {
    let rule = job.schedule.rule();
    let calendar = rule.calendar.as_ref().map(|name| format!(", calendar {name}"));
    let text = format!("{} in {}{}", rule.describe(), rule.zone, calendar.unwrap_or_default());
    shared::text::sanitize(&text)
}

fn differences(was: &FoundBatch, is: &FoundBatch, job: &Job) -> Vec<String> {
    let others = [
        (was.calendar != is.calendar, "its calendar"),
        (was.event_types != is.event_types, "its `event_type`"),
        (was.grace_seconds != is.grace_seconds, "its `grace`"),
        (was.has_workflow != is.has_workflow, "its workflow"),
        ((&was.after, was.wait_seconds) != (&is.after, is.wait_seconds), "its `after` or `wait`"),
    ];
    let others = others.into_iter().filter(|(differs, _)| *differs).map(|(_, it)| it.to_owned());
    let schedule = (was.rule != is.rule).then(|| format!("its schedule, to {}", when(job)));
    schedule.into_iter().chain(others).collect()
}
