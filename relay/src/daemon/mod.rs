//! The resident relay: the pass of `tick`, begun on the second. Passes overlap as ticks may, so one
//! that waits on a retry never holds up the next slot.

mod alarm;
mod reload;

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alarm::{Alarm, Cue};
use chrono::TimeDelta;
use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
pub(crate) use reload::load;
use reload::{Loaded, Watch};
use sd_notify::NotifyState;
use shared::cli::Stop;
use shared::time::{Clock, Span, Timestamp};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::config::Config;
use crate::decide::BURST;
use crate::pass::{Driver, Relay, guarded};
use crate::view;

/// On SIGTERM, requests under way get this long: their time-out, and a little for the alert.
const DRAIN: Duration = Duration::from_secs(20);
/// How often files are looked at and the watchdog is fed.
const HOUSEKEEPING: Duration = Duration::from_millis(400);

struct Daemon {
    relay: Rc<Relay>,
    driver: Driver,
    alarm: Alarm,
    watch: Watch,
    kept_house: Instant,
    in_force: watch::Sender<Arc<Config>>,
    running: FuturesUnordered<LocalBoxFuture<'static, ()>>,
    /// A reload under way. It may download a calendar, which no slot should wait for.
    loading: FuturesUnordered<LocalBoxFuture<'static, Result<Loaded, Stop>>>,
}

/// Runs until SIGTERM or SIGINT. `serve` starts whatever shows the configuration in force.
pub(crate) async fn run(
    Loaded { config, watch }: Loaded,
    clock: Clock,
    serve: impl FnOnce(watch::Receiver<Arc<Config>>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (stop, stopping) = watch::channel(false);
    let (config, driver) = (Arc::new(config), Driver::Daemon { stopping });
    let in_force = watch::Sender::new(Arc::clone(&config));
    let start = async {
        let relay = Relay::open(Arc::clone(&config), clock, driver.clone())?;
        serve(in_force.subscribe())?;
        Ok(relay)
    };
    let relay = Rc::new(guarded(&config, clock, start).await?);
    let (alarm, running, loading) = Default::default();
    let mut daemon = Daemon {
        relay,
        driver,
        alarm,
        watch,
        kept_house: Instant::now(),
        in_force,
        running,
        loading,
    };
    tracing::info!(jobs = config.jobs.len(), "started");
    drop(config);
    notify(NotifyState::Ready);

    loop {
        let length = daemon.act(clock);
        tokio::select! {
            () = tokio::time::sleep(length) => {}
            Some(()) = daemon.running.next() => {}
            Some(loaded) = daemon.loading.next() => daemon.take_up(loaded),
            _ = hangup.recv() => daemon.reload(),
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        }
    }

    notify(NotifyState::Stopping);
    stop.send_replace(true);
    if tokio::time::timeout(DRAIN, daemon.running.count()).await.is_err() {
        tracing::warn!("stopping with work unfinished; the next pass takes it up from the ledger");
    }
    tracing::info!("stopped");
    Ok(())
}

impl Daemon {
    /// Begins what is due, and says how long to sleep.
    fn act(&mut self, clock: Clock) -> Duration {
        if self.kept_house.elapsed() >= HOUSEKEEPING {
            self.kept_house = Instant::now();
            notify(NotifyState::Watchdog);
            if self.watch.has_changed() {
                self.reload();
            }
        }
        loop {
            let relay = Rc::clone(&self.relay);
            match self.alarm.cue(clock.now()) {
                Cue::Pass => self.running.push(pass(relay).boxed_local()),
                Cue::WarmUp(at) => self.running.push(warm_up(relay, at).boxed_local()),
                Cue::Sleep(length) => return Span(length).to_std(),
            }
        }
    }

    fn reload(&mut self) {
        self.watch.acknowledge();
        let (path, now) = (self.relay.config.path.clone(), self.relay.clock.now());
        self.loading.clear();
        self.loading.push(async move { load(&path, now).await }.boxed_local());
    }

    /// Passes under way finish on the configuration that they began with.
    fn take_up(&mut self, loaded: Result<Loaded, Stop>) {
        let clock = self.relay.clock;
        let next =
            loaded.map_err(|stop| vec![stop.message]).and_then(|Loaded { config, watch }| {
                // Also when it is turned down: the mistake may be mended in one of its calendar files.
                self.watch = watch;
                reload::may_replace(&self.relay.config, &config, clock.is_set())?;
                Relay::open(Arc::new(config), clock, self.driver.clone())
                    .map_err(|error| vec![format!("{error:#}")])
            });
        match next {
            Ok(relay) => {
                tracing::info!(jobs = relay.config.jobs.len(), "reloaded the configuration");
                self.in_force.send_replace(Arc::clone(&relay.config));
                self.relay = Rc::new(relay);
            }
            Err(mistakes) => drop(self.relay.rejected.replace(mistakes)),
        }
        self.alarm.ring_now();
    }
}

async fn pass(relay: Rc<Relay>) {
    match guarded(&relay.config, relay.clock, relay.pass()).await {
        Ok(report) => report
            .slots
            .values()
            .for_each(|row| tracing::info!(slot = %row.slot, "{}", view::outcome(row))),
        Err(error) => tracing::error!("the pass failed: {error:#}"),
    }
}

async fn warm_up(relay: Rc<Relay>, at: Timestamp) {
    let mut seen = HashSet::new();
    let due = relay
        .config
        .jobs
        .iter()
        .filter(|job| job.schedule.entries(at - TimeDelta::seconds(1), at).next().is_some());
    let one_each = due.filter(|job| seen.insert((&job.credential, &job.repo))).take(BURST);
    join_all(one_each.map(|job| relay.hub.warm_up(job))).await;
}

/// Outside systemd this does nothing.
fn notify(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}
