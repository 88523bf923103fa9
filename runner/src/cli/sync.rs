//! `runner sync`.

use shared::cli::{Exit, print_json};
use shared::say;

use crate::options::Global;
use crate::templates::{self, Changes, Consent, InstallArgs};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Write nothing, and exit 1 if a workflow is missing, out of date, left over or in conflict
    #[arg(long, conflicts_with_all = ["adopt", "force", "action"])]
    check: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    install: InstallArgs,
}

pub(super) fn run(args: &Args, global: &Global) -> anyhow::Result<Exit> {
    let path = global.config_path();
    let changes = match args.check {
        true => templates::check(path)?,
        false => templates::sync(path, &args.install, args.consent)?,
    };
    if global.json {
        print_json(&changes)?;
    } else {
        if changes.is_empty() {
            say!("The workflows agree with {}.", path.display());
        } else if args.check {
            let stale = changes.written.iter().chain(&changes.removed);
            let stale = stale.map(|file| format!("{file} is out of date; run `runner sync`"));
            stale.chain(changes.conflicts.clone()).for_each(|it| global.console().error(it));
        } else {
            print_files(&changes);
        }
        changes.notes.iter().for_each(|note| say!("{note}"));
    }
    Ok(if args.check && !changes.is_empty() { Exit::Failed } else { Exit::Done })
}

pub(super) fn print_files(changes: &Changes) {
    changes.written.iter().for_each(|path| say!("Wrote {path}"));
    changes.removed.iter().for_each(|path| say!("Removed {path}"));
}
