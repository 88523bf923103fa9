//! What starts a configuration's passes on this host, for `relay doctor`.

use std::path::Path;

use shared::time::Timestamp;

use super::secrets::{self, Review};
use super::{Kind, Plan, Scope, Timer, cron, files, identify, systemd};
use crate::config::Config;

pub(crate) struct Timers {
    /// What `relay install` set up.
    pub(crate) installed: Option<Installed>,
    /// Every crontab line and unit that starts this configuration, whoever wrote it.
    pub(crate) found: Vec<String>,
}

pub(crate) struct Installed {
    pub(crate) timer: Timer,
    /// When it was last set up or restored.
    pub(crate) since: Timestamp,
    /// What is wrong with it, if anything. The error says why that cannot be told.
    pub(crate) fault: Result<Option<String>, String>,
    pub(crate) secrets: Result<Review, String>,
}

impl Timers {
    pub(crate) fn detect(config: &Config) -> Self {
        let path = identify(&config.path).unwrap_or_else(|_| config.path.clone());
        let installed = Timer::all().find(|timer| timer.config == path).map(|timer| {
            let changed = timer.record_path().metadata().and_then(|file| file.modified());
            let secrets = secrets::review(&timer.secrets_path(), &secrets::needed(config, &timer));
            Installed {
                since: changed.map(Timestamp::from).unwrap_or_default(),
                fault: fault(&timer, config).map_err(|error| format!("{error:#}")),
                secrets: secrets.map_err(|error| format!("{error:#}")),
                timer,
            }
        });
        Self { installed, found: find(&path) }
    }
}

fn fault(timer: &Timer, config: &Config) -> anyhow::Result<Option<String>> {
    if !timer.program.exists() {
        return Ok(Some(format!("runs {}, which is gone", timer.program.display())));
    }
    let plan = Plan::new(timer.clone(), config)?;
    if timer.kind == Kind::Cron {
        let is_roots = timer.scope == Scope::System && !nix::unistd::geteuid().is_root();
        anyhow::ensure!(!is_roots, "it is in root's crontab");
        return Ok((!cron::has_line(&timer.name)?).then(|| "is missing".to_owned()));
    }
    match plan.units.iter().find(|unit| !unit.path.exists()) {
        Some(unit) => Ok(Some(format!("is missing its file {}", unit.path.display()))),
        None => systemd::fault(timer),
    }
}

/// Only a timer that gives the configuration's whole path can be recognised.
fn find(config: &Path) -> Vec<String> {
    let path = config.to_string_lossy();
    let spellings = [cron::quote(&path), systemd::argument(&path), path.into_owned()];
    let is_edge = |c: char| c.is_whitespace() || "\"'=;".contains(c);
    let starts_passes = |text: &str| {
        let stands_alone = |(at, found): (usize, &str)| {
            text[..at].ends_with(is_edge)
                && text[at + found.len()..].chars().next().is_none_or(is_edge)
        };
        text.split(is_edge).any(|word| word == "tick" || word == "daemon")
            && spellings.iter().any(|path| text.match_indices(path.as_str()).any(stands_alone))
    };

    // Lines are numbered and not quoted: one that a person wrote may hold a token.
    let table = cron::read().unwrap_or_default();
    let lines = table.split(|byte| *byte == b'\n').zip(1..);
    let mut found: Vec<String> = lines
        .filter(|(line, _)| cron::live_lines(line).any(starts_passes))
        .map(|(_, number)| format!("line {number} of the crontab"))
        .collect();
    for scope in [Scope::User, Scope::System] {
        for path in scope.units().iter().flat_map(|folder| files::list(folder, ".service")) {
            let text = files::read(&path).ok().flatten().unwrap_or_default();
            if starts_passes(&text) && is_in_use(scope, &path) {
                found.push(path.display().to_string());
            }
        }
    }
    found
}

/// Whether the service, or the timer of its name, is active.
fn is_in_use(scope: Scope, service: &Path) -> bool {
    let name = service.file_stem().unwrap_or_default().to_string_lossy();
    ["service", "timer"].into_iter().any(|kind| {
        systemd::state(scope, "is-active", &format!("{name}.{kind}")).is_ok_and(|it| it == "active")
    })
}
