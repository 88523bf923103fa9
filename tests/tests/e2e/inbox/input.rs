//! The configuration, and requests as they really come.

use serde_json::json;

use crate::inbox::{Inbox, counts, request, row};

#[test]
fn only_the_inboxs_own_settings_are_read() {
    let inbox = Inbox::new();
    let config = "timezone = 'Asia/Tokyo'\n[jobs.daily]\nrepo = 5\n[inbox]\npath = 'feeds.db'\n";
    inbox.0.write("etc/relay.toml", config);
    inbox.0.write("page.json", request("12:00", "complete", [row("2026/7/13 20:30", 1)]));
    inbox.command("add page.json --config etc/relay.toml").run().exits(0).stdout_has("added 1");
    assert!(inbox.0.exists("etc/feeds.db"));
    assert_eq!(
        inbox.lines("export --config etc/relay.toml")[0]["until"],
        "2026-07-13T11:30:59.999Z"
    );

    let inbox = Inbox::with_config("[inbox]\nslak = '1m'\n");
    inbox.command("status").run().exits(2).stderr_has("relay.toml:2: inbox.slak");
}

#[test]
fn a_request_reads_the_same_however_it_was_written() {
    let inbox = Inbox::new();
    inbox.add(&request(
        "12:00",
        "partial",
        [json!({ "when": "44分前", "values": { "a": 1200, "b": "円" } })],
    ));
    let typed = "\u{feff}{\"fetches\": [{\r\n\"rows\": [{\"values\": {\r\n\"b\": \"\\u5186\",\r\n\"a\": 1.2e3},
        \"when\": \"４５分前\"}], \"status\": \"Partial\", \"fetched_at\": \"2026-07-13 21:01:00+09:00\",
        \"key\": {\"Grade\": \"NEW \", \"target\": \"a1\"}}]}\r\n";
    assert_eq!(counts(&inbox.add(typed)), [1, 0, 1, 0, 0]);
    assert_eq!(counts(&inbox.add(&typed.replace("+09:00", "+0900"))), [1, 0, 1, 0, 0]);
    assert_eq!(inbox.json("status")[0]["last_fetch"]["fetched_at"], "2026-07-13T12:01:00Z");
}

#[test]
fn a_row_without_a_time_is_kept_aside() {
    let rows = [json!(null), json!(1_783_900_800), json!("")];
    let rows = rows.map(|when| json!({ "when": when, "values": {} }));
    let request = request("12:00", "complete", rows.into_iter().chain([json!({ "values": {} })]));
    assert_eq!(counts(&Inbox::new().add(&request)), [4, 0, 0, 0, 4]);
}

#[test]
fn a_bad_request_is_refused_whole_with_its_place() {
    let inbox = Inbox::new();
    let sound = request("12:00", "complete", [row("1分前", 1), row("2分前", 2)]);
    let deep = format!("{}{}", "[".repeat(20_000), "]".repeat(20_000));
    let cases = [
        (
            "complete",
            "complet",
            "fetches[0].status: `complet` is not a status; did you mean `complete`?",
        ),
        (
            "2026-07-13",
            "8026-07-13",
            "fetches[0].fetched_at: 8026-07-13T12:00:00Z is in the future",
        ),
        ("00Z", "00", "fetches[0].fetched_at: `2026-07-13T12:00:00` is not an instant"),
        (r#""A1""#, "null", "fetches[0].key: `target` is not text"),
        (r#""rows""#, r#""row""#, "unknown field `row`"),
        (r#"{"price":2}"#, "2", "fetches[0].rows[1].values: this is not an object"),
        (":2}", r#":2,"price":3}"#, "rows[1].values: `price` is given twice"),
        (":2}", &format!(":{deep}}}"), "rows[1].values: this nests deeper than the limit of 16"),
        (":2}", &format!(r#":"{}"}}"#, "x".repeat(70_000)), "limit of 64 KiB"),
        ("2分前", &"x".repeat(1025), "rows[1].when: this is over the limit of 1024 bytes"),
        ("A1", &"x".repeat(4097), "fetches[0].key: this is over the limit of 4 KiB"),
        ("]}]}", "]}", "line 1, column "),
    ];
    for (from, to, message) in cases {
        inbox.command("add -").stdin(sound.replace(from, to)).run().exits(2).stderr_has(message);
    }
    let no_rows = request("12:00", "complete", []).replace(r#","rows":[]"#, "");
    inbox.command("add -").stdin(no_rows).run().exits(2).stderr_has("rows: this is missing");
    assert_eq!(inbox.json("status"), json!([]));
    assert!(!inbox.0.exists("inbox.db"));
}

#[test]
fn too_many_fetches_are_refused() {
    let fetch =
        json!({ "key": { "a": 1 }, "fetched_at": "2026-07-13T12:00:00Z", "status": "failed" });
    let request = json!({ "fetches": vec![fetch; 10_081] }).to_string();
    Inbox::new().command("add -").stdin(request).run().exits(2).stderr_has("limit of 10080");
}

#[test]
fn too_many_rows_are_refused() {
    let rows = vec![r#"{"values":{}}"#; 200_001].join(",");
    let request = request("12:00", "complete", []).replace("[]", &format!("[{rows}]"));
    Inbox::new().command("add -").stdin(request).run().exits(2).stderr_has("limit of 200000");
}
