//! Where a record is kept, and the compare-and-swap loop that changes it.

mod file;
mod github;
mod pace;
mod swap;

use std::time::Duration;

use pace::Pace;
use shared::batch::{GitHubKeys, StateKeys};
use shared::cli::Stop;
use shared::record::{self, Environment, Record};
use shared::skips::{self, Skips};
use shared::time::Clock;
use swap::{Fault, Snapshot, Swap};
use tokio::time::{Instant, sleep, sleep_until};

use crate::cancellation;
use crate::config::Config;
use crate::rules::Change;

/// The waits after a request that failed, in milliseconds. Then the store counts as down.
const BACKOFF: [u64; 6] = [250, 500, 1000, 2000, 4000, 8000];
/// A secondary rate limit lasts about a minute. A longer one is not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
/// After a cancellation.
const LONGEST_WAIT_IN_A_HURRY: Duration = Duration::from_secs(1);
/// How long lost swaps and stale reads may go on. A read can be stale for ten seconds or more.
const CONTENTION: Duration = Duration::from_secs(45);
/// The waits, in milliseconds, before something that a stale read may hide is taken for absent.
const SECOND_LOOKS: [u64; 4] = [500, 1000, 2000, 4000];

enum Backend {
    File(file::File),
    GitHub(Box<github::Branch>),
    /// The record lasts as long as the process.
    None,
}

/// One batch's record in one environment.
pub(crate) struct Store {
    backend: Backend,
    seen: Option<Snapshot>,
    /// Whether `seen` is the best that is known. After our own write it beats any read.
    is_fresh: bool,
    /// Whether the skips are to be read with the record.
    wants_skips: bool,
    skips_file: String,
    skips: Skips,
    second_looks: usize,
    pace: Pace,
    has_write_in_doubt: bool,
}

impl Store {
    pub(crate) fn open(
        config: &Config,
        batch: &str,
        environment: Environment,
        clock: Clock,
    ) -> Result<Self, Stop> {
        let name = record::path(batch, environment);
        let backend = match &state(config) {
            StateKeys::Github(keys) => {
                Backend::GitHub(Box::new(github::Branch::open(keys, name, clock)?))
            }
            StateKeys::File { path } => Backend::File(file::File::new(path, &name)),
            StateKeys::None {} => Backend::None,
        };
        Ok(Self {
            backend,
            seen: None,
            is_fresh: false,
            wants_skips: false,
            skips_file: skips::path(batch, environment),
            skips: Skips::default(),
            second_looks: 0,
            pace: Pace::default(),
            has_write_in_doubt: false,
        })
    }

    /// Like [`Self::open`], for a command that may write: a set clock must not reach real state.
    pub(crate) fn open_to_write(
        config: &Config,
        batch: &str,
        environment: Environment,
        clock: Clock,
    ) -> Result<Self, Stop> {
        if clock.is_set()
            && let StateKeys::Github(keys) = state(config)
            && !crate::actions::api_url(&keys)?.is_loopback()
        {
            return Err(Stop::bad_input(
                "--now would put a made-up time into the real record; it needs [state] to be a \
                 file, or on loopback",
            ));
        }
        Self::open(config, batch, environment, clock)
    }

    pub(crate) fn keeps_nothing(&self) -> bool {
        matches!(self.backend, Backend::None)
    }

    /// The record as last read or written.
    pub(crate) fn record(&self) -> Option<&Record> {
        self.seen.as_ref().map(|seen| &seen.record)
    }

    /// Whether a write was sent that GitHub may have taken without saying so.
    pub(crate) fn has_write_in_doubt(&self) -> bool {
        self.has_write_in_doubt
    }

    pub(crate) async fn read(&mut self) -> Result<Option<&Record>, Stop> {
        self.change(|_| Change::Settled(())).await?;
        Ok(self.record())
    }

    /// Reads the record, and gives the skips beside it. Relays write those, so a folder has none.
    pub(crate) async fn read_with_skips(&mut self) -> Result<Skips, Stop> {
        self.wants_skips = true;
        self.read().await?;
        Ok(std::mem::take(&mut self.skips))
    }

    /// Waits, so that the next read may show what the last did not. False once that is futile.
    pub(crate) async fn look_again(&mut self) -> bool {
        let can_be_stale = matches!(self.backend, Backend::GitHub(_));
        let Some(wait) = SECOND_LOOKS.get(self.second_looks).filter(|_| can_be_stale) else {
            return false;
        };
        tokio::select! {
            () = sleep(Duration::from_millis(*wait)) => {}
            () = cancellation::wait() => return false,
        }
        self.second_looks += 1;
        self.is_fresh = false;
        true
    }

