//! `relay doctor`

use serde::Serialize;
use shared::cli::{Exit, print_json};
use shared::say;
use shared::time::Timestamp;

use super::Global;
use super::time::Now;
use crate::config::Config;
use crate::github::Hub;
use crate::tools::doctor::{self, Depth, Finding, Verdict};
use crate::tools::install::{self, Timers};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The default is every job
    job: Option<String>,
    /// Also send a test through each channel
    #[arg(long)]
    test_alerts: bool,
    /// Restore the timer that `relay install` set up. Nothing on GitHub is changed
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    now: Now,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    findings: Vec<Finding>,
    /// What `--fix` did.
    fixed: Vec<String>,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::for_checking(&global.config)?;
    if !config.usable {
        config.problems.check()?;
    }
    let (jobs, clock) = (config.select(args.job.as_deref())?, args.now.for_reading());
    let fixed = if args.fix { fix(&config, clock.now())? } else { Vec::new() };

    let mut findings = doctor::examine_host(&config, clock.now());
    findings.extend(doctor::examine_timer(&config, &Timers::survey(&config), clock.now()));
    let hub = Hub::new(&config, clock);
    findings.extend(doctor::examine_jobs(&config, jobs, &hub, clock, Depth::Full).await);
    if args.test_alerts {
        let channels = config.channels_for(args.job.and(jobs.first()));
        findings.extend(doctor::test_alerts(&channels, clock).await);
    }

    let exit = findings.iter().map(|finding| finding.exit).max().unwrap_or_default();
    let report = Report { ok: exit == Exit::Done, findings, fixed };
    if global.json {
        print_json(&report)?;
    } else {
        show(&report);
    }
    Ok(exit)
}

fn fix(config: &Config, now: Timestamp) -> anyhow::Result<Vec<String>> {
    let timers = Timers::survey(config);
    let findings = doctor::examine_timer(config, &timers, now);
    let has_failed = findings.iter().any(|finding| finding.verdict == Verdict::Failed);
    match timers.installed {
        Some(installed) if has_failed || timers.found.len() > 1 => {
            install::restore(installed.timer, config)
        }
        Some(_) => Ok(Vec::new()),
        None => {
            tracing::warn!("--fix has no timer to restore; set one up with `relay install`");
            Ok(Vec::new())
        }
    }
}

fn show(Report { findings, fixed, .. }: &Report) {
    fixed.iter().for_each(|step| say!("{:10}{step}", "fixed"));
    for Finding { id, verdict, subject, message, fix, .. } in findings {
        let colon = if subject.is_empty() { "" } else { ": " };
        say!("{verdict:10}{id:19}{subject}{colon}{}", message.en);
        if !fix.en.is_empty() {
            say!("{:29}{}", "", fix.en);
        }
    }
    let [ok, warnings, failed, not_made] =
        [Verdict::Ok, Verdict::Warning, Verdict::Failed, Verdict::NotMade]
            .map(|verdict| findings.iter().filter(|finding| finding.verdict == verdict).count());
    say!("\n{failed} failed, {warnings} with a warning, {not_made} not made, {ok} ok.");
}
