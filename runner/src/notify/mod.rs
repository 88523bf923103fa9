//! Telling people and services. Trouble here is reported, and never changes what became of a run.

pub(crate) mod alerts;
mod issue;

use shared::alert::Alert;
use shared::record::Environment;
use shared::time::Clock;

use crate::actions::Console;
use crate::config::Config;
use crate::heartbeat::{self, Beat};

#[derive(Clone, Copy)]
pub(crate) struct Notifier<'a> {
    pub(crate) config: &'a Config,
    pub(crate) console: Console,
    pub(crate) clock: Clock,
}

impl Notifier<'_> {
    /// Sends to every channel. Gives how many did not take it.
    pub(crate) async fn alert(self, alert: &Alert) -> usize {
        let failures =
            self.config.channels.broadcast(&alerts::inert(alert), self.clock.now()).await;
        for (channel, why) in &failures {
            self.console.error(format!("the alert did not reach `{channel}`: {why}"));
        }
        failures.len()
    }

    /// Alerts, and in prod also opens the batch's Issue or adds to it.
    pub(crate) async fn raise(self, batch: &str, environment: Environment, alert: &Alert) {
        let backstop = async {
            if environment == Environment::Prod
                && let Err(why) = issue::report(self.config, batch, alert).await
            {
                self.console.warning(format!("no Issue tells of this: {why}"));
            }
        };
        tokio::join!(self.alert(alert), backstop);
    }

    /// Closes the batch's Issue. False if none was closed.
    pub(crate) async fn close_issue(self, batch: &str, alert: &Alert) -> bool {
        issue::close(self.config, batch, alert).await.unwrap_or_else(|why| {
            self.console.warning(format!("the batch's Issue, if any, stays open: {why}"));
            false
        })
    }

    /// A secret that was never passed to the step would otherwise show only on the night of a failure.
    pub(crate) fn check_channels(self) {
        for channel in self.config.channels.iter() {
            if let Err(why) = channel.check_secrets() {
                self.console.warning(format!("no alert can reach `{}`: {why}", channel.name()));
            }
        }
    }

    pub(crate) async fn beat(self, beat: &Beat<'_>) {
        let failures = heartbeat::send_all(&self.config.heartbeats, beat).await;
        let lines = failures.iter().map(|(name, why)| format!("heartbeat `{name}`: {why}"));
        let lines: Vec<String> = lines.collect();
        if beat.pulse == heartbeat::Pulse::Start {
            // If it lasts, the finish will say so; one fault makes one alert.
            lines.iter().for_each(|line| self.console.warning(line));
        } else if !lines.is_empty() {
            lines.iter().for_each(|line| self.console.error(line));
            self.alert(&alerts::heartbeat_failed(beat, &lines.join("\n"))).await;
        }
    }
}
