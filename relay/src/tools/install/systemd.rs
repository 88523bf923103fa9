//! systemd's units, and `systemctl`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use askama::Template;
use serde::Serialize;
use shared::cli::Stop;
use shared::text::sanitize;

use super::timer::plain;
use super::{Kind, Name, Scope, Timer, account, files, tool};
use crate::config::Config;

/// The first line of each unit, which tells ours from one that a person wrote.
const MARK: &str =
    "# Written by `relay install`. Make changes with `systemctl edit`, or they are lost.";
const EACH_MINUTE: &str = include_str!("../../../templates/install/timer");

#[derive(Template)]
#[template(path = "install/service", escape = "none")]
struct Service<'a> {
    mark: &'a str,
    name: &'a Name,
    command: String,
    resident: bool,
    secrets: String,
    /// Only the system's own systemd can change accounts, and be counted on to confine a service.
    account: Option<String>,
    ledger_folder: String,
}

#[derive(Serialize)]
pub(crate) struct Unit {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

pub(super) fn is_ours(unit: &str) -> bool {
    unit.starts_with(MARK)
}

pub(super) fn units(timer: &Timer, config: &Config) -> anyhow::Result<Vec<Unit>> {
    let ledger_folder = &account::ledger_folder(config)?;
    let (program, secrets) = (without(&timer.program, "\"'")?, timer.secrets_path());
    let arguments = timer.arguments()?.into_iter().map(|word| argument(&word));
    let is_system = timer.scope == Scope::System;
    let service = Service {
        mark: MARK,
        name: &timer.name,
        command: [quote(program)].into_iter().chain(arguments).collect::<Vec<_>>().join(" "),
        resident: timer.kind == Kind::Service,
        // This setting takes no quotes, and reads its value as a pattern.
        secrets: without(&secrets, "*?[")?.replace('%', "%%"),
        account: is_system.then(|| account::owner(ledger_folder)).transpose()?,
        ledger_folder: quote(plain(ledger_folder)?),
    };
    let folder = timer.scope.units().context("there is no home folder; set HOME")?;
    let unit = |kind, text| Unit { path: folder.join(format!("{}.{kind}", timer.name)), text };
    let mut units = vec![unit("service", service.render()?)];
    if timer.kind == Kind::Timer {
        units.push(unit("timer", format!("{MARK}\n{EACH_MINUTE}")));
    }
    Ok(units)
}

fn without<'a>(path: &'a Path, refused: &str) -> Result<&'a str, Stop> {
    let text = plain(path)?;
    match text.chars().find(|c| refused.contains(*c)) {
        None => Ok(text),
        Some(c) => Err(Stop::bad_input(format!(
            "systemd cannot take the {c} in {text}; move it, or use `--as cron`"
        ))),
    }
}

/// One word of a setting. systemd expands `%` even inside quotes.
fn quote(word: &str) -> String {
    match word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c)) {
        true => word.to_owned(),
        false => format!("\"{}\"", word.replace('"', "\\\"").replace('%', "%%")),
    }
}

/// In a command's arguments it expands `$` too.
pub(super) fn argument(word: &str) -> String {
    quote(word).replace('$', "$$")
}

fn in_scope<'a>(scope: Scope, arguments: &[&'a str]) -> Vec<&'a str> {
    let user: &[&str] = if scope == Scope::User { &["--user"] } else { &[] };
    [&["systemctl"], user, arguments].concat()
}

fn systemctl(scope: Scope, arguments: &[&str]) -> anyhow::Result<Vec<u8>> {
    tool::run(&in_scope(scope, arguments), &[])
}

/// Whether there is a systemd to talk to: in a container there is often only `systemctl`.
pub(super) fn is_running(scope: Scope) -> bool {
    systemctl(scope, &["show", "--property=Version"]).is_ok()
}

/// The word that `is-active` or `is-enabled` prints, whatever its exit status.
pub(super) fn state(scope: Scope, question: &str, unit: &str) -> anyhow::Result<String> {
    let command = in_scope(scope, &[question, "--", unit]);
    let output = tool::ask(&command, &[])?;
    let word = match output.stdout.is_empty() {
        true => tool::succeeded(&command, output)?,
        false => output.stdout,
    };
    Ok(sanitize(&String::from_utf8_lossy(&word)))
}

/// What keeps the installed unit from running, now or after a reboot.
pub(super) fn fault(timer: &Timer) -> anyhow::Result<Option<String>> {
    let unit = timer.to_string();
    Ok(match state(timer.scope, "is-active", &unit)?.as_str() {
        "active" | "reloading" => (state(timer.scope, "is-enabled", &unit)? != "enabled")
            .then(|| "is not enabled, so a reboot ends it".to_owned()),
        other => Some(format!("is not running ({other})")),
    })
}

/// Leaves a unit alone that is running as it should, unless it has `changed`.
pub(super) fn start(timer: &Timer, changed: bool) -> anyhow::Result<Option<String>> {
    if !changed && fault(timer)?.is_none() {
        return Ok(None);
    }
    let unit = timer.to_string();
    systemctl(timer.scope, &["daemon-reload"])?;
    systemctl(timer.scope, &["enable", &unit])?;
    systemctl(timer.scope, &["restart", &unit])
        .with_context(|| format!("{unit} did not start ({})", timer.where_to_look()))?;
    Ok(Some(format!("enabled and started {unit}")))
}

/// Stops and removes our units of the timer's name, but for those to `keep`.
pub(super) fn remove(timer: &Timer, keep: &[Unit]) -> anyhow::Result<Vec<String>> {
    let Some(folder) = timer.scope.units() else { return Ok(Vec::new()) };
    let mut steps = Vec::new();
    for unit in ["timer", "service"].map(|kind| format!("{}.{kind}", timer.name)) {
        let path = folder.join(&unit);
        let is_kept = keep.iter().any(|kept| kept.path == path);
        if !is_kept && files::read(&path)?.is_some_and(|text| is_ours(&text)) {
            // Without its file, a unit that could not be stopped would run on unseen.
            systemctl(timer.scope, &["disable", "--now", &unit])?;
            steps.extend(files::remove(&path)?);
        }
    }
    if !steps.is_empty() {
        systemctl(timer.scope, &["daemon-reload"])?;
    }
    Ok(steps)
}

/// Stops a resident service that a timer's unit is about to replace under the same name.
pub(super) fn retire_service(timer: &Timer) -> anyhow::Result<()> {
    systemctl(timer.scope, &["disable", "--now", &timer.to_string()]).map(drop)
}
