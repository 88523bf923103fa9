//! `relay install`

use std::path::PathBuf;

use anyhow::Context;
use serde::Serialize;
use shared::cli::{Exit, Stop, print_json};
use shared::say;

use super::Global;
use crate::config::Config;
use crate::tools::install::{self, Kind, Name, Plan, Scope, Timer};
use crate::web::{self, Address};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The default is the kind installed before, else a service where systemd runs, else cron
    #[arg(long = "as", value_name = "KIND")]
    kind: Option<Kind>,
    /// Install for this user, not for the system; the default for all but root
    #[arg(long, conflicts_with = "system")]
    user: bool,
    /// Install for the system; the default for root
    #[arg(long)]
    system: bool,
    /// Tells this relay from others on the host. The default is relay
    #[arg(long)]
    name: Option<Name>,
    /// Serve the status page on this port of loopback, or on IP:PORT; beyond loopback it needs RELAY_LISTEN_TOKEN
    #[arg(long, value_name = "ADDR")]
    listen: Option<Address>,
    /// Pass on this variable too, as the secrets are
    #[arg(long = "env", value_name = "NAME")]
    variables: Vec<String>,
    /// Show the files, and change nothing
    #[arg(long)]
    print: bool,
}

#[derive(Serialize)]
struct Outcome<'a> {
    name: &'a Name,
    kind: Kind,
    scope: Scope,
    #[serde(flatten)]
    plan: &'a Plan,
    /// What was done: nothing with `--print`, or if all was in place.
    steps: &'a [String],
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::for_checking(&global.config)?;
    config.problems.check()?;
    let path = install::identify(&config.path)?;
    let old = Timer::all().find(|timer| timer.config == path);
    let timer = args.choose(old.as_ref(), path)?;
    let plan = Plan::new(timer.clone(), &config)?;
    let steps = match args.print {
        true => Vec::new(),
        false => {
            check_possible(&timer, old.as_ref())?;
            plan.install(&config, old.as_ref())?
        }
    };

    if global.json {
        let Timer { name, kind, scope, .. } = &timer;
        print_json(&Outcome { name, kind: *kind, scope: *scope, plan: &plan, steps: &steps })?;
    } else if args.print {
        show(&plan);
    } else if steps.is_empty() {
        say!("Nothing to do: {timer} is in place.");
    } else {
        say!("{}\nInstalled {timer}. In a minute, check it with: relay doctor", steps.join("\n"));
    }
    if timer.stops_at_logout() && !args.print {
        tracing::warn!("it stops when you log out, unless you run: loginctl enable-linger");
    }
    Ok(Exit::Done)
}

impl Args {
    /// What is not given stays as it was installed before.
    fn choose(&self, old: Option<&Timer>, config: PathBuf) -> anyhow::Result<Timer> {
        let scope = match (self.user, self.system, old) {
            (true, ..) => Scope::User,
            (_, true, _) => Scope::System,
            (.., Some(old)) => old.scope,
            _ if nix::unistd::geteuid().is_root() => Scope::System,
            _ => Scope::User,
        };
        let kind = self.kind.or(old.map(|old| old.kind)).unwrap_or_else(|| {
            if install::systemd_is_running(scope) { Kind::Service } else { Kind::Cron }
        });
        if self.listen.is_some() && kind != Kind::Service {
            Err(Stop::bad_input("only the daemon serves the status page; add `--as service`"))?;
        }
        // Not left to clap, which would quote a `NAME=secret` back.
        if !self
            .variables
            .iter()
            .flat_map(|it| it.chars())
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            Err(Stop::bad_input(
                "--env takes only a variable's name; set its value in this shell",
            ))?;
        }
        let mut variables = old.map(|old| old.variables.clone()).unwrap_or_default();
        variables.extend(self.variables.iter().cloned());
        let listen = self.listen.map(|Address(address)| address);
        let listen = listen.or(old.and_then(|old| old.listen)).filter(|_| kind == Kind::Service);
        // Also on loopback, where the daemon run from this shell would ask for it too.
        if listen.is_some() && web::has_token_variable()? {
            variables.push(web::TOKEN_VARIABLE.to_owned());
        }
        variables.sort();
        variables.dedup();
        Ok(Timer {
            name: self.name.clone().or(old.map(|old| old.name.clone())).unwrap_or_default(),
            kind,
            scope,
            folder: scope.folder().context("there is no home folder; set HOME")?,
            program: std::env::current_exe().context("cannot find this program's own path")?,
            config,
            listen,
            variables,
        })
    }
}

fn check_possible(timer: &Timer, old: Option<&Timer>) -> Result<(), Stop> {
    std::iter::once(timer).chain(old).try_for_each(Timer::check_may_change)?;
    if timer.kind != Kind::Cron && !install::systemd_is_running(timer.scope) {
        return Err(Stop::failed("systemd does not answer here; use `--as cron`"));
    }
    Ok(())
}

fn show(plan: &Plan) {
    plan.units.iter().for_each(|unit| say!("# {}\n{}", unit.path.display(), unit.text));
    plan.crontab_line.iter().for_each(|line| say!("# crontab\n{line}\n"));
    say!("# {} (mode 600; the values come from this shell)", plan.secrets_file.display());
    plan.variables.iter().for_each(|name| say!("# {name}=…"));
}
