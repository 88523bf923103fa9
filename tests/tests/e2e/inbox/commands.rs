//! `add`, `explain`, `export`, `status` and `token`.

use serde_json::json;

use crate::inbox::{Inbox, counts, request, row};

#[test]
fn explain_gives_each_rows_range_decisions_and_result() {
    let inbox = Inbox::new();
    inbox.add(&request("12:00", "complete", [row("59分前", 1)]));
    let rows = [row("1時間前", 1), row("1時間前", 2), row("2 hours ago", 3), row("先日\n", 4)];
    let answer = inbox.add(&request("13:00", "complete", rows));
    assert_eq!(counts(&answer), [4, 0, 1, 2, 1]);
    let answer = inbox.add(&request(
        "14:30",
        "partial",
        [row("1時間前", 2), row("3時間前", 1), row("?\n", 4)],
    ));

    let explain = format!("explain {}", answer["request"].as_str().unwrap());
    let text = inbox.command(&explain).run().exits(0).stdout;
    let lines: Vec<_> = text.lines().skip(3).collect();
    assert_eq!(
        lines[..4],
        [
            r#"partial fetch of {"grade":"new","target":"a1"} at 2026-07-13T14:30:00Z"#,
            "  watermark 2026-07-13T13:00:00Z, not moved",
            r#"  1. "1時間前" {"price":2}: after 2026-07-13T12:30:00Z up to 2026-07-13T13:30:00Z; boundary; matches no stored row -> added as row 2"#,
            r#"  2. "3時間前" {"price":1}: after 2026-07-13T10:30:00Z up to 2026-07-13T11:30:00Z; old; matches row 1 -> duplicate"#,
        ]
    );
    assert!(lines[4].ends_with("-> unreadable, kept aside") && lines.len() == 5, "{text}");
    let explained = inbox.json(&explain);
    assert_eq!(counts(&explained), counts(&answer));
    assert_eq!(explained["fetches"][0]["rows"][0]["standing"], "boundary");
    inbox.command("explain 0123").run().exits(2).stderr_has("in the last 7d");
}

#[test]
fn export_hands_over_each_row_once() {
    let inbox = Inbox::new();
    let answer = inbox.add(&request("12:00", "complete", [row("44分前", 1200), row("soon", 7)]));
    let first = json!({
        "cursor": 1,
        "key": { "grade": "new", "target": "a1" },
        "when": "44分前",
        "after": "2026-07-13T11:15:00Z",
        "until": "2026-07-13T11:16:00Z",
        "fetched_at": "2026-07-13T12:00:00Z",
        "request": answer["request"],
        "values": { "price": 1200 },
    });
    assert_eq!(inbox.lines("export"), [first]);
    inbox.add(&request("12:10", "complete", [row("1分前", 1200), row("54分前", 1200)]));
    let next = inbox.lines("export --after 1");
    assert_eq!((next.len(), &next[0]["when"]), (1, &json!("1分前")));
    assert!(inbox.lines("export --after 2").is_empty());
    inbox.command("export --after 3").run().exits(2).stderr_has("past the last one, 2");
    assert_eq!(inbox.lines("export --list unreadable")[0]["values"]["price"], 7);
}

#[test]
fn values_come_out_as_they_went_in() {
    let inbox = Inbox::new();
    let values = r#"{"z":12345678901234567890123,"a":0.10}"#;
    inbox.add(&request("12:00", "complete", [row("1分前", 1)]).replace(r#"{"price":1}"#, values));
    inbox.command("export").run().exits(0).stdout_has(values);
}

#[test]
fn csv_keeps_formulas_as_text() {
    let inbox = Inbox::new();
    let values =
        json!({ "=a": "=1+1", "b": " @x", "c": "＝1", "d": -5, "e": "x;=1,\"y\"\n", "f": [1] });
    inbox.add(&request(
        "12:00",
        "complete",
        [json!({ "when": "1分前", "values": values }), row("2分前", 9)],
    ));
    let text = inbox.command("export --format csv").run().exits(0).stdout;
    assert!(text.starts_with('\u{feff}'));
    let mut csv = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let records: Vec<String> = csv
        .records()
        .map(|cells| cells.unwrap().iter().skip(7).collect::<Vec<_>>().join("|"))
        .collect();
    assert_eq!(
        records,
        [
            "key.target|values.=a|values.b|values.c|values.d|values.e|values.f|values.price",
            "a1|'=1+1|' @x|'＝1|-5|x;=1,\"y\"\n|[1]|",
            "a1|||||||9",
        ]
    );
}

#[test]
fn status_tells_nothing_there_from_could_not_look() {
    let inbox = Inbox::new();
    inbox.add(&request("12:00", "complete", []));
    inbox.command("status").run().exits(0).stdout_has("complete, verified empty");
    inbox.add(&request("13:00", "failed", []));
    let status = &inbox.json("status")[0];
    assert_eq!(status["watermark"], "2026-07-13T12:00:00Z");
    assert_eq!(status["last_fetch"]["status"], "failed");
    assert_eq!(status["last_fetch"]["fetched_at"], "2026-07-13T13:00:00Z");
    let periods = inbox.lines("export --list empty");
    assert_eq!((periods.len(), &periods[0]["until"]), (1, &status["watermark"]));
}

#[test]
fn a_token_is_shown_once_and_stored_hashed() {
    let inbox = Inbox::new();
    let issued = inbox.command("token issue collector --scope send").run().exits(0);
    let token = issued.stdout.trim();
    assert!(token.len() > 43 && !issued.stderr.contains(token));
    let file = std::fs::read(inbox.0.path("inbox.db")).unwrap();
    let file = String::from_utf8_lossy(&file);
    assert!(file.contains("collector") && !file.contains(token));

    inbox.command("token list").run().exits(0).stdout_has("collector").never_says(token);
    inbox.command("token issue collector --scope read").run().exits(2).stderr_has("already");
    inbox.command("token revoke").arg(token).run().exits(2).never_says(token);
    inbox.command("token revoke colector").run().exits(2).stderr_has("did you mean `collector`");
    assert!(inbox.json("token revoke collector")["revoked_at"].is_string());
    assert_ne!(inbox.json("token issue collector --scope send")["token"], token);
}

#[test]
fn a_row_that_fits_only_the_other_rounding_is_told_of_and_kept() {
    let inbox = Inbox::new();
    inbox.add(&request("12:00", "complete", [row("5 minutes ago", 1)]));
    let rows = [row("an hour ago", 1), row("an hour ago", 2)];
    let answer = inbox.add(&request("12:50", "complete", rows));
    assert_eq!(counts(&answer), [2, 0, 0, 2, 0]);
    assert!(answer["warning"].as_str().unwrap().contains("`rounding`"), "{answer}");
    let aside = inbox.command("export --list unreadable").run().exits(0).stdout;
    assert!(aside.lines().count() == 1 && aside.contains(r#"{"price":2}"#), "{aside}");
}
