//! `runner digest`: one message for everything that failed since the last one.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use shared::alert::Alert;
use shared::cli::{Exit, Stop, print_json};
use shared::record::{Environment, Failure, Failures};
use shared::text::Text;
use shared::{say, text};

use super::Global;
use crate::actions::inert;
use crate::notify::alerts::with_output;
use crate::rules::{Batch, mark_digested};
use crate::store::Store;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The batch [default: all]
    batch: Option<String>,
    /// Whose record to read
    #[arg(long, value_parser = shared::cli::one_of(Environment::ALL), default_value = "prod")]
    environment: Environment,
    /// Show the digest; send nothing and mark nothing as told
    #[arg(long)]
    dry_run: bool,
}

/// One task's failures since the last digest.
#[derive(Serialize)]
struct Item<'a> {
    batch: &'a str,
    task: String,
    count: u64,
    /// As many of them as the record keeps.
    failures: Vec<Failure>,
    #[serde(skip)]
    text: Text,
}

pub(super) async fn run(args: &Args, global: &Global) -> anyhow::Result<Exit> {
    let config = global.read_config()?;
    let notifier = global.notifier(&config);
    let (mut items, mut to_mark) = (Vec::new(), Vec::new());
    for batch in config.select(args.batch.as_deref())? {
        let mut store =
            Store::open_to_write(&config, &batch.name, args.environment, notifier.clock)?;
        let failures = store.read().await?.into_iter().flat_map(|record| &record.failures);
        let mut told = BTreeMap::new();
        for (task, failures) in failures.filter(|(_, it)| it.count > it.digested) {
            items.push(item(batch, task, failures));
            told.insert(task.clone(), failures.count);
        }
        to_mark.extend((!told.is_empty()).then_some((store, told)));
    }
    let alert = alert(&items);
    if global.json {
        print_json(&items)?;
    } else if items.is_empty() {
        say!("nothing has failed since the last digest");
    } else {
        say!("{}\n{}", alert.summary.en, inert(&alert.detail.en));
    }
    if items.is_empty() || args.dry_run {
        return Ok(Exit::Done);
    }
    // Marked only once every channel has it: told twice is better than never.
    if notifier.alert(&alert).await > 0 {
        return Err(
            Stop::failed("the digest did not reach every channel; the next repeats it").into()
        );
    }
    for (mut store, told) in to_mark {
        store.change(|record| mark_digested(record, &told)).await?;
    }
    Ok(Exit::Done)
}

fn item<'a>(batch: &'a Batch, task: &str, all: &Failures) -> Item<'a> {
    let (name, count) = (&batch.name, all.count - all.digested);
    let old = all.recent.len().saturating_sub(usize::try_from(count).unwrap_or(usize::MAX));
    let failures = all.recent[old..].to_vec();
    let mut lines =
        vec![text!("{name}, {task}: {count} failed", "{name} の {task}: {count} 回失敗")];
    lines.extend(failures.iter().map(|failure| {
        let line = format!("- {}: {}", batch.zone.show(failure.at), failure.reason);
        with_output(Text::verbatim(line), Some(failure))
    }));
    Item { batch: name, task: task.to_owned(), count, failures, text: Text::join(&lines, "\n") }
}

fn alert(items: &[Item]) -> Alert {
    let count: u64 = items.iter().map(|item| item.count).sum();
    let failures = items.iter().flat_map(|item| &item.failures);
    let slots: BTreeSet<String> = failures.map(|failure| failure.slot.to_string()).collect();
    Alert {
        kind: "digest".to_owned(),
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
