//! What every pass works with.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use shared::time::Clock;
use tokio::sync::{Mutex, watch};

use crate::config::Config;
use crate::github::Clients;
use crate::ledger::Ledger;

/// What starts the passes.
#[derive(Clone, Debug)]
pub(crate) enum Driver {
    /// A timer, or a person.
    Command,
    /// The daemon. Once the flag is set, passes finish the requests under way and wait for nothing else.
    Daemon { stopping: watch::Receiver<bool> },
}

/// A configuration, with its ledger and its clients. Passes may overlap on one.
pub(crate) struct Relay {
    pub(crate) config: Arc<Config>,
    pub(crate) ledger: Ledger,
    pub(crate) clients: Clients,
    pub(crate) clock: Clock,
    pub(super) driver: Driver,
    /// By followed job, held while it is polled. Else each pass would queue more behind a slow GitHub.
    pub(super) polling: HashMap<String, Mutex<()>>,
    /// The mistakes of a newer file that the daemon would not take up.
    pub(crate) rejected: RefCell<Vec<String>>,
}

impl Relay {
    pub(crate) fn open(config: Arc<Config>, clock: Clock, driver: Driver) -> anyhow::Result<Self> {
        config.check_usable()?;
        let ledger = Ledger::open(&config.ledger)?;
        let clients = Clients::new(&config, clock).keeping_tokens_in(ledger.files.folder());
        let followed = config.jobs.iter().filter(|job| job.follow.is_some());
        let polling = followed.map(|job| (job.name.clone(), Mutex::default())).collect();
        Ok(Self { config, ledger, clients, clock, driver, polling, rejected: RefCell::default() })
    }
}
