//! A feed that shows its whole history, from seconds to years, with ages cut in either way.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;

use super::feed::instant;
use super::seeds;
use crate::when::Rounding;
use crate::{Config, Cursor, List, Request, Store};

const DAY: f64 = 86_400.0;
/// Each unit's length, and the count at which a feed goes on to the next: one that rounds down,
/// and one that rounds as moment.js does.
const UNITS: [(&str, f64, [f64; 2]); 6] = [
    ("seconds", 1.0, [60.0, 45.0]),
    ("minutes", 60.0, [60.0, 45.0]),
    ("hours", 3600.0, [24.0, 22.0]),
    ("days", DAY, [31.0, 26.0]),
    ("months", 30.44 * DAY, [12.0, 11.0]),
    ("years", 365.25 * DAY, [f64::MAX; 2]),
];

fn shown(age: i64, rounding: Rounding) -> String {
    let text = |(name, length, [down, nearest]): (&str, f64, [f64; 2])| {
        let (count, limit) = match rounding {
            Rounding::Down => ((age as f64 / length).floor(), down),
            Rounding::Nearest => ((age as f64 / length).round(), nearest),
        };
        (count < limit).then(|| format!("{count} {name} ago"))
    };
    UNITS.into_iter().find_map(text).unwrap()
}

#[derive(Default)]
struct Outcome {
    /// How many events there were of each price, and how many rows.
    truth: BTreeMap<String, usize>,
    rows: BTreeMap<String, usize>,
    aside: Vec<String>,
    warned: bool,
}

/// 200 events with up to `prices` different values, fetched at uneven times.
fn play(seed: u64, prices: usize, feed: Rounding, chosen: Rounding) -> Outcome {
    let mut rng = Rng::with_seed(seed);
    let length = [3600, 86_400, 30 * 86_400, 900 * 86_400][seed as usize % 4];
    let events: Vec<(i64, usize)> = (0..200).map(|id| (rng.i64(1..length), id % prices)).collect();
    let mut config = Config::default();
    config.settings.rounding = chosen;
    let (mut store, mut outcome) = (Store::in_memory(&config).unwrap(), Outcome::default());
    let mut now = 0;
    while now < length {
        now += rng.i64(1..length / 4);
        let rows = events.iter().filter(|(at, _)| *at <= now);
        let rows: Vec<_> = rows
            .map(|(at, price)| json!({ "when": shown(now - at, feed), "values": { "price": price } }))
            .collect();
        let fetch = json!({ "key": { "feed": "a" }, "fetched_at": instant(now), "status": "complete", "rows": rows });
        let body = json!({ "fetches": [fetch] }).to_string();
        let request = Request::parse(body.as_bytes(), &config, instant(now)).unwrap();
        outcome.warned |= store.add(&request, None, instant(now)).unwrap().warning.is_some();
    }
    let values = |list| {
        let entries: Vec<_> = store.entries(list, Cursor::default(), |all| all.collect()).unwrap();
        entries.into_iter().map(|entry| entry.values.unwrap().get().to_owned())
    };
    values(List::Rows).for_each(|row| *outcome.rows.entry(row).or_default() += 1);
    outcome.aside = values(List::Unreadable).collect();
    for (_, price) in events {
        *outcome.truth.entry(json!({ "price": price }).to_string()).or_default() += 1;
    }
    outcome
}

#[test]
fn nothing_is_lost_or_doubled_in_either_mode() {
    for seed in seeds() {
        let prices = [200, 20, 2][seed as usize % 3];
        for mode in [Rounding::Down, Rounding::Nearest] {
            let outcome = play(seed, prices, mode, mode);
            assert_eq!(outcome.rows, outcome.truth, "seed {seed}, {mode:?}");
            assert!(!outcome.warned && outcome.aside.is_empty(), "seed {seed}, {mode:?}");
        }
    }
}

#[test]
fn the_wrong_mode_is_told_of_and_drops_no_row() {
    for (feed, chosen) in [(Rounding::Nearest, Rounding::Down), (Rounding::Down, Rounding::Nearest)]
    {
        let mut went_wrong = 0;
        for seed in 0..8 {
            let Outcome { truth, rows, aside, warned } = play(seed, 200, feed, chosen);
            assert!(warned || rows == truth, "seed {seed}, {chosen:?}");
            let is_kept = |row| rows.contains_key(row) || aside.contains(row);
            assert!(truth.keys().all(is_kept), "seed {seed}, {chosen:?}");
            went_wrong += usize::from(rows != truth);
        }
        assert!(went_wrong > 0, "{chosen:?} is never wrong, so these feeds show nothing");
    }
}
