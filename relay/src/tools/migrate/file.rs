//! Migrating workflow files on the disk.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Serialize;
use shared::cli::Stop;
use shared::github::Repo;
use shared::slot::check_name;
use shared::time::{Clock, Timestamp, parse_instant};

use super::checkout::{Checkout, workflows_in};
use super::context::Context;
use super::ready::{self, Readiness};
use super::{Migration, Objection, Stage, guard, migrate};
use crate::config::Config;
use crate::github::workflow::Workflow;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Workflow files of up to 1 MiB, such as .github/workflows/daily.yml, or their folder. Several
    /// give one table, and those of a folder that have no `schedule` are left alone
    #[arg(required = true, value_name = "WORKFLOW")]
    workflows: Vec<PathBuf>,
    /// Which half of the move to make. `switch` is refused unless the relay is ready, as far as
    /// the configuration and the token that are at hand can tell
    #[arg(long, value_enum)]
    stage: Stage,
    /// With `add`: put all the workflow's jobs under one claim, and add its batch to
    /// .github/runner.toml. Run it again after adding a job
    #[arg(long)]
    guard: bool,
    /// The action that installs the runner, as OWNER/REPO/runner@REF or ./FOLDER [default: none;
    /// it must be on PATH]
    #[arg(long, value_name = "REFERENCE", requires = "guard", value_parser = action)]
    action: Option<String>,
    /// The name of the batch that --guard adds [default: the file's]
    #[arg(long, value_name = "NAME", requires = "guard", value_parser = name)]
    batch: Option<String>,
    /// The name of the printed job [default: the file's; after the repository's, if the workflow is
    /// guarded or relay.toml uses that name for another repository]
    #[arg(long, value_name = "NAME", value_parser = name)]
    job: Option<String>,
    /// The repository for the printed job [default: the checkout's `origin`]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<Repo>,
    /// The dispatch's type [default: the runner's, else the file's name and `-scheduled`]
    #[arg(long, value_name = "TYPE")]
    event_type: Option<String>,
    /// Edit the files, instead of only showing the change
    #[arg(long)]
    write: bool,
    /// Make a change that would otherwise be refused
    #[arg(long)]
    force: bool,
    /// Look at the relay and the schedules as of this instant
    #[arg(long, value_name = "T", value_parser = parse_instant)]
    now: Option<Timestamp>,
}

#[derive(Serialize)]
pub(crate) struct Report {
    pub(crate) file: String,
    pub(crate) stage: Stage,
    pub(crate) changed: bool,
    pub(crate) written: bool,
    pub(crate) refused: Option<String>,
    pub(crate) diff: String,
    #[serde(flatten)]
    pub(crate) migration: Migration,
}

/// One of several files.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Row {
    Planned(Box<Report>),
    Refused { file: String, refused: String },
    LeftAlone { file: String, left_alone: &'static str },
}

impl Row {
    /// The file, and why it is unchanged.
    pub(crate) fn refusal(&self) -> Option<String> {
        match self {
            Self::Planned(it) => it.refused.as_ref().map(|why| format!("{}: {why}", it.file)),
            Self::Refused { refused, .. } => Some(refused.clone()),
            Self::LeftAlone { .. } => None,
        }
    }
}

pub(crate) enum Outcome {
    One(Box<Report>),
    Several(Vec<Row>),
}

/// Works out each change, and makes those that are asked for and meet no objection.
pub(crate) async fn run(args: &Args, config: &Path) -> anyhow::Result<Outcome> {
    let mut planner = Planner { args, config, checkout: Checkout::default() };
    let outcome = match args.workflows.as_slice() {
        [path] if !path.is_dir() => {
            Outcome::One(Box::new(planner.plan(path).await.map_err(Stop::bad_input)?))
        }
        paths => Outcome::Several(planner.plan_each(paths).await?),
    };
    if args.write {
        planner.checkout.write()?;
    }
    Ok(outcome)
}

struct Planner<'a> {
    args: &'a Args,
    config: &'a Path,
    /// With every change that is not refused, so that each file sees those before it.
    checkout: Checkout,
}

