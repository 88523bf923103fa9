//! Steering from the page.

use dispatch_tests::{TOKEN, Token};

use crate::status::night::{ANA, BEN, JOB_PAGE, SLOT, SLOT_PAGE, bearer};
use crate::status::{DAILY, MARKUP, Relay, Reply, Site};

/// A confirmation that someone has open.
struct Form<'a> {
    site: &'a Site,
    path: String,
    token: &'a str,
    ticket: String,
}

impl Site {
    /// Opens a confirmation, which must say `words`.
    #[track_caller]
    fn confirm<'a>(&'a self, token: &'a str, path: &str, words: &str) -> Form<'a> {
        let page = self.send(&format!("GET {path}"), &bearer(token)).is(200).has(words);
        let ticket = page.body.split_once(r#"name="ticket" value=""#).expect(&page.body).1;
        let ticket = ticket.split_once('"').unwrap().0.to_owned();
        Form { site: self, path: path.to_owned(), token, ticket }
    }
}

impl Form<'_> {
    fn post(&self, headers: &str, fields: &str) -> Reply {
        let body = format!("ticket={}&{fields}", self.ticket);
        self.site.send_body(&format!("POST {}", self.path), headers, &body)
    }

    /// The page that it leads to.
    fn submit(&self, fields: &str) -> Reply {
        let reply = self.post(&bearer(self.token), fields).is(303);
        self.site.get(reply.header("location").strip_prefix("../..").unwrap())
    }
}

fn on_slot(act: &str) -> String {
    format!("{JOB_PAGE}/{act}?slot={SLOT}")
}

#[test]
fn without_the_file_there_is_no_button_and_no_route() {
    let relay = Relay::after_a_failed_night();
    let site = relay.serve("13T13:00");
    for path in ["/", JOB_PAGE, SLOT_PAGE] {
        site.get(path).lacks(r#"class="button"#).lacks(r#"method="post""#);
    }
    site.get("/").has("relay ack stock-sync");
    site.get(SLOT_PAGE).has("relay recover stock-sync");
    for route in ["GET /jobs/stock-sync/pause", "POST /jobs/stock-sync/pause", "GET /sign-in"] {
        site.send(route, "host: localhost").is(404);
    }
}

#[test]
fn a_recovery_runs_once_however_often_and_by_however_many_it_is_tapped() {
    let relay = Relay::after_a_failed_night();
    let site = relay.serve_steering("13T13:00");
    site.get("/").has(&on_slot("recover")[1..]);
    let plan = "This runs <code>load</code>, <code>report</code>.";
    let [anas, bens] = [ANA, BEN].map(|token| site.confirm(token, &on_slot("recover"), plan));
    assert_eq!(relay.github.dispatches().len(), 1);

    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| anas.submit("reason=disk").has("GitHub has taken the request"));
        }
    });
    bens.submit("").has("under way").lacks("GitHub has taken the request");
    site.get(SLOT_PAGE).has("being repaired").lacks("/recover?");
    relay.work("13T13:02").exits(0);
    relay.at("13T13:03", "tick").run().exits(0);
    anas.submit("").has(": succeeded</h1>");

    assert_eq!(relay.github.dispatches().len(), 2);
    assert_eq!(relay.sandbox.lines("ran"), ["extract", "load", "report"]);
    relay.history("").stdout_has(&format!("{SLOT}: disk (by ana)")).never_says("ben");
    let again = site.send(&format!("GET {}", on_slot("recover")), &bearer(ANA));
    again.has("nothing to recover").lacks("ticket");
}

#[test]
fn a_recovery_that_github_refuses_names_the_permission() {
    let relay = Relay::after_a_failed_night();
    relay.github.add_token(Token::new(TOKEN).write("contents").read("actions"));
    let site = relay.serve_steering("13T13:00");
    let page = site.confirm(ANA, &on_slot("recover"), "This runs").submit("");
    page.has("notice bad").has("Actions: write");
}

