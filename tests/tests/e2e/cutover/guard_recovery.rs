//! `relay recover` for a workflow that `migrate --guard` wrote.
//!
//! GitHub's "Re-run failed jobs" does not run the job that claims, so only `finish` is seen again.

use dispatch_tests::Output;
use shared::time::iso;

use crate::cutover::guard::guarded_team;
use crate::cutover::team::{Team, night};

const JOB: &str = "batch-daily";
const LEG_FAILED: &str = "extract=success load/*=failure invoice=skipped tell=success";
const CUT_OFF: &str = "extract=success load/*=cancelled invoice=skipped runner-cancelled=success";
const ALL_DONE: &str = "extract=success load/*=success invoice=success tell=success";

/// The slot of 13 July, whose run has claimed it. Times are minutes after the slot.
struct Night {
    team: Team,
    run: u64,
}

impl Night {
    fn begin(team: Team) -> Self {
        team.tick(night(13, 0)).exits(0);
        let it = Self { run: team.github.dispatches()[0].runs[0], team };
        it.runner(&["begin", "daily", "--all-jobs"], 1).exits(0).stdout_has("real_run=true");
        it
    }

    fn runner(&self, args: &[&str], minutes: i64) -> Output {
        let Team { sandbox, github, repo, .. } = &self.team;
        github.set_now(night(13, minutes));
        repo.start_run(self.run);
        let job = repo.job(&github.dispatches()[0]);
        sandbox.runner(args).args(["--now", &iso(night(13, minutes))]).in_job(&job).run()
    }

    fn finish(&self, jobs: &str, conclusion: &str, minutes: i64) {
        let exit = i32::from(conclusion != "success");
        self.runner(&["finish", "daily", "--jobs", jobs], minutes).exits(exit);
        self.team.repo.finish_run(self.run, conclusion);
        self.team.tick(night(13, minutes + 1)).exits(0);
    }

    fn relay(&self, args: &[&str], minutes: i64) -> Output {
        self.team.github.set_now(night(13, minutes));
        self.team.relay(&[args, &["--now", &iso(night(13, minutes))]].concat())
    }

    fn recover(&self, minutes: i64) -> Output {
        self.relay(&["recover", JOB, "2026-07-13", "--yes"], minutes)
    }

    /// How often the failed jobs were asked for. Nothing else may have been.
    fn reruns(&self) -> usize {
        let count = |path| self.team.github.requests_to("POST", path).len();
        assert_eq!((count("/dispatches"), count("/rerun")), (1, count("/rerun-failed-jobs")));
        count("/rerun")
    }

    fn alert_kinds(&self) -> Vec<String> {
        self.team.alerts().iter().map(|it| it["kind"].as_str().unwrap().to_owned()).collect()
    }
}

#[test]
fn the_failed_jobs_are_rerun_until_the_slot_succeeds() {
    let night = Night::begin(guarded_team());
    night.recover(2).exits(1).stdout_has("under way");
    night.finish(LEG_FAILED, "failure", 5);

    night.recover(30).exits(0).stdout_has("failed jobs run again");
    // The record shows nothing of the re-run until it ends.
    night.team.repo.start_run(night.run);
    night.team.tick(self::night(13, 55)).exits(0);
    night.recover(56).exits(1);
    night.finish(LEG_FAILED, "failure", 60);

    night.recover(90).exits(0);
    night.finish(ALL_DONE, "success", 95);
    night.recover(100).exits(0).stdout_has("nothing to recover");
    assert_eq!(night.reruns(), 2);
    assert_eq!(night.alert_kinds(), ["run_failed", "repair_failed", "recovered"]);
}

#[test]
fn a_run_that_never_reported_is_rerun() {
    let night = Night::begin(guarded_team());
    night.team.repo.finish_run(night.run, "failure");
    night.team.tick(self::night(13, 20)).exits(0);
    night.recover(30).exits(0);
    night.finish(ALL_DONE, "success", 35);
    night.recover(40).exits(0).stdout_has("nothing to recover");
    assert_eq!(night.reruns(), 1);
}

#[test]
fn its_form_is_never_used_since_a_manual_run_has_no_claim() {
    let team = guarded_team();
    let fields = ["mode", "target", "slot", "environment", "confirm_dml"];
    let fields: String = fields.map(|name| format!("      {name}: {{}}\n")).concat();
    team.merge_text(&team.workflow().replace("      note:\n        required: true\n", &fields));
    let night = Night::begin(team);
    night.finish(CUT_OFF, "cancelled", 5);
    night.relay(&["recover", JOB, "2026-07-13", "--task", "load", "--yes"], 29).exits(2);
    night.recover(30).exits(0).stdout_has("failed jobs run again");
    night.finish(ALL_DONE, "success", 35);
    assert_eq!(night.reruns(), 1);
}
