//! `relay logs`

use std::sync::Arc;

use shared::cli::Exit;
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    job: String,
    /// A local date, a slot id or an instant; without it, the latest slot
    date: Option<String>,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Arc::new(Config::load_usable(&global.config)?);
    let logs = args.now.control(&config, &args.job)?.logs(args.date.as_deref()).await?;
    global.print(&logs, || {
        say!("{}  {}", logs.slot, logs.url);
        for job in &logs.jobs {
            say!("\n== {}: {}", job.name, job.conclusion.as_deref().unwrap_or("not ended"));
            let none = "GitHub has no log of it: one comes when a job ends, and expires in time.";
            say!("{}", job.log.as_deref().unwrap_or(none).trim_end());
        }
        if logs.jobs.is_empty() {
            say!("The run has started no job. Its page says why.");
        }
    })?;
    Ok(if logs.jobs.iter().any(|job| job.log.is_some()) { Exit::Done } else { Exit::Failed })
}
