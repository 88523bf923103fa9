use crate::poll::{run, runs};
use crate::*;

#[test]
fn deadlines_are_called_only_after_a_look() {
    let failed = || Some(RunState::Failed("failure".into()));
    let cases: [&[(&str, Option<RunState>, &str)]; 4] = [
        &[
            ("13 09:09", None, ""),
            ("13 09:10", Some(RunState::Queued), "13 09:00 never_started, !never_started"),
            ("13 09:30", Some(RunState::Succeeded), "13 09:00 succeeded, !recovered"),
        ],
        &[
            ("13 09:01", Some(RunState::InProgress), "13 09:00 running"),
            // A stale list takes nothing back.
            ("13 09:20", None, ""),
            ("13 11:00", Some(RunState::InProgress), "13 09:00 overdue, !run_overdue"),
        ],
        &[
            ("13 09:05", failed(), "13 09:00 failed, !run_failed"),
            // A failure stands while its re-run is under way.
            ("13 12:00", Some(RunState::InProgress), ""),
            ("13 12:05", Some(RunState::Succeeded), "13 09:00 succeeded, !recovered"),
        ],
        &[("13 09:05", Some(RunState::Cancelled), "13 09:00 cancelled, !run_cancelled")],
    ];
    for polls in cases {
        let mut relay = Relay::following(Guard::None, false, true);
        for (now, state, step) in polls {
            let seen = runs(state.clone().map(|state| run(1, SLOT, state)));
            assert_eq!(relay.poll(now, seen), *step, "{now}");
        }
    }
}

#[test]
fn polls_that_fail_call_no_deadline_and_are_alerted_once_they_last() {
    let mut relay = Relay::following(Guard::None, false, true);
    let failed = || PollResult { runs: Source::Failed(failure(Cause::Lost)), ..runs(None) };
    for (now, step) in [("13 09:01", ""), ("13 09:15", ""), ("13 09:16", "!follow_failed")] {
        assert_eq!(relay.poll(now, failed()), step, "{now}");
    }
    let running = runs(Some(run(1, SLOT, RunState::InProgress)));
    assert_eq!(relay.poll("13 09:17", running), "13 09:00 running, !recovered");
}
