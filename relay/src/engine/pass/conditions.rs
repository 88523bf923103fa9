//! What is wrong with the relay as a whole. It is looked at on every pass, and told now and then.

use std::collections::HashMap;

use relay_core::alerts::{Condition, ledger_lost};
use relay_core::{AlertThrottle, Status};
use shared::alert::Alert;
use shared::cli::Exit;
use shared::time::Timestamp;

use super::Report;
use crate::config::Config;
use crate::engine::Relay;
use crate::github::credential;
use crate::ledger::RelayState;

/// An alert lists this many mistakes; `relay check` has the rest.
const MAX_FINDINGS: usize = 20;

impl Relay {
    /// `cut_off` are the jobs that went together with every channel; `so_far` is what the pass has decided.
    pub(super) fn review(
        &self,
        own: &mut RelayState,
        cut_off: Vec<String>,
        so_far: &Report,
        now: Timestamp,
    ) -> (Exit, Vec<Alert>) {
        let (config, throttle) = (&self.config, &mut own.throttle);
        let mut mistakes: Vec<String> = config.problems.errors().map(ToString::to_string).collect();
        if !cut_off.is_empty() {
            mistakes.push(format!(
                "{} has lost every alert channel and the jobs {}, as if it were cut off; restore it, or add a channel",
                config.path.display(),
                cut_off.join(", ")
            ));
        }
        let mut exit = if mistakes.is_empty() { Exit::Done } else { Exit::BadInput };
        let lost = own.loss.as_mut().filter(|loss| loss.told_at.is_none()).map(|loss| {
            (loss.told_at, exit) = (Some(now), exit.max(Exit::Failed));
            let unknown = so_far.slots.values().filter(|row| row.status() == Status::Unknown);
            ledger_lost(loss.has_pauses, unknown.map(|row| &row.slot))
        });
        let rejected = self.rejected.borrow();
        if !rejected.is_empty() {
            mistakes
                .push("The daemon keeps its last good configuration. In the new one:".to_owned());
            mistakes.extend(rejected.iter().cloned());
        }
        let broken: Vec<&str> = config.broken_jobs.iter().map(String::as_str).collect();
        let (missing, stopped) = missing_credentials(config);

        let alerts = [
            lost,
            tell(throttle, Condition::Config, &mistakes, &broken, now),
            tell(throttle, Condition::Credential, &missing, &stopped, now),
        ];
        let exit = if missing.is_empty() { exit } else { Exit::Credential };
        (exit, alerts.into_iter().flatten().chain(throttle.reminders(now)).collect())
    }

    /// Alerts a condition that is found outside the pass's first transaction, or its end.
    pub(super) async fn report(
        &self,
        condition: Condition,
        findings: &[String],
    ) -> anyhow::Result<()> {
        self.announce(|state, now| tell(&mut state.throttle, condition, findings, &[], now)).await
    }
}

pub(super) fn config_exit(config: &Config) -> Exit {
    if config.problems.has_errors() { Exit::BadInput } else { Exit::Done }
}

fn tell(
    throttle: &mut AlertThrottle,
    condition: Condition,
    findings: &[String],
    jobs: &[&str],
    now: Timestamp,
) -> Option<Alert> {
    if findings.is_empty() {
        return throttle.resolve(&condition.topic(), || condition.recovery(), now);
    }
    let findings = &findings[..findings.len().min(MAX_FINDINGS)];
    findings.iter().for_each(|finding| tracing::error!("{finding}"));
    // Without its digits, a mistake that has only moved to another line is not a new one.
    let words = findings.iter().flat_map(|finding| finding.chars()).filter(|c| !c.is_ascii_digit());
    let cause: String = words.chain(jobs.iter().flat_map(|job| job.chars())).collect();
    throttle.raise(condition.alert(findings, jobs), &cause, now)
}

/// A token or key that is missing or unusable should be heard of now, not on the night that it is needed.
fn missing_credentials(config: &Config) -> (Vec<String>, Vec<&str>) {
    let (mut readable, mut findings, mut jobs) = (HashMap::new(), Vec::new(), Vec::new());
    for job in config.jobs_and_templates() {
        let read = || {
            credential::check(&job.credential, &config.base)
                .map_err(|stop| findings.push(stop.message))
                .is_ok()
        };
        if !*readable.entry(&job.credential).or_insert_with(read) {
            jobs.push(job.name.as_str());
        }
    }
    (findings, jobs)
}
