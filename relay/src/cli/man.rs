//! `relay man`

use std::path::PathBuf;

use anyhow::Context;
use clap::CommandFactory;
use shared::cli::Exit;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Where to write them, a page for each command
    folder: PathBuf,
}

pub(crate) fn run(Args { folder }: Args) -> anyhow::Result<Exit> {
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(super::Cli::command(), &folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(Exit::Done)
}
