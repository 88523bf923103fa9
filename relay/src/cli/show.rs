//! `relay show`

use std::sync::Arc;

use shared::cli::{Exit, table};
use shared::say;
use shared::text::Language;
use shared::zone::Zone;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::status::detail::{Detail, What};
use crate::engine::status::words;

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
    let control = args.now.control(&config, &args.job)?;
    let detail = control.show(args.date.as_deref()).await?;
    if let Some(why) = &detail.unread {
        tracing::warn!("this may be out of date: {why}");
    }
    global.print(&detail, || print(&detail, control.job.zone()))?;
    Ok(Exit::Done)
}

fn print(detail: &Detail, zone: &Zone) {
    let status = detail
        .status
        .map_or_else(|| "no trace of it".to_owned(), |it| words::status(it, Language::En));
    let colon = if detail.note.is_empty() { "" } else { ": " };
    say!("{}  {status}{colon}{}", detail.slot, detail.note);
    let needs = detail.waits_for.describe().en;
    if !detail.note.contains(&needs) {
        say!("It needs {needs}.");
    }
    detail.run_url.iter().for_each(|url| say!("{url}"));
    detail.repair.iter().for_each(|repair| say!("{}", repair.note));
    let moments = detail
        .timeline
        .iter()
        .map(|moment| [zone.local(moment.at).format("%F %T").to_string(), describe(&moment.what)]);
    say!("\n{}", table([zone.name(), "EVENT"], moments));
    if !detail.tasks.is_empty() {
        let tasks = detail.tasks.iter().map(|task| {
            [task.name.clone(), task.state.to_string(), task.reason.clone().unwrap_or_default()]
        });
        say!("\n{}", table(["TASK", "STATE", "WHY"], tasks));
    }
    detail.next.iter().for_each(|next| say!("\nNext: {next}"));
}

fn describe(what: &What) -> String {
    match what {
        What::Due => "due".to_owned(),
        What::Sent => "sent".to_owned(),
        What::Started => "started".to_owned(),
        What::TaskFailed { task, reason } => format!("`{task}` failed: {reason}"),
        What::Resumed => "taken up again".to_owned(),
        What::Ended { status } => words::status(*status, Language::En),
        What::Steered { command, note, user } => {
            let by = user.as_ref().map(|user| format!(" by {user}")).unwrap_or_default();
            format!("{command}{by}{}{note}", if note.is_empty() { "" } else { ": " })
        }
    }
}
