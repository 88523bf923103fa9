use model::record::Record;
use serde_json::json;

use crate::*;

/// Made at 09:00:10, and last changed at 09:04.
pub(crate) fn run(id: u64, title: &str, state: RunState) -> Run {
    let (created_at, updated_at) = (at("13 09:00:10"), at("13 09:04"));
    let (title, url) = (title.to_owned(), String::new());
    Run {
        id,
        title,
        scheduled: false,
        by_form: false,
        state,
        attempt: 1,
        url,
        created_at,
        updated_at,
    }
}

pub(crate) fn runs(runs: impl IntoIterator<Item = Run>) -> PollResult {
    PollResult { record: Source::Unused, runs: Source::Seen(runs.into_iter().collect()) }
}

/// A record in which run 1 has claimed the slot.
pub(crate) fn claimed(state: &str) -> Record {
    let now = at("13 09:00:20");
    let record = json!({
        "version": 1, "batch": "daily", "environment": "prod", "revision": 1, "created_at": now,
        "claims": [{
            "slot": SLOT, "date": "2026-07-13", "state": state, "claimed_at": now,
            "holder": { "run_id": "1", "attempt": 1, "token": "t", "writes": 0,
                "started_at": now, "expires_at": at("13 15:00") },
        }],
    });
    serde_json::from_value(record).unwrap()
}

#[test]
fn by_the_runs_alone_every_run_that_could_hold_the_claim_has_a_say() {
    use RunState::{InProgress, Succeeded};
    let failed = || RunState::Failed("failure".into());
    let scheduled = |state| Run { scheduled: true, ..run(2, "daily", state) };
    let by_form = |state| Run { by_form: true, ..run(2, SLOT, state) };
    for (now, listed, step) in [
        ("13 09:05", vec![run(1, SLOT, Succeeded)], "13 09:00 succeeded"),
        // The list may not yet show the run that won the claim.
        ("13 09:04:10", vec![run(1, SLOT, Succeeded)], "13 09:00 running"),
        ("13 09:05", vec![run(1, &format!("us-{SLOT}"), Succeeded)], ""),
        ("13 09:05", vec![by_form(Succeeded)], ""),
        ("13 09:05", vec![run(2, SLOT, Succeeded), run(1, SLOT, InProgress)], "13 09:00 running"),
        (
            "13 09:05",
            vec![scheduled(failed()), run(1, SLOT, Succeeded)],
            "13 09:00 failed, !run_failed",
        ),
    ] {
        let mut relay = Relay::following(Guard::Claim, false, true);
        assert_eq!(relay.poll(now, runs(listed.clone())), step, "{listed:?}");
    }
}

#[test]
fn where_there_is_a_record_only_it_proves_that_the_batch_ran() {
    use RunState::{Cancelled, InProgress, Succeeded};
    let seen = |state| Source::Seen(Some(claimed(state)));
    for (record, state, step) in [
        (seen("succeeded"), InProgress, "13 09:00 succeeded"),
        (seen("failed"), Succeeded, "13 09:00 failed, !run_failed"),
        (seen("running"), InProgress, "13 09:00 running"),
        // A run that was killed outright leaves its claim standing.
        (seen("running"), Cancelled, "13 09:00 cancelled, !run_cancelled"),
        (Source::Seen(None), Succeeded, "13 09:00 dry_run, !dry_run"),
        (Source::Failed(failure(Cause::Lost)), Succeeded, ""),
    ] {
        let mut relay = Relay::following(Guard::Claim, true, true);
        let poll = PollResult { record, ..runs([run(1, SLOT, state)]) };
        assert_eq!(relay.poll("13 09:05", poll.clone()), step, "{poll:?}");
    }
}

#[test]
fn a_claim_with_other_params_counts_only_if_the_slots_own_run_made_it() {
    let skipped = json!([{
        "slot": "west@2026-07-13T09:00:00Z", "date": "2026-07-13", "takes_date": true,
        "at": at("13 09:00:20"), "behind": "daily@2026-07-12T09:00:00Z", "run_id": "1",
    }]);
    let skipped = serde_json::from_value(skipped).unwrap();
    let turned_away = Record { claims: Vec::new(), skipped, ..claimed("running") };
    let going = |id, title| run(id, title, RunState::InProgress);
    let by_schedule = Run { scheduled: true, ..going(1, "daily") };
    let own = run(2, SLOT, RunState::Queued);
    for (record, listed, claimant, status) in [
        // The job was edited after it sent the slot.
        (None, vec![going(1, SLOT)], "daily", Status::Succeeded),
        (None, vec![own, by_schedule], "daily", Status::TurnedAway),
        (Some(turned_away), vec![], "west", Status::TurnedAway),
    ] {
        let mut relay = Relay::following(Guard::Claim, true, true);
        relay.poll("13 09:01", PollResult { record: Source::Seen(record), ..runs(listed) });
        let mut record = claimed("succeeded");
        let claim = &mut record.claims[0];
        claim.slot.job = claimant.to_owned();
        claim.params.insert("region".into(), "west".into());
        claim.custom_params.insert("region".into());
        relay.poll("13 09:05", PollResult { record: Source::Seen(Some(record)), ..runs(None) });
        let shown = relay.state.open.first().map_or(Status::Succeeded, SlotRow::status);
        assert_eq!(shown, status, "{claimant}");
    }
}
