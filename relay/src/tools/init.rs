//! Writing a starter configuration.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::Context;
use shared::cli::Stop;
use shared::github::Repo;
use shared::schedule::Cron;
use shared::time::Timestamp;
use shared::zone::Zone;

use crate::config::{Config, Guard};

const TEMPLATE: &str = include_str!("../../templates/relay.toml");
const SOURCE_TEMPLATE: &str = include_str!("../../templates/source.toml");

/// Writes a file with one job. It never replaces one. Gives the warnings about its schedule.
pub(crate) fn write(
    file: &Path,
    repo: &Repo,
    timezone: &Zone,
    schedule: &Cron,
    calendar: Option<&str>,
    guard: Guard,
    now: Timestamp,
) -> anyhow::Result<Vec<String>> {
    let quoted = |value: &dyn ToString| toml::Value::from(value.to_string()).to_string();
    let batch = if guard == Guard::Claim { r#"batch = "daily", "# } else { "" };
    let calendar = calendar.map_or_else(
        || format!("{:39}# skip weekends and this country's holidays", r#"# calendar = "JP""#),
        |country| format!("calendar = {}", quoted(&country.to_ascii_uppercase())),
    );
    let text = TEMPLATE
        .replace("{guard}", &guard.to_string())
        .replace("{batch}", batch)
        .replace("{repo}", &quoted(repo))
        .replace("{timezone}", &quoted(timezone))
        .replace("{schedule}", &quoted(schedule))
        .replace("{calendar}", &calendar);
    Ok(create(file, &text)?.dropped_slot_warnings(now))
}

/// Writes a file with one source, which is named after its owner.
pub(crate) fn write_source(file: &Path, owner: &str) -> anyhow::Result<()> {
    if shared::slot::check_name(owner).is_err() {
        Err(Stop::bad_input("--owner takes an organisation's or user's name alone, like acme"))?;
    }
    let text = SOURCE_TEMPLATE.replace("{name}", &owner.to_lowercase().replace('.', "-"));
    create(file, &text.replace("{owner}", &format!("\"{owner}\""))).map(drop)
}

fn create(file: &Path, text: &str) -> anyhow::Result<Config> {
    let config = Config::from_text(file, text);
    let invalid = |stop| Stop::bad_input(format!("these flags make no valid file: {stop}"));
    config.problems.check().map_err(invalid)?;
    let path = file.display();
    match std::fs::File::create_new(file).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let why = format!("{path} exists already; edit it, or name a new file with --config");
            Err(Stop::bad_input(why).into())
        }
        written => written.with_context(|| format!("cannot write {path}")),
    }?;
    Ok(config)
}
