//! The whole cutover and its rollback, with the workflow's real steps run by act.
//!
//! Each night both triggers get their turn: the relay makes its pass, and GitHub fires `schedule`,
//! late, if the file on the default branch has one.

use dispatch_tests::act::Act;
use dispatch_tests::{Dispatch, Job};
use shared::time::Timestamp;

use crate::cutover::team::{CRON, FILE, PLAIN, SEVERAL, Team, night};

struct Rehearsal<'a> {
    team: &'a Team,
    act: Act<'a>,
}

impl<'a> Rehearsal<'a> {
    fn new(team: &'a Team) -> Self {
        let sales = format!("--env=SALES={}", team.sandbox.path("sales").display());
        Self { team, act: Act::new(&team.sandbox).with([sales]) }
    }

    fn run(&self, job: &Job, at: Timestamp) {
        self.team.github.set_now(at);
        self.act.set_now(at);
        self.act.run(FILE, job).exits(0);
    }

    /// Gives the id of the run that it started.
    fn run_dispatch(&self, dispatch: &Dispatch, at: Timestamp) -> u64 {
        let [id] = dispatch.runs[..] else { panic!("one run should start for {dispatch:?}") };
        self.run(&self.team.repo.job(dispatch), at);
        self.team.repo.finish_run(id, "success");
        id
    }

    fn relay_turn(&self, at: Timestamp) -> Option<(&'static str, u64)> {
        let known = self.team.sent().len();
        self.team.sandbox.exists("relay.toml").then(|| self.team.tick(at).exits(0))?;
        let dispatches = self.team.github.dispatches();
        assert!(dispatches.len() <= known + 1);
        dispatches.get(known).map(|dispatch| ("relay", self.run_dispatch(dispatch, at)))
    }

    fn schedule_turn(&self, at: Timestamp) -> Option<(&'static str, u64)> {
        let id = self.team.workflow().contains("cron:").then(|| self.team.schedule_fires(at))?;
        self.run(&Job::schedule(CRON).api(&self.team.github.url()).run_id(id), at);
        Some(("schedule", id))
    }

    /// Asserts which triggers started a run, in order, and that the first alone did the work.
    #[track_caller]
    fn assert_night(&self, day: i64, schedule_first: bool, expected: &[&str]) {
        let mut sales = self.team.sandbox.lines("sales");
        let runs = match schedule_first {
            true => [self.schedule_turn(night(day, 1)), self.relay_turn(night(day, 3))],
            false => [self.relay_turn(night(day, 0)), self.schedule_turn(night(day, 47))],
        };
        assert_eq!(self.relay_turn(night(day, 55)), None);
        let (triggers, ids): (Vec<_>, Vec<_>) = runs.into_iter().flatten().unzip();
        assert_eq!(triggers, expected);
        sales.push(format!("prod {}", ids[0]));
        assert_eq!(self.team.sandbox.lines("sales"), sales);
        assert!(self.team.alerts().is_empty(), "{:#?}", self.team.alerts());
    }
}

#[test]
#[ignore = "conformance: needs act, in a network namespace"]
fn conformance_with_claims_each_slot_has_one_real_run() {
    let team = Team::with_claims();
    let rehearsal = Rehearsal::new(&team);
    rehearsal.assert_night(1, false, &["schedule"]);

    team.add(&[]);
    rehearsal.assert_night(2, false, &["relay", "schedule"]);
    rehearsal.assert_night(3, true, &["schedule", "relay"]);
    let before = team.switch();
    rehearsal.assert_night(4, false, &["relay"]);
    team.merge_text(&before);
    rehearsal.assert_night(5, false, &["relay", "schedule"]);
}

#[test]
#[ignore = "conformance: needs act, in a network namespace"]
fn conformance_a_test_dispatch_proves_the_path_and_writes_nothing() {
    let team = Team::with_claims();
    let rehearsal = Rehearsal::new(&team);
    team.add(&[]);
    let send = team
        .sandbox
        .relay(["send", "daily", "--wait"])
        .env("GITHUB_TOKEN", dispatch_tests::TOKEN)
        .spawn();
    let id = rehearsal.run_dispatch(&team.github.wait_for_dispatches(1)[0], team.github.now());
    send.wait().exits(0).stdout_has(&format!("/actions/runs/{id}"));
    assert!(!team.sandbox.exists("sales"));
    assert!(team.repo.paths("runner-state").is_empty());
}

#[test]
#[ignore = "conformance: needs act, in a network namespace"]
fn conformance_by_yielding_each_slot_has_one_real_run() {
    let team = Team::with(PLAIN);
    let rehearsal = Rehearsal::new(&team);
    rehearsal.assert_night(1, false, &["schedule"]);

    team.add(&["--force"]);
    rehearsal.assert_night(2, false, &["schedule"]);
    rehearsal.assert_night(3, true, &["schedule"]);
    let before = team.switch();
    rehearsal.assert_night(4, false, &["relay"]);
    team.merge_text(&before);
    rehearsal.assert_night(5, false, &["schedule"]);
}

#[test]
#[ignore = "conformance: needs act, in a network namespace"]
fn conformance_another_event_type_runs_what_it_ran_before() {
    let steps = SEVERAL.replace("    if: github.event_name != 'repository_dispatch'\n", "");
    let team = Team::with(&steps.replace("run: ./", "run: echo >> \"$SALES\" "));
    let rehearsal = Rehearsal::new(&team);
    team.migrate("add", &["--write", "--force"]).exits(0);
    for event_type in ["deploy", "daily-scheduled"] {
        rehearsal.run(&Job::repository_dispatch(event_type, serde_json::json!({})), night(1, 0));
    }
    assert_eq!(team.sandbox.lines("sales"), ["deploy", "daily"]);
}
