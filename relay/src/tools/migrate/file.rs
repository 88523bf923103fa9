//! Migrating a workflow file on the disk.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::Serialize;
use shared::cli::Stop;
use shared::github::Repo;
use shared::time::Clock;

use super::context::{Context, MAX_BYTES};
use super::{Migration, Objection, Stage, migrate};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The workflow file, such as .github/workflows/daily.yml
    workflow: PathBuf,
    /// Which half of the move to make
    #[arg(long, value_enum)]
    stage: Stage,
    /// The repository for the printed job [default: the checkout's `origin`]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<Repo>,
    /// The dispatch's type [default: the runner's, else the file's name and `-scheduled`]
    #[arg(long, value_name = "TYPE")]
    event_type: Option<String>,
    /// Edit the file, instead of only showing the change
    #[arg(long)]
    write: bool,
    /// Make a change that would otherwise be refused
    #[arg(long)]
    force: bool,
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

/// Works out the change, and makes it if that is asked and nothing objects.
pub(crate) fn run(args: &Args) -> anyhow::Result<Report> {
    let path = args.workflow.display().to_string();
    // Not `read_text`, which would drop a byte order mark.
    let bytes = shared::config::read_bytes(&args.workflow, MAX_BYTES).map_err(Stop::bad_input)?;
    let text = String::from_utf8(bytes)
        .map_err(|_| Stop::bad_input(format!("{path} is not UTF-8 text; save it as UTF-8")))?;
    let migration = plan(args, &text).map_err(|why| Stop::bad_input(format!("{path}: {why}")))?;

    let objection = migration.objection.as_ref().filter(|_| !args.force);
    let refusal = objection.filter(|objection| args.write || **objection != Objection::Unguarded);
    let changed = migration.text != text;
    let written = changed && args.write && refusal.is_none();
    if written {
        replace(&args.workflow, &migration.text).with_context(|| format!("cannot write {path}"))?;
    }

    let diff = similar::TextDiff::from_lines(&text, &migration.text);
    let diff = diff.unified_diff().header(&path, &path).to_string();
    let refused = refusal.map(ToString::to_string);
    Ok(Report { file: path, stage: args.stage, changed, written, refused, diff, migration })
}

fn plan(args: &Args, text: &str) -> Result<Migration, String> {
    let alone = Context::new(&args.workflow, text, Clock::System.now())?;
    let given = Context { repo: args.repo.clone(), event_type: args.event_type.clone(), ..alone };
    migrate(args.stage, text, &given.with_checkout(&args.workflow)?)
}

/// Writes through a link, and keeps the file's mode.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let mode = path.metadata()?.permissions().mode();
    shared::config::replace_file(&path.canonicalize()?, text.as_bytes(), mode)
}
