//! The timer's environment, in one file that both systemd and `sh` can read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use shared::cli::Stop;
use shared::secret::{SecretSource, UrlSource};

use super::{Timer, files};
use crate::config::Config;
use crate::config::listen::TOKEN_VARIABLE;

const HEADER: &str =
    "# The relay's secrets. `relay install` adds to this file, and keeps each NAME=\"value\".\n";
/// Passed on where they are set, since a timer inherits nothing of a login's environment.
const NETWORK: [&str; 10] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// Values as the file writes them, quotes and all.
#[derive(Default)]
pub(super) struct Secrets(BTreeMap<String, String>);

/// How the installed file stands. It holds names only.
pub(crate) struct Review {
    pub(crate) missing: Vec<String>,
    /// Those for which this shell has another value, or none.
    pub(crate) different: Vec<String>,
    pub(crate) is_exposed: bool,
}

/// The variables without which the timer cannot do its work.
pub(super) fn needed(config: &Config, timer: &Timer) -> Vec<String> {
    let heartbeat = config.heartbeat.iter().filter_map(|source| match source {
        UrlSource::Kept(source) => Some(source),
        UrlSource::Written(_) => None,
    });
    let sources = (config.jobs_and_templates().map(|job| job.credential.source()))
        .chain(config.channels.iter().flat_map(|channel| channel.secret_sources()))
        .chain(config.calendars.secret_sources())
        .chain(heartbeat);
    let names = sources.filter_map(|source| match source {
        SecretSource::Env(name) => Some(name),
        SecretSource::File(_) => None,
    });
    let mut names: BTreeSet<String> = names.chain(&timer.variables).cloned().collect();
    if timer.listen.is_some_and(|address| !address.ip().is_loopback()) {
        names.insert(TOKEN_VARIABLE.to_owned());
    }
    names.into_iter().collect()
}

pub(super) fn review(path: &Path, needed: &[String]) -> anyhow::Result<Review> {
    let Secrets(kept) = Secrets::read(path)?;
    let (present, missing): (Vec<_>, Vec<_>) =
        needed.iter().cloned().partition(|name| kept.contains_key(name));
    let is_same = |name: &String| {
        std::env::var(name).is_ok_and(|value| kept[name] == quote(&value) || kept[name] == value)
    };
    Ok(Review {
        missing,
        different: present.into_iter().filter(|name| !is_same(name)).collect(),
        is_exposed: files::mode(path).is_some_and(|mode| mode & 0o077 != 0),
    })
}

/// Whose value counts, where both this shell and the installed file have a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prefer {
    Shell,
    File,
}

impl Secrets {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self::parse(&files::read(path)?.unwrap_or_default()))
    }

    /// It also takes what a person would write while changing a token by hand.
    fn parse(text: &str) -> Self {
        static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?m)^[ \t]*(?:export )?(\w+)=((?s:"(?:[^"\\]|\\.)*")|'[^']*'|\S+)"#;
            Regex::new(pattern).expect("a valid regex")
        });
        let pairs = ASSIGNMENT.captures_iter(text).map(|it| (it[1].to_owned(), it[2].to_owned()));
        Self(pairs.collect())
    }

    /// Adds what this shell has of the variables.
    pub(super) fn merge(mut self, needed: &[String], prefer: Prefer) -> Self {
        // A repair must not hand the timer a proxy that it never had.
        let network = NETWORK.into_iter().filter(|_| prefer == Prefer::Shell || self.0.is_empty());
        for name in needed.iter().map(String::as_str).chain(network).collect::<Vec<_>>() {
            if let Some(value) = std::env::var(name).ok().filter(|it| !it.trim().is_empty())
                && (prefer == Prefer::Shell || !self.0.contains_key(name))
            {
                self.0.insert(name.to_owned(), quote(&value));
            }
        }
        self
    }

    pub(super) fn check_has(&self, needed: &[String]) -> Result<(), Stop> {
        let missing = needed.iter().map(String::as_str).filter(|name| !self.0.contains_key(*name));
        match missing.collect::<Vec<_>>().join(", ").as_str() {
            "" => Ok(()),
            names => Err(Stop::credential(format!(
                "the timer needs {names}, which this shell does not have; set that and run this again \
                 (sudo drops variables, unless they are named in --preserve-env=…)"
            ))),
        }
    }

    pub(super) fn to_text(&self) -> String {
        let lines = self.0.iter().map(|(name, value)| format!("{name}={value}\n"));
        std::iter::once(HEADER.to_owned()).chain(lines).collect()
    }
}

/// Inside double quotes, systemd and `sh` have the same four escapes, and both keep a line break.
fn quote(value: &str) -> String {
    let escaped = ['\\', '"', '$', '`']
        .into_iter()
        .fold(value.to_owned(), |text, special| text.replace(special, &format!("\\{special}")));
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_or_typed_is_read_back() {
        let key = quote("-----\nB=\"not a variable\" $x `y` \\\n-----");
        let Secrets(read) =
            Secrets::parse(&format!("{HEADER}A={key}\n#C=off\nexport D=typed\r\nE='a b'\nF=\n"));
        let read: Vec<_> = read.iter().map(|(name, value)| (&**name, &**value)).collect();
        assert_eq!(read, [("A", &*key), ("D", "typed"), ("E", "'a b'")]);
    }
}
