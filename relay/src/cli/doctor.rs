//! `relay doctor`

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::{Config, Job};
use crate::tools::doctor::{self, Group, Report, Verdict, grouped};

/// With more jobs than this, the checks that passed are only counted.
const FEW_JOBS: usize = 5;
/// Of the subjects of one finding.
const MAX_NAMED: usize = 10;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A job, or a glob in quotes, such as 'acme.billing-*'. The default is every job
    job: Option<String>,
    /// Show the checks that passed even for more than 5 jobs, and name every job of a finding
    #[arg(long)]
    all: bool,
    /// Also send a test through each channel
    #[arg(long)]
    test_alerts: bool,
    /// Restore the timer that `relay install` set up. Nothing on GitHub is changed
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::for_checking(&global.config)?;
    let (job, clock) = (args.job.as_deref(), args.now.for_reading());
    let (report, exit) = doctor::examine(&config, job, args.fix, args.test_alerts, clock).await?;
    global.print(&report, || show(&report, &config.jobs, args.all))?;
    Ok(exit)
}

fn show(Report { findings, fixed, jobs, .. }: &Report, known: &[Job], all: bool) {
    fixed.iter().for_each(|step| say!("{:10}{step}", "fixed"));
    let shows_ok = all || *jobs <= FEW_JOBS;
    // A test that was asked for is worth its line.
    let is_shown = |it: &&Group| shows_ok || it.verdict != Verdict::Ok || it.id == "channel.test";
    grouped(findings, known).iter().filter(is_shown).for_each(|group| show_group(group, all));
    let [ok, warnings, failed, not_made] =
        [Verdict::Ok, Verdict::Warning, Verdict::Failed, Verdict::NotMade]
            .map(|verdict| findings.iter().filter(|finding| finding.verdict == verdict).count());
    let rest = if shows_ok { "" } else { " (--all shows them)" };
    say!("\n{failed} failed, {warnings} with a warning, {not_made} not made, {ok} ok{rest}.");
}

fn show_group(Group { id, verdict, subjects, message, fix }: &Group, all: bool) {
    match subjects[..] {
        [""] => say!("{verdict:10}{id:19}{message}"),
        [subject] => say!("{verdict:10}{id:19}{subject}: {message}"),
        _ => {
            let count = subjects.len();
            let named = if all { count } else { count.min(MAX_NAMED) };
            let more = if named < count { ", …" } else { "" };
            say!("{verdict:10}{id:19}{count} times: {message}");
            say!("{:29}{}{more}", "", subjects[..named].join(", "));
        }
    }
    if !fix.is_empty() {
        say!("{:29}{fix}", "");
    }
}
