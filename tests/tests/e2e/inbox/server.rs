//! `relay inbox serve`, over a plain socket, so that a test can send half a request.

use std::io::{Read, Write};
use std::net::TcpStream;

use dispatch_tests::{Process, Signal, wait_for, wait_until};
use serde_json::Value;

use crate::inbox::{Inbox, counts, request, row};

struct Server {
    inbox: Inbox,
    process: Process,
    address: String,
    send: String,
    read: String,
}

struct Reply {
    status: u16,
    head: String,
    body: Value,
}

impl Server {
    fn start(config: &str) -> Self {
        let inbox = Inbox::with_config(config);
        let [send, read] = ["collector --scope send", "batch --scope read"].map(|words| {
            inbox.json(&format!("token issue {words}"))["token"].as_str().unwrap().to_owned()
        });
        let process = inbox.command("serve --listen 127.0.0.1:0 -vv").spawn();
        let address = wait_for("the address", || {
            Some(
                process
                    .stdout()
                    .strip_prefix("listening on http://")?
                    .strip_suffix('\n')?
                    .to_owned(),
            )
        });
        Self { inbox, process, address, send, read }
    }

    /// Sends a request's head. `headers` end with a line break.
    fn begin(&self, route: &str, token: &str, headers: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!(
            "{route} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token}\r\n{headers}\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    fn post(&self, token: &str, body: &str) -> Reply {
        finish(
            self.begin("POST /inbox", token, &format!("content-length: {}\r\n", body.len())),
            body,
        )
    }

    fn rows(&self, token: &str, query: &str) -> Reply {
        finish(self.begin(&format!("GET /inbox/rows{query}"), token, ""), "")
    }

    /// A POST that has been admitted, and whose body the server is waiting for.
    fn admitted(&self, body: &str) -> TcpStream {
        let headers = format!("expect: 100-continue\r\ncontent-length: {}\r\n", body.len());
        let mut stream = self.begin("POST /inbox", &self.send, &headers);
        let mut interim = [0; 25];
        stream.read_exact(&mut interim).unwrap();
        assert_eq!(&interim, b"HTTP/1.1 100 Continue\r\n\r\n");
        stream
    }
}

fn finish(mut stream: TcpStream, body: &str) -> Reply {
    stream.write_all(body.as_bytes()).unwrap();
    let text = std::io::read_to_string(stream).unwrap();
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    let body = serde_json::from_str(body).unwrap_or_default();
    Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body }
}

fn page() -> String {
    request("12:00", "complete", [row("44分前", 1200)])
}

#[test]
fn rows_go_in_by_post_and_come_out_once_in_pages() {
    let server = Server::start("");
    let body = request("12:00", "complete", (0..1001).map(|price| row("1分前", price)));
    let answer = server.post(&server.send, &body).body;
    assert_eq!(counts(&answer), [1001, 1001, 0, 0, 0]);
    assert_eq!(counts(&server.post(&server.send, &body).body), [1001, 0, 1001, 0, 0]);
    let explain = format!("explain {}", answer["request"].as_str().unwrap());
    assert_eq!(server.inbox.json(&explain)["sender"], "collector");

    let mut handed = Vec::new();
    for (query, next, more) in
        [("", 1000, true), ("?after=1000", 1001, false), ("?after=1001", 1001, false)]
    {
        let page = server.rows(&server.read, query).body;
        assert_eq!((&page["next"], &page["more"]), (&next.into(), &more.into()));
        handed.extend(page["rows"].as_array().unwrap().clone());
    }
    assert_eq!(handed, server.inbox.lines("export"));
    for query in ["?afer=1000", "?after=", "?after=-1", "?after=1002"] {
        assert_eq!(server.rows(&server.read, query).status, 400, "{query}");
    }
}

