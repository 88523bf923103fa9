//! The choices of one installation. They are recorded in a file, so that it can be restored or removed.

use std::fmt;
use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, ensure};
use nix::unistd::{User, geteuid};
use serde::{Deserialize, Serialize};
use shared::cli::Stop;
use shared::text::sanitize;
use shared::time::Clock;

use super::files;

const VERSION: u32 = 1;
/// Leaves room under systemd's limit on a unit's name.
const MAX_NAME_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// A systemd service that runs `relay daemon`
    Service,
    /// A systemd timer that runs `relay tick` each minute
    Timer,
    /// A crontab line that runs `relay tick` each minute
    Cron,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    System,
    User,
}

impl Scope {
    fn base(self) -> Option<PathBuf> {
        let from_xdg = || std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
        match self {
            Self::System => Some("/etc".into()),
            Self::User => from_xdg()
                .filter(|folder| folder.is_absolute())
                .or_else(|| Some(std::env::home_dir()?.join(".config"))),
        }
    }

    /// Where its systemd looks for units.
    pub(super) fn units(self) -> Option<PathBuf> {
        let folder = if self == Self::System { "systemd/system" } else { "systemd/user" };
        Some(self.base()?.join(folder))
    }

    /// Where records and secrets are kept.
    pub(crate) fn folder(self) -> Option<PathBuf> {
        Some(self.base()?.join("relay"))
    }
}

/// Safe as it stands in a file's name, a unit and a crontab.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(String);

impl Default for Name {
    fn default() -> Self {
        Self("relay".to_owned())
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
        match starts_well && name.chars().all(is_plain) && name.len() <= MAX_NAME_BYTES {
            true => Ok(Self(name.to_owned())),
            false => Err(format!(
                "`{}` cannot name a timer; use up to {MAX_NAME_BYTES} letters, digits, `-` and `_`, as in relay-payroll",
                sanitize(name)
            )),
        }
    }
}

shared::text::string_conversions!(Name);

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Timer {
    pub(crate) name: Name,
    pub(crate) kind: Kind,
    pub(crate) scope: Scope,
    /// That of [`Scope::folder`].
    #[serde(skip)]
    pub(crate) folder: PathBuf,
    pub(crate) program: PathBuf,
    /// As [`identify`] gives it.
    pub(crate) config: PathBuf,
    pub(crate) listen: Option<SocketAddr>,
    /// Variables to pass on besides those that the configuration names.
    pub(crate) variables: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Record<T> {
    version: u32,
    timer: T,
}

/// One spelling for a file, which need not exist. If it is itself a link, that is kept, as
/// relative paths start at the link's folder.
pub(crate) fn identify(path: &Path) -> Result<PathBuf, Stop> {
    let path = std::path::absolute(path)
        .map_err(|error| Stop::bad_input(format!("{}: {error}", path.display())))?;
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    Ok(real().unwrap_or(path))
}

impl Timer {
    /// Every timer that is recorded for this user or for the system.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let folders = [Scope::User, Scope::System].into_iter().filter_map(Scope::folder);
        let paths = folders.flat_map(|folder| files::list(&folder, ".install.json"));
        paths.filter_map(|path| {
            Self::read(&path).inspect_err(|error| tracing::warn!("{error:#}")).ok().flatten()
        })
    }

    pub(super) fn read(path: &Path) -> anyhow::Result<Option<Self>> {
        let Some(text) = files::read(path)? else { return Ok(None) };
        let parse = || {
            let Record::<serde::de::IgnoredAny> { version, .. } = serde_json::from_str(&text)?;
            ensure!(version <= VERSION, "a newer release wrote it; upgrade relay");
            let Record::<Self> { timer, .. } = serde_json::from_str(&text)?;
            Ok(Some(Self { folder: path.parent().unwrap_or(path).to_owned(), ..timer }))
        };
        parse().with_context(|| format!("cannot read {}", path.display()))
    }

    pub(super) fn save(&self) -> anyhow::Result<Option<String>> {
        let text = serde_json::to_string_pretty(&Record { version: VERSION, timer: self })?;
        files::put(&self.record_path(), &(text + "\n"), files::PUBLIC)
    }

    /// Notes that it was started just now, and so cannot have made a pass yet.
    pub(super) fn touch(&self) -> std::io::Result<()> {
        File::open(self.record_path())?.set_modified(Clock::System.now().into())
    }

    pub(super) fn record_path(&self) -> PathBuf {
        self.folder.join(format!("{}.install.json", self.name))
    }

    pub(crate) fn secrets_path(&self) -> PathBuf {
        self.folder.join(format!("{}.env", self.name))
    }

    /// The program's arguments.
    pub(super) fn arguments(&self) -> Result<Vec<String>, Stop> {
        let command = if self.kind == Kind::Service { "daemon" } else { "tick" };
        let listen = self.listen.iter().flat_map(|it| ["--listen".to_owned(), it.to_string()]);
        let fixed = [command, "--config", plain(&self.config)?].map(str::to_owned);
        Ok(fixed.into_iter().chain(listen).collect())
    }

    pub(crate) fn check_may_change(&self) -> Result<(), Stop> {
        match self.scope == Scope::System && !geteuid().is_root() {
            true => Err(Stop::bad_input(format!("{self} is the system's; run this as root"))),
            false => Ok(()),
        }
    }

    /// A user's systemd ends with the last session, unless the user lingers.
    pub(crate) fn stops_at_logout(&self) -> bool {
        let lingers =
            |user: User| fs::exists(format!("/var/lib/systemd/linger/{}", user.name)).ok();
        self.scope == Scope::User
            && self.kind != Kind::Cron
            && User::from_uid(geteuid()).ok().flatten().and_then(lingers) == Some(false)
    }

    pub(crate) fn where_to_look(&self) -> String {
        match (self.kind, self.scope) {
            (Kind::Cron, _) => "see that cron is running, and read its log and mail".to_owned(),
            (_, Scope::System) => format!("read `journalctl -u {}`", self.name),
            (_, Scope::User) => format!("read `journalctl --user -u {}`", self.name),
        }
    }
}

impl fmt::Display for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Service => write!(f, "{}.service", self.name),
            Kind::Timer => write!(f, "{}.timer", self.name),
            Kind::Cron => write!(f, "the crontab line `{}`", self.name),
        }
    }
}

/// A path as text. Units and crontabs go by lines, and crons disagree on what a backslash means.
pub(super) fn plain(path: &Path) -> Result<&str, Stop> {
    let text = path.to_str().filter(|text| !text.contains(|c: char| c.is_control() || c == '\\'));
    text.ok_or_else(|| {
        Stop::bad_input(format!(
            "{} holds a backslash, a control character or bytes that are not UTF-8, which a timer cannot carry; move it",
            sanitize(&path.to_string_lossy())
        ))
    })
}
