//! `relay schema`

use shared::cli::{Exit, print_json};

use crate::config::FileKeys;

pub(crate) fn run() -> anyhow::Result<Exit> {
    print_json(&shared::config::schema::<FileKeys>())?;
    Ok(Exit::Done)
}
