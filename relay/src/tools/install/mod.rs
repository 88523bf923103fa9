//! Setting up what starts the relay: a systemd service or timer, or one crontab line.
//!
//! A [`Plan`] holds every text that is to be written, so `--print` shows just what would be done.

mod account;
mod choice;
mod cron;
mod detect;
mod files;
mod secrets;
mod systemd;
mod timer;
mod tool;

use std::path::{Path, PathBuf};

pub(crate) use choice::Args;
pub(crate) use detect::{Installed, Timers};
use serde::Serialize;
use shared::cli::Stop;
pub(crate) use timer::{Kind, Name, Scope, Timer, identify};

use crate::config::Config;
use secrets::{Prefer, Secrets};
use systemd::Unit;

/// What an installation writes, apart from the secrets' values.
#[derive(Serialize)]
pub(crate) struct Plan {
    #[serde(skip)]
    pub(crate) timer: Timer,
    pub(crate) units: Vec<Unit>,
    pub(crate) crontab_line: Option<String>,
    pub(crate) secrets_file: PathBuf,
    /// The variables that the configuration names, and so the timer must have.
    pub(crate) variables: Vec<String>,
}

impl Plan {
    fn new(timer: Timer, config: &Config) -> anyhow::Result<Self> {
        let (units, crontab_line) = match timer.kind {
            Kind::Cron => (Vec::new(), Some(cron::line(&timer)?)),
            Kind::Service | Kind::Timer => (systemd::units(&timer, config)?, None),
        };
        let (secrets_file, variables) = (timer.secrets_path(), secrets::needed(config, &timer));
        Ok(Self { timer, units, crontab_line, secrets_file, variables })
    }

    /// Installs it in place of `old`, and gives the steps taken: none if all was in place.
    fn install(&self, config: &Config, old: Option<&Timer>) -> anyhow::Result<Vec<String>> {
        self.check_name_is_free()?;
        account::check(&self.timer, config)?;
        let old_secrets = old.map_or_else(|| self.secrets_file.clone(), Timer::secrets_path);
        let secrets = Secrets::read(&old_secrets)?.merge(&self.variables, Prefer::Shell);
        secrets.check_has(&self.variables)?;

        if let Some(old) =
            old.filter(|old| old.kind == Kind::Service && self.timer.kind == Kind::Timer)
        {
            systemd::retire_service(old)?;
        }
        // Otherwise the new one comes first: two timers on one ledger send once, and none sends nothing.
        let mut steps = self.apply(&secrets, false)?;
        if let Some(old) = old {
            steps.extend(remove(old, Some(self))?);
        }
        Ok(steps)
    }

    fn check_name_is_free(&self) -> anyhow::Result<()> {
        let (timer, fix) = (&self.timer, "choose another with --name");
        if let Some(other) =
            Timer::read(&timer.record_path())?.filter(|it| it.config != timer.config)
        {
            let (name, config) = (&timer.name, other.config.display());
            Err(Stop::bad_input(format!(
                "the name `{name}` is in use for {config}; {fix}, or free it with `relay uninstall --name {name}`"
            )))?;
        }
        for Unit { path, .. } in &self.units {
            if files::read(path)?.is_some_and(|text| !systemd::is_ours(&text)) {
                let path = path.display();
                Err(Stop::bad_input(format!(
                    "{path} was not written by `relay install`; remove it, or for the name, {fix}"
                )))?;
            }
        }
        Ok(())
    }

    fn apply(&self, secrets: &Secrets, restart: bool) -> anyhow::Result<Vec<String>> {
        let mut steps = Vec::new();
        steps.extend(files::put(&self.secrets_file, &secrets.to_text(), files::PRIVATE)?);
        for Unit { path, text } in &self.units {
            steps.extend(files::put(path, text, files::PUBLIC)?);
        }
        // Before it is started, so that `uninstall` finds what a failed start leaves behind.
        steps.extend(self.timer.save()?);
        steps.extend(match &self.crontab_line {
            Some(line) => cron::put(&self.timer.name, Some(line))?,
            None => systemd::start(&self.timer, restart || !steps.is_empty())?,
        });
        if !steps.is_empty() {
            self.timer.touch()?;
        }
        Ok(steps)
    }
}

/// Installs the timer, unless it is only to be shown. Gives the steps taken.
pub(crate) fn install(args: &Args, config: &Config) -> anyhow::Result<(Plan, Vec<String>)> {
    config.problems.check()?;
    let path = identify(&config.path)?;
    let old = Timer::all().find(|timer| timer.config == path);
    let plan = Plan::new(args.choose(old.as_ref(), path)?, config)?;
    if args.print {
        return Ok((plan, Vec::new()));
    }
    std::iter::once(&plan.timer).chain(&old).try_for_each(Timer::check_may_change)?;
    if plan.timer.kind != Kind::Cron && !systemd::is_running(plan.timer.scope) {
        Err(Stop::failed("systemd does not answer here; use `--as cron`"))?;
    }
    let steps = plan.install(config, old.as_ref())?;
    Ok((plan, steps))
}

/// Puts a timer back as it was installed. A secret that it has is kept as it is.
pub(crate) fn restore(mut timer: Timer, config: &Config) -> anyhow::Result<Vec<String>> {
    timer.check_may_change()?;
    if !timer.program.exists() {
        timer.program = std::env::current_exe()?;
    }
    let plan = Plan::new(timer, config)?;
    plan.check_name_is_free()?;
    let secrets = Secrets::read(&plan.secrets_file)?.merge(&plan.variables, Prefer::File);
    let mut steps = plan.apply(&secrets, true)?;
    // Copies of the timer under its own name, such as a crontab restored from a backup brings.
    steps.extend(systemd::remove(&plan.timer, &plan.units)?);
    if plan.crontab_line.is_none() && cron::has_line(&plan.timer.name).unwrap_or(false) {
        steps.extend(cron::put(&plan.timer.name, None)?);
    }
    Ok(steps)
}

/// Stops the timer of this name, or else of this configuration, and removes its files, the secrets
/// too. The ledger stays. The configuration is not read, since it may be broken or gone.
pub(crate) fn uninstall(
    name: Option<&Name>,
    config: &Path,
) -> anyhow::Result<(Option<Timer>, Vec<String>)> {
    let config = identify(config)?;
    let is_meant = |timer: &Timer| name.map_or(timer.config == config, |name| timer.name == *name);
    let Some(timer) = Timer::all().find(is_meant) else { return Ok((None, Vec::new())) };
    timer.check_may_change()?;
    let steps = remove(&timer, None)?;
    Ok((Some(timer), steps))
}

/// Removes what `successor` has not taken over.
fn remove(timer: &Timer, successor: Option<&Plan>) -> anyhow::Result<Vec<String>> {
    let mut steps = systemd::remove(timer, successor.map_or(&[], |plan| &plan.units))?;
    let keeps_line = |plan: &Plan| plan.crontab_line.is_some() && plan.timer.name == timer.name;
    if timer.kind == Kind::Cron && !successor.is_some_and(keeps_line) {
        steps.extend(cron::put(&timer.name, None)?);
    }
    if successor.is_none_or(|plan| plan.secrets_file != timer.secrets_path()) {
        steps.extend(files::remove(&timer.secrets_path())?);
        steps.extend(files::remove(&timer.record_path())?);
    }
    Ok(steps)
}
