//! Who may look.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use dispatch_tests::Signal;

use crate::status::{DAILY, Relay, Site};

const SECRET: &str = "a-token:of-ample-length";
const ROUTES: [&str; 5] =
    ["GET /", "GET /jobs/daily", "GET /api/status", "GET /metrics", "GET /style.css"];

fn status(site: &Site, route: &str, authorization: &str) -> u16 {
    site.send(route, &format!("host: relay.example\r\nauthorization: {authorization}")).status
}

#[test]
fn without_a_token_only_a_local_name_is_answered() {
    let relay = Relay::new(DAILY);
    let site = relay.serve("16T01:00");
    assert!(site.address.starts_with("127.0.0.1:"));
    for route in ROUTES {
        assert_eq!(site.send(route, &format!("host: {}", site.address)).status, 200, "{route}");
        assert_eq!(site.send(route, "host: relay.example").status, 403, "{route}");
    }
}

#[test]
fn a_token_works_as_a_bearer_and_as_a_password() {
    let relay = Relay::new(DAILY);
    let site = Site::start(
        relay.at("16T01:00", "daemon --listen :0 -vv").env("RELAY_LISTEN_TOKEN", SECRET),
    );
    let basic = |login: String| format!("Basic {}", BASE64_STANDARD.encode(login));
    for route in ROUTES {
        for right in [format!("Bearer {SECRET}"), basic(format!("anyone:{SECRET}"))] {
            assert_eq!(status(&site, route, &right), 200, "{route}");
        }
        for wrong in [String::new(), format!("Bearer {SECRET}x"), basic(format!("{SECRET}:"))] {
            assert_eq!(status(&site, route, &wrong), 401, "{route}");
        }
    }
    assert!(site.get("/").head.contains("www-authenticate: Basic"));
    site.daemon.stop(Signal::SIGTERM).exits(0).never_says(SECRET);
}

#[test]
fn a_token_file_can_be_rotated_and_an_empty_one_closes_the_page() {
    let relay = Relay::new(DAILY);
    relay.sandbox.write("token", format!("{SECRET}\r\n"));
    let site = Site::start(relay.at("16T01:00", "daemon --listen 0 --listen-token-file token"));
    let with = |token: &str| status(&site, "GET /", &format!("Bearer {token}"));
    assert_eq!(with(SECRET), 200);
    relay.sandbox.write("token", "another-token-as-long");
    assert_eq!((with(SECRET), with("another-token-as-long")), (401, 200));
    relay.sandbox.write("token", "");
    assert_eq!((with(SECRET), with("")), (503, 401));
}

#[test]
fn the_daemon_does_not_start_with_a_page_that_it_cannot_serve_safely() {
    let relay = Relay::new(DAILY);
    let daemon = |words: &str| relay.at("16T01:00", &format!("daemon --listen {words}"));
    daemon("0").env("RELAY_LISTEN_TOKEN", "short").run().exits(2).stderr_has("under 16");
    daemon("0 --listen-token-file absent").run().exits(3).stderr_has("absent");
    daemon("eighty").run().exits(2).stderr_has("write a port");
    daemon(&relay.github.address().to_string()).run().exits(1).stderr_has("cannot listen");
}
