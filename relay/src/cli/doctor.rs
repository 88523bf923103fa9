//! `relay doctor`

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::tools::doctor::{self, Finding, Report, Verdict};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A job, or a glob in quotes, such as 'acme.billing-*'. The default is every job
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

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::for_checking(&global.config)?;
    let (job, clock) = (args.job.as_deref(), args.now.for_reading());
    let (report, exit) = doctor::examine(&config, job, args.fix, args.test_alerts, clock).await?;
    global.print(&report, || show(&report))?;
    Ok(exit)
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
