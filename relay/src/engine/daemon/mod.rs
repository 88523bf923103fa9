//! The resident relay: the pass of `tick`, begun on the second. Passes overlap as ticks may, so one
//! that waits on a retry never holds up the next slot.

mod ledger_file;
mod reload;
mod timer;

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use ledger_file::LedgerFile;
pub(crate) use reload::load;
use reload::{Loaded, Watch};
use sd_notify::NotifyState;
use shared::cli::Stop;
use shared::time::{Clock, Span, Timestamp};
use timer::{Next, Timer};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::config::Config;
use crate::engine::pass::{SelfCheck, alert_failure, catching_panic, guarded};
use crate::engine::{Driver, Relay, view};
use crate::github::CONNECTIONS;
use crate::ledger::Ledger;

/// On SIGTERM, requests under way get this long: their time-out, and a little for the alert.
const DRAIN: Duration = Duration::from_secs(20);
/// How often files are looked at and the watchdog is fed.
const FILE_CHECK: Duration = Duration::from_millis(400);
/// Between tries at a calendar that a new configuration lacks.
const DOWNLOAD_PAUSE: Duration = Duration::from_secs(60);

/// At most one future, which waits for ever while there is none.
type Single<T> = FuturesUnordered<LocalBoxFuture<'static, T>>;

struct Daemon {
    relay: Rc<Relay>,
    driver: Driver,
    self_check: SelfCheck,
    timer: Timer,
    watch: Watch,
    files_checked: Instant,
    in_force: watch::Sender<Arc<Config>>,
    running: FuturesUnordered<LocalBoxFuture<'static, ()>>,
    /// A reload under way. It may download a calendar, which no slot should wait for.
    loading: Single<Result<Loaded, Stop>>,
    /// Kept apart from the passes, since it is worth neither queueing nor waiting for at the end.
    warming: Single<()>,
}

