//! Steering tokens, and a browser's session.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use dispatch_tests::Signal;

use crate::status::night::{ANA, BEN, bearer};
use crate::status::{DAILY, Relay, Site};

const BROWSER: &str = "host: relay.example\r\naccept: text/html";
const VIEWING: &str = "a-token-that-only-views";

/// The headers of a browser that has signed in.
fn sign_in(site: &Site, token: &str) -> String {
    let reply = site.send_body("POST /sign-in", BROWSER, &format!("token={token}")).is(303);
    format!("{BROWSER}\r\ncookie: a=b; {}", reply.header("set-cookie").split_once(';').unwrap().0)
}

#[test]
fn a_link_leads_through_the_form_to_its_page() {
    let relay = Relay::new(DAILY);
    let site = relay.serve_steering("16T01:00");
    let form = site.send("GET /jobs/daily", BROWSER).is(401).has(r#"action="../sign-in""#);
    assert!(form.header("www-authenticate").starts_with("Bearer"));
    form.has(r#"name="next" value="jobs/daily""#).lacks("acme");
    site.send_body("POST /sign-in", BROWSER, "token=wrong").is(403).has("not known here");

    let secure = format!("{BROWSER}\r\norigin: https://relay.example");
    let go = |next: &str| {
        site.send_body("POST /sign-in", &secure, &format!("token=ana:{ANA}+&next={next}"))
    };
    let reply = go("jobs/daily").is(303);
    assert_eq!(reply.header("location"), "./jobs/daily");
    assert!(reply.header("set-cookie").ends_with("HttpOnly; SameSite=Lax; Secure"));
    assert!(!reply.head.contains(ANA));
    assert_eq!(go("https://other.example").header("location"), "./https://other.example");
    assert_eq!(go("a%0D%0Ab").header("location"), "./");

    let basic = format!(
        "{BROWSER}\r\nauthorization: Basic {}",
        BASE64_STANDARD.encode(format!("ana:{BEN}"))
    );
    site.send("GET /", &basic).has("Signed in as <b>ben</b>");
    let out = site.send("POST /sign-out", &sign_in(&site, ANA)).is(303);
    assert!(out.header("set-cookie").contains("Max-Age=0"));
    site.daemon.stop(Signal::SIGTERM).never_says(ANA).never_says(BEN);
}

#[test]
fn a_session_outlasts_a_restart_but_neither_a_month_nor_its_token() {
    let relay = Relay::new("");
    let serve = |now: &str| {
        let daemon =
            relay.sandbox.relay("daemon --listen 0 --steer-token-file steering --now".split(' '));
        Site::start(daemon.arg(now))
    };
    let session = sign_in(&relay.serve_steering("16T01:00"), ANA);
    let site = serve("2026-08-14T01:00:00Z");
    site.send("GET /", &session).has("Signed in as <b>ana</b>");
    site.send("GET /", &session.replace("session=1", "session=2")).is(401);
    serve("2026-08-16T01:00:00Z").send("GET /", &session).is(401);
    relay.sandbox.write("steering", format!("ben:{BEN}"));
    site.send("GET /", &session).is(401);
}

#[test]
fn a_viewer_signs_in_only_to_view_and_a_spoilt_steering_file_leaves_that() {
    let relay = Relay::new(DAILY);
    let site = Site::start(relay.steering_daemon("16T01:00").env("RELAY_LISTEN_TOKEN", VIEWING));
    let viewer = sign_in(&site, VIEWING);
    relay.sandbox.write("steering", format!("ana:{ANA}\neve:{VIEWING}"));
    site.send("GET /jobs/daily", &viewer).is(200);
    site.send("GET /jobs/daily/pause", &viewer).is(403);
    site.send("GET /jobs/daily/pause", &bearer(ANA)).is(503);
}

#[test]
fn the_steering_file_is_read_however_it_was_saved_or_refused_by_its_line() {
    let relay = Relay::new(DAILY);
    let daemon = |text: String| {
        let daemon = relay.steering_daemon("16T01:00").env("RELAY_LISTEN_TOKEN", VIEWING);
        relay.sandbox.write("steering", text);
        daemon
    };
    for (text, why) in [
        (ANA.to_owned(), "steering:1: write each line as name:token"),
        (format!("\n{ANA}:short"), "steering:2: the token is under 16"),
        (format!("ana:{ANA}\nben:{ANA}"), "steering:2: an earlier line has this token"),
        (format!("eve:{VIEWING}"), "the viewing token, which never steers"),
        ("# nobody\n".to_owned(), "has no token"),
    ] {
        daemon(text).run().exits(2).stderr_has(why).never_says(ANA).never_says(VIEWING);
    }
    let site = Site::start(daemon(format!("\u{feff}# on call\r\n\r\n 山田 花子 : {ANA} \r\n")));
    site.send("GET /", &bearer(ANA)).has("<b>山田 花子</b>");
}
