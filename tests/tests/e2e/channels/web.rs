//! What holds for every kind that speaks HTTP.

use chrono::TimeDelta;
use dispatch_tests::{Fault, Response, Sink, refused_url};
use shared::alert::Alert;

use crate::channels::support::{SLOT, Setup, TOKEN, alert};

pub(crate) const PATH: &str = "/T0/very-secret-path";

/// A kind, the keys that it needs, and its service's yes.
pub(crate) const KINDS: [(&str, &str, u16, &str); 8] = [
    ("webhook", "token = { file = 'token' }", 204, ""),
    ("slack", "", 200, "ok"),
    ("discord", "", 200, r#"{"id":"1"}"#),
    ("teams", "", 202, ""),
    ("google-chat", "", 200, r#"{"name":"spaces/a/messages/b"}"#),
    ("ntfy", "token = { file = 'token' }", 200, r#"{"id":"a"}"#),
    ("pagerduty", "routing_key = { file = 'token' }", 202, r#"{"status":"success"}"#),
    ("chatwork", "room = 42\ntoken = { file = 'token' }", 200, r#"{"message_id":"1"}"#),
];

fn for_each_kind(test: impl Fn(&str, &Setup, &Sink)) {
    for (kind, keys, status, body) in KINDS {
        let sink = Sink::start();
        sink.reply(Response::new(status).body(body));
        let setup = Setup::ops(kind, &format!("{}{PATH}", sink.url()), keys);
        assert_eq!(setup.channels.get("ops").unwrap().kind(), kind);
        test(kind, &setup, &sink);
    }
}

#[test]
fn one_post_says_everything() {
    for_each_kind(|kind, setup, sink| {
        assert_eq!(setup.deliver(&alert()), Ok(()), "{kind}");
        let [request] = &sink.requests()[..] else { panic!("{kind}: not one request") };
        assert_eq!(request.method, "POST");
        let text = request.form("body").unwrap_or_else(|| request.json().to_string());
        for part in ["daily failed", "401 Bad credentials", "Renew the token.", SLOT, "/acme/batch"]
        {
            assert!(text.contains(part), "{kind} lacks {part}: {text}");
        }
    });
}

#[test]
fn a_refusal_is_permanent_and_what_it_echoes_is_masked() {
    for_each_kind(|kind, setup, sink| {
        let token =
            if setup.channels.get("ops").unwrap().secret_sources().is_empty() { "" } else { TOKEN };
        sink.reply(Response::new(404).body(format!("no_service {PATH} {token}")));
        let failure = setup.deliver(&alert()).unwrap_err();
        assert!(
            failure.permanent && failure.reason.contains("404 Not Found: no_service"),
            "{kind}"
        );
        assert!(
            !failure.reason.contains("very-secret") && !failure.reason.contains(TOKEN),
            "{failure}"
        );
    });
}

#[test]
fn load_and_outages_may_pass() {
    for_each_kind(|kind, setup, sink| {
        sink.fail(Fault::reply(Response::new(429).header("retry-after", 7)).once());
        sink.fail(Fault::status(503).once());
        sink.fail(Fault::dropped().once());
        for wait in [Some(TimeDelta::seconds(7)), None, None] {
            let failure = setup.deliver(&alert()).unwrap_err();
            assert_eq!((failure.permanent, failure.retry_after), (false, wait), "{kind}");
        }
        assert_eq!(setup.deliver(&alert()), Ok(()), "{kind}");
        assert_eq!(sink.requests().len(), 4, "{kind}");
    });
}

#[test]
fn a_redirect_is_a_failure_and_is_not_followed() {
    for_each_kind(|kind, setup, sink| {
        sink.fail(Fault::reply(Response::new(302).header("location", "/moved")).once());
        assert!(setup.deliver(&alert()).unwrap_err().reason.contains("redirects"), "{kind}");
        assert_eq!(sink.requests().len(), 1, "{kind}");
    });
}

#[test]
fn a_web_page_is_not_a_yes_where_the_service_has_its_own() {
    for_each_kind(|kind, setup, sink| {
        sink.reply(Response::new(200).body("<html>Sign in</html>"));
        assert_eq!(setup.deliver(&alert()).is_ok(), matches!(kind, "webhook" | "teams"), "{kind}");
    });
}

#[test]
fn a_huge_reply_is_not_kept() {
    let sink = Sink::start();
    sink.reply(Response::new(500).body(vec![b'x'; 4_000_000]));
    let failure = Setup::ops("webhook", &sink.url(), "").deliver(&alert()).unwrap_err();
    assert_eq!(failure.reason, "500 Internal Server Error");
}

#[test]
fn no_connection_names_no_url() {
    let setup = Setup::ops("slack", &format!("{}{PATH}", refused_url()), "");
    let failure = setup.deliver(&alert()).unwrap_err();
    assert!(!failure.permanent && failure.reason.starts_with("no connection"), "{failure}");
    assert!(!failure.reason.contains("127.0.0.1"), "{failure}");
}

#[test]
fn a_hundred_slots_all_reach_discord() {
    let sink = Sink::start();
    sink.reply(Response::new(200).body(r#"{"id":"1"}"#));
    let slots: Vec<_> = (100..200).map(|job| format!("job{job}@2026-07-13T12:15:00Z")).collect();
    Setup::ops("discord", &sink.url(), "")
        .deliver(&Alert { slots: slots.clone(), ..alert() })
        .unwrap();
    let [first, second] = &sink.requests()[..] else { panic!("not two messages") };
    assert!(slots.iter().all(|slot| first.body.contains(slot) != second.body.contains(slot)));
}

#[test]
fn a_rotated_token_is_used_at_the_next_try() {
    let sink = Sink::start();
    let setup = Setup::ops("webhook", &sink.url(), "token = { file = 'token' }");
    setup.deliver(&alert()).unwrap();
    setup.sandbox.write("token", "rotated-token");
    setup.deliver(&alert()).unwrap();
    assert_eq!(sink.requests()[1].header("authorization"), Some("Bearer rotated-token"));
}
