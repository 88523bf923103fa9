//! `runner digest`: one message for everything that failed since the last one.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use shared::alert::{Alert, AlertKind};
use shared::batch::Batch;
use shared::cli::Stop;
use shared::record::{Environment, Failure, Failures};
use shared::text;
use shared::text::Text;

use crate::notify::Notifier;
use crate::notify::alerts::with_output;
use crate::rules::mark_digested;
use crate::store::Store;

/// One task's failures since the last digest.
#[derive(Serialize)]
pub(crate) struct Item<'a> {
    batch: &'a str,
    task: String,
    count: u64,
    /// As many of them as the record keeps.
    failures: Vec<Failure>,
    #[serde(skip)]
    text: Text,
}

pub(crate) struct Digest<'a> {
    pub(crate) items: Vec<Item<'a>>,
    pub(crate) alert: Alert,
    /// Each record, with the counts that this digest tells of.
    to_mark: Vec<(Store, BTreeMap<String, u64>)>,
}

pub(crate) async fn collect<'a>(
    notifier: Notifier<'a>,
    batch: Option<&str>,
    environment: Environment,
) -> Result<Digest<'a>, Stop> {
    let (mut items, mut to_mark) = (Vec::new(), Vec::new());
    for batch in notifier.config.select(batch)? {
        let mut store =
            Store::open_to_write(notifier.config, &batch.name, environment, notifier.clock)?;
        let failures = store.read().await?.into_iter().flat_map(|record| &record.failures);
        let mut told = BTreeMap::new();
        for (task, failures) in failures.filter(|(_, it)| it.count > it.digested) {
            items.push(item(batch, task, failures));
            told.insert(task.clone(), failures.count);
        }
        to_mark.extend((!told.is_empty()).then_some((store, told)));
    }
    Ok(Digest { alert: alert(&items), items, to_mark })
}

impl Digest<'_> {
    /// Marks the failures only once every channel has them: told twice is better than never.
    pub(crate) async fn send(self, notifier: Notifier<'_>) -> Result<(), Stop> {
        if !notifier.alert(&self.alert).await {
            return Err(Stop::failed(
                "the digest did not reach every channel; the next repeats it",
            ));
        }
        for (mut store, told) in self.to_mark {
            store.change(|record| mark_digested(record, &told)).await?;
        }
        Ok(())
    }
}

fn item<'a>(batch: &'a Batch, task: &str, all: &Failures) -> Item<'a> {
    let (name, count) = (&batch.name, all.count - all.digested);
    let old = all.recent.len().saturating_sub(usize::try_from(count).unwrap_or(usize::MAX));
    let failures = all.recent[old..].to_vec();
    let mut lines =
        vec![text!("{name}, {task}: {count} failed", "{name} の {task}: {count} 回失敗")];
    lines.extend(failures.iter().map(|failure| {
        let when = Text::verbatim(format!("- {}", batch.zone.show(failure.at)));
        with_output(Text::join([&when, &Text::of_note(&failure.reason)], ": "), Some(failure))
    }));
    Item { batch: name, task: task.to_owned(), count, failures, text: Text::join(&lines, "\n") }
}

fn alert(items: &[Item]) -> Alert {
    let count: u64 = items.iter().map(|item| item.count).sum();
    let failures = items.iter().flat_map(|item| &item.failures);
    let slots: BTreeSet<String> = failures.map(|failure| failure.slot.to_string()).collect();
    Alert {
        kind: AlertKind::Digest,
        topic: "runner/digest".to_owned(),
        summary: text!(
            "Task failures since the last digest: {count}",
            "前回のダイジェスト以降のタスクの失敗: {count} 件"
        ),
        detail: Text::join(items.iter().map(|item| &item.text), "\n"),
        hint: text!(
            "`runner history` shows which slots are still incomplete.",
            "未完了の回は `runner history` で確認できます。"
        ),
        slots: slots.into_iter().collect(),
        ..Alert::default()
    }
}