/// Runs until SIGTERM or SIGINT. `serve` starts whatever shows the configuration in force.
pub(crate) async fn run(
    Loaded { config, watch }: Loaded,
    clock: Clock,
    self_check: SelfCheck,
    serve: impl FnOnce(watch::Receiver<Arc<Config>>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (stop, stopping) = watch::channel(false);
    let (config, driver) = (Arc::new(config), Driver::Daemon { stopping });
    let in_force = watch::Sender::new(Arc::clone(&config));
    let start = || {
        let relay = Relay::open(Arc::clone(&config), clock, driver.clone())?;
        serve(in_force.subscribe())?;
        Ok((relay, LedgerFile::at(&config.ledger)?))
    };
    let (relay, ledger_file) = alerting(&config, clock, start()).await?;
    let mut daemon = Daemon {
        relay: Rc::new(relay),
        driver,
        self_check,
        timer: Timer::default(),
        watch,
        files_checked: Instant::now(),
        in_force,
        running: FuturesUnordered::new(),
        loading: Single::new(),
        warming: Single::new(),
    };
    tracing::info!(jobs = config.jobs.len(), "started");
    drop(config);
    notify(NotifyState::Ready);

    let end = loop {
        if let Err(error) = ledger_file.check() {
            break Err(error);
        }
        let length = daemon.act(clock);
        tokio::select! {
            () = tokio::time::sleep(length) => {}
            Some(()) = daemon.running.next() => {}
            Some(()) = daemon.warming.next() => {}
            Some(loaded) = daemon.loading.next() => daemon.apply(loaded),
            _ = hangup.recv() => daemon.reload(),
            _ = terminate.recv() => break Ok(()),
            _ = interrupt.recv() => break Ok(()),
        }
    };

    notify(NotifyState::Stopping);
    // Left unpolled, it could keep a lock that a dispatch waits for.
    daemon.warming.clear();
    stop.send_replace(true);
    if tokio::time::timeout(DRAIN, daemon.running.count()).await.is_err() {
        tracing::warn!("stopping with work unfinished; the next pass takes it up from the ledger");
    }
    tracing::info!("stopped");
    alerting(&daemon.relay.config, clock, end).await
}

/// Starting or stopping well says nothing of the passes, so it tells of no recovery.
async fn alerting<T>(
    config: &Config,
    clock: Clock,
    outcome: anyhow::Result<T>,
) -> anyhow::Result<T> {
    if let Err(error) = &outcome {
        alert_failure(config, clock, error).await;
    }
    outcome
}

impl Daemon {
    /// Begins what is due, and says how long to sleep.
    fn act(&mut self, clock: Clock) -> Duration {
        if self.files_checked.elapsed() >= FILE_CHECK {
            self.files_checked = Instant::now();
            notify(NotifyState::Watchdog);
            if self.watch.has_changed() {
                self.reload();
            }
        }
        self.take_up_findings();
        loop {
            let relay = Rc::clone(&self.relay);
            match self.timer.poll(clock.now()) {
                Next::Pass => self.running.push(pass(relay, self.self_check).boxed_local()),
                Next::WarmUp(at) => self.warming = single(warm_up(relay, at)),
                Next::Sleep(length) => return Span(length).to_std(),
            }
        }
    }

    /// Of a refresh by the daemon or by `relay sync`. It reads no file, so it also works while an edit
    /// is turned down.
    fn take_up_findings(&mut self) {
        match self.relay.with_newer_findings() {
            Ok(None) => {}
            Ok(Some(relay)) => {
                tracing::info!(jobs = relay.config.jobs.len(), "took up what the sources found");
                self.put_in_force(relay);
                self.timer.fire_now();
            }
            // The pass meets the same ledger, and alerts.
            Err(error) => tracing::debug!("cannot take up what the sources found: {error:#}"),
        }
    }

    fn put_in_force(&mut self, relay: Relay) {
        self.in_force.send_replace(Arc::clone(&relay.config));
        self.relay = Rc::new(relay);
    }

    fn reload(&mut self) {
        self.watch.acknowledge();
        let (path, now) = (self.relay.config.path.clone(), self.relay.clock.now());
        self.loading = single(async move { load(&path, now).await });
    }

    /// Passes under way finish on the configuration that they began with.
    fn apply(&mut self, loaded: Result<Loaded, Stop>) {
        let clock = self.relay.clock;
        let next =
            loaded.map_err(|stop| vec![stop.message]).and_then(|Loaded { config, watch }| {
                // Also when it is turned down: the mistake may be fixed in one of its calendar files.
                self.watch = watch;
                if let Err(mistakes) =
                    reload::may_replace(&self.relay.config, &config, clock.is_set())
                {
                    self.loading = single(download_missing(config, clock));
                    return Err(mistakes);
                }
                Relay::open(Arc::new(config), clock, self.driver.clone())
                    .map_err(|error| vec![format!("{error:#}")])
            });
        match next {
            Ok(relay) => {
                tracing::info!(jobs = relay.config.jobs.len(), "reloaded the configuration");
                self.put_in_force(relay);
            }
            Err(mistakes) => drop(self.relay.rejected.replace(mistakes)),
        }
        self.timer.fire_now();
    }
}

fn single<T>(future: impl Future<Output = T> + 'static) -> Single<T> {
    Single::from_iter([future.boxed_local()])
}

/// No pass downloads for a configuration that was turned down, so a calendar that was slow or away
/// just then would keep it out for good. The copy's arrival is a changed file, whose reload ends this.
async fn download_missing<Never>(config: Config, clock: Clock) -> Never {
    loop {
        config.calendars.fetch_missing(clock.now()).await;
        tokio::time::sleep(DOWNLOAD_PAUSE).await;
    }
}

async fn pass(relay: Rc<Relay>, self_check: SelfCheck) {
    let pass = async {
        // The folder beside the ledger may be cleared away at any time, and only opening makes it.
        if relay.ledger.files.last_pass().is_none() {
            Ledger::open(&relay.config.ledger)?;
        }
        relay.pass(self_check).await
    };
    match guarded(&relay.config, relay.clock, pass).await {
        Ok(report) => report
            .slots
            .values()
            .for_each(|row| tracing::info!(slot = %row.slot, "{}", view::outcome(row))),
        Err(error) => return tracing::error!("the pass failed: {error:#}"),
    }
    if let Err(error) = catching_panic(relay.refresh_in_background()).await {
        tracing::error!("the refresh failed: {error:#}");
        alert_failure(&relay.config, relay.clock, &error).await;
    }
}

/// A connection carries one request at a time, so each slot needs its own.
async fn warm_up(relay: Rc<Relay>, at: Timestamp) {
    let due = relay
        .config
        .jobs
        .iter()
        .filter(|job| job.schedule.entries(at - TimeDelta::seconds(1), at).next().is_some());
    join_all(due.take(CONNECTIONS).map(|job| relay.clients.warm_up(job))).await;
}

/// Outside systemd this does nothing.
fn notify(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}
