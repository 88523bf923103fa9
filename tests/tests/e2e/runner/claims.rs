//! One run for each slot, whatever arrives.

use dispatch_tests::{Process, wait_until};
use shared::verdict::State;

use super::*;

/// `first` runs the batch; `second` names the winner and changes nothing.
fn runs_once(first: (Job, &str), second: (Job, &str)) {
    let team = Team::daily();
    team.run(&first.0, first.1).exits(0);
    let writes = team.github.writes();
    team.run(&second.0, second.1).exits(0).stdout_has("taken by run 1 ");
    assert_eq!(team.ran(), ["sum"]);
    assert_eq!(team.github.writes(), writes);
    assert_eq!(first.0.outputs()["real_run"], "true");
    assert_eq!(second.0.outputs()["real_run"], "false");
}

#[test]
fn the_late_schedule_event_meets_the_relay_even_past_midnight() {
    runs_once((relayed(SLOT, 1), ON_TIME), (late(2), "2026-07-13T16:40:00Z"));
    runs_once((late(1), ON_TIME), (relayed(SLOT, 2), "2026-07-13T12:50:00Z"));
}

#[test]
fn a_bare_dispatch_six_minutes_early_takes_the_coming_slot() {
    runs_once((dispatch(Value::Null, 1), "2026-07-13T12:09:00Z"), (late(2), ON_TIME));
}

#[test]
fn two_relays_meet_whatever_their_jobs_are_called_and_even_at_other_times() {
    runs_once((relayed(SLOT, 1), ON_TIME), (relayed("spare@2026-07-13T12:15:00Z", 2), ON_TIME));
    runs_once((relayed(SLOT, 1), ON_TIME), (relayed("daily@2026-07-13T12:00:00Z", 2), ON_TIME));
}

#[test]
fn a_relay_that_lost_its_ledger_or_resends_after_a_502_changes_nothing() {
    for attempt in [1, 2] {
        let again = dispatch(json!({ "relay": { "slot": SLOT, "attempt": attempt } }), 2);
        runs_once((relayed(SLOT, 1), ON_TIME), (again, "2026-07-13T12:17:00Z"));
    }
}

#[test]
fn a_person_who_does_not_wait_for_the_late_run_takes_its_slot() {
    runs_once((manual(json!({}), 1), "2026-07-13T12:40:00Z"), (late(2), "2026-07-13T13:30:00Z"));
}

#[test]
fn a_second_leg_of_the_same_attempt_runs_nothing_and_is_not_green() {
    for command in ["run", "begin"] {
        for job in [relayed(SLOT, 1), late(1), manual(json!({ "slot": "new" }), 1)] {
            let team = Team::daily();
            team.step(&[command], &job, ON_TIME).run().exits(0);
            let before = team.record();
            let second = team.step(&[command], &job, "2026-07-13T12:16:00Z").run();
            second.exits(2).stderr_has("matrix leg").stderr_has("[same_attempt]");
            assert_eq!((team.ran().len(), team.record()), (usize::from(command == "run"), before));
        }
    }
}

#[test]
fn a_dispatch_of_another_type_takes_no_slot() {
    let typed = |name, run_id| Job::repository_dispatch(name, Value::Null).run_id(run_id);
    for types in ["'nightly'", "['other', 'nightly']"] {
        let team = Team::with(&[format!("event_type = {types}\n"), task("sum", "", "")]);
        for command in [&["run", "daily"][..], &["run"], &["begin", "daily"], &["derive"]] {
            let refused = team.step(command, &typed("deploy", 1), ON_TIME).run().exits(2);
            refused.stderr_has("`deploy`").stderr_has("[wrong_event_type]");
        }
        assert!(team.ran().is_empty() && team.repo().paths(BRANCH).is_empty());
        team.ask(&["derive", "daily", "--event", "repository_dispatch"], ON_TIME).exits(0);
        team.run(&typed("nightly", 2), ON_TIME).exits(0);
        assert_eq!(team.ran(), ["sum"]);
    }
}

