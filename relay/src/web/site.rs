//! What the routes share, and their ways into the engine.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use relay_core::SlotRow;
use shared::slot::Slot;
use shared::text::Language;
use shared::time::Clock;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, watch};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::access::Access;
use super::refusal::Refusal;
use super::tickets::Tickets;
use crate::config::Config;
use crate::engine::control::Control;
use crate::engine::status::detail::Detail;
use crate::engine::status::{Contents, Report};
use crate::ledger::Ledger;

/// The daemon makes a pass every half minute; four lost in a row mean that it is stuck.
pub(super) const LONGEST_SILENCE: TimeDelta = TimeDelta::minutes(2);
/// After this, a slot's page goes by the ledger alone.
const GITHUB_TIME: Duration = Duration::from_secs(6);
/// A page that is left open must not use up the token's requests.
const DETAIL_KEPT: Duration = Duration::from_secs(60);

pub(super) struct Site {
    pub(super) access: Access,
    pub(super) clock: Clock,
    pub(super) tickets: Tickets,
    config: watch::Receiver<Arc<Config>>,
    /// Held while a report is made. A request that times out in its queue costs nothing.
    reporting: Arc<Mutex<()>>,
    details: Mutex<HashMap<Slot, KeptDetail>>,
}

struct KeptDetail {
    read_at: Instant,
    /// It is good only while the ledger still says this.
    row: Option<SlotRow>,
    detail: Option<Arc<Detail>>,
}

impl Site {
    pub(super) fn new(access: Access, config: watch::Receiver<Arc<Config>>, clock: Clock) -> Self {
        let (tickets, reporting, details) = Default::default();
        Self { access, clock, tickets, config, reporting, details }
    }

    /// A clone, since a borrow would hold up a reload.
    pub(super) fn config(&self) -> Arc<Config> {
        Arc::clone(&self.config.borrow())
    }

    /// Opens the ledger afresh, so that a server at rest holds no memory.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        answer: impl FnOnce(&Config, &Ledger) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (turn, config) = (Arc::clone(&self.reporting).lock_owned().await, self.config());
        let read = spawn_blocking(move || {
            let _turn = turn;
            answer(&config, &Ledger::open_to_read(&config.ledger)?)
        });
        read.await.map_err(anyhow::Error::from)?
    }

    pub(super) async fn with_report<T: Send + 'static>(
        &self,
        language: Language,
        answer: impl FnOnce(Report, &Ledger) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let clock = self.clock;
        self.read(move |config, ledger| {
            let contents = Contents::read(ledger, config)?.expecting_passes(LONGEST_SILENCE);
            answer(Report::new(config, &contents, clock.now(), language), ledger)
        })
        .await
    }

    /// Runs `act` on a thread of its own, to its end even if the browser leaves.
    pub(super) async fn control<T: Send + 'static>(
        &self,
        job: &str,
        user: Option<&str>,
        act: impl AsyncFnOnce(Control<'_>) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (config, clock) = (self.config(), self.clock);
        let (job, user) = (job.to_owned(), user.map(str::to_owned));
        let acting = spawn_blocking(move || {
            let job = config.job(&job).map_err(|_| Refusal::NotFound)?;
            Handle::current().block_on(act(Control {
                config: &config,
                job,
                clock,
                user,
                force: false,
            }))
        });
        acting.await.map_err(anyhow::Error::from)?
    }

    /// What GitHub adds to the ledger's `row`. `None` if it did not answer in time.
    pub(super) async fn detail(
        &self,
        slot: &Slot,
        row: &Option<SlotRow>,
    ) -> Result<Option<Arc<Detail>>, Refusal> {
        let Ok(mut kept) = timeout(GITHUB_TIME, self.details.lock()).await else { return Ok(None) };
        kept.retain(|_, it| it.read_at.elapsed() < DETAIL_KEPT);
        if let Some(found) = kept.get(slot).filter(|it| it.row == *row) {
            return Ok(found.detail.clone());
        }
        let id = slot.to_string();
        let detail = self.control(&slot.job, None, async move |control| {
            Ok(timeout(GITHUB_TIME, control.show(Some(&id))).await.ok().transpose()?.map(Arc::new))
        });
        let detail = detail.await?;
        let fresh =
            KeptDetail { read_at: Instant::now(), row: row.clone(), detail: detail.clone() };
        kept.insert(slot.clone(), fresh);
        Ok(detail)
    }
}
