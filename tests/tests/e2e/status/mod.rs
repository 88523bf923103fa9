//! `relay status`, `relay history` and the status page, over ledgers that real passes wrote.

mod access;
mod buttons;
mod command;
mod conformance;
mod fleet;
mod history;
mod night;
mod page;
mod sign_in;
mod steering;

use std::io::{Read, Write};
use std::net::TcpStream;

use dispatch_tests::{Cmd, Fault, GitHub, Output, Process, Sandbox, TOKEN, wait_for, wait_until};

/// Due at 12:15 UTC on Japan's business days. Monday 20 July 2026 is a holiday.
const DAILY: &str = "
[jobs.daily]
repo = 'acme/batch'
event_type = 'daily'
schedule = '15 21 * * *'
calendar = 'JP'
";
/// Text that must stay text.
const MARKUP: &str = "<script>document.title = 'ran'</script> \"&";

struct Relay {
    github: GitHub,
    sandbox: Sandbox,
}

impl Relay {
    fn new(tables: &str) -> Self {
        let relay = Self {
            github: GitHub::start(),
            sandbox: Sandbox::new().with_env("GITHUB_TOKEN", TOKEN),
        };
        relay.configure(tables);
        relay
    }

    /// Sent on Thursday the 16th, refused on the 17th, and then paused.
    fn with_a_past() -> Self {
        let relay = Self::new(DAILY);
        relay.at("16T12:15", "tick").run().exits(0);
        relay.github.fail(Fault::status(422).on("POST", "/dispatches").once());
        relay.at("17T12:15", "tick").run().exits(1);
        relay.at("17T13:00", "pause daily --reason").arg(MARKUP).run().exits(0);
        relay
    }

    fn configure(&self, tables: &str) {
        let api = self.github.url();
        self.sandbox.write(
            "relay.toml",
            format!("timezone = 'Asia/Tokyo'\n[github]\napi_url = '{api}'\n{tables}"),
        );
    }

    fn speak_japanese(&self) {
        let text = self.sandbox.read("relay.toml");
        self.sandbox.write("relay.toml", format!("language = 'ja'\n{text}"));
    }

    /// `words`, split at spaces, at a time in July 2026 (UTC) such as `16T12:15`.
    fn at(&self, time: &str, words: &str) -> Cmd {
        let mut words = words.split(' ');
        let now = format!("2026-07-{time}:00Z");
        self.sandbox.relay(words.next()).args(["--now", &now]).args(words)
    }

    fn history(&self, words: &str) -> Output {
        self.sandbox.relay(["history"]).args(words.split_whitespace()).run()
    }

    fn serve(&self, time: &str) -> Site {
        Site::start(self.at(time, "daemon --listen 0"))
    }
}

/// A daemon that serves the page.
struct Site {
    daemon: Process,
    address: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Site {
    /// Returns once the first pass has begun.
    fn start(daemon: Cmd) -> Self {
        let mut daemon = daemon.spawn();
        let address = wait_for("the address", || {
            assert!(daemon.is_running(), "{}", daemon.stderr());
            Some(daemon.stderr().split_once("page is at http://")?.1.split_once('/')?.0.to_owned())
        });
        let site = Self { daemon, address };
        wait_until("a pass", || site.get("/healthz").status == 200);
        site
    }

    fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), "host: localhost")
    }

    fn send(&self, route: &str, headers: &str) -> Reply {
        self.send_body(route, headers, "")
    }

    /// A plain socket, so that any `Host` can be sent.
    fn send_body(&self, route: &str, headers: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!("{route} HTTP/1.1\r\n{headers}\r\ncontent-length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }
}

impl Reply {
    #[track_caller]
    fn has(self, text: &str) -> Self {
        assert!(self.body.contains(text), "expected {text:?} in {}\n{}", self.head, self.body);
        self
    }

    #[track_caller]
    fn lacks(self, text: &str) -> Self {
        assert!(!self.body.contains(text), "did not expect {text:?} in {}", self.body);
        self
    }

    #[track_caller]
    fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.head, self.body);
        self
    }

    #[track_caller]
    fn header(&self, name: &str) -> &str {
        let value = self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in {}", self.head))
    }
}