    /// Drives `rule` until it is settled; see [`crate::rules`].
    pub(crate) async fn change<T>(
        &mut self,
        rule: impl FnMut(Option<&Record>) -> Change<T>,
    ) -> Result<T, Stop> {
        // Dropping a write is no worse than losing its reply.
        cancellation::briefly(self.drive(rule)).await.unwrap_or_else(|| {
            Err(Stop::failed("the run was cancelled while the record was out of reach"))
        })
    }

    async fn drive<T>(
        &mut self,
        mut rule: impl FnMut(Option<&Record>) -> Change<T>,
    ) -> Result<T, Stop> {
        let (mut backoff, mut contended, mut rounds) = (BACKOFF.into_iter(), None, 0);
        loop {
            let round = self.round(&mut rule).await;
            let is_hurried = cancellation::has_come().await;
            let wait = match round {
                Ok(Round::Settled(result)) => return Ok(result),
                Ok(Round::Written) => continue,
                Ok(Round::Contended(why)) => {
                    tracing::debug!("reading the record again: {why}");
                    if contended.get_or_insert_with(Instant::now).elapsed() > CONTENTION {
                        return Err(Stop::failed(format!("the record cannot be changed: {why}")));
                    }
                    rounds += 1;
                    Duration::from_millis(fastrand::u64(10..=25 << rounds.min(7)))
                }
                Err(Fault::Lasting(stop)) => return Err(stop),
                Err(Fault::Passing { why, wait }) => {
                    let usual = backoff.next().map(Duration::from_millis);
                    let wait = usual.map(|usual| wait.unwrap_or_default().max(usual));
                    let longest = if is_hurried { LONGEST_WAIT_IN_A_HURRY } else { LONGEST_WAIT };
                    let Some(wait) = wait.filter(|wait| *wait <= longest) else {
                        return Err(Stop::failed(format!("the record is out of reach: {why}")));
                    };
                    tracing::warn!("trying the record again: {}", crate::actions::inert(why));
                    wait
                }
            };
            tokio::select! {
                () = sleep(wait) => {}
                () = cancellation::wait(), if !is_hurried => {}
            }
        }
    }

    async fn round<T>(
        &mut self,
        rule: &mut impl FnMut(Option<&Record>) -> Change<T>,
    ) -> Result<Round<T>, Fault> {
        if !self.is_fresh {
            match &self.backend {
                Backend::File(file) => self.seen = file.read().map_err(Fault::Lasting)?,
                Backend::GitHub(branch) => self.seen = branch.read().await?,
                Backend::None => {}
            }
            let checked = self.record().map_or(Ok(()), Record::check_consistency);
            checked.map_err(|why| Fault::Lasting(Stop::failed(why)))?;
        }
        if let (true, Backend::GitHub(branch)) = (self.wants_skips, &self.backend) {
            (self.skips, self.wants_skips) = (branch.read_skips(&self.skips_file).await?, false);
        }
        self.is_fresh = false;
        let record = match rule(self.record()) {
            Change::Settled(result) => {
                self.is_fresh = true;
                return Ok(Round::Settled(result));
            }
            Change::Stale if matches!(self.backend, Backend::GitHub(_)) => {
                return Ok(Round::Contended("it is absent, or older than it was".to_owned()));
            }
            Change::Stale => {
                let stop = Stop::failed("the record was deleted or replaced during this run");
                return Err(Fault::Lasting(stop));
            }
            Change::Write(record) => *record,
        };
        let old = self.seen.as_ref().map(|seen| seen.version.as_str());
        let swap = match &mut self.backend {
            Backend::File(file) => file.swap(old, &record).map_err(Fault::Lasting)?,
            Backend::GitHub(branch) => {
                tokio::select! {
                    () = sleep_until(self.pace.book(Instant::now())) => {}
                    () = cancellation::wait() => {}
                }
                let was_in_doubt = std::mem::replace(&mut self.has_write_in_doubt, true);
                let swap = branch.swap(old, &record).await;
                self.has_write_in_doubt =
                    was_in_doubt || matches!(swap, Err(Fault::Passing { .. }));
                swap?
            }
            Backend::None => Swap::Took { version: String::new() },
        };
        Ok(match swap {
            Swap::Took { version } => {
                (self.seen, self.is_fresh) = (Some(Snapshot { record, version }), true);
                Round::Written
            }
            Swap::Lost { why } => Round::Contended(why),
        })
    }
}

fn state(config: &Config) -> StateKeys {
    config.file.state.clone().unwrap_or(StateKeys::Github(GitHubKeys::default()))
}

enum Round<T> {
    Settled(T),
    Written,
    Contended(String),
}