impl Planner<'_> {
    async fn plan_each(&mut self, paths: &[PathBuf]) -> Result<Vec<Row>, Stop> {
        let Args { job, batch, event_type, .. } = self.args;
        if [job, batch, event_type].iter().any(|name| name.is_some()) {
            return Err(Stop::bad_input("--job, --batch and --event-type take one workflow file"));
        }
        let mut rows = Vec::new();
        for given in paths {
            let files = if given.is_dir() { workflows_in(given) } else { vec![given.clone()] };
            if files.is_empty() {
                let folder = given.display();
                return Err(Stop::bad_input(format!("{folder} has no .yml or .yaml file")));
            }
            for path in files {
                let file = path.display().to_string();
                rows.push(match self.not_a_batch(&path).filter(|_| given.is_dir()) {
                    Some(left_alone) => Row::LeftAlone { file, left_alone },
                    None => match self.plan(&path).await {
                        Ok(report) => Row::Planned(Box::new(report)),
                        Err(refused) => Row::Refused { file, refused },
                    },
                });
            }
        }
        Ok(rows)
    }

    fn not_a_batch(&self, path: &Path) -> Option<&'static str> {
        let workflow = Workflow::parse(&self.checkout.read(path).ok()?).ok()?;
        match () {
            () if workflow.is_watchdog() => Some("it watches a batch, and must keep `schedule`"),
            () if workflow.has_schedule() || workflow.guard().is_some() => None,
            () => Some("it has no `schedule`"),
        }
    }

    async fn plan(&mut self, path: &Path) -> Result<Report, String> {
        let (args, file) = (self.args, path.display().to_string());
        self.checkout.read(path)?;
        let mut after = self.checkout.clone();
        let migration = self.change(path, &mut after).await;
        let migration = migration.map_err(|why| format!("{file}: {why}"))?;

        let objection = migration.objection.as_ref().filter(|_| !args.force);
        let refusal = objection.filter(|it| args.write || **it != Objection::Unguarded);
        let (refused, diff) = (refusal.map(ToString::to_string), after.diff_from(&self.checkout));
        let changed = !diff.is_empty();
        let written = changed && args.write && refused.is_none();
        if refused.is_none() {
            self.checkout = after;
        }
        Ok(Report { file, stage: args.stage, changed, written, refused, diff, migration })
    }

    async fn change(&self, path: &Path, checkout: &mut Checkout) -> Result<Migration, String> {
        let args = self.args;
        let mut guarded = None;
        if args.guard && args.stage == Stage::Add {
            let options =
                guard::Options { action: args.action.as_deref(), batch: args.batch.as_deref() };
            guarded = Some(guard::apply(&self.context(path, checkout)?, options, checkout)?);
        }
        let mut context = self.context(path, checkout)?;
        if guarded.is_some() {
            // The batch has it now, with a number if there are several.
            context.event_type = None;
        }
        let mut migration = migrate(args.stage, &checkout.read(path)?, &context)?;
        if let Some(notes) = guarded {
            migration.notes.extend(notes);
            migration.objection = migration.objection.take().or(guard::objection(
                &migration.text,
                &migration.review,
                &context,
            ));
        }
        if args.stage == Stage::Switch
            && migration.objection.is_none()
            && context.workflow.has_schedule()
        {
            let clock = Clock::new(args.now);
            match ready::look(self.config, &migration.event_types, &context, clock).await {
                Readiness::Ready => migration.notes.push("The relay is ready.".to_owned()),
                Readiness::Unknown(why) => {
                    migration
                        .notes
                        .push(format!("Whether the relay is ready is not known: {why}."));
                }
                Readiness::NotReady(why) => migration.objection = Some(Objection::NotReady { why }),
            }
        }
        checkout.change(path, migration.text.clone());
        Ok(migration)
    }

    fn context(&self, path: &Path, checkout: &Checkout) -> Result<Context, String> {
        let Args { repo, event_type, job, .. } = self.args;
        let config = checkout.read(self.config).map(|text| Config::from_text(self.config, &text));
        let known = config.into_iter().flat_map(|config| config.jobs);
        let given = Context {
            repo: repo.clone(),
            event_type: event_type.clone(),
            job: job.clone(),
            known_jobs: known.map(|job| (job.name, job.repo)).collect(),
            ..Context::new(path, &checkout.read(path)?, Clock::new(self.args.now).now())?
        };
        given.within(checkout)
    }
}

fn name(text: &str) -> Result<String, String> {
    check_name(text).map(|()| text.to_owned())
}

fn action(text: &str) -> Result<String, &'static str> {
    let form = Regex::new(r"^(\./[\w./-]+|\w[\w-]*/[\w./-]+@[\w./-]+)$").expect("a valid regex");
    form.is_match(text)
        .then(|| text.to_owned())
        .ok_or("write OWNER/REPO/runner@REF, or ./FOLDER for a copy in this repository")
}
