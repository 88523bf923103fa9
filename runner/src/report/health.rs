//! `runner health`: read the dead man's switch from anywhere.

use serde::Serialize;
use shared::alert::{Alert, AlertKind};
use shared::cli::{Exit, Stop};
use shared::record::{Environment, Record, Success};
use shared::skips::Skips;
use shared::text;
use shared::time::Timestamp;
use shared::verdict::recovery_form;

use crate::heartbeat::{self, Pulse, Service};
use crate::notify::Notifier;
use crate::notify::alerts::Subject;
use crate::rules::{self, Health};
use crate::store::Store;

#[derive(Serialize)]
pub(crate) struct Finding<'a> {
    batch: &'a str,
    environment: Environment,
    /// `null` if the record cannot be read.
    health: Option<Health>,
    last_success: Option<Success>,
    next_deadline: Option<Timestamp>,
    #[serde(skip)]
    pub(crate) row: [String; 4],
    #[serde(skip)]
    pub(crate) exit: Exit,
}

/// Reads each batch's record, and alerts where it is not in time.
pub(crate) async fn examine_all<'a>(
    notifier: Notifier<'a>,
    batch: Option<&str>,
    environment: Environment,
) -> Result<Vec<Finding<'a>>, Stop> {
    let mut findings = Vec::new();
    for batch in notifier.config.select(batch)? {
        findings.push(examine(notifier, Subject { batch, environment }).await?);
    }
    Ok(findings)
}

pub(crate) async fn ping(service: Service, url: &url::Url) -> Result<(), Stop> {
    let sent =
        heartbeat::with_retries(async || service.ping(url, Pulse::Success, None).await).await;
    sent.map_err(|why| Stop::failed(format!("the record is in time, but --ping failed: {why}")))
}

async fn examine<'a>(notifier: Notifier<'_>, subject: Subject<'a>) -> Result<Finding<'a>, Stop> {
    let Subject { batch, environment } = subject;
    let read = read(notifier, subject).await;
    let none = (None, Skips::default());
    let (record, skips) = read.as_ref().unwrap_or(&none);
    let record = record.as_ref();
    let next_deadline = record.and_then(|record| rules::deadline(batch, record, skips));
    let overdue = subject.overdue(record, next_deadline, notifier.clock.now());
    let health = read.is_ok().then(|| rules::health(batch, record, skips, notifier.clock.now()));
    let (word, exit, alert) = match (&read, health) {
        (Err(stop), _) if stop.exit == Exit::BadInput => return Err(stop.clone()),
        (Err(stop), _) => ("unreadable", stop.exit, Some(subject.unreadable(&stop.message))),
        (_, Some(Health::InTime)) => ("in time", Exit::Done, None),
        (_, Some(Health::Overdue)) => ("overdue", Exit::Failed, Some(overdue)),
        (_, Some(Health::Failed)) => ("failed", Exit::Failed, undone(subject, record, overdue)),
        _ => ("no success", Exit::Failed, Some(overdue)),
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
    let show = |at: Option<Timestamp>| at.map(|at| batch.zone.show(at)).unwrap_or_default();
    let finished = show(last_success.as_ref().map(|last| last.finished_at));
    let row = [batch.name.clone(), word.to_owned(), finished, show(next_deadline)];
    Ok(Finding { batch: &batch.name, environment, health, last_success, next_deadline, row, exit })
}

fn undone(subject: Subject<'_>, record: Option<&Record>, overdue: Alert) -> Option<Alert> {
    let slot = &record?.last_success.as_ref()?.slot;
    let claim = record?.claims.iter().find(|claim| claim.slot.at == slot.at)?;
    let form = recovery_form(slot, subject.environment);
    Some(Alert {
        kind: AlertKind::RecoveryFailed,
        summary: text!("{slot} is not done any more", "{slot} が未完了に戻っています"),
        detail: text!(
            "It had succeeded, but a recovery of it did not.",
            "一度成功しましたが、その後のリカバリーが成功していません。"
        ),
        hint: text!(
            "See `runner history`, then run the workflow by hand with {form}.",
            "`runner history` を確認し、ワークフローを {form} で手動実行してください。"
        ),
        slots: vec![slot.to_string()],
        link: claim.holder.run_url.clone(),
        ..overdue
    })
}

async fn read(
    notifier: Notifier<'_>,
    subject: Subject<'_>,
) -> Result<(Option<Record>, Skips), Stop> {
    let Subject { batch, environment } = subject;
    let mut store = Store::open(notifier.config, &batch.name, environment, notifier.clock)?;
    let skips = store.read_with_skips().await?;
    Ok((store.record().cloned(), skips))
}
