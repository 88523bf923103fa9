//! The daily self-check.

use chrono::TimeDelta;
use dispatch_tests::{Fault, REPO, Response, Sink, TOKEN, Token};

use crate::ops::support::{Findings, RUNNER_TOML, World, now};

#[test]
fn it_costs_five_requests_a_repository_once_a_day() {
    let world = World::new();
    world.repo.add_workflow("ci.yml", "on: push");
    let (schedule, job) = (&world.schedule, "event_type = 'daily-scheduled'");
    world.append(&format!("[jobs.second]\nrepo = '{REPO}'\n{job}\nschedule = '{schedule}'"));
    world.tick_ago(TimeDelta::zero());
    assert_eq!(world.github.requests().len(), 0);
    world.next_day().exits(0);
    world.relay("tick").run().exits(0);
    assert_eq!((world.github.requests().len(), world.alerts().len()), (5, 0));
}

#[test]
fn an_expiring_token_is_news_once_and_again_nearer_the_day() {
    let world = World::new();
    let day = |days_left| {
        world.github.add_token(Token::all(TOKEN).expires(now() + TimeDelta::days(days_left)));
        world.next_day().exits(0);
        world.alerts().len()
    };
    assert_eq!([15, 14, 13, 3, 2, 1, 90].map(day), [0, 1, 1, 2, 2, 3, 4]);
    assert_eq!(world.alerts(), ["self_check", "self_check", "self_check", "recovered"]);
    assert!(world.hook.messages()[0]["summary"].as_str().unwrap().contains("expires in 13d"));
}

#[test]
fn a_passing_fault_neither_alerts_nor_makes_it_forget() {
    let world = World::new();
    world.edit("[github]", "language = 'ja'\n[github]");
    world.repo.set_workflow_state("daily.yml", "disabled_manually");
    world.next_day().exits(0);
    assert!(world.hook.messages()[0]["summary"].as_str().unwrap().contains("無効"));

    let faults = [
        Fault::status(502),
        Fault::dropped(),
        Fault::rate_limit(60),
        Fault::status(403).on("GET", "/actions/"),
        Fault::status(404).on("GET", "/contents/"),
        Fault::status(500).on("GET", "daily.yml"),
    ];
    for fault in faults {
        world.github.fail(fault);
        world.next_day().exits(0);
        world.github.heal();
    }
    world.next_day().exits(0);
    assert_eq!(world.alerts(), ["self_check"]);
}

#[test]
fn a_rejected_token_is_alerted_before_the_night_and_changes_no_exit_code() {
    let world = World::new();
    world.github.revoke_token(TOKEN);
    world.next_day().exits(0);
    assert_eq!(world.alerts(), ["self_check"]);
}

#[test]
fn it_comes_after_the_dispatch_and_does_not_repeat_its_refusal() {
    for (status, exit) in [(401, 3), (404, 1)] {
        let world = World::new();
        world.edit(&world.schedule, "* * * * *");
        world.github.fail(Fault::status(status));
        world.next_day().exits(exit);
        let requests = world.github.requests();
        assert!(requests[0].is("POST", "/dispatches") && requests.last().unwrap().is("GET", REPO));
        assert!(!world.alerts().is_empty());
        assert!(!world.alerts().contains(&"self_check".to_owned()), "{status}");
    }
}

#[test]
fn a_channel_dead_for_a_day_is_told_through_the_others() {
    let (world, dead) = (World::new(), Sink::start());
    dead.reply(Response::new(410));
    world.append(&format!("[alerts.dead]\nkind = 'webhook'\nurl = '{}'", dead.url()));
    world.repo.set_workflow_state("daily.yml", "disabled_manually");
    world.next_day().exits(0);
    world.next_day().exits(0);
    assert_eq!(world.alerts().len(), 1);
    world.doctor().finds("channel.outbox", "warning", "410");

    let ledger = rusqlite::Connection::open(world.host.path("relay.db")).unwrap();
    let yesterday = shared::time::iso(now() - TimeDelta::days(1));
    ledger
        .execute("UPDATE outbox SET letter = json_set(letter, '$.written_at', ?)", [yesterday])
        .unwrap();
    world.next_day().exits(0);
    assert!(world.hook.messages()[1]["summary"].as_str().unwrap().contains("dead: this channel"));
}

#[test]
fn a_job_that_breaks_has_not_recovered_from_its_finding() {
    let world = World::new();
    world.repo.set_workflow_state("daily.yml", "disabled_manually");
    world.next_day().exits(0);
    world.append("catch_up = 'soon'");
    world.next_day().exits(2);
    assert_eq!(world.alerts(), ["self_check", "config"]);
}

#[test]
fn a_token_that_gets_its_permission_has_recovered_and_can_lose_it_again() {
    let world = World::new();
    for token in [Token::new(TOKEN), Token::all(TOKEN), Token::new(TOKEN)] {
        world.github.add_token(token);
        world.next_day().exits(0);
    }
    assert_eq!(world.alerts(), ["self_check", "recovered", "self_check"]);
}

#[test]
fn it_reads_runner_toml_and_tells_of_slots_that_will_not_run() {
    let world = World::new();
    let twice = world.schedule.replacen('0', "0,30", 1);
    world.edit(&world.schedule, &twice);
    world.next_day().exits(0);
    world.next_day().exits(0);
    world.edit_committed(RUNNER_TOML, &world.schedule, &twice);
    world.next_day().exits(0);

    world.edit_committed(RUNNER_TOML, "[[", "params.region = ['east', 'west']\n[[");
    world.append(&format!(
        "[jobs.west]\nrepo = '{REPO}'\nevent_type = 'daily-scheduled'\nschedule = '{twice}'\n\
         guard = 'claim'\npayload.region = 'west'"
    ));
    world.next_day().exits(0);
    assert_eq!(world.alerts(), ["self_check", "recovered", "self_check"]);
    let said = |index: usize| world.hook.messages()[index]["detail"].to_string();
    assert!(said(0).contains("will be turned away"), "{}", said(0));
    assert!(said(2).contains("jobs.daily and jobs.west"), "{}", said(2));
}
