//! Writing a starter configuration.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::Context;
use shared::cli::Stop;
use shared::github::Repo;
use shared::schedule::Cron;
use shared::zone::Zone;

use crate::config::Guard;

const TEMPLATE: &str = include_str!("../../templates/relay.toml");

/// Writes a file with one job. It never replaces one.
pub(crate) fn write(
    file: &Path,
    repo: &Repo,
    timezone: &Zone,
    schedule: &Cron,
    guard: Guard,
) -> anyhow::Result<()> {
    let quoted = |value: &dyn ToString| toml::Value::from(value.to_string()).to_string();
    let batch = if guard == Guard::Claim { r#"batch = "daily", "# } else { "" };
    let text = TEMPLATE
        .replace("{guard}", &guard.to_string())
        .replace("{batch}", batch)
        .replace("{repo}", &quoted(repo))
        .replace("{timezone}", &quoted(timezone))
        .replace("{schedule}", &quoted(schedule));
    let path = file.display();
    match std::fs::File::create_new(file).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let why = format!("{path} exists already; edit it, or name a new file with --config");
            Err(Stop::bad_input(why).into())
        }
        written => written.with_context(|| format!("cannot write {path}")),
    }
}
