use crate::*;

#[test]
fn a_slot_is_sent_inside_its_window_and_missed_after() {
    for (early, now, step) in [
        (0, "13 08:59:59", ""),
        (5, "13 08:55", "13 09:00 sending, send #1"),
        (0, "13 09:00", "13 09:00 sending, send #1"),
        (0, "13 10:00", "13 09:00 sending, send #1"),
        (0, "13 10:00:01", "13 09:00 missed, !missed"),
        (0, "15 09:30", "13 09:00 missed, 14 09:00 missed, 15 09:00 sending, send #1, !missed"),
    ] {
        let mut relay = Relay::new(Guard::None);
        relay.job.early = TimeDelta::minutes(early);
        assert_eq!(relay.pass(now), step, "{now}");
    }
}

#[test]
fn a_pause_takes_what_falls_inside_it_and_what_was_still_unsent() {
    for (since, until, step) in [
        ("13 08:30", "13 09:00", "13 09:00 sending, send #1"),
        ("13 08:30", "13 09:01", "13 09:00 paused"),
        ("13 09:05", "13 12:00", "13 09:00 paused"),
        ("13 09:05", "13 09:06", "13 09:00 sending, send #1"),
    ] {
        let mut relay = Relay::new(Guard::None);
        relay.state.start_pause(Pause { since: at(since), until: Some(at(until)), reason: None });
        assert_eq!(relay.pass("13 09:10"), step, "{since} to {until}");
    }
}

#[test]
fn after_a_slot_has_left_neither_the_clock_nor_an_edit_sends_its_date_again() {
    for (cron, now, step) in [
        ("0 9 * * *", "13 08:59", ""),
        ("0 9 * * *", "13 07:00", "!clock"),
        ("0 10 * * *", "13 10:00", "13 10:00 skipped"),
        ("0 9,10 * * *", "13 10:00", "13 10:00 sending, send #1"),
    ] {
        let mut relay = Relay::new(Guard::None);
        relay.pass("13 09:00");
        relay.answer("13 09:00", Answer::Accepted(None));
        relay.job.schedule = schedule(cron);
        assert_eq!(relay.pass(now), step, "{cron} at {now}");
    }
}

#[test]
fn an_edit_is_told_only_if_it_leaves_a_period_short() {
    for (old, new, now, step) in [
        ("0 18 25 * *", "0 18 20 * *", "22 12:00", "20 18:00 missed, !moved"),
        ("0 18 25 * *", "0 18 23 * *", "22 12:00", ""),
        ("0 18 25 * *", "0 18 10,20 * *", "22 12:00", "20 18:00 missed, !moved"),
        // July had its slot on the 1st.
        ("0 18 1 * *", "0 18 20 * *", "22 12:00", ""),
        ("0 18 * * FRI", "0 18 * * TUE", "15 12:00", "14 18:00 missed, !moved"),
        ("0 18 * * SUN", "0 18 * * THU", "15 12:00", ""),
        ("0 21 * * *", "0 9 * * *", "13 12:00", "13 09:00 missed, !moved"),
        ("0 21 * * *", "0 13 * * *", "13 12:00", ""),
        ("0 21 * * *", "0 9,21 * * *", "13 12:00", ""),
        ("0 18 1 9 *", "0 18 1 3 *", "13 12:00", "01 18:00 missed, !moved"),
    ] {
        let mut relay = Relay::new(Guard::None);
        (relay.state, relay.job.schedule) = (JobState::default(), schedule(old));
        relay.pass("13 08:00");
        relay.job.schedule = schedule(new);
        assert_eq!(relay.pass(now), step, "{old} to {new}");
    }
}

#[test]
fn a_slot_that_is_missed_twice_stays_a_problem() {
    let mut relay = Relay::new(Guard::None);
    let before = relay.state.clone();
    assert_eq!(relay.pass("13 10:30"), "13 09:00 missed, !missed");
    // As when a closure moves another occurrence onto it.
    relay.state.open = std::mem::replace(&mut relay.state, before).open;
    relay.pass("13 10:31");
    assert_eq!(relay.state.open.iter().filter(|row| row.is_problem()).count(), 1);
}
