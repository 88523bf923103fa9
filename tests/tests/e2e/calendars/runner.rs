//! The runner works out the same slots as the relay.

use dispatch_tests::{Output, Sandbox};

fn derive(calendar: &str, now: &str) -> Output {
    let sandbox = Sandbox::new();
    let text = format!(
        "timezone = 'Asia/Tokyo'\n[calendars.office]\n{calendar}\n\
         [batches.pay]\nevent_type = 'pay'\nschedule = '0 9 1 * *'\ncalendar = 'office'\n\
         on_day_off = 'previous'\n[[batches.pay.tasks]]\nname = 'pay'\nrun = 'true'\n"
    );
    sandbox.write(".github/runner.toml", text);
    sandbox.runner(["derive", "--event", "repository_dispatch", "--now", now]).run()
}

#[test]
fn a_bare_dispatch_finds_a_slot_shifted_across_the_year_end() {
    derive("country = 'JP'\noff = ['12-29..01-03']", "2026-12-28T00:05:00Z")
        .exits(0)
        .stdout_has("slot=pay@2026-12-28T00:00:00Z")
        .stdout_has("date=2026-12-28");
}

#[test]
fn a_slot_is_never_guessed() {
    let now = "2036-04-01T00:05:00Z";
    derive("country = 'JP'", now).exits(2).stderr_has("no data for 2036-04-01");
    derive("files = ['http://127.0.0.1:9/days.csv']", now).exits(2).stderr_has("downloads nothing");
}
