//! The report in Prometheus's text format. The names and labels are public.

use std::fmt::{self, Display, Formatter};

use chrono::TimeDelta;
use clap::ValueEnum;
use shared::time::Timestamp;

use super::{JobReport, Kind, Report};

pub(crate) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(crate) struct Metrics<'a>(pub(crate) &'a Report<'a>);

/// A sample's labels, ready to stand between braces, and its value.
type Sample = (String, f64);

impl Display for Metrics<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.of_relay(f)?;
        self.of_jobs(f)
    }
}

impl Metrics<'_> {
    fn of_relay(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        let version = label("version", env!("CARGO_PKG_VERSION"));
        gauge(f, "build_info", "The release, in its label.", [(version, 1.0)])?;
        let needed = (String::new(), f64::from(!report.is_ok()));
        gauge(f, "needs_person", "1 if anything needs a person.", [needed])?;
        let concerns = Kind::value_variants().iter().map(|kind| {
            let count = report.problems.iter().filter(|problem| problem.kind == *kind).count();
            (label("kind", kind), count as f64)
        });
        gauge(f, "concerns", "How many things need a person, by kind.", concerns)?;
        let pass = report.last_pass.map(|at| (String::new(), epoch(at)));
        gauge(f, "last_pass_timestamp_seconds", "When the last pass began.", pass)?;
        let waiting: usize = report.outbox.iter().map(|backlog| backlog.alerts).sum();
        gauge(
            f,
            "outbox_alerts",
            "Alerts that wait for a channel.",
            [(String::new(), waiting as f64)],
        )
    }

    fn of_jobs(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let jobs = &self.0.jobs;
        let mut each = |name, help, value: fn(&JobReport) -> Option<f64>| {
            gauge(f, name, help, jobs.iter().filter_map(|job| Some((job_label(job), value(job)?))))
        };
        each("job_needs_person", "1 if the job is broken or in trouble.", |job| {
            Some(job.state.needs_person().into())
        })?;
        each("job_paused", "1 if the job is paused.", |job| Some(job.pause.is_some().into()))?;
        each("job_next_slot_timestamp_seconds", "When the next slot is due.", |job| {
            job.next.map(epoch)
        })?;
        each("job_last_slot_timestamp_seconds", "When the last slot was due.", |job| {
            Some(epoch(job.last?.slot.at))
        })?;
        each(
            "job_last_slot_lateness_seconds",
            "From the last slot's instant to its sending.",
            |job| job.last?.lateness().map(seconds),
        )?;
        each(
            "job_last_run_duration_seconds",
            "From the start of the last slot's run to its end.",
            |job| Some(seconds(job.last?.run().finished_at? - job.last?.run().started_at?)),
        )?;
        let statuses = jobs.iter().filter_map(|job| {
            Some((format!("{},{}", job_label(job), label("status", job.last?.status())), 1.0))
        });
        gauge(f, "job_last_slot_status", "Where the last slot stands, in its label.", statuses)
    }
}

fn gauge(
    f: &mut Formatter<'_>,
    name: &str,
    help: &str,
    samples: impl IntoIterator<Item = Sample>,
) -> fmt::Result {
    writeln!(f, "# HELP relay_{name} {help}\n# TYPE relay_{name} gauge")?;
    samples.into_iter().try_for_each(|(labels, value)| match labels.as_str() {
        "" => writeln!(f, "relay_{name} {value}"),
        labels => writeln!(f, "relay_{name}{{{labels}}} {value}"),
    })
}

/// Prometheus keeps `job` for the name of the scrape.
fn job_label(job: &JobReport) -> String {
    label("job_name", job.name)
}

/// Values are checked names or our own words, so none needs escaping.
fn label(name: &str, value: impl Display) -> String {
    format!("{name}=\"{value}\"")
}

fn seconds(length: TimeDelta) -> f64 {
    length.num_milliseconds() as f64 / 1000.0
}

fn epoch(at: Timestamp) -> f64 {
    seconds(at - Timestamp::UNIX_EPOCH)
}
