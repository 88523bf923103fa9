use crate::*;

fn sending(guard: Guard) -> Relay {
    let mut relay = Relay::new(guard);
    relay.pass("13 09:00");
    relay
}

#[test]
fn only_a_claim_lets_a_request_that_may_have_landed_be_repeated() {
    let retry = "13 09:00 waiting, wake 09:00:02, !dispatch_failed";
    for (guard, cause, step) in [
        (Guard::None, Cause::BadToken, "13 09:00 refused, !dispatch_failed"),
        (Guard::Claim, Cause::NotFound, "13 09:00 refused, !dispatch_failed"),
        (Guard::None, Cause::NoConnection, retry),
        (Guard::None, Cause::RateLimit, retry),
        (Guard::None, Cause::Lost, "13 09:00 unknown, !dispatch_failed"),
        (Guard::Derive, Cause::Unexpected, "13 09:00 unknown, !dispatch_failed"),
        (Guard::Claim, Cause::Lost, retry),
        (Guard::None, Cause::NoCredential, "13 09:00 waiting, !dispatch_failed"),
    ] {
        let answer = Answer::Failed(failure(cause));
        assert_eq!(sending(guard).answer("13 09:00", answer), step, "{guard} {cause:?}");
    }
}

#[test]
fn a_slot_gets_four_requests_and_stays_in_doubt_if_any_may_have_landed() {
    for (first, end) in [(Cause::NoConnection, "gave_up"), (Cause::Lost, "unknown")] {
        let mut relay = sending(Guard::Claim);
        let mut step = relay.answer("13 09:00", Answer::Failed(failure(first)));
        for (attempt, now) in [(2, "13 09:00:02"), (3, "13 09:00:08"), (4, "13 09:00:26")] {
            assert_eq!(relay.step(now, Event::Wake), format!("13 09:00 sending, send #{attempt}"));
            step = relay.answer(now, Answer::Failed(failure(Cause::NoConnection)));
        }
        assert_eq!(step, format!("13 09:00 {end}, !dispatch_gave_up"));
    }
}

#[test]
fn a_request_that_a_dead_pass_left_counts_as_lost() {
    for (guard, step) in [
        (Guard::None, "13 09:00 unknown, !dispatch_failed"),
        (Guard::Claim, "13 09:00 waiting, wake 09:01:02, !dispatch_failed"),
    ] {
        assert_eq!(sending(guard).pass("13 09:01"), step);
    }
}

#[test]
fn a_retry_that_gets_through_ends_the_trouble() {
    let mut relay = sending(Guard::None);
    relay.answer("13 09:00", Answer::Failed(failure(Cause::NoConnection)));
    relay.step("13 09:00:02", Event::Wake);
    assert_eq!(relay.answer("13 09:00:02", Answer::Accepted(None)), "13 09:00 sent, !recovered");
}