#[test]
fn any_type_of_its_list_picks_a_batch() {
    let team = Team::new("event_type = ['a', 'b']\n[batches.other]\nevent_type = 'c'");
    let job = Job::repository_dispatch("b", Value::Null);
    team.step(&["derive"], &job, ON_TIME).run().exits(0).stdout_has("slot=daily@");
    team.configure("event_type = []");
    team.ask(&["check"], ON_TIME).exits(2).stderr_has("list a type");
}

#[test]
fn a_person_is_told_that_a_date_is_taken_but_a_slot_id_is_a_quiet_duplicate() {
    let team = Team::daily();
    team.run(&late(1), ON_TIME).exits(0);
    let by_date = team.run(&manual(json!({ "slot": "2026-07-13" }), 2), NEXT_DAY).exits(2);
    by_date.stderr_has("the slot of 2026-07-13").stderr_has("[slot_taken]");
    team.run(&manual(json!({ "slot": SLOT }), 3), NEXT_DAY).exits(0).stdout_has("duplicate");
    assert_eq!((team.ran().len(), team.alert_kinds().len()), (1, 0));
}

#[test]
fn a_retry_starts_the_record_if_github_took_no_earlier_attempt() {
    let team = Team::with(&[task("sum", "", ""), FILE_STATE.to_owned()]);
    let retry = |resent| json!({ "relay": { "slot": SLOT, "attempt": 2, "resent": resent } });
    team.run(&dispatch(retry(true), 1), ON_TIME).exits(2).stderr_has("no_record");
    team.run(&dispatch(retry(false), 2), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["sum"]);
}

#[test]
fn a_record_that_has_lost_a_claim_is_refused_and_left_as_it_is() {
    let team = Team::with(&[task("sum", "test -e mended", "")]);
    team.run(&late(1), ON_TIME).exits(1);
    team.sandbox.write("mended", "");
    team.run(&late(2), NEXT_DAY).exits(0);
    let whole = team.record();
    let [failed, done] = [0, 1].map(|index| &whole["claims"][index]);
    for (claims, cause) in [
        (json!([]), "`last_success` names"),
        (json!([failed]), "`last_success` names"),
        (json!([done]), "`failures` names"),
        (json!([done, failed]), "out of order"),
    ] {
        let mut edited = whole.clone();
        edited["claims"] = claims;
        team.repo().put_file(BRANCH, RECORD, edited.to_string());
        team.run(&late(3), NEXT_DAY).exits(1).stderr_has("contradicts itself").stderr_has(cause);
        team.ask(&["health"], NEXT_DAY).exits(1).stdout_has("unreadable");
        assert_eq!((team.ran().len(), team.record()), (2, edited));
    }
}

#[test]
fn a_rerun_a_day_later_keeps_to_its_own_slot() {
    let team = Team::daily();
    team.run(&late(1), ON_TIME).exits(0);
    team.run(&late(1).attempt(2), NEXT_DAY).exits(0).stdout_has("nothing left");
    team.run(&late(2).attempt(2), NEXT_DAY).exits(2).stderr_has("no_claim");
    assert_eq!(team.ran(), ["sum"]);
}

#[test]
fn without_a_schedule_the_events_own_line_gives_the_slot() {
    let team = Team::new(&task("sum", "", ""));
    team.run(&late(1), "2026-07-13T14:00:00Z").exits(0).stdout_has(SLOT);
    team.run(&relayed(SLOT, 2), "2026-07-13T14:01:00Z").exits(0);
    assert_eq!(team.ran(), ["sum"]);
}

#[test]
fn a_person_is_told_that_the_latest_slot_is_taken_and_may_ask_for_a_new_one() {
    let team = Team::daily();
    team.run(&late(1), ON_TIME).exits(0);
    team.run(&manual(json!({}), 2), ON_TIME)
        .exits(2)
        .stderr_has("recovery")
        .stderr_has("slot = new");
    assert_eq!(team.ran(), ["sum"]);
    team.run(&manual(json!({ "slot": "new" }), 4), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["sum", "sum"]);
    assert!(team.alert_kinds().is_empty());
}

