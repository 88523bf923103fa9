//! `relay sync`

use shared::cli::{Exit, Stop};
use shared::say;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::engine::refresh::{self, Changes};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Read GitHub and show what would change; write and alert nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let (config, clock) = if args.dry_run {
        (Config::load(&global.config)?, args.now.for_reading())
    } else {
        let config = Config::fetching(&global.config, args.now.for_reading().now()).await?;
        config.problems.check()?;
        let clock = args.now.for_writing(&config)?;
        (config, clock)
    };
    if config.sources.is_empty() {
        let file = config.path.display();
        Err(Stop::bad_input(format!("{file} has no source; add [sources.NAME] with an `owner`")))?;
    }
    let changes = refresh::sync(config, clock, args.dry_run).await?;
    let mut outcome = serde_json::to_value(&changes)?;
    outcome["dry_run"] = args.dry_run.into();
    global.print(&outcome, || show(&changes, args.dry_run))?;
    Ok(changes.exit)
}

fn show(changes: &Changes, dry_run: bool) {
    let Changes { jobs, added, changed, removed, left_out, failures, .. } = changes;
    for (word, changes) in [("added", added), ("changed", changed), ("removed", removed)] {
        changes.iter().for_each(|it| say!("{word:9} {}: {}", it.job, it.why));
    }
    for note in left_out {
        say!("{:9} {note}", if note.is_mistake { "mistake" } else { "left out" });
    }
    failures.iter().for_each(|failure| say!("{:9} {failure}", "failed"));
    let plural = if *jobs == 1 { "" } else { "s" };
    let counts = [added, changed, removed].map(Vec::len);
    say!("{jobs} job{plural}: {} added, {} changed, {} removed.", counts[0], counts[1], counts[2]);
    if dry_run {
        say!("Dry run: nothing was written.");
    }
}
