//! `runner init` and `runner add`.

use shared::cli::{Exit, print_json};
use shared::say;
use shared::time::Clock;

use super::sync::print_files;
use crate::options::Global;
use crate::templates::{self, Added, BatchArgs};

#[derive(Debug, clap::Args)]
pub(super) struct InitArgs {
    /// The name of the batch, of its workflow file and of the relay's job
    #[arg(long, value_name = "NAME", default_value = "daily", value_parser = templates::name)]
    batch: String,
    #[command(flatten)]
    keys: BatchArgs,
}

#[derive(Debug, clap::Args)]
pub(super) struct AddArgs {
    /// The name of the batch, of its workflow file and of the relay's job
    #[arg(value_parser = templates::name)]
    batch: String,
    #[command(flatten)]
    keys: BatchArgs,
}

pub(super) fn init(args: &InitArgs, global: &Global) -> anyhow::Result<Exit> {
    let now = Clock::new(global.now).now();
    print(&templates::init(&args.batch, &args.keys, global.config_path(), now)?, global)
}

pub(super) fn add(args: &AddArgs, global: &Global) -> anyhow::Result<Exit> {
    let now = Clock::new(global.now).now();
    print(&templates::add(&args.batch, &args.keys, global.config_path(), now)?, global)
}

fn print(added: &Added, global: &Global) -> anyhow::Result<Exit> {
    if global.json {
        print_json(added)?;
    } else {
        print_files(&added.changes);
        say!("\nUnless a source finds this repository, add to relay.toml:\n\n{}", added.job_toml);
        added.changes.notes.iter().for_each(|note| say!("{note}"));
        say!(
            "Next: put your tasks in {}, run `runner sync`, and merge the files.",
            global.config_path().display()
        );
    }
    Ok(Exit::Done)
}