#[test]
fn dev_and_one_offs_never_take_the_real_slot() {
    let team = Team::daily();
    let dev = Job::workflow_dispatch(json!({ "confirm_dml": "true" }));
    team.run(&dev, ON_TIME).exits(0);
    assert_eq!(team.repo().paths(BRANCH), ["README.md", "daily.dev.json", "vercel.json"]);
    team.run(&manual(json!({ "slot": "new" }), 2), "2026-07-13T12:15:00Z").exits(0);
    team.run(&late(3), ON_TIME).exits(0);
    assert_eq!(team.ran().len(), 3);
}

#[test]
fn a_second_arrival_with_other_params_is_refused() {
    let params = "params = { region = ['east', 'west'] }\n".to_owned();
    let team = Team::with(&[params, task("sum", "echo $BATCH_PARAM_REGION >> ran", "")]);
    team.run(&dispatch(json!({ "region": "west" }), 1), ON_TIME).exits(0);
    team.run(&late(2), ON_TIME).exits(2).stderr_has("a batch each");
    team.run(&recovery("sum", 3), ON_TIME).exits(0);
    assert_eq!(team.ran(), ["sum", "west", "sum", "west"]);
    assert_eq!(team.alert_kinds(), ["event_refused"]);
}

#[test]
fn another_slot_is_turned_away_while_one_is_running() {
    let team = Team::new(&format!("schedule = '*/15 * * * *'\n{}", task("sum", HOLD, "")));
    let (job, next) = (relayed(SLOT, 1), "daily@2026-07-13T12:30:00Z");
    let first = team.step(&["run"], &job, ON_TIME).spawn();
    wait_until("the task to start", || team.sandbox.exists("held"));
    assert_eq!(team.verdict(SLOT), State::Running);
    team.run(&relayed(next, 2), "2026-07-13T12:30:10Z").exits(0).stdout_has("skipped");
    team.run(&recovery("sum", 3), "2026-07-13T12:31:00Z").exits(2).stderr_has("still_running");
    let by_form = manual(json!({ "slot": "new" }), 4);
    team.run(&by_form, "2026-07-13T12:32:00Z").exits(2).stderr_has("still_running");
    team.sandbox.write("go", "");
    first.wait().exits(0);
    assert_eq!((team.verdict(SLOT), team.verdict(next)), (State::Succeeded, State::TurnedAway));
    assert_eq!(team.ran(), ["sum"]);
    assert_eq!(team.ask(&["history", "--json"], NEXT_DAY).json()[0]["state"], "skipped");
}

#[test]
fn starting_a_record_is_announced_and_is_refused_to_a_resent_dispatch() {
    let team = Team::with(&[task("sum", "", ""), FILE_STATE.to_owned()]);
    let resent = dispatch(json!({ "relay": { "slot": SLOT, "attempt": 2 } }), 1);
    team.run(&resent, ON_TIME).exits(2).stderr_has("no_record");
    team.run(&relayed(SLOT, 2).attempt(2), ON_TIME).exits(2).stderr_has("no_record");
    assert!(team.ran().is_empty());
    team.run(&relayed(SLOT, 3), ON_TIME)
        .exits(0)
        .stdout_has("::warning::starting a new prod record");
    team.run(&late(4), NEXT_DAY).exits(0).never_says("starting a new");
}

fn race(state: &str) {
    let team = Team::with(&[task("sum", "", ""), state.to_owned()]);
    let jobs: Vec<Job> = (1..=24).map(|id| relayed(SLOT, id)).collect();
    let racers: Vec<Process> =
        jobs.iter().map(|job| team.step(&["run"], job, ON_TIME).spawn()).collect();
    for racer in racers {
        racer.wait().exits(0);
    }
    assert_eq!(team.ran(), ["sum"]);
    assert_eq!(jobs.iter().filter(|job| job.outputs()["real_run"] == "true").count(), 1);
}

#[test]
fn twenty_four_racers_on_a_branch_that_does_not_exist_yet_run_once() {
    race("");
}

#[test]
fn twenty_four_racers_on_a_file_run_once() {
    race(FILE_STATE);
}

#[test]
fn a_duplicate_by_its_date_alone_is_told_why() {
    let team = Team::daily();
    team.run(&relayed("daily@2026-07-13T03:00:00Z", 1), ON_TIME).exits(0);
    team.run(&relayed(SLOT, 2), ON_TIME).exits(0).stdout_has("took its whole date");
}
