//! The release's routes and metrics, served from its ledger and its inbox.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;

use dispatch_tests::{Process, wait_for, wait_until};
use serde_json::{Value, json};

use super::compare::assert_keeps;
use super::{NEXT_PASS, Upgraded, fixture};

struct Server {
    _process: Process,
    address: String,
}

impl Server {
    /// Waits for the address that the process prints after `words`.
    fn of(mut process: Process, words: &str) -> Self {
        let address = wait_for("the address", || {
            assert!(process.is_running(), "{}", process.stderr());
            let printed = process.stdout() + &process.stderr();
            Some(printed.split_once(words)?.1.split_once(['/', '\n'])?.0.to_owned())
        });
        Self { _process: process, address }
    }

    /// A daemon makes passes, so the release's answers were taken after one too.
    fn daemon(site: &Upgraded) -> Self {
        site.at(NEXT_PASS, "relay tick").run().exits(1);
        let daemon = site.at(NEXT_PASS, "relay daemon --listen 0").spawn();
        let server = Self::of(daemon, "page is at http://");
        wait_until("a pass", || server.send("GET /healthz", "", "").0 == 200);
        server
    }

    fn send(&self, route: &str, token: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!(
            "{route} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\
             authorization: Bearer {token}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    #[track_caller]
    fn json(&self, route: &str, token: &str, body: &str) -> Value {
        let (status, body) = self.send(route, token, body);
        assert_eq!(status, 200, "{route}: {body}");
        body.parse().unwrap()
    }
}

/// Each series with its value, and each `# TYPE` line with its type.
fn metrics(text: &str) -> BTreeMap<&str, &str> {
    let lines = text.lines().filter(|line| !line.starts_with("# HELP"));
    lines.filter_map(|line| line.rsplit_once(' ')).collect()
}

#[test]
fn the_daemon_serves_every_route_field_and_metric() {
    let site = Upgraded::new();
    let server = Server::daemon(&site);
    for route in fixture("lists/routes.txt").lines() {
        assert_eq!(server.send(route, "", "").0, 200, "{route}");
    }

    // That pass sent slots, and its clock ran.
    let timed = ["last_pass", "sent_at", "late_ms"];
    let status = server.json("GET /api/status", "", "");
    assert_keeps("/api/status", &site.json("answers/api-status.json"), &status, &timed);

    let (old, new) = (fixture("answers/metrics.txt"), server.send("GET /metrics", "", "").1);
    let new = metrics(&new);
    for (series, value) in metrics(&old) {
        let name = series.split('{').next().unwrap();
        match name {
            "relay_build_info" => assert!(new.keys().any(|it| it.starts_with("relay_build_info{"))),
            "relay_last_pass_timestamp_seconds" | "relay_job_last_slot_lateness_seconds" => {
                assert!(new.contains_key(series), "{series} is gone");
            }
            _ => assert_eq!(new.get(series), Some(&value), "{series}"),
        }
    }
}

#[test]
fn the_inbox_goes_on_with_its_tokens_cursors_and_watermarks() {
    let site = Upgraded::new();
    let serve = site.command("relay inbox serve --listen 127.0.0.1:0").spawn();
    let server = Server::of(serve, "listening on http://");
    let tokens = site.json("inbox-tokens.json");
    let [send, read, revoked] =
        ["collector", "batch", "revoked"].map(|name| tokens[name].as_str().unwrap());

    let rows = server.json("GET /inbox/rows?after=1", read, "");
    assert_keeps("/inbox/rows", &site.json("answers/inbox-rows.json"), &rows, &[]);
    assert_eq!(server.send("GET /inbox/rows", revoked, "").0, 401);
    assert_eq!(server.send("GET /inbox/rows", send, "").0, 403);

    // Two rows that the release stored, one from before its watermark, and one that is new.
    let rows = [("74分前", 1200), ("22分前", 900), ("5時間前", 2), ("1分前", 900)]
        .map(|(when, price)| json!({ "when": when, "values": { "price": price } }));
    let request = json!({ "fetches": [{
        "key": { "target": "A1" }, "fetched_at": "2026-07-13T12:30:00Z",
        "status": "complete", "rows": rows,
    }] });
    let counts = json!({ "received": 4, "added": 1, "duplicate": 2, "old": 1, "unreadable": 0 });
    assert_keeps("/inbox", &counts, &server.json("POST /inbox", send, &request.to_string()), &[]);
    let added = json!({ "rows": [{ "cursor": 5, "when": "1分前" }], "next": 5, "more": false });
    assert_keeps("/inbox/rows", &added, &server.json("GET /inbox/rows?after=4", read, ""), &[]);
}
