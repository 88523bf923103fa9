//! The SQLite file: its version, several writers, and a process that dies.

use dispatch_tests::{Signal, wait_until};
use rusqlite::Connection;

use crate::inbox::{Inbox, counts, request, row};

#[test]
fn a_newer_or_foreign_file_is_refused_untouched() {
    let [newer, foreign, text] = [(); 3].map(|()| Inbox::new());
    let alter = |inbox: &Inbox, sql| {
        Connection::open(inbox.0.path("inbox.db")).unwrap().execute_batch(sql).unwrap();
    };
    newer.add(&request("11:00", "complete", []));
    alter(&newer, "PRAGMA user_version = 999");
    alter(&foreign, "CREATE TABLE slots (id)");
    text.0.write("inbox.db", "Somebody's notes, in the wrong place.");
    for (inbox, why) in [(newer, "newer relay"), (foreign, "not an inbox"), (text, "not an inbox")]
    {
        let bytes = || std::fs::read(inbox.0.path("inbox.db")).unwrap();
        let before = bytes();
        inbox
            .command("add -")
            .stdin(request("12:00", "complete", []))
            .run()
            .exits(2)
            .stderr_has(why);
        assert!(bytes() == before);
    }
}

#[test]
fn processes_that_start_an_inbox_at_once_add_each_row_once() {
    let inbox = Inbox::new();
    let writers: Vec<_> = (1..=6)
        .map(|minute| {
            let rows = vec![row(&format!("{minute}分前"), 1); 50];
            inbox
                .command("add - --json")
                .stdin(request(&format!("12:0{minute}"), "partial", rows))
                .spawn()
        })
        .collect();
    let added: u64 =
        writers.into_iter().map(|writer| counts(&writer.wait().exits(0).json())[1]).sum();
    assert_eq!((added, inbox.lines("export").len()), (50, 50));
}

#[test]
fn a_killed_request_leaves_all_or_nothing_and_can_be_sent_again() {
    const ROWS: usize = 4000;
    let inbox = Inbox::new();
    inbox.add(&request("11:00", "complete", []));
    // Far more than SQLite's cache, so that the log is written to well before the commit.
    let row = serde_json::json!({ "when": "1分前", "values": { "note": "x".repeat(2000) } });
    inbox.0.write("big.json", request("12:00", "complete", vec![row; ROWS]));

    let mut writer = inbox.command("add big.json").spawn();
    let is_writing =
        || std::fs::metadata(inbox.0.path("inbox.db-wal")).is_ok_and(|log| log.len() > 0);
    wait_until("the write has begun", || is_writing() || !writer.is_running());
    writer.stop(Signal::SIGKILL);

    let (rows, status) = (inbox.lines("export").len(), inbox.json("status"));
    let state = (rows, status[0]["watermark"].as_str().unwrap());
    assert!(
        matches!(state, (0, "2026-07-13T11:00:00Z") | (ROWS, "2026-07-13T12:00:00Z")),
        "{state:?}"
    );
    assert_eq!(inbox.json("add big.json")["added"], ROWS - rows);
}
