//! A closure moves a slot, and is withdrawn once that slot has run.

use std::cell::Cell;

use dispatch_tests::{Job, Output, REPO};
use serde_json::{Value, json};

use crate::calendars::{Office, PAYDAY};

/// Tuesday 25 August.
const CLOSED: &str = "off = ['2026-08-25']";
const NEXT: &str = "schedule = '0 9 25 * *'\non_day_off = 'next'";
/// The business day before the 26th.
const DAY_BEFORE: &str = "schedule = '0 9 26 * *'\non_day_off = 'next'\noffset = -1";
const EVERY_DAY_BEFORE: &str = "schedule = '0 9 * * *'\noffset = -1";

/// A relay, and the runner behind it.
struct Payroll {
    office: Office,
    runs: Cell<u64>,
}

impl Payroll {
    fn new(rule: &str) -> Self {
        let payroll = Self { office: Office::new(rule, CLOSED), runs: Cell::new(0) };
        payroll.batch(&shifted(rule), CLOSED);
        payroll
    }

    fn batch(&self, keys: &str, calendar: &str) {
        let text = format!(
            "timezone = 'Asia/Tokyo'\n[calendars.office]\n{calendar}\n[batches.pay]\n{keys}\n\
             [[batches.pay.tasks]]\nname = 'pay'\nrun = 'echo $BATCH_DATE >> paid'\n"
        );
        self.office.sandbox.write(".github/runner.toml", text);
    }

    fn runner(&self, command: &str, job: Job, now: &str) -> Output {
        self.runs.set(self.runs.get() + 1);
        let job = job.run_id(self.runs.get()).api(&self.office.github.url());
        self.office.sandbox.runner([command, "--now", now]).in_job(&job).run()
    }

    /// A run at 09:05 in Tokyo, on a day such as `08-24`.
    fn run(&self, job: Job, day: &str) -> Output {
        self.runner("run", job, &format!("2026-{day}T00:05:00Z"))
    }

    fn fallback(&self, day: &str) -> Output {
        self.run(Job::schedule("0 0 * * *"), day)
    }

    fn form(&self, slot: &str, day: &str) -> Output {
        let inputs = json!({ "slot": slot, "environment": "prod", "confirm_dml": true });
        self.run(Job::workflow_dispatch(inputs), day)
    }

    /// A pass of a relay that remembers nothing, and the run of the slot that it sends.
    fn relayed(&self, day: &str) -> Output {
        let (office, ledger) = (&self.office, format!("ledger = '{}.db'\n", self.runs.get()));
        office.sandbox.write("spare.toml", ledger + &office.sandbox.read("relay.toml"));
        office.relay(&format!("tick --config spare.toml --now 2026-{day}T00:00:00Z")).exits(0);
        let payload = office.github.dispatches().pop().unwrap().payload;
        assert_eq!(payload["relay"]["date"], format!("2026-{day}"));
        self.run(Job::repository_dispatch("pay", payload), day)
    }

    fn paid(&self) -> Vec<String> {
        self.office.sandbox.lines("paid").iter().map(|date| date[5..].to_owned()).collect()
    }

    fn record(&self) -> Value {
        let record = self.office.github.repo(REPO).json("runner-state", "pay.prod.json");
        crate::released::record_shape::assert_readable(&record);
        record
    }
}

fn shifted(rule: &str) -> String {
    format!("calendar = 'office'\n{rule}")
}

#[test]
fn no_sender_runs_the_occurrence_again_and_the_next_month_runs() {
    for (rule, first) in [(PAYDAY, "08-24"), (DAY_BEFORE, "08-24"), (NEXT, "08-26")] {
        for by_relay in [true, false] {
            let payroll = Payroll::new(rule);
            if by_relay { payroll.relayed(first) } else { payroll.fallback(first) }.exits(0);
            payroll.office.configure(rule, "");
            payroll.relayed("08-25").exits(0).stdout_has("the same occurrence");
            payroll.batch(&shifted(rule), "");
            payroll.fallback("08-25").exits(0).stdout_has("duplicate");
            payroll.form("pay@2026-08-25T00:00:00Z", "08-27").exits(0).stdout_has("duplicate");
            payroll.form("2026-08-25", "08-27").exits(2).stderr_has("[slot_taken]");
            payroll.form("", "08-27").exits(2).stderr_has("[slot_taken]");
            assert_eq!(payroll.record()["next_deadline"], "2026-09-25T02:00:00Z", "{rule}");
            payroll.relayed("09-25").exits(0);
            assert_eq!(payroll.paid(), [first, "09-25"], "{rule}");
        }
    }
}

