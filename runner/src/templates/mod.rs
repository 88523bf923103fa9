//! `runner init`, `add` and `sync`: a workflow for each batch, and one watchdog and one check.
//!
//! A workflow is written whole only once. After that it is the user's file, in which `sync`
//! rewrites the marked parts alone. So added steps, secrets and newer pins of actions all stay.

mod adopt;
mod install;
mod marks;
mod new_batch;
mod plan;
mod repository;
mod workflow;

use std::path::Path;

use serde::Serialize;
use shared::cli::Stop;
use shared::time::Timestamp;

pub(crate) use self::install::InstallArgs;
pub(crate) use self::new_batch::{BatchArgs, name};
pub(crate) use self::plan::Consent;
use self::plan::{Plan, Planner};
use self::workflow::{ConfigPath, FOLDER};
use crate::config::Config;

/// What was done to the repository's files; for `sync --check`, what would be.
#[derive(Serialize)]
pub(crate) struct Changes {
    pub(crate) written: Vec<String>,
    pub(crate) removed: Vec<String>,
    /// Only `sync --check` gets this far with any.
    pub(crate) conflicts: Vec<String>,
    pub(crate) notes: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Added {
    #[serde(flatten)]
    pub(crate) changes: Changes,
    pub(crate) job_toml: String,
}

/// [`add`], where neither the configuration nor any of its workflows exists.
pub(crate) fn init(
    name: &str,
    args: &BatchArgs,
    path: &Path,
    now: Timestamp,
) -> anyhow::Result<Added> {
    let config = ConfigPath(repository::plain_path(path)?);
    let workflows = [workflow::Workflow::Watchdog, workflow::Workflow::Check(&[])];
    let names = workflows.map(|it| it.file_name(config)).into_iter().chain([format!("{name}.yml")]);
    let paths = [config.0.to_owned()].into_iter().chain(names.map(in_folder));
    let taken: Vec<String> = paths.filter(|path| repository::exists(path)).collect();
    if !taken.is_empty() {
        Err(Stop::bad_input(format!(
            "nothing was written, as these exist already: {}; for a further batch, use `runner \
             add NAME`",
            taken.join(", ")
        )))?;
    }
    write_batch(name, args, path, now)
}

/// Adds a batch to the configuration, which need not exist, and brings the workflows up to date.
pub(crate) fn add(
    name: &str,
    args: &BatchArgs,
    path: &Path,
    now: Timestamp,
) -> anyhow::Result<Added> {
    repository::check_at_root()?;
    write_batch(name, args, path, now)
}

fn write_batch(name: &str, args: &BatchArgs, path: &Path, now: Timestamp) -> anyhow::Result<Added> {
    let config = ConfigPath(repository::plain_path(path)?);
    let old = repository::exists(config.0).then(|| repository::read(config.0)).transpose()?;
    if old.is_some() && Config::read(path)?.file.batch(name).is_ok() {
        Err(Stop::bad_input(format!(
            "{} has a batch `{name}` already; change it there, then run `runner sync`",
            config.0
        )))?;
    }
    let text = args.added_to(old.as_deref(), name)?;
    let file = Config::parse(&text)
        .map_err(|stop| Stop::bad_input(format!("these flags make no valid file: {stop}")))?;
    let batch = file.batch(name).map_err(Stop::bad_input)?;
    let job_toml = args.job(name, &batch.zone)?;

    let files = &repository::workflows()?;
    let planner = Planner { config, batches: &file.batches, files, consent: Consent::default() };
    let mut changes = apply(planner.plan(&args.install), Some((config.0, &text)))?;
    let dropped = batch.dropped_slot_warning(now);
    changes
        .notes
        .extend(dropped.map(|it| format!("Warning: {it}. Add it to the batch and to the job.")));
    Ok(Added { changes, job_toml })
}

pub(crate) fn sync(
    path: &Path,
    install: &InstallArgs,
    consent: Consent,
) -> anyhow::Result<Changes> {
    apply(plan(path, install, consent)?, None)
}

/// What [`sync`] would do.
pub(crate) fn check(path: &Path) -> anyhow::Result<Changes> {
    Ok(plan(path, &InstallArgs::default(), Consent::default())?.into())
}

fn plan(path: &Path, install: &InstallArgs, consent: Consent) -> anyhow::Result<Plan> {
    repository::check_at_root()?;
    let (config, file) = (ConfigPath(repository::plain_path(path)?), Config::read(path)?.file);
    let files = &repository::workflows()?;
    Ok(Planner { config, batches: &file.batches, files, consent }.plan(install))
}

/// With any conflict, nothing is written.
fn apply(plan: Plan, config: Option<(&str, &str)>) -> anyhow::Result<Changes> {
    if !plan.conflicts.is_empty() {
        Err(Stop::bad_input(format!("nothing was written:\n{}", plan.conflicts.join("\n"))))?;
    }
    // The configuration first: from it, `sync` can finish whatever a failure leaves undone.
    config.iter().try_for_each(|(path, text)| repository::write(path, text))?;
    for (name, text) in &plan.write {
        repository::write(&in_folder(name), text)?;
    }
    plan.remove.iter().try_for_each(|name| repository::remove(&in_folder(name)))?;
    let mut changes = Changes::from(plan);
    changes.written.splice(0..0, config.map(|(path, _)| path.to_owned()));
    Ok(changes)
}

impl From<Plan> for Changes {
    fn from(plan: Plan) -> Self {
        Self {
            written: plan.write.into_keys().map(in_folder).collect(),
            removed: plan.remove.into_iter().map(in_folder).collect(),
            conflicts: plan.conflicts,
            notes: plan.notes,
        }
    }
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        self.written.is_empty() && self.removed.is_empty() && self.conflicts.is_empty()
    }
}

fn in_folder(name: impl AsRef<str>) -> String {
    format!("{FOLDER}/{}", name.as_ref())
}
