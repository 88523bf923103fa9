//! Every act of a person on a job. Each is checked, written and logged here, whoever asks for it.
//!
//! An act is a method of [`Control`]. It returns what happened, and the caller prints that.

mod ack;
pub(crate) mod backfill;
pub(crate) mod cancel;
mod known;
mod logs;
mod look;
pub(crate) mod many;
mod needs;
pub(crate) mod pause;
pub(crate) mod recover;
mod redo;
pub(crate) mod send;
mod show;
pub(crate) mod skip;
mod slots;
mod wait;

use std::sync::Arc;

use relay_core::Source;
use shared::record::Record;
use shared::time::{Clock, Timestamp};

use super::{Driver, Relay};
use crate::config::{Config, Job};
use crate::github::{Clients, Observer};
use crate::ledger::{Ledger, Steering};

/// One person steering one job.
pub(crate) struct Control<'a> {
    pub(crate) config: &'a Arc<Config>,
    pub(crate) job: &'a Job,
    pub(crate) clock: Clock,
    /// Who the history names.
    pub(crate) user: Option<String>,
    /// Whether a slot may be sent without what it needs of the jobs in `after`.
    pub(crate) force: bool,
}

impl Control<'_> {
    /// Adds the act to the history. Call it inside the transaction of its change.
    fn log(
        &self,
        ledger: &Ledger,
        command: &str,
        note: String,
        at: Timestamp,
    ) -> anyhow::Result<()> {
        let (job, command, user) = (self.job.name.clone(), command.to_owned(), self.user.clone());
        Ok(ledger.put_steering(&Steering { at, job, command, note, user })?)
    }

    fn relay(&self) -> anyhow::Result<Relay> {
        Relay::open(Arc::clone(self.config), self.clock, Driver::Command)
    }

    /// The job's record. If it cannot be read, the ledger alone decides.
    async fn record(&self) -> Source<Option<Record>> {
        let record =
            Observer::new(&Clients::new(self.config, self.clock), None).record(self.job).await;
        record
            .failure()
            .inspect(|failure| tracing::warn!("cannot read the record: {}", failure.what));
        record
    }
}
