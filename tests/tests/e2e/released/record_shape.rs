//! The record as the released relay parses it. A team upgrades its two programs at different times.
//!
//! These types are frozen, so they share nothing with the product's. As in the release, unknown
//! fields are ignored and an unknown state is an error.

#![expect(dead_code, reason = "the fields are parsed, and never read")]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chrono::{DateTime, NaiveDate, Utc};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{fixture, fixtures_in};

type Instant = DateTime<Utc>;

#[track_caller]
pub(crate) fn assert_readable(record: &Value) {
    if let Err(error) = read(record) {
        panic!("the released relay cannot read this record: {error}\n{record:#}");
    }
}

fn read(record: &Value) -> Result<(), String> {
    match Record::deserialize(record).map_err(|error| error.to_string())?.version {
        1 => Ok(()),
        other => Err(format!("its version is {other}")),
    }
}

#[derive(Deserialize)]
struct Record {
    version: u32,
    batch: String,
    environment: Environment,
    revision: u64,
    created_at: Instant,
    last_success: Option<Success>,
    next_deadline: Option<Instant>,
    failing_since: Option<Instant>,
    pruned: Option<Pruned>,
    claims: Vec<Claim>,
    #[serde(default)]
    skipped: Vec<Skipped>,
    #[serde(default)]
    failures: BTreeMap<String, Failures>,
    #[serde(default)]
    watermarks: BTreeMap<String, Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Environment {
    Dev,
    Prod,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Slot;

impl TryFrom<String> for Slot {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        static ID: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)^[[:alnum:]][\w.-]{0,63}@\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\dZ$")
                .unwrap()
        });
        if ID.is_match(&id) { Ok(Self) } else { Err(format!("`{id}` is not a slot id")) }
    }
}

#[derive(Deserialize)]
struct Success {
    slot: Slot,
    finished_at: Instant,
    run_id: Option<String>,
    run_url: Option<String>,
}

#[derive(Deserialize)]
struct Pruned {
    through: Instant,
    date: Option<NaiveDate>,
    taken_date: Option<NaiveDate>,
}

#[derive(Deserialize)]
struct Claim {
    slot: Slot,
    date: NaiveDate,
    #[serde(default)]
    takes_date: bool,
    #[serde(default)]
    one_off: bool,
    #[serde(default)]
    params: BTreeMap<String, String>,
    next: Option<Instant>,
    state: ClaimState,
    claimed_at: Instant,
    finished_at: Option<Instant>,
    holder: Holder,
    #[serde(default)]
    earlier_runs: BTreeMap<String, u32>,
    #[serde(default)]
    tasks: BTreeMap<String, Task>,
    #[serde(default)]
    trimmed: bool,
    #[serde(default)]
    revived: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ClaimState {
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Interrupted,
}

#[derive(Deserialize)]
struct Holder {
    run_id: Option<String>,
    attempt: u32,
    run_url: Option<String>,
    token: String,
    writes: u32,
    started_at: Instant,
    expires_at: Instant,
    target: Option<String>,
}

#[derive(Deserialize)]
struct Task {
    state: TaskState,
    since: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum TaskState {
    Running,
    Succeeded,
    Empty,
    NotDue,
    Covered,
    Failed,
    TimedOut,
    Interrupted,
    Skipped,
}

#[derive(Deserialize)]
struct Skipped {
    slot: Slot,
    date: NaiveDate,
    takes_date: bool,
    at: Instant,
    behind: Slot,
    run_id: Option<String>,
    run_url: Option<String>,
}

#[derive(Deserialize)]
struct Failures {
    count: u64,
    digested: u64,
    recent: Vec<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    slot: Slot,
    at: Instant,
    reason: String,
    exit_code: Option<i32>,
    run_id: Option<String>,
    output: Option<String>,
}

#[test]
fn the_shape_takes_what_the_release_wrote_and_refuses_what_it_refused() {
    fixtures_in("records").for_each(|(_, text)| assert_readable(&text.parse().unwrap()));
    for (pointer, value) in [
        ("/version", json!(2)),
        ("/claims/0/state", json!("waiting")),
        ("/claims/0/tasks/sum/state", json!("blocked")),
        ("/claims/0/slot", json!("daily@2026-07-17T12:15:00Z#east")),
        ("/claims/0/holder/token", json!(null)),
    ] {
        let mut record: Value = fixture("records/daily.prod.json").parse().unwrap();
        *record.pointer_mut(pointer).unwrap() = value;
        assert!(read(&record).is_err(), "{pointer}");
    }
}
