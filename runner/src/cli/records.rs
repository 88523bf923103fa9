//! `runner health`, `history` and `digest`.

use shared::cli::{Exit, print_json, table};
use shared::record::Environment;
use shared::say;
use shared::secret::{ReadSecret, Secret, UrlSource};
use shared::time::Clock;

use crate::actions::{base, inert};
use crate::heartbeat::Service;
use crate::options::Global;
use crate::report::{digest, health, history};

#[derive(Debug, clap::Args)]
struct Scope {
    /// The batch [default: all]
    batch: Option<String>,
    /// Whose record to read
    #[arg(long, value_parser = shared::cli::one_of(Environment::ALL), default_value = "prod")]
    environment: Environment,
}

#[derive(Debug, clap::Args)]
pub(super) struct HealthArgs {
    #[command(flatten)]
    scope: Scope,
    /// Ping this URL if every batch is in time, for a monitor that knows no holidays
    #[arg(long, value_name = "URL")]
    ping: Option<String>,
    /// The service behind that URL
    #[arg(long, value_enum, default_value = "url", requires = "ping", value_name = "KIND")]
    ping_kind: Service,
}

pub(super) async fn health(args: &HealthArgs, global: &Global) -> anyhow::Result<Exit> {
    let (config, Scope { batch, environment }) = (global.read_config()?, &args.scope);
    let ping = args.ping.as_ref().map(|url| UrlSource::Written(Secret::new(url)).read(base()));
    let ping = ping.transpose()?;
    let findings =
        health::examine_all(global.notifier(&config), batch.as_deref(), *environment).await?;
    if global.json {
        print_json(&findings)?;
    } else {
        let rows = findings.iter().map(|finding| finding.row.clone());
        say!("{}", table(["BATCH", "HEALTH", "LAST SUCCESS", "DEADLINE"], rows));
    }
    let exit = findings.iter().map(|finding| finding.exit).max().unwrap_or_default();
    if let Some(url) = ping.filter(|_| exit == Exit::Done) {
        health::ping(args.ping_kind, &url).await?;
    }
    Ok(exit)
}

#[derive(Debug, clap::Args)]
pub(super) struct HistoryArgs {
    #[command(flatten)]
    scope: Scope,
    /// Show at most this many slots
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
}

pub(super) async fn history(args: &HistoryArgs, global: &Global) -> anyhow::Result<Exit> {
    let (config, Scope { batch, environment }) = (global.read_config()?, &args.scope);
    let mut lines =
        history::lines(&config, batch.as_deref(), *environment, Clock::new(global.now)).await?;
    lines.truncate(args.limit);
    if global.json {
        print_json(&lines)?;
    } else if lines.is_empty() {
        say!("no slot is on record in {environment}");
    } else {
        let header = ["BATCH", "SLOT", "DATE", "STATE", "TOOK", "RUN", "NOTE"];
        say!("{}", table(header, lines.into_iter().map(history::Line::row)));
    }
    Ok(Exit::Done)
}

#[derive(Debug, clap::Args)]
pub(super) struct DigestArgs {
    #[command(flatten)]
    scope: Scope,
    /// Show the digest; send nothing and mark nothing as told
    #[arg(long)]
    dry_run: bool,
}

pub(super) async fn digest(args: &DigestArgs, global: &Global) -> anyhow::Result<Exit> {
    let (config, Scope { batch, environment }) = (global.read_config()?, &args.scope);
    let notifier = global.notifier(&config);
    let digest = digest::collect(notifier, batch.as_deref(), *environment).await?;
    if global.json {
        print_json(&digest.items)?;
    } else if digest.items.is_empty() {
        say!("nothing has failed since the last digest");
    } else {
        say!("{}\n{}", digest.alert.summary.en, inert(&digest.alert.detail.en));
    }
    if !digest.items.is_empty() && !args.dry_run {
        digest.send(notifier).await?;
    }
    Ok(Exit::Done)
}
