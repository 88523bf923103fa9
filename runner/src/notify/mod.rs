//! Telling people and services. Trouble here is reported, and never changes what became of a run.

pub(crate) mod alerts;
mod issue;
pub(crate) mod next_step;

use anyhow::Context;
pub(crate) use issue::Occasion;
use shared::alert::{Alert, Channel};
use shared::record::Environment;
use shared::time::Clock;

use crate::actions::Console;
use crate::cancellation::to_the_last;
use crate::config::Config;
use crate::heartbeat::{self, Beat};

#[derive(Clone, Copy)]
pub(crate) struct Notifier<'a> {
    pub(crate) config: &'a Config,
    pub(crate) console: Console,
    pub(crate) clock: Clock,
}

impl Notifier<'_> {
    /// Sends to every channel that has not heard. False unless all of them took it.
    pub(crate) async fn alert(self, alert: &Alert) -> bool {
        self.alert_noting(alert, |_| {}).await
    }

    /// The same, with a call of `taken` as soon as a channel has it.
    pub(crate) async fn alert_noting(self, alert: &Alert, taken: impl Fn(&Channel)) -> bool {
        let alert = alerts::inert(alert);
        let sending = self.config.channels.broadcast_noting(&alert, self.clock.now(), taken);
        let Some(failures) = to_the_last(sending).await else {
            self.console.error("the alert had not reached every channel when the time was up");
            return false;
        };
        for (channel, why) in &failures {
            self.console.error(format!("the alert did not reach `{channel}`: {why}"));
        }
        failures.is_empty()
    }

    /// Alerts, and in prod also opens the batch's Issue or adds to it.
    pub(crate) async fn raise(self, batch: &str, environment: Environment, alert: &Alert) {
        tokio::join!(self.alert(alert), self.open_issue(batch, environment, alert, Occasion::News));
    }

    pub(crate) async fn open_issue(
        self,
        batch: &str,
        environment: Environment,
        alert: &Alert,
        occasion: Occasion,
    ) {
        if environment == Environment::Prod
            && let Err(why) = in_time(issue::report(self.config, batch, alert, occasion)).await
        {
            self.console.warning(format!("no Issue tells of this: {why}"));
        }
    }

    /// Closes the batch's Issue. False if none was closed.
    pub(crate) async fn close_issue(self, batch: &str, alert: &Alert) -> bool {
        in_time(issue::close(self.config, batch, alert)).await.unwrap_or_else(|why| {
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
        let Some(failures) = to_the_last(heartbeat::send_all(&self.config.heartbeats, beat)).await
        else {
            return self.console.error("a heartbeat had not been written when the time was up");
        };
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

async fn in_time<T>(request: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    to_the_last(request).await.context("GitHub had not answered when the time was up")?
}
