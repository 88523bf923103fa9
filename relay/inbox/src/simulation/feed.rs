//! A feed whose every event is known, and collectors that look at it unreliably.
//!
//! It stays within what the manual asks for: clocks within `slack` of each other, and pages that
//! reach back past a quiet spell before the last complete fetch.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use fastrand::Rng;
use serde_json::{Value, json};
use shared::time::{Timestamp, iso};

const HOUR: i64 = 3600;
/// A busy spell, then a quiet one longer than two of the widest ranges.
const CYCLE: i64 = 5 * HOUR;
const BUSY: i64 = 2 * HOUR;
const CYCLES: i64 = 5;
/// A complete fetch gets through about this often, at the worst.
const LONGEST_OUTAGE: i64 = 2 * HOUR;
/// Older rows are cut off the page.
const PAGE_AGE: i64 = 13 * HOUR;
const TARGETS: [&str; 2] = ["a1", "b2"];

/// How many rows there are of each target, price and busy spell.
pub(super) type Tally = BTreeMap<(String, i64, i64), usize>;

pub(super) struct History {
    pub(super) slack: TimeDelta,
    pub(super) deliveries: Vec<Delivery>,
    pub(super) truth: Tally,
}

pub(super) struct Delivery {
    pub(super) body: String,
    /// The inbox stops at this many writes into the request.
    pub(super) crash_after: Option<u32>,
}

struct Event {
    at: i64,
    price: i64,
}

/// Seconds into the simulation, as an instant.
pub(super) fn instant(second: i64) -> Timestamp {
    Timestamp::from_timestamp(1_783_900_800 + second, 0).unwrap()
}

/// The busy spell of a row whose range ends at `until`.
pub(super) fn spell(until: Timestamp) -> i64 {
    (until - instant(0)).num_seconds() / CYCLE
}

pub(super) fn history(seed: u64) -> History {
    let mut rng = Rng::with_seed(seed);
    let slack = rng.choice([0, 0, 20]).unwrap();
    let mut truth = Tally::new();
    let mut sent: Vec<(i64, Value)> = Vec::new();
    for target in TARGETS {
        let events = events(&mut rng);
        for event in &events {
            *truth.entry((target.to_owned(), event.price, event.at / CYCLE)).or_default() += 1;
        }
        sent.extend(collect(&mut rng, target, &events, slack));
    }
    sent.sort_by_key(|(arrives, _)| *arrives);
    let fetches: Vec<Value> = sent.into_iter().map(|(_, fetch)| fetch).collect();
    History { slack: TimeDelta::seconds(slack), deliveries: deliver(&mut rng, &fetches), truth }
}

/// Bursts of equal rows, seconds to minutes apart: the hard case.
fn events(rng: &mut Rng) -> Vec<Event> {
    let mut events = Vec::new();
    for burst in 0..CYCLES * 6 {
        let start = burst / 6 * CYCLE + rng.i64(60..BUSY - 1200);
        let (length, price) = (rng.choice([2, 90, 1200, 1200]).unwrap(), rng.i64(1..=2));
        events.extend((0..rng.u8(1..6)).map(|_| Event { at: start + rng.i64(0..length), price }));
    }
    events
}

/// One target's fetches, each with the time at which it reaches the inbox.
fn collect(rng: &mut Rng, target: &str, events: &[Event], slack: i64) -> Vec<(i64, Value)> {
    let (mut now, mut last_sound, mut sent) = (0, 0, Vec::new());
    let flakiness = rng.choice([0.2, 0.5, 0.9]).unwrap();
    let by_the_second = rng.bool();
    // After an hour or more, rows on the boundary read "1時間前" and overlap many stored ones.
    let gaps = [1..60, 60..900, 900..HOUR, HOUR..2 * HOUR];
    while last_sound < CYCLES * CYCLE {
        now += rng.choice(gaps.clone()).map(|gap| rng.i64(gap)).unwrap();
        let is_sound = now - last_sound > LONGEST_OUTAGE || rng.f64() > flakiness;
        let status = match is_sound {
            true => "complete",
            false => rng.choice(["partial", "partial", "failed", "complete"]).unwrap(),
        };
        let mut rows: Vec<Value> = (events.iter())
            .filter(|event| (0..PAGE_AGE).contains(&(now - event.at)))
            .filter(|_| status == "complete" || (status == "partial" && rng.bool()))
            .map(|event| {
                let when = shown(event.at, now, by_the_second);
                json!({ "when": when, "values": { "price": event.price } })
            })
            .collect();
        rng.shuffle(&mut rows);
        let key =
            if rng.bool() { target.to_owned() } else { format!(" {}", target.to_uppercase()) };
        let fetched_at = iso(instant(now + rng.i64(0..=slack)));
        let fetch = json!({ "key": { "target": key }, "fetched_at": fetched_at, "status": status, "rows": rows });
        // Any other may be held up, and arrive after later ones.
        let delay = if is_sound || rng.bool() { 0 } else { rng.i64(0..3 * HOUR) };
        last_sound = if is_sound { now } else { last_sound };
        sent.push((now + delay, fetch));
    }
    sent
}

/// The feed's text for a time: coarser with age, and at last a date.
fn shown(at: i64, now: i64, by_the_second: bool) -> String {
    match now - at {
        age @ ..60 if by_the_second => format!("{age} seconds ago"),
        ..60 => "たった今".to_owned(),
        age @ ..HOUR => format!("{}分前", age / 60),
        age if age > 6 * HOUR && by_the_second => {
            instant(at).format("%Y/%m/%d %H:%M UTC").to_string()
        }
        age => format!("{}時間前", age / HOUR),
    }
}

/// Bundles fetches into requests. One that crashes is sent again, and so are some that did not.
fn deliver(rng: &mut Rng, mut fetches: &[Value]) -> Vec<Delivery> {
    let mut deliveries: Vec<Delivery> = Vec::new();
    while !fetches.is_empty() {
        let count = rng.usize(1..=3).min(fetches.len());
        let mut bundle = fetches.split_off(..count).unwrap().to_vec();
        rng.shuffle(&mut bundle);
        let body = json!({ "fetches": bundle }).to_string();
        if rng.u8(..6) == 0 {
            deliveries.push(Delivery { body: body.clone(), crash_after: Some(rng.u32(1..6)) });
        }
        deliveries.push(Delivery { body, crash_after: None });
        if rng.u8(..6) == 0 {
            let body = rng.choice(&deliveries).unwrap().body.clone();
            deliveries.push(Delivery { body, crash_after: None });
        }
    }
    deliveries
}
