//! The configuration, the ledger, the heartbeat and the calendars.

use shared::cli::{Exit, Stop};
use shared::text;
use shared::time::Timestamp;

use crate::config::{Config, Job, coverage_warning};
use crate::tools::doctor::finding::{Check, Finding};

pub(in crate::tools::doctor) fn config(config: &Config) -> Vec<Finding> {
    let (check, fix) = (|| Check::new("config.valid", ""), "Fix the file, then: relay check");
    let errors = config.problems.errors();
    let mut findings: Vec<Finding> =
        errors.map(|error| check().failed(error.to_string(), fix).exits(Exit::BadInput)).collect();
    findings.extend(config.problems.warnings().map(|it| check().warning(it.to_string(), fix)));
    if findings.is_empty() {
        findings.push(check().ok(format!("{} is valid", config.path.display())));
    }
    findings
}

pub(in crate::tools::doctor) fn ledger(config: &Config, error: Option<String>) -> Finding {
    let check = Check::new("ledger.readable", "");
    match error {
        None => check.ok(format!("{} can be read, or is yet to be made", config.ledger.display())),
        Some(error) => check.failed(
            error,
            "Run this as the ledger's owner. If the file is damaged, restore it from a backup.",
        ),
    }
}

/// The URL is not fetched: that would tell the monitor that a pass had ended.
pub(in crate::tools::doctor) fn heartbeat(read: Option<Result<(), Stop>>) -> Finding {
    let check = Check::new("heartbeat.source", "");
    match read {
        Some(Ok(())) => check.ok("the heartbeat's URL can be read"),
        Some(Err(stop)) => {
            check.failed(stop.message, "Put the monitor's URL there.").exits(stop.exit)
        }
        None => check.warning(
            "there is no heartbeat, so the relay cannot tell anyone that it has stopped",
            "Set `heartbeat` to a monitor's URL, or watch the batch with `runner health`.",
        ),
    }
}

pub(in crate::tools::doctor) fn coverage(job: &Job, now: Timestamp) -> Option<Finding> {
    let check = Check::new("calendar.coverage", job.schedule.rule().calendar.as_ref()?);
    let fix = text!(
        "Then see the coming slots with: relay plan",
        "その後 relay plan で今後のスロットを確認してください。"
    );
    Some(match (coverage_warning(job, now), job.schedule.covered_until()) {
        (None, None) => check.ok("it covers every year"),
        (None, Some(last)) => check.ok(format!("its holidays are known until {last}")),
        (Some(what), Some(last)) if last < job.zone().date(now) => {
            check.failed(what, fix).alerted("ended")
        }
        (Some(what), _) => check.warning(what, fix).alerted("ending"),
    })
}