#[test]
fn a_problem_is_acknowledged_or_skipped_in_the_owners_name() {
    for (act, promise) in [("ack", "Nothing will run"), ("skip", "its problem is closed")] {
        let relay = Relay::after_a_failed_night();
        let site = relay.serve_steering("13T13:00");
        site.confirm(BEN, &on_slot(act), promise).submit("reason=by+hand").has("notice good");
        site.get("/").has("All is well");
        relay.history("").stdout_has("by hand (by ben)");
        assert_eq!(relay.github.dispatches().len(), 1);
    }
}

#[test]
fn coming_dates_are_skipped_for_a_reason_and_that_is_undone() {
    let relay = Relay::new(DAILY);
    let site = relay.serve_steering("16T01:00");
    site.send("GET /jobs/daily/skip", &bearer(ANA)).has(r#"value="2026-07-16""#).lacks("ticket");
    site.send("GET /jobs/daily/skip?from=2026-07-17&to=2026-07-16", &bearer(ANA))
        .is(400)
        .has("swap");
    let skip =
        || site.confirm(ANA, "/jobs/daily/skip?from=2026-07-16&to=2026-07-17", "Fri 17 Jul 2026");
    skip().submit("reason=+").has("notice bad").lacks("Skipped by");
    let page = skip().submit("reason=stocktaking").has("Skipped by ana").has("day skipped");
    relay.at("16T12:15", "tick").run().exits(0);
    assert!(relay.github.dispatches().is_empty());

    let undo = page.body.split_once("/unskip?").unwrap().1.split_once('"').unwrap().0;
    let undo = format!("/jobs/daily/unskip?{}", undo.replace("&#38;", "&"));
    site.confirm(BEN, &undo, "is to run at its time").submit("").lacks("Skipped by");
    relay.at("17T12:15", "tick").run();
    assert_eq!(relay.github.dispatches().len(), 1);
}

#[test]
fn a_pause_names_its_maker_and_a_replay_does_not_bring_it_back() {
    let relay = Relay::new(DAILY);
    let site = relay.serve_steering("16T01:00");
    let pause = site.confirm(ANA, "/jobs/daily/pause", "No slot is sent");
    let fields = format!("until=2026-07-21&reason={}", MARKUP.replace(' ', "+"));
    pause.submit(&fields).has("Paused by ana until Tue 21 Jul 2026, 00:00: &#60;script&#62;");
    site.confirm(BEN, "/jobs/daily/resume", "Thu 16 Jul 2026, 21:15").submit("").lacks("Paused by");
    pause.submit(&fields).lacks("Paused by");
    assert_eq!(relay.history("").stdout.matches("> pause").count(), 1);
}

#[test]
fn only_its_owner_redeems_a_ticket_and_only_from_this_site() {
    const VIEWING: &str = "a-token-that-only-views";
    let relay = Relay::new(DAILY);
    let site = Site::start(relay.steering_daemon("16T01:00").env("RELAY_LISTEN_TOKEN", VIEWING));
    site.send("GET /jobs/daily/pause", &bearer(VIEWING))
        .is(403)
        .has("never steers")
        .lacks("ticket");
    let form = site.confirm(ANA, "/jobs/daily/pause", "No slot is sent");
    let ana = |more: &str| format!("{}\r\n{more}", bearer(ANA));
    for (headers, status) in [
        ("host: localhost".to_owned(), 401),
        (bearer(VIEWING), 403),
        (bearer(BEN), 409),
        (ana("sec-fetch-site: cross-site"), 403),
        (ana("sec-fetch-site: same-site\r\norigin: http://relay.example"), 403),
        (ana("origin: http://other.example"), 403),
        (ana("origin: null"), 403),
    ] {
        form.post(&headers, "").is(status);
    }
    site.send_body("POST /jobs/daily/pause", &bearer(ANA), "ticket=").is(409);
    form.post(&bearer(ANA), &"x".repeat(20_000)).is(413);
    relay.history("").never_says("pause");

    form.post(&ana("origin: http://relay.example"), "").is(303);
    relay.history("").stdout_has("(by ana)");
}