#[test]
fn no_token_no_access_and_no_token_in_the_log() {
    let server = Server::start("");
    let (send, read) = (server.send.clone(), server.read.clone());
    for token in ["", "relay_inbox_wrong", &send[..send.len() - 1]] {
        assert_eq!([server.post(token, &page()).status, server.rows(token, "").status], [401; 2]);
    }
    assert_eq!([server.post(&read, &page()).status, server.rows(&send, "").status], [403; 2]);
    assert_eq!(server.rows("", &format!("?token={read}")).status, 401);
    assert_eq!(server.post(&send, &format!("\"{send}\"")).status, 400);
    assert!(server.inbox.lines("export").is_empty());
    let log = server.process.stop(Signal::SIGTERM).exits(0);
    log.stderr_has("collector").never_says(&send).never_says(&read);
}

#[test]
fn a_token_is_refused_from_the_moment_it_is_revoked() {
    let server = Server::start("");
    let under_way = server.admitted(&page());
    assert_eq!(server.rows(&server.read, "").status, 200);
    server.inbox.json("token revoke collector");
    server.inbox.json("token revoke batch");
    assert_eq!(finish(under_way, &page()).status, 401);
    assert_eq!(server.post(&server.send, &page()).status, 401);
    assert_eq!(server.rows(&server.read, "").status, 401);
}

#[test]
fn a_body_past_the_limit_is_refused_declared_or_not() {
    let server = Server::start("");
    let length = (8 << 20) + 1;
    let declared =
        server.begin("POST /inbox", &server.send, &format!("content-length: {length}\r\n"));
    assert_eq!(finish(declared, "").body["error"], "too_large");
    let chunked = server.begin("POST /inbox", &server.send, "transfer-encoding: chunked\r\n");
    assert_eq!(finish(chunked, &format!("{length:x}\r\n{}", " ".repeat(length))).status, 413);
}

#[test]
fn headers_past_the_limit_are_refused() {
    let server = Server::start("");
    let with_cookie = |kib: usize| {
        let cookie = format!("cookie: {}\r\n", "x".repeat(kib << 10));
        finish(server.begin("GET /inbox/rows", &server.read, &cookie), "").status
    };
    // The limit is checked between reads, so a head that is somewhat over it may get through.
    assert_eq!([31, 96].map(with_cookie), [200, 431]);
}

#[test]
fn each_token_has_its_own_rate() {
    let server = Server::start("[inbox]\nrequests_per_minute = 2");
    assert_eq!([(); 3].map(|()| server.post("", "").status), [401, 401, 429]);
    let replies = [(); 3].map(|()| server.post(&server.send, &page()));
    assert_eq!(replies.each_ref().map(|reply| reply.status), [200, 200, 429]);
    assert!(replies[2].head.contains("retry-after: "));
    assert_eq!(server.rows(&server.read, "").status, 200);
}

#[test]
fn idle_connections_are_bounded_in_number_and_time() {
    let server = Server::start("");
    let idle: Vec<_> = (0..128).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    assert_eq!(server.rows(&server.read, "").body["error"], "busy");
    for stream in idle {
        assert_eq!(std::io::read_to_string(stream).unwrap(), "");
    }
    wait_until("there is room again", || server.rows(&server.read, "").status == 200);
}

#[test]
fn only_an_extension_may_post_across_origins() {
    let server = Server::start("");
    let ask =
        |route, origin: &str| finish(server.begin(route, "", &format!("origin: {origin}\r\n")), "");
    let preflight = ask("OPTIONS /inbox", "chrome-extension://abc");
    assert_eq!(preflight.status, 204);
    for head in [preflight.head, ask("POST /inbox", "chrome-extension://abc").head] {
        assert!(head.contains("access-control-allow-origin: chrome-extension://abc"), "{head}");
    }
    assert!(!ask("OPTIONS /inbox", "https://example.com").head.contains("access-control"));
    assert!(!ask("GET /inbox/rows", "chrome-extension://abc").head.contains("access-control"));
}

#[test]
fn sigterm_lets_a_request_finish() {
    let mut server = Server::start("");
    let under_way = server.admitted(&page());
    server.process.signal(Signal::SIGTERM);
    wait_until("it stops listening", || TcpStream::connect(&server.address).is_err());
    assert_eq!(finish(under_way, &page()).body["added"], 1);
    server.process.wait().exits(0);
}
