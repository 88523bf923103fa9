//! Making jobs of what the sources last found.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::TimeDelta;
use relay_core::{Findings, FoundBatch, FoundCalendar, LeftOut, Origin};
use shared::batch::{RelayCalendar, Wait};
use shared::calendar::Calendars;
use shared::config::{Document, Problem, Problems};
use shared::github::{ApiUrl, Repo};
use shared::schedule::{Rule, Schedule};
use shared::text::sanitize;
use shared::time::Span;

use super::keys::Source;
use super::sent::Sent;
use super::standing::{Note, Standing};
use super::{batches, names};
use crate::config::{Config, Follow, Job, Target};
use crate::ledger::Ledger;

/// A batch that is to be a job, before its `after` can be looked up.
struct Named<'a> {
    source: usize,
    origin: Origin,
    repo: &'a Repo,
    batch: &'a FoundBatch,
    name: String,
}

/// Each source's findings, with their revision. A ledger that cannot be read counts as a mistake of
/// the file, so that no job is taken for removed.
pub(in crate::config) fn last_findings(
    sources: &[Source],
    ledger: &Path,
    problems: &mut Problems,
) -> Vec<(i64, Findings)> {
    let mut read = |source: &Source| {
        let findings = Ledger::open_to_read(ledger).and_then(|it| Ok(it.findings(&source.key)?));
        findings.unwrap_or_else(|error| {
            let message = format!("its jobs are not known: {error:#}");
            problems.push(Problem { message, ..source.at_table.clone() });
            Default::default()
        })
    };
    sources.iter().map(&mut read).collect()
}

/// Adds each source's jobs to the written ones, and notes in its standing what is left out. Gives
/// each written job that comes after a name which a source lacks, with that name.
pub(in crate::config) fn add_jobs(
    config: &mut Config,
    written: &[(String, Sent)],
    findings: Vec<(i64, Findings)>,
) -> Vec<(String, String)> {
    let Config { sources, jobs, broken_jobs: broken, calendars: relays, api_url, .. } = config;
    if sources.is_empty() {
        return Vec::new();
    }
    let findings =
        Vec::from_iter(sources.iter_mut().zip(findings).map(|(it, all)| take_in(it, all)));
    let written_names = jobs.iter().map(|job| &job.name).chain(&*broken).cloned().collect();
    let (named, by_batch) = name_all(sources, &findings, written, &written_names);
    let found_names: HashSet<&String> = named.iter().map(|it| &it.name).collect();
    let is_awaited = |name: &&String| {
        let is_its = |source: &Source| name.split_once('.').is_some_and(|it| it.0 == source.name);
        !written_names.contains(*name) && !found_names.contains(name) && sources.iter().any(is_its)
    };
    let awaited = Vec::from_iter(jobs.iter().flat_map(|job| {
        job.after.iter().filter(is_awaited).map(|name| (job.name.clone(), name.clone()))
    }));

    let mut calendars = HashMap::new();
    jobs.reserve_exact(named.len());
    for it in &named {
        let own = calendars
            .entry(&it.batch.calendar)
            .or_insert_with(|| own_calendars(it.batch.calendar.as_ref(), &findings[it.source]));
        let job = batches::schedule(it.batch.rule.clone(), own, relays)
            .and_then(|schedule| Ok((schedule, after(it, &by_batch)?)))
            .map(|(schedule, after)| job(it, &sources[it.source], schedule, after, api_url));
        match job {
            Ok(job) => jobs.push(job),
            Err(why) => stop(it, &why, sources, broken),
        }
    }
    // Those of written jobs are left to be reported with their lines.
    let faults: HashMap<_, _> =
        relay_core::faults(jobs, broken).into_iter().map(|it| (it.job, it.message)).collect();
    jobs.retain(|job| job.origin.is_none() || !faults.contains_key(&job.name));
    for it in named.iter().filter(|it| faults.contains_key(&it.name)) {
        stop(it, &format!("`after`: {}", faults[&it.name]), sources, broken);
    }
    awaited
}

/// Gives what is left for jobs, once the standing has its part.
fn take_in(source: &mut Source, (revision, mut findings): (i64, Findings)) -> Findings {
    source.standing = Standing {
        revision,
        is_listed: findings.is_listed,
        failures: std::mem::take(&mut findings.failures),
        notes: Vec::new(),
        removed: std::mem::take(&mut findings.removed),
        deselected: Vec::new(),
    };
    // An edit of `repos` counts at once, whether or not GitHub answers.
    for (repo_id, repo) in
        findings.repos.extract_if(.., |_, repo| !source.takes(&repo.name)).collect::<Vec<_>>()
    {
        for batch in repo.batches.into_keys() {
            let origin = Origin { source: source.name.clone(), repo_id, batch };
            let name = names::of_job(&origin, repo.name.name(), |_| false);
            source.standing.deselected.push((name.clone(), repo.name.clone()));
            source.standing.removed.insert(name, Source::why_not_taken(&repo.name));
        }
    }
    for repo in findings.repos.values() {
        source.standing.notes.extend(repo.left_out.iter().map(|it| Note {
            keeps_last_good: repo.batches.keys().any(|name| it.covers(name)),
            ..note(&repo.name, it)
        }));
    }
    findings
}

/// The job that sends each batch, by its repository in lower case and its name.
type ByBatch = HashMap<(String, String), String>;

fn key(repo: impl ToString, batch: &str) -> (String, String) {
    (repo.to_string().to_lowercase(), batch.to_owned())
}

