//! `relay schema`, `relay completions` and `relay man`, which describe the program itself.

use std::path::Path;

use anyhow::Context;
use clap_complete::Shell;
use shared::cli::{Exit, print, print_json};

use crate::config::FileKeys;

pub(super) fn schema() -> anyhow::Result<Exit> {
    print_json(&shared::config::schema::<FileKeys>())?;
    Ok(Exit::Done)
}

pub(super) fn completions(mut cli: clap::Command, shell: Shell) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "relay", &mut script);
    print(String::from_utf8(script)?);
    Ok(Exit::Done)
}

pub(super) fn man(cli: clap::Command, folder: &Path) -> anyhow::Result<Exit> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(cli, folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(Exit::Done)
}
