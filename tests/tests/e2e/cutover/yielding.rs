//! `yield_to_schedule`: the cutover of a workflow that makes no claims.

use dispatch_tests::{Fault, TOKEN, Token};
use serde_json::json;

use crate::cutover::team::{PATH, PLAIN, Team, night};

const FIRST: &str = "daily@2026-07-01T12:15:00Z";
const SECOND: &str = "daily@2026-07-02T12:15:00Z";

fn waiting_team() -> Team {
    let team = Team::with(PLAIN);
    team.add(&["--force"]);
    team
}

#[track_caller]
fn assert_one_alert_names(team: &Team, slot: &str) {
    let slots: Vec<_> = team.alerts().iter().map(|alert| alert["slots"].clone()).collect();
    assert_eq!(slots, [json!([slot])], "{:#?}", team.alerts());
}

#[test]
fn the_merge_is_the_cutover_and_its_revert_the_rollback() {
    let team = waiting_team();
    team.tick(night(1, 0)).exits(0);
    team.schedule_fires(night(1, 50));
    let before = team.switch();
    team.tick(night(1, 55)).exits(0);
    assert_eq!(team.sent(), [""; 0]);

    team.tick(night(2, 0)).exits(0);
    team.repo.finish_run(team.github.dispatches()[0].runs[0], "success");
    team.merge_text(&before);
    team.tick(night(3, 0)).exits(0);
    assert_eq!((team.sent(), team.alerts()), (vec![SECOND.to_owned()], vec![]));
}

#[test]
fn only_the_default_branch_counts() {
    let team = waiting_team();
    team.repo.put_file("trunk", PATH, team.workflow());
    team.switch();
    team.repo.set(|settings| settings.default_branch = "trunk".to_owned());
    team.tick(night(1, 0)).exits(0);
    assert_eq!(team.sent(), [""; 0]);
}

#[test]
fn when_it_cannot_tell_it_does_not_send_and_alerts() {
    let troubles: [fn(&Team); 6] = [
        |team| team.github.fail(Fault::status(500).on("GET", "/contents/")),
        |team| team.github.fail(Fault::dropped().on("GET", "/contents/")),
        |team| team.github.fail(Fault::status(403).on("GET", "/contents/")),
        |team| team.github.fail(Fault::status(200).on("GET", "/contents/")),
        |team| team.repo.delete_file("main", PATH),
        |team| team.merge_text("on: [broken"),
    ];
    for trouble in troubles {
        let team = waiting_team();
        team.switch();
        trouble(&team);
        assert_ne!(team.tick(night(1, 0)).code, 0);
        assert_eq!(team.sent(), [""; 0]);
        assert_one_alert_names(&team, FIRST);
    }
}

#[test]
fn a_slot_left_to_a_schedule_that_vanished_is_alerted_once_and_never_sent() {
    let team = waiting_team();
    team.tick(night(1, 0)).exits(0);
    team.switch();
    for minutes in [20, 40, 300] {
        team.tick(night(1, minutes));
    }
    assert_eq!(team.sent(), [""; 0]);
    assert_one_alert_names(&team, FIRST);
}

#[test]
fn a_timer_that_fires_once_a_day_hears_of_it_too() {
    let team = waiting_team();
    team.tick(night(1, 0)).exits(0);
    team.switch();
    team.tick(night(2, 0));
    assert_eq!(team.sent(), [SECOND]);
    assert!(
        team.alerts().iter().any(|alert| alert["slots"] == json!([FIRST])),
        "{:#?}",
        team.alerts()
    );
}

#[test]
fn a_token_that_cannot_read_runs_still_cuts_over_and_says_what_it_cannot_know() {
    let team = waiting_team();
    team.github.add_token(Token::new(TOKEN).write("contents"));
    team.tick(night(1, 0)).exits(0);
    team.switch();
    team.tick(night(1, 30));
    assert_one_alert_names(&team, FIRST);
    team.tick(night(2, 0));
    assert_eq!(team.sent(), [SECOND]);
}

#[test]
fn a_late_pass_does_not_repeat_what_schedule_ran_before_the_merge() {
    let team = waiting_team();
    team.tick(night(1, -10)).exits(0);
    team.schedule_fires(night(1, 10));
    team.switch();
    team.tick(night(1, 30)).exits(0);
    assert_eq!((team.sent(), team.alerts()), (vec![], vec![]));
}

#[test]
fn a_slot_left_behind_can_be_sent_by_hand() {
    let team = waiting_team();
    team.tick(night(1, 0)).exits(0);
    team.switch();
    team.tick(night(1, 30));
    team.relay(&["send", "daily", "--real", "--yes", "--now", "2026-07-01T14:00:00Z"]).exits(0);
    assert_eq!(team.sent(), [FIRST]);
}

#[test]
fn a_slot_that_schedule_still_has_is_not_sent_by_hand_unasked() {
    let team = waiting_team();
    team.tick(night(1, 0)).exits(0);
    team.relay(&["send", "daily", "--real", "--yes", "--now", "2026-07-01T12:30:00Z"]).exits(2);
    assert_eq!(team.sent(), [""; 0]);
}

#[test]
fn a_dry_run_of_the_pass_sends_nothing_after_the_cutover() {
    let team = waiting_team();
    team.switch();
    team.relay(&["tick", "--dry-run", "--now", "2026-07-01T12:15:00Z"]).exits(0);
    assert_eq!(team.github.writes(), 0);
}

#[test]
fn one_late_run_does_not_vouch_for_two_slots() {
    let team = Team::with(&PLAIN.replace("15 12", "15 *"));
    team.add(&["--force"]);
    team.tick(night(1, 0)).exits(0);
    team.tick(night(1, 60)).exits(0);
    team.schedule_fires(night(1, 70));
    team.switch();
    team.tick(night(1, 80));
    assert_eq!((team.sent().len(), team.alerts().len()), (0, 1), "{:#?}", team.alerts());
}
