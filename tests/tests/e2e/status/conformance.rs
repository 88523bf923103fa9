//! The page in a real browser, and the metrics before Prometheus's own linter.

use dispatch_tests::Output;

use crate::status::{DAILY, Relay, Site};

const SECRET: &str = "a-token-of-ample-length";

/// The document as Chromium has it once it has loaded, with the console on standard error.
fn browse(relay: &Relay, url: &str) -> Output {
    let profile = tempfile::tempdir().unwrap();
    let chromium = relay.sandbox.command("chromium").args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--dump-dom",
    ]);
    chromium
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
        .arg(url)
        .run()
        .exits(0)
}

#[test]
#[ignore = "conformance: needs chromium"]
fn conformance_chromium_shows_both_pages_within_their_policy() {
    let relay = Relay::with_a_past();
    let site = relay.serve("17T14:00");
    for (path, title) in [("/", "1 job needs a person"), ("/jobs/daily", "daily: trouble")] {
        browse(&relay, &format!("http://{}{path}", site.address))
            .stdout_has(&format!("<title>{title} · relay</title>"))
            .stdout_has("&lt;script&gt;document.title")
            // Whatever the policy blocks is reported there.
            .never_says(":CONSOLE");
    }
}

#[test]
#[ignore = "conformance: needs chromium"]
fn conformance_chromium_signs_in_with_the_token() {
    let relay = Relay::new(DAILY);
    let site =
        Site::start(relay.at("16T01:00", "daemon --listen 0").env("RELAY_LISTEN_TOKEN", SECRET));
    browse(&relay, &format!("http://me:{SECRET}@{}/", site.address))
        .stdout_has("<h1>All is well</h1>");
}

#[test]
#[ignore = "conformance: needs promtool"]
fn conformance_promtool_accepts_the_metrics() {
    let relay = Relay::with_a_past();
    let sent = DAILY.replace("jobs.daily", "jobs.sent");
    relay.configure(&format!("{DAILY}{sent}[jobs.'a \"broken\\ name']"));
    relay.at("21T12:15", "tick").run().exits(2);
    let metrics = relay.serve("21T14:00").get("/metrics").has("lateness_seconds{").body;
    let check = |text: String| {
        relay.sandbox.command("promtool").args(["check", "metrics"]).stdin(text).run()
    };
    assert_eq!(check(metrics.clone()).exits(0).both(), "");
    assert_ne!(check(metrics.replace("_seconds", "_minutes")).code, 0, "the linter sees nothing");
}
