//! The shell around [`relay_core`]: it commits what a decision says, and then performs it.

mod chores;
mod conditions;
mod courier;
mod emergency;
mod heartbeat;
mod self_check;
mod work;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub(crate) use emergency::guarded;
use shared::alert::Alert;
use shared::cli::Exit;
use shared::schedule::Due;
use shared::slot::Slot;
use shared::time::{Clock, Timestamp};
use tokio::sync::{Mutex, watch};
use work::Work;

use crate::config::{Config, Job};
use crate::github::Hub;
use crate::ledger::Ledger;
use relay_core::{Event, Pass, SlotRow, Step};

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
    pub(crate) hub: Hub,
    pub(crate) clock: Clock,
    driver: Driver,
    /// By followed job, held while it is polled. Else each pass would queue more behind a slow GitHub.
    polling: HashMap<String, Mutex<()>>,
    /// The mistakes of a newer file that the daemon would not take up.
    pub(crate) rejected: RefCell<Vec<String>>,
}

/// What a pass did.
#[derive(Debug, Default)]
pub(crate) struct Report {
    /// The slots that changed, as they stand now.
    pub(crate) slots: BTreeMap<Slot, SlotRow>,
    pub(crate) alerts: Vec<Alert>,
    /// How each job's sending ended: a retry that gets through undoes the failure before it.
    exits: HashMap<String, Exit>,
    /// What is wrong with the relay as a whole.
    condition: Exit,
}

impl Report {
    pub(crate) fn exit(&self) -> Exit {
        self.exits.values().copied().fold(self.condition, Exit::max)
    }

    fn add(&mut self, job: &Job, step: &mut Step) {
        self.slots.extend(step.rows.drain(..).map(|row| (row.slot.clone(), row)));
        self.alerts.append(&mut step.alerts);
        self.exits.extend(step.exit.map(|exit| (job.name.clone(), exit)));
    }
}

impl Relay {
    pub(crate) fn open(config: Arc<Config>, clock: Clock, driver: Driver) -> anyhow::Result<Self> {
        if !config.usable {
            config.problems.check()?;
        }
        let (ledger, hub) = (Ledger::open(&config.ledger)?, Hub::new(&config, clock));
        let followed = config.jobs.iter().filter(|job| job.follow.is_some());
        let polling = followed.map(|job| (job.name.clone(), Mutex::default())).collect();
        Ok(Self { config, ledger, hub, clock, driver, polling, rejected: RefCell::default() })
    }

    /// One pass: send what is due, follow what was sent, deliver alerts, and then the chores.
    pub(crate) async fn pass(&self) -> anyhow::Result<Report> {
        let report = self.drive(|work| work.begin_pass()).await?;
        self.chores().await?;
        if report.exit() == Exit::Done && self.can_be_heard()? {
            self.beat().await?;
        }
        Ok(report)
    }

    /// Sends one slot as a pass would, with its retries and alerts. `check` runs while no one else
    /// can change the ledger, and may refuse.
    pub(crate) async fn send_by_hand(
        &self,
        job: &Job,
        due: Due,
        check: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<Report> {
        self.drive(|work| {
            work.commit(|work, now| {
                check()?;
                let row = self.ledger.slot(&job.slot(due.at))?;
                work.decide(job, Event::ByHand { due, before: row.as_ref() }, now)
            })
        })
        .await
    }

    /// Looks once at one job's followed slots.
    pub(crate) async fn follow(&self, job: &Job) -> anyhow::Result<Report> {
        self.drive(|work| work.begin_poll(job)).await
    }

    /// Does the work that `begin` starts, while the couriers deliver what it has to tell.
    async fn drive<'a>(
        &'a self,
        begin: impl FnOnce(&mut Work<'a>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Report> {
        let (news, listener) = watch::channel(courier::GATHER);
        let mut work = Work::new(self, news);
        begin(&mut work)?;
        let (report, delivered) = tokio::join!(work.finish(), self.deliver(listener));
        delivered.and(report)
    }
}

/// What a pass would decide now. Nothing is written, and nothing is sent.
pub(crate) fn preview(config: &Config, now: Timestamp) -> anyhow::Result<Report> {
    let ledger = Ledger::open_to_read(&config.ledger)?;
    let (mut states, previous) = (ledger.job_states()?, ledger.files.last_pass());
    let mut report = Report { condition: conditions::config_exit(config), ..Report::default() };
    report.alerts = relay_core::reconcile_jobs(&config.job_list(), &mut states).alerts;
    for job in &config.jobs {
        let mut state = states.remove(&job.name).unwrap_or_default();
        let pass = Pass {
            previous,
            alone: false,
            timer_may_be_early: true,
            old_schedule: config.old_schedule(job, &state),
            pace: None,
        };
        report.add(job, &mut relay_core::decide(job, &mut state, Event::Pass(pass), now));
    }
    Ok(report)
}
