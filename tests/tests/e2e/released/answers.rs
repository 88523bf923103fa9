//! Each reporting command says of the release's files what the release said.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Upgraded;
use super::compare::assert_keeps;

fn ask_again(name: &str, also_free: &[&str]) {
    let site = Upgraded::new();
    let answers = site.json(&format!("answers/{name}.json"));
    assert_ne!(answers, json!([]));
    for old in answers.as_array().unwrap() {
        let line = old["command"].as_str().unwrap();
        let output = site.command(line).run().exits(old["exit"].as_i64().unwrap() as i32);
        let (form, new) = if old.get("json").is_some() {
            ("json", output.json())
        } else if old.get("lines").is_some() {
            ("lines", output.stdout.lines().map(|it| it.parse::<Value>().unwrap()).collect())
        } else {
            ("text", output.stdout.into())
        };
        assert_keeps(line, &old[form], &new, also_free);
    }
}

/// A slot's `note` is stored in the ledger, so here it must come back word for word.
#[test]
fn the_ledger_reads_the_same() {
    ask_again("relay", &[]);
}

#[test]
fn what_would_be_sent_is_the_same() {
    ask_again("previews", &["note"]);
}

#[test]
fn the_records_read_the_same() {
    ask_again("runner", &["note"]);
}

#[test]
fn the_inbox_reads_the_same() {
    ask_again("inbox", &[]);
}

#[test]
fn the_ledger_has_a_slot_in_each_of_the_twenty_statuses() {
    let history = Upgraded::new().command("relay history --limit 100 --json").run().exits(0).json();
    let statuses = history.as_array().unwrap().iter().filter_map(|line| line["status"].as_str());
    assert_eq!(BTreeSet::from_iter(statuses).len(), 20);
}
