//! Whom the timer runs as, and whether that account can write the ledger.
//!
//! A system service runs as the owner of the ledger's folder. The operator's own commands and the
//! service then write as one account, and the ledger needs no sharing.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{Uid, User, geteuid};
use shared::cli::Stop;

use super::{Kind, Scope, Timer, files, identify};
use crate::config::Config;

pub(super) fn ledger_folder(config: &Config) -> Result<PathBuf, Stop> {
    let ledger = identify(&config.ledger)?;
    Ok(ledger.parent().unwrap_or(&ledger).to_owned())
}

/// The name of the folder's owner.
pub(super) fn owner(folder: &Path) -> Result<String, Stop> {
    owner_id(folder).map(name)
}

fn owner_id(folder: &Path) -> Result<Uid, Stop> {
    folder.metadata().map(|it| Uid::from_raw(it.uid())).map_err(|error| {
        let folder = folder.display();
        Stop::bad_input(format!(
            "the ledger's folder {folder}: {error}; make it, or change `ledger`"
        ))
    })
}

fn name(id: Uid) -> String {
    User::from_uid(id).ok().flatten().map_or_else(|| id.to_string(), |user| user.name)
}

/// Refuses a ledger that another account left behind, as a trial under `sudo` does.
pub(super) fn check(timer: &Timer, config: &Config) -> Result<(), Stop> {
    let folder = ledger_folder(config)?;
    let owner = owner_id(&folder)?;
    let account = match (timer.kind, timer.scope) {
        (Kind::Service | Kind::Timer, Scope::System) => owner,
        // Unconfined, root writes anywhere.
        _ if geteuid().is_root() => return Ok(()),
        _ => geteuid(),
    };
    let side = config.ledger.with_added_extension("d");
    let written = files::list(&side, "").into_iter().filter(|it| it.extension().is_none());
    // One that a group may write is taken to be shared on purpose.
    let is_foreign = |path: &Path| {
        path.metadata().is_ok_and(|it| it.uid() != account.as_raw() && it.mode() & 0o022 == 0)
    };
    let mut paths = [folder, config.ledger.clone(), side.clone()].into_iter().chain(written);
    let Some(path) = paths.find(|path| is_foreign(path)) else { return Ok(()) };
    let (path, account) = (path.display(), name(account));
    Err(Stop::bad_input(format!(
        "the timer would run as {account}, who cannot write {path}; give it to that account with `chown -R`"
    )))
}
