//! Choosing a timer, from what is asked and what was installed before.

use std::path::PathBuf;

use anyhow::Context;
use shared::cli::Stop;

use super::{Kind, Name, Scope, Timer, systemd};
use crate::config::listen::{self, Address};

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
    pub(crate) print: bool,
}

impl Args {
    /// What is not given stays as it was installed before.
    pub(super) fn choose(&self, old: Option<&Timer>, config: PathBuf) -> anyhow::Result<Timer> {
        let scope = match (self.user, self.system, old) {
            (true, ..) => Scope::User,
            (_, true, _) => Scope::System,
            (.., Some(old)) => old.scope,
            _ if nix::unistd::geteuid().is_root() => Scope::System,
            _ => Scope::User,
        };
        let kind = self
            .kind
            .or(old.map(|old| old.kind))
            .unwrap_or_else(|| if systemd::is_running(scope) { Kind::Service } else { Kind::Cron });
        if self.listen.is_some() && kind != Kind::Service {
            Err(Stop::bad_input("only the daemon serves the status page; add `--as service`"))?;
        }
        // Not left to clap, which would quote a `NAME=secret` back.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if !self.variables.iter().all(|name| name.chars().all(is_plain)) {
            Err(Stop::bad_input(
                "--env takes only a variable's name; set its value in this shell",
            ))?;
        }
        let mut variables = old.map(|old| old.variables.clone()).unwrap_or_default();
        variables.extend(self.variables.iter().cloned());
        let listen = self.listen.map(|Address(address)| address);
        let listen = listen.or(old.and_then(|old| old.listen)).filter(|_| kind == Kind::Service);
        // Also on loopback, where the daemon run from this shell would ask for it too.
        if listen.is_some() && listen::has_token_variable()? {
            variables.push(listen::TOKEN_VARIABLE.to_owned());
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
