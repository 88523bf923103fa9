use chrono::TimeDelta;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shared::batch::RunnerFile;
use shared::record::Record;
use shared::time::{Timestamp, iso};

use super::*;
use crate::Config;

const DISPATCH: &str = "repository_dispatch";
const MANUAL: &str = "workflow_dispatch";

fn config(schedule: &str, tasks: usize) -> RunnerFile {
    let task = |n| format!("[[batches.daily.tasks]]\nname = 'task-{n}'\nrun = 'true'\n");
    let tasks: String = (0..tasks).map(task).collect();
    let head = "timezone = 'Asia/Tokyo'\n[batches.daily]\nparams = { region = ['east', 'west'] }";
    Config::parse(&format!("{head}\nschedule = '{schedule}'\n{tasks}")).unwrap()
}

fn at(time: &str) -> Timestamp {
    format!("2026-07-{time}:00Z").parse().unwrap()
}

fn ask(
    config: &RunnerFile,
    name: &str,
    payload: &str,
    now: Timestamp,
) -> Result<Request, &'static str> {
    Event::new(name, Some(payload), None)
        .and_then(|event| derive(config.batches.first(), &event, 1, now))
        .map_err(|refusal| refusal.id)
}

#[test]
fn the_allowlist() {
    let config = config("15 21 * * *", 1);
    for (name, payload, expected) in [
        ("schedule", "{}", "real prod"),
        ("schedule", r#"{"mode":"run"}"#, "unknown_key"),
        ("push", "{}", "unknown_event"),
        (DISPATCH, "null", "real prod"),
        (DISPATCH, r#"{"mode":"run","dry_run":"false","region":"west"}"#, "real prod"),
        (DISPATCH, r#"{"mode":"run","dry_run":true}"#, "dry prod"),
        (DISPATCH, r#"{"mode":"test","dry_run":false}"#, "dry prod"),
        (DISPATCH, r#"{"mode":"tset"}"#, "bad_value"),
        (DISPATCH, r#"{"mode":"run "}"#, "bad_value"),
        (DISPATCH, r#"{"mode":"recovery"}"#, "bad_value"),
        (DISPATCH, r#"{"dry_run":"yes"}"#, "bad_value"),
        (DISPATCH, r#"{"dry_run":"TRUE"}"#, "bad_value"),
        (DISPATCH, r#"{"region":"north"}"#, "bad_value"),
        (DISPATCH, r#"{"dry_run":1}"#, "wrong_type"),
        (DISPATCH, r#"{"dry-run":true}"#, "unknown_key"),
        (DISPATCH, r#"{"environment":"prod"}"#, "unknown_key"),
        (DISPATCH, r#"{"confirm_dml":true}"#, "unknown_key"),
        (DISPATCH, r#"{"mode":""}"#, "empty_value"),
        (DISPATCH, r#"{"dry_run": null }"#, "empty_value"),
        (DISPATCH, r#"{"mode":"test","m\u006fde":"run"}"#, "repeated_key"),
        (DISPATCH, "[]", "bad_payload"),
        (DISPATCH, r#"{"relay":{"slot":"x@2026-07-13T13:20:00Z","new":1}}"#, "real prod"),
        (DISPATCH, r#"{"relay":{"slot":"x@2026-07-13T13:20:01Z"}}"#, "slot_ahead"),
        (
            DISPATCH,
            r#"{"relay":{"slot":"x@2026-07-13T12:15:00Z","date":"2026-08-13"}}"#,
            "bad_value",
        ),
        (DISPATCH, r#"{"relay":{"slot":"a","slot":"b"}}"#, "repeated_key"),
        (DISPATCH, r#"{"relay":{}}"#, "bad_value"),
        (MANUAL, "null", "not_confirmed"),
        (MANUAL, r#"{"confirm_dml":"true","mode":"","target":null,"slot":""}"#, "real dev"),
        (MANUAL, r#"{"confirm_dml":true,"environment":"prod"}"#, "real prod"),
        (MANUAL, r#"{"confirm_dml":true,"environment":"Prod"}"#, "bad_value"),
        (MANUAL, r#"{"dry_run":"true"}"#, "dry dev"),
        (MANUAL, r#"{"mode":"test","target":"task-0"}"#, "dry dev"),
        (MANUAL, r#"{"mode":"test","target":"task-1"}"#, "unknown_task"),
        (MANUAL, r#"{"confirm_dml":true,"target":"task-0"}"#, "target_refused"),
        (MANUAL, r#"{"confirm_dml":true,"mode":"recovery"}"#, "target_required"),
        (MANUAL, r#"{"mode":"recovery","target":"failed"}"#, "not_confirmed"),
        (MANUAL, r#"{"confirm_dml":true,"slot":"2026-07-14"}"#, "slot_ahead"),
        (MANUAL, r#"{"confirm_dml":true,"slot":"07/13/2026"}"#, "bad_value"),
        (MANUAL, r#"{"confirm_dml":true,"note":""}"#, "unknown_key"),
    ] {
        let found = ask(&config, name, payload, at("13T12:20")).map_or_else(str::to_owned, |it| {
            format!("{} {}", if it.is_real() { "real" } else { "dry" }, it.environment)
        });
        assert_eq!(found, expected, "{name} {payload}");
    }
}

#[test]
fn the_slot_of_an_event_that_names_none() {
    let prod = r#"{"confirm_dml":true,"environment":"prod"}"#;
    for (schedule, name, payload, now, expected) in [
        ("15 21 * * *", "schedule", "{}", "14T08:15", Some("13T12:15")),
        ("15 21 * * *", "schedule", "{}", "14T08:16", None),
        ("15 21 * * *", "schedule", "{}", "14T12:14", None),
        ("15 21 * * *", DISPATCH, "{}", "14T12:00", Some("14T12:15")),
        ("15 21 * * *", DISPATCH, "{}", "14T11:59", None),
        ("*/10 * * * *", DISPATCH, "{}", "14T12:04", Some("14T12:00")),
        ("*/10 * * * *", DISPATCH, "{}", "14T12:06", Some("14T12:10")),
        ("15 21 * * *", MANUAL, prod, "14T12:14", Some("13T12:15")),
        ("15 21 * * *", MANUAL, r#"{"confirm_dml":true}"#, "14T12:14", Some("14T12:14")),
    ] {
        let request = ask(&config(schedule, 1), name, payload, at(now)).unwrap();
        assert_eq!(
            request.wanted.run_slot().map(|it| it.slot.at),
            expected.map(at),
            "{name} {now}"
        );
    }
}

#[test]
fn a_cron_line_finds_its_batch_in_utc_or_in_the_batchs_zone() {
    let text = "timezone = 'Asia/Tokyo'\n[batches.daily]\nschedule = '15 21 * * *'\n\
                [batches.monthly]\nschedule = '15 21 1 * *'\nevent_type = 'close'";
    let config = Config::parse(text).unwrap();
    let picked = |name, event_type| {
        let event = Event::new(name, None, Some(event_type)).unwrap();
        pick(&config, None, &event, at("01T12:20")).ok().map(|batch| batch.name.as_str())
    };
    assert_eq!(picked("schedule", "15 12 * * *"), Some("daily"));
    assert_eq!(picked("schedule", "15 21 1 * *"), Some("monthly"));
    assert_eq!(picked("schedule", "0 3 * * *"), None);
    assert_eq!(picked(DISPATCH, "close"), Some("monthly"));
    assert_eq!(picked(DISPATCH, "Close"), None);
}

/// Drives a dispatch for `slot` to its end, with no fault, giving every task `outcome`.
fn carry_out(
    config: &RunnerFile,
    record: &mut Option<Record>,
    slot: Timestamp,
    now: Timestamp,
    outcome: &Outcome,
) -> ClaimResult {
    let payload = format!(r#"{{"relay":{{"slot":"daily@{}"}}}}"#, iso(slot));
    let request = ask(config, DISPATCH, &payload, now).unwrap();
    let run = Run { id: Some(iso(now)), attempt: 1, url: None, token: iso(now) };
    drive(config, record, &request, &run, now, outcome)
}

fn drive(
    config: &RunnerFile,
    record: &mut Option<Record>,
    request: &Request,
    run: &Run,
    now: Timestamp,
    outcome: &Outcome,
) -> ClaimResult {
    fn settle<T>(
        record: &mut Option<Record>,
        mut rule: impl FnMut(Option<&Record>) -> Change<T>,
    ) -> T {
        loop {
            match rule(record.as_ref()) {
                Change::Settled(result) => return result,
                Change::Write(next) => {
                    assert_eq!(next.check_consistency(), Ok(()));
                    *record = Some(*next);
                }
                Change::Stale => panic!("nothing is stale here"),
            }
        }
    }
    let mut result = settle(record, |it| acquire(&config.batches[0], request, run, it, now));
    while let ClaimResult::Won(claim) = &mut result {
        match claim.next() {
            Next::Run(_) => claim.report(outcome, now),
            Next::Save => assert_eq!(settle(record, |it| claim.save(it)), Saved::Kept),
            Next::Done => break,
        }
    }
    result
}

#[test]
fn the_record_stays_small_and_refuses_what_it_has_forgotten() {
    let failed = Outcome::Failed(Trouble::new("exit code 1"));
    for (outcome, most) in [(Outcome::Succeeded, 60_000), (failed, 250_000)] {
        let (config, mut record) = (config("15 21 * * *", 40), None);
        let day = |n| at("01T12:15") + TimeDelta::days(n);
        for n in 0..70 {
            let result = carry_out(&config, &mut record, day(n), day(n), &outcome);
            assert!(matches!(result, ClaimResult::Won(_)));
        }
        assert!(record.as_ref().unwrap().to_json().len() < most);
        let forgotten = record.as_ref().unwrap().pruned.unwrap().through;
        // Later on a forgotten date is as much in doubt as the instant itself.
        for slot in [day(0), forgotten, forgotten + TimeDelta::hours(1)] {
            let result = carry_out(&config, &mut record, slot, day(71), &outcome);
            assert!(matches!(result, ClaimResult::Refused(why) if why.id == "slot_too_old"));
        }
    }
}

#[test]
fn recovering_one_task_of_a_forgotten_slot_does_not_open_the_others() {
    let (config, mut record) = (config("15 21 * * *", 2), None);
    let day = |n| at("01T12:15") + TimeDelta::days(n);
    for n in 0..70 {
        carry_out(&config, &mut record, day(n), day(n), &Outcome::Succeeded);
    }
    let failed = Outcome::Failed(Trouble::new("exit code 1"));
    for (id, attempt, target, outcome, expected) in [
        ("a", 1, "task-0", &failed, "won"),
        ("b", 1, "failed", &failed, "slot_too_old"),
        ("b", 2, "failed", &failed, "slot_too_old"),
        // Its first attempt may have run the task, before the slot was forgotten.
        ("c", 2, "task-1", &failed, "slot_too_old"),
        ("a", 2, "task-0", &Outcome::Succeeded, "won"),
        ("d", 1, "task-1", &Outcome::Succeeded, "won"),
    ] {
        let inputs = format!(
            r#"{{"confirm_dml":true,"environment":"prod","mode":"recovery",
                "target":"{target}","slot":"2026-07-01"}}"#
        );
        let request = ask(&config, MANUAL, &inputs, day(70)).unwrap();
        let run = Run { id: Some(id.into()), attempt, url: None, token: format!("{id}{attempt}") };
        let found = match drive(&config, &mut record, &request, &run, day(70), outcome) {
            ClaimResult::Won(_) => "won",
            ClaimResult::Refused(why) => why.id,
            other => panic!("{other:?}"),
        };
        assert_eq!(found, expected, "run {id}, attempt {attempt}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn only_the_allowlist_gives_a_real_run(pairs in prop::collection::vec((
        "mode|mode|dry_run|dry_run|Mode|dry-run|target|[a-z_]{0,4}",
        r#""run"|"false"|false|"test"|true|"(RUN|False|no|run |)"|null|0|\["run"\]|\{\}|"[a-z]{1,5}""#,
    ), 0..4)) {
        let members: Vec<String> = pairs.iter().map(|(key, json)| format!("\"{key}\":{json}")).collect();
        let event = Event::new(DISPATCH, Some(&format!("{{{}}}", members.join(","))), None);
        let request = event.and_then(|event| derive(None, &event, 1, at("13T12:20")));
        let count = |allowed: &[&str]| members.iter().filter(|it| allowed.contains(&it.as_str())).count();
        let modes = count(&[r#""mode":"run""#]);
        let flags = count(&[r#""dry_run":false"#, r#""dry_run":"false""#]);
        let is_allowed = modes <= 1 && flags <= 1 && modes + flags == members.len();
        prop_assert_eq!(request.is_ok_and(|request| request.is_real()), is_allowed);
    }
}