/// A batch goes to a written job, else to the first source that has it. Of two with one name, that
/// of the older repository keeps it.
fn name_all<'a>(
    sources: &mut [Source],
    findings: &'a [Findings],
    written: &[(String, Sent)],
    written_names: &HashSet<String>,
) -> (Vec<Named<'a>>, ByBatch) {
    let mut by_repo: HashMap<String, Vec<&(String, Sent)>> = HashMap::new();
    for job in written {
        by_repo.entry(job.1.repo.to_string().to_lowercase()).or_default().push(job);
    }
    let (mut named, mut by_batch, mut taken) = (Vec::new(), ByBatch::new(), HashSet::new());
    for (index, (source, findings)) in sources.iter_mut().zip(findings).enumerate() {
        let repos = findings.repos.iter();
        let all = repos.flat_map(|(id, it)| it.batches.iter().map(move |one| (*id, &it.name, one)));
        for (repo_id, repo, (batch_name, batch)) in all {
            let origin = Origin { source: source.name.clone(), repo_id, batch: batch_name.clone() };
            let name = names::of_job(&origin, repo.name(), |name| taken.contains(name));
            let key = key(repo, batch_name);
            let mut of_repo = by_repo.get(&key.0).into_iter().flatten();
            let other = of_repo.find(|(_, sent)| sent.is(batch_name, batch)).map(|(name, _)| name);
            let other = other.or(by_batch.get(&key)).or(written_names.get(&name)).cloned();
            if let Some(other) = &other {
                let why = format!("the job `{other}` stands for it");
                source.standing.notes.push(note(repo, &LeftOut::by_choice(Some(batch_name), &why)));
                source.standing.removed.insert(name, why);
                by_batch.insert(key, other.clone());
                continue;
            }
            taken.insert(name.clone());
            by_batch.insert(key, name.clone());
            named.push(Named { source: index, origin, repo, batch, name });
        }
    }
    (named, by_batch)
}

/// `BATCH` is of the same repository, and `REPO.BATCH` of the same source. Either may hold dots.
fn after(it: &Named, by_batch: &ByBatch) -> Result<Vec<String>, String> {
    let find = |name: &String| {
        let elsewhere = name
            .match_indices('.')
            .map(|(dot, _)| key(format!("{}/{}", it.repo.owner(), &name[..dot]), &name[dot + 1..]));
        let mut keys = std::iter::once(key(it.repo, name)).chain(elsewhere);
        keys.find_map(|key| by_batch.get(&key).cloned()).ok_or_else(|| {
            format!("`after`: the source sends no batch `{name}`; write BATCH or REPO.BATCH")
        })
    };
    it.batch.after.iter().map(find).collect()
}

/// With no table, it has only the countries.
fn own_calendars(calendar: Option<&FoundCalendar>, findings: &Findings) -> Calendars {
    let document = Document::new(batches::PATH, calendar.map_or("", |it| &it.table));
    let files = calendar.iter().flat_map(|it| &it.files).filter_map(|(path, id)| {
        Some((path.into(), BASE64_STANDARD.decode(findings.calendar_files.get(id)?).ok()?))
    });
    Calendars::take(&mut document.root().0, Path::new(""), &mut Problems::default())
        .with_only_files(files.collect())
}

fn job(
    it: &Named,
    source: &Source,
    schedule: Schedule,
    after: Vec<String>,
    api_url: &ApiUrl,
) -> Job {
    let (batch, template) = (it.batch, &source.template);
    let workflow = format!("{}.yml", it.origin.batch).try_into().ok();
    let may_be_early = template.early * 2 < schedule.shortest_gap();
    Job {
        name: it.name.clone(),
        origin: Some(it.origin.clone()),
        tasks: it.batch.tasks.clone(),
        repo: it.repo.clone(),
        page: api_url.page_of(it.repo),
        target: Target::Event {
            event_type: batch.event_types.first().cloned().unwrap_or_default(),
            payload: serde_json::Map::new(),
        },
        follow: Some(Follow {
            batch: Some(it.origin.batch.clone()),
            workflow: workflow.filter(|_| batch.has_workflow),
            ..source.deadlines.follow(Span(TimeDelta::seconds(batch.grace_seconds)))
        }),
        early: if may_be_early { template.early } else { TimeDelta::zero() },
        keep_open: source.keep_open.unwrap_or(schedule.rule().line().has_one_time_of_day()),
        after,
        wait: batch.wait_seconds.map_or(Wait::default().0, TimeDelta::seconds),
        schedule,
        ..template.clone()
    }
}

fn stop(it: &Named, why: &str, sources: &mut [Source], broken: &mut Vec<String>) {
    let note = note(it.repo, &LeftOut::by_mistake(Some(&it.origin.batch), sanitize(why)));
    sources[it.source].standing.notes.push(Note { job: Some(it.name.clone()), ..note });
    broken.push(it.name.clone());
}

fn note(repo: &Repo, left_out: &LeftOut) -> Note {
    let LeftOut { batch, why, is_mistake } = left_out.clone();
    Note { repo: repo.clone(), batch, job: None, why, is_mistake, keeps_last_good: false }
}

/// A found job's schedule before an edit, unless its calendar has gone with it.
pub(in crate::config) fn old_schedule(job: &Job, old: Rule, relay: &Calendars) -> Option<Schedule> {
    if RelayCalendar::of(&old).is_none() && old.calendar == job.schedule.rule().calendar {
        return job.schedule.with_rule(old).ok();
    }
    batches::schedule(old, &Calendars::default(), relay).ok()
}
