//! The relay, the runner and the watchdog all see a failure, and each destination hears of it once.

use dispatch_tests::{Fault, Job, Output, REPO, Response, Sink};
use serde_json::json;

use crate::relay::world::{World, instant};

/// What `runner init` writes, with the same Slack and PagerDuty in both files. The world's own
/// webhook is the relay's alone.
struct Team {
    world: World,
    slack: Sink,
    pager: Sink,
}

impl Team {
    fn new(schedule: &str) -> Self {
        let (mut world, slack, pager) = (World::new(""), Sink::start(), Sink::start());
        slack.reply(Response::new(200).body("ok"));
        pager.reply(Response::new(202));
        let url = format!("{}/services/xyzzy", slack.url());
        world.sandbox = world.sandbox.with_env("SLACK", url).with_env("KEY", "routing-key-1");
        let flags =
            ["--repo", REPO, "--timezone=UTC", "--run=test -e well", "--schedule", schedule];
        let init = world.sandbox.runner(["init", "--json"]).args(flags).run().exits(0).json();
        let channels = |name| {
            format!(
                "\n[alerts.{name}]\nkind = 'slack'\nurl = {{ env = 'SLACK' }}\n[alerts.pager]\n\
                 kind = 'pagerduty'\nrouting_key = {{ env = 'KEY' }}\nurl = '{}'\n",
                pager.url()
            )
        };
        world.configure("", &format!("{}{}", init["job_toml"].as_str().unwrap(), channels("chat")));
        let path = ".github/runner.toml";
        world.sandbox.write(path, world.sandbox.read(path) + &channels("ops"));
        world.repo().add_workflow("daily.yml", &world.sandbox.read(".github/workflows/daily.yml"));
        Self { world, slack, pager }
    }

    fn runner(&self, command: &str, job: &Job, when: &str) -> Output {
        let runner = self.world.sandbox.runner([command, "daily", "--now", &instant(when)]);
        runner.in_job(job).env("GITHUB_API_URL", self.world.github.url()).run()
    }

    /// Sends the slot of that minute, runs it, and follows it to its end.
    fn slot(&self, minute: &str, succeeds: bool) {
        let well = self.world.sandbox.write("well", "");
        if !succeeds {
            std::fs::remove_file(well).unwrap();
        }
        self.world.tick(minute).exits(0);
        let job = self.world.repo().job(&self.world.github.dispatches().pop().unwrap());
        // Successes come later in their minute, so that an hour since a failure is a full hour.
        let second = if succeeds { 35 } else { 5 };
        self.runner("run", &job, &format!("{minute}:{second:02}")).exits((!succeeds).into());
        self.world.tick(&format!("{minute}:58")).exits(0);
    }

    fn watchdog(&self, when: &str) {
        self.runner("health", &Job::schedule("47 */3 * * *"), when).exits(1);
    }

    /// The first line of each message.
    fn in_slack(&self) -> Vec<String> {
        let messages = self.slack.messages();
        messages
            .iter()
            .map(|it| it["text"].as_str().unwrap().lines().next().unwrap().into())
            .collect()
    }

    fn paged(&self) -> Vec<String> {
        let events = self.pager.messages();
        let words = events.iter().map(|it| format!("{} {}", it["event_action"], it["dedup_key"]));
        words.map(|it| it.replace('"', "")).collect()
    }
}

#[test]
fn one_failure_and_its_end_are_one_message_each() {
    let team = Team::new("15 12 * * *");
    team.slot("12 12:15", true);
    team.slot("13 12:15", false);
    team.watchdog("13 21:47");
    assert_eq!(team.in_slack(), ["daily failed for 2026-07-13 12:15 UTC"]);
    let record = team.world.repo().json("runner-state", "daily.prod.json");
    crate::released::record_shape::assert_readable(&record);
    assert!(!record.to_string().contains("xyzzy"));

    team.slot("14 12:15", true);
    assert_eq!(team.in_slack()[1..], ["daily succeeded for 2026-07-14 12:15 UTC"]);
    let recovery = team.slack.messages()[1].to_string();
    assert!(recovery.contains("Still not done: daily@2026-07-13T12:15:00Z"), "{recovery}");
    assert_eq!(team.paged(), ["trigger runner/daily", "resolve runner/daily"]);
    assert_eq!(team.world.kinds(), ["run_failed", "recovered"]);
    assert_eq!(team.world.repo().issues().len(), 1);
}

#[test]
fn whom_the_runner_did_not_reach_hears_from_the_relay_to_the_end() {
    let team = Team::new("15 12 * * *");
    team.pager.fail(Fault::status(400).once());
    team.slot("13 12:15", false);
    team.slot("14 12:15", true);
    assert_eq!(team.in_slack().len(), 2);
    let relays: Vec<String> = team.paged().into_iter().filter(|it| it.contains("relay")).collect();
    assert_eq!(relays, ["trigger relay/daily/run", "resolve relay/daily/run"]);
}

#[test]
fn the_watchdog_speaks_up_once_the_next_slot_is_missing_too() {
    let team = Team::new("15 * * * *");
    team.slot("13 12:15", false);
    team.watchdog("13 12:47");
    assert_eq!(team.in_slack().len(), 1);
    team.watchdog("14 09:47");
    assert_eq!(team.in_slack()[1..], ["daily has no success on record"]);
}

#[test]
fn a_flapping_job_stays_quiet_in_one_issue_and_no_slot_goes_unnamed() {
    let team = Team::new("*/10 * * * *");
    let minute = |nth: usize| format!("13 {}:{}0", 10 + nth / 6, nth % 6);
    for nth in 0..11 {
        team.slot(&minute(nth), nth % 2 == 1);
    }
    // The failure, its end, its return, and a reminder after an hour.
    assert_eq!(team.in_slack().len(), 4, "{:#?}", team.in_slack());
    let open = || json!(team.world.repo().issues().iter().map(|it| it.open).collect::<Vec<_>>());
    assert_eq!(open(), json!([true]));

    for nth in 11..18 {
        team.slot(&minute(nth), true);
    }
    assert_eq!(team.in_slack()[4..], ["daily succeeded for 2026-07-13 12:40 UTC"]);
    assert_eq!(team.paged().last().unwrap(), "resolve runner/daily");
    assert_eq!(open(), json!([false]));
    let said = json!(team.slack.messages()).to_string();
    for nth in (0..11).step_by(2) {
        assert!(said.contains(&instant(&minute(nth))), "slot {nth} is not in {said}");
    }
}
