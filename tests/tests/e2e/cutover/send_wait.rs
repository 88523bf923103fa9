//! `relay send JOB --wait`: proving the path between the two stages.

use dispatch_tests::{Run, TOKEN, Token};

use crate::cutover::team::{FILE, PLAIN, Team};

/// Each dispatch's run ends so, beside a newer run of somebody else's that ends the other way.
fn team_whose_runs_end(conclusion: &'static str) -> Team {
    let team = Team::with_claims();
    team.add(&[]);
    team.github.on_dispatch(move |repo, dispatch| {
        let other = if conclusion == "success" { "failure" } else { "success" };
        repo.add_run(Run::new(FILE, "repository_dispatch", dispatch.at).concluded(other));
        repo.finish_run(dispatch.runs[0], conclusion);
    });
    team
}

#[test]
fn it_prints_the_link_and_outcome_of_its_own_dry_run() {
    for (conclusion, word, code) in [("success", "succeeded", 0), ("failure", "failed", 1)] {
        let team = team_whose_runs_end(conclusion);
        let output = team.relay(&["send", "daily", "--wait"]).exits(code);
        let [dispatch] = &team.github.dispatches()[..] else { panic!("{output}") };
        assert_eq!(dispatch.payload["mode"], "test");
        output.stdout_has(&format!("/actions/runs/{}", dispatch.runs[0])).stdout_has(word);
        assert!(team.alerts().is_empty());
    }
}

#[test]
fn a_token_that_cannot_read_runs_gets_the_page_to_look_at() {
    let team = team_whose_runs_end("success");
    team.github.add_token(Token::new(TOKEN).write("contents"));
    team.relay(&["send", "daily", "--wait"])
        .exits(0)
        .stdout_has("/acme/batch/actions/workflows/daily.yml");
    assert_eq!(team.sent().len(), 1);
}

#[test]
fn yielding_does_not_hold_back_a_test() {
    let team = team_whose_runs_end("success");
    team.merge_text(&team.workflow().replace("runner begin", "runner derive"));
    assert!(team.job_toml().contains("yield_to_schedule"));
    team.configure(&team.job_toml());
    team.relay(&["send", "daily", "--wait"]).exits(0).stdout_has("/actions/runs/");
}

#[test]
fn an_unguarded_workflow_gets_no_test() {
    let team = Team::with(PLAIN);
    team.add(&["--force"]);
    team.relay(&["send", "daily", "--wait"]).exits(2);
    assert!(team.sent().is_empty());
}
