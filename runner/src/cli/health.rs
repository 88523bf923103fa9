//! `runner health`: read the dead man's switch from anywhere.

use serde::Serialize;
use shared::cli::{Exit, Stop, print_json, table};
use shared::record::{Environment, Record, Success};
use shared::say;
use shared::secret::ReadSecret;
use shared::secret::{Secret, UrlSource};
use shared::time::Timestamp;

use super::Global;
use crate::config::base;
use crate::heartbeat::{self, Pulse, Service};
use crate::notify::Notifier;
use crate::notify::alerts::Subject;
use crate::rules::{self, Health};
use crate::store::Store;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The batch [default: all]
    batch: Option<String>,
    /// Whose record to read
    #[arg(long, value_parser = shared::cli::one_of(Environment::ALL), default_value = "prod")]
    environment: Environment,
    /// Ping this URL if every batch is in time, for a monitor that knows no holidays
    #[arg(long, value_name = "URL")]
    ping: Option<String>,
    /// The service behind that URL
    #[arg(long, value_enum, default_value = "url", requires = "ping", value_name = "KIND")]
    ping_kind: Service,
}

#[derive(Serialize)]
struct Finding<'a> {
    batch: &'a str,
    environment: Environment,
    /// `null` if the record cannot be read.
    health: Option<Health>,
    last_success: Option<Success>,
    next_deadline: Option<Timestamp>,
    #[serde(skip)]
    row: [String; 4],
    #[serde(skip)]
    exit: Exit,
}

pub(super) async fn run(args: &Args, global: &Global) -> anyhow::Result<Exit> {
    let config = global.read_config()?;
    let notifier = global.notifier(&config);
    let ping = args.ping.as_ref().map(|url| UrlSource::Written(Secret::new(url)).read(base()));
    let ping = ping.transpose()?;
    let mut findings = Vec::new();
    for batch in config.select(args.batch.as_deref())? {
        findings.push(examine(notifier, Subject { batch, environment: args.environment }).await?);
    }
    if global.json {
        print_json(&findings)?;
    } else {
        let rows = findings.iter().map(|finding| finding.row.clone());
        say!("{}", table(["BATCH", "HEALTH", "LAST SUCCESS", "DEADLINE"], rows));
    }
    let exit = findings.iter().map(|finding| finding.exit).max().unwrap_or_default();
    if let Some(url) = ping.filter(|_| exit == Exit::Done) {
        heartbeat::insist(async || args.ping_kind.ping(&url, Pulse::Success, None).await)
            .await
            .map_err(|why| {
                Stop::failed(format!("the record is in time, but --ping failed: {why}"))
            })?;
    }
    Ok(exit)
}

async fn examine<'a>(notifier: Notifier<'_>, subject: Subject<'a>) -> Result<Finding<'a>, Stop> {
    let Subject { batch, environment } = subject;
    let read = read(notifier, subject).await;
    let record = read.as_ref().ok().and_then(Option::as_ref);
    let health = read.is_ok().then(|| rules::health(record, notifier.clock.now()));
    let (word, exit, alert) = match (&read, health) {
        (Err(stop), _) if stop.exit == Exit::BadInput => return Err(stop.clone()),
        (Err(stop), _) => ("unreadable", stop.exit, Some(subject.unreadable(&stop.message))),
        (_, Some(Health::InTime)) => ("in time", Exit::Done, None),
        (_, Some(Health::Overdue)) => ("overdue", Exit::Failed, Some(subject.overdue(record))),
        _ => ("no success", Exit::Failed, Some(subject.overdue(record))),
    };
    if let Some(alert) = alert {
        let channels = &notifier.config.channels;
        let parts = [&alert.summary, &alert.detail, &alert.hint];
        let [summary, detail, hint] = parts.map(|text| text.get(channels.language()));
        notifier.console.error(format!("{summary}. {detail} {hint}"));
        // With no channel, the alert would only be logged a second time.
        if !channels.is_empty() {
            notifier.alert(&alert).await;
        }
    }
    let last_success = record.and_then(|record| record.last_success.clone());
    let next_deadline = record.and_then(|record| record.next_deadline);
    let show = |at: Option<Timestamp>| at.map(|at| batch.zone.show(at)).unwrap_or_default();
    let finished = show(last_success.as_ref().map(|last| last.finished_at));
    let row = [batch.name.clone(), word.to_owned(), finished, show(next_deadline)];
    Ok(Finding { batch: &batch.name, environment, health, last_success, next_deadline, row, exit })
}

async fn read(notifier: Notifier<'_>, subject: Subject<'_>) -> Result<Option<Record>, Stop> {
    let Subject { batch, environment } = subject;
    let mut store = Store::open(notifier.config, &batch.name, environment, notifier.clock)?;
    Ok(store.read().await?.cloned())
}
