//! The page in a real browser, and the metrics before Prometheus's own linter.

use dispatch_tests::{Cmd, Output, Signal, wait_until};

use crate::status::fleet::CLOSING;
use crate::status::night::{ANA, JOB_PAGE, SLOT, SLOT_PAGE, STOCK_SYNC};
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

/// A script of the folder `browser`, which is given the site's address and a steering token.
fn drive(relay: &Relay, site: &Site, script: &str) -> Cmd {
    let script = format!("{}/tests/e2e/status/browser/{script}.js", env!("CARGO_MANIFEST_DIR"));
    let node = relay.sandbox.command("node").arg(script).arg(format!("http://{}", site.address));
    let passed =
        std::env::vars().filter(|(name, _)| ["NODE_PATH", "SCREENSHOTS"].contains(&&**name));
    passed.fold(node.arg(ANA), |node, (name, value)| node.env(name, value))
}

/// Two weeks of a small team's jobs, which end in a failed night.
fn two_weeks() -> Relay {
    let job = |name: &str, schedule: &str, keys: &str| {
        format!(
            "[jobs.{name}]\nrepo = 'acme/batch'\nevent_type = '{name}'\nschedule = '{schedule}'\n{keys}\n"
        )
    };
    let relay = Relay::with_a_batch();
    relay.configure(
        &[
            format!("{STOCK_SYNC}description = 'Stock from the warehouses'\n"),
            job("sales-report", "15 21 * * *", "after = ['stock-sync']"),
            job("fx-rates", "15 21 * * *", "calendar = 'JP'"),
            job("ad-report", "15 21 * * *", ""),
        ]
        .concat(),
    );
    for day in 1..13 {
        relay.run_night(day).exits(0);
        if day == 9 {
            let pause = relay.at("09T13:00", "pause ad-report --until 2026-07-20 --reason");
            pause.arg("vendor migration").env("USER", "ben").run().exits(0);
        }
    }
    relay.fail_night(13);
    relay
}

/// With `SCREENSHOTS=FOLDER` it also saves a picture of each page; the manual's is one of them.
#[test]
#[ignore = "conformance: needs chromium and axe"]
fn conformance_axe_passes_every_page_in_both_schemes_and_languages() {
    let relay = two_weeks();
    let acts = ["recover", "skip"].map(|act| format!("{JOB_PAGE}/{act}?slot={SLOT}"));
    let blocked = "/jobs/sales-report/slots/sales-report@2026-07-13T12:15:00Z";
    let pages = ["/", "/problems", "/history", JOB_PAGE, SLOT_PAGE, "/absent", blocked];
    let others = ["/jobs/ad-report", "/jobs/fx-rates", "/jobs/fx-rates/pause"];
    let site = relay.serve_steering("13T13:00");
    drive(&relay, &site, "audit").args(pages).run().exits(0);
    drive(&relay, &site, "audit").args(&acts).args(others).run().exits(0);
    site.daemon.stop(Signal::SIGTERM).exits(0);

    relay.speak_japanese();
    let site = relay.serve_steering("13T13:05");
    drive(&relay, &site, "audit").args(pages).arg(&acts[0]).run().exits(0);
}

#[test]
#[ignore = "conformance: needs chromium and axe"]
fn conformance_axe_passes_a_fleet_with_long_names() {
    let relay = Relay::with_a_fleet();
    let site = relay.serve_steering("13T13:00");
    let job = format!("/jobs/{CLOSING}");
    let slot = format!("{job}/slots/{CLOSING}@2026-07-13T12:15:00Z");
    let pages = ["/?q=billing&page=3", "/problems", "/history?status=trouble", &job, &slot];
    drive(&relay, &site, "audit").args(pages).run().exits(0);
}

#[test]
#[ignore = "conformance: needs chromium"]
fn conformance_a_phone_gets_from_an_alerts_link_to_a_repaired_record() {
    let relay = Relay::after_a_failed_night();
    let token = relay.sandbox.write("viewing", SECRET);
    let site = Site::start(relay.steering_daemon("13T13:00").arg("--listen-token-file").arg(token));
    let mut phone = drive(&relay, &site, "repair").arg(SLOT_PAGE).spawn();
    wait_until("the tap", || phone.stdout().contains("asked") || !phone.is_running());
    assert!(phone.is_running(), "{}", phone.wait());
    relay.work("13T13:02").exits(0);
    relay.at("13T13:03", "tick").run().exits(0);
    phone.wait().exits(0);

    assert_eq!(relay.sandbox.lines("ran"), ["extract", "load", "report"]);
    assert_eq!(relay.github.dispatches().len(), 2);
    relay
        .at("13T13:04", "show stock-sync 2026-07-13")
        .run()
        .stdout_has("succeeded")
        .stdout_has("by ana");
}

#[test]
#[ignore = "conformance: needs chromium"]
fn conformance_a_refresh_keeps_the_focus_and_a_stopped_daemon_shows() {
    let other = DAILY.replace("daily", "other");
    let relay = Relay::new(&format!("{DAILY}{other}"));
    let site = relay.serve_steering("16T01:00");
    let mut browser = drive(&relay, &site, "refresh").spawn();
    let mut reaches = |step: &str| {
        wait_until(step, || browser.stdout().contains(step) || !browser.is_running());
    };
    reaches("focused");
    // Its trouble moves the second job above the first.
    relay.github.fail(dispatch_tests::Fault::status(422).on("POST", "/dispatches"));
    relay.at("16T01:01", "send other --real --yes").run().exits(1);
    reaches("refreshed");
    site.daemon.stop(Signal::SIGTERM).exits(0);
    browser.wait().exits(0);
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
