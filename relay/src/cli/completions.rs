//! `relay completions`

use clap::CommandFactory;
use shared::cli::{Exit, print};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "relay", &mut script);
    print(String::from_utf8(script)?);
    Ok(Exit::Done)
}