#[test]
fn nor_does_one_that_has_no_calendar() {
    for batch in ["schedule = '0 9 25 * *'", PAYDAY, ""] {
        let payroll = Payroll::new(PAYDAY);
        payroll.batch(batch, "");
        payroll.relayed("08-24").exits(0);
        let text = payroll.office.sandbox.read("relay.toml").replace("calendar = 'office'", "");
        payroll.office.sandbox.write("relay.toml", text.replace("on_day_off = 'previous'", ""));
        payroll.relayed("08-25").exits(0);
        payroll.fallback("08-25").exits(0);
        payroll.form("2026-08-25", "08-25").exits(2);
        assert_eq!(payroll.paid(), ["08-24"], "{batch}");
    }
}

#[test]
fn a_slot_that_stands_for_the_next_day_does_not_take_that_days_slot() {
    for batch in [&shifted(EVERY_DAY_BEFORE), "schedule = '0 9 * * *'", ""] {
        let payroll = Payroll::new(EVERY_DAY_BEFORE);
        payroll.batch(batch, CLOSED);
        payroll.relayed("08-17").exits(0);
        payroll.fallback("08-18").exits(0);
        payroll.relayed("08-19").exits(0);
        payroll.form("2026-08-20", "08-20").exits(0);
        assert_eq!(payroll.paid(), ["08-17", "08-18", "08-19", "08-20"], "{batch}");
    }
}

#[test]
fn the_hour_that_comes_twice_has_two_slots() {
    let payroll = Payroll::new(PAYDAY);
    let hourly = "timezone = 'America/New_York'\nschedule = '0 * * * *'\non_day_off = 'next'";
    payroll.batch(hourly, "");
    for now in ["2026-11-01T05:01:00Z", "2026-11-01T06:01:00Z"] {
        payroll.runner("run", Job::schedule("0 * * * *"), now).exits(0);
    }
    assert_eq!(payroll.paid().len(), 2);
}

#[test]
fn the_deadline_passes_over_a_slot_that_has_become_a_duplicate() {
    let rule = "schedule = '0 9 * * *'\noffset = -2";
    let payroll = Payroll::new(rule);
    // Thursday the 20th stands for Monday the 24th, and Friday for Wednesday the 26th.
    payroll.fallback("08-21").exits(0);
    assert_eq!(payroll.record()["next_deadline"], "2026-08-24T02:00:00Z");
    payroll.batch(&shifted(rule), "");
    payroll.fallback("08-24").exits(0).stdout_has("duplicate");
    let health = |now| payroll.runner("health", Job::schedule("0 0 * * *"), now);
    health("2026-08-25T01:59:00Z").exits(0);
    health("2026-08-25T02:01:00Z").exits(1).stdout_has("overdue");
}

#[test]
fn a_relay_with_no_claim_behind_it_does_not_send_the_old_day_by_hand() {
    let office = Office::new(NEXT, CLOSED);
    office.tick("2026-08-26").exits(0);
    office.configure(NEXT, "");
    office.tick("2026-08-27").exits(0);
    let now = "--now 2026-08-27T01:00:00Z";
    office.relay(&format!("send pay --real --yes {now}")).exits(2).stderr_has("--again");
    office.relay(&format!("backfill pay --from 2026-08-01 --to 2026-08-31 --yes {now}")).exits(0);
    assert_eq!(office.dates_sent(), ["2026-08-26"]);
}

#[test]
fn nor_does_a_pass_repeat_what_a_person_sent_while_no_pass_came() {
    let office = Office::new(PAYDAY, CLOSED);
    office.tick("2026-08-20").exits(0);
    office.relay("send pay --real --yes --now 2026-08-24T01:00:00Z").exits(0);
    office.configure(PAYDAY, "");
    office.tick("2026-08-25").exits(0);
    office.tick("2026-09-25").exits(0);
    assert_eq!(office.dates_sent(), ["2026-08-24", "2026-09-25"]);
}
