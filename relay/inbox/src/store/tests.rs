//! The rules, one test each, against the real store.

use serde_json::{Value, json};
use shared::time::{Span, Timestamp, parse_instant};

use super::*;
use crate::Request;
use crate::report::Answer;

/// A time of day on 2026-07-13, UTC.
fn at(time: &str) -> Timestamp {
    parse_instant(&format!("2026-07-13T{time}Z")).unwrap()
}

impl Store {
    /// Fails once `writes` rows have been written, as a full disk or a lost process would.
    pub(crate) fn add_but_crash(&mut self, request: &Request, writes: u32) -> Option<Answer> {
        let limit = self.db.total_changes() + u64::from(writes);
        let events = ["INSERT ON rows", "UPDATE ON keys", "INSERT ON explanations"];
        for (name, event) in events.iter().enumerate() {
            let trigger = format!(
                "CREATE TEMP TRIGGER crash{name} AFTER {event} WHEN total_changes() >= {limit}
                 BEGIN SELECT RAISE(FAIL, 'crash'); END"
            );
            self.db.execute_batch(&trigger).unwrap();
        }
        let answer = self.add(request, None, at("23:00:00"));
        self.db
            .execute_batch("DROP TRIGGER crash0; DROP TRIGGER crash1; DROP TRIGGER crash2")
            .unwrap();
        answer.inspect_err(|error| assert_eq!(error.to_string(), "crash")).ok()
    }

    pub(crate) fn rows_after(&self, cursor: Cursor) -> Vec<Entry> {
        self.entries(List::Rows, cursor, |rows| rows.collect()).unwrap()
    }
}

struct Inbox(Store, Config);

/// A fetch of rows that all have the same key and values.
fn fetch(time: &str, status: &str, whens: &[&str]) -> Value {
    let rows: Vec<_> =
        whens.iter().map(|when| json!({ "when": when, "values": { "price": 1 } })).collect();
    json!({ "key": { "target": "A1" }, "fetched_at": at(time), "status": status, "rows": rows })
}

impl Inbox {
    fn new() -> Self {
        Self::with_slack(0)
    }

    fn with_slack(seconds: i64) -> Self {
        let mut config = Config::default();
        config.settings.slack = Span(TimeDelta::seconds(seconds));
        Self(Store::in_memory(&config).unwrap(), config)
    }

    fn parse(&self, fetches: &[Value]) -> Result<Request, Stop> {
        Request::parse(
            json!({ "fetches": fetches }).to_string().as_bytes(),
            &self.1,
            at("23:00:00"),
        )
    }

    /// Added, duplicate, old and unreadable.
    fn send(&mut self, fetches: &[Value]) -> [usize; 4] {
        let answer = self.0.add(&self.parse(fetches).unwrap(), None, at("23:00:00")).unwrap();
        let counts = [answer.added, answer.duplicate, answer.old, answer.unreadable];
        assert_eq!(counts.iter().sum::<usize>(), answer.received);
        counts
    }

    fn complete(&mut self, time: &str, whens: &[&str]) -> [usize; 4] {
        self.send(&[fetch(time, "complete", whens)])
    }

    fn partial(&mut self, time: &str, whens: &[&str]) -> [usize; 4] {
        self.send(&[fetch(time, "partial", whens)])
    }

    fn watermark(&self) -> Option<Timestamp> {
        self.0.status().unwrap()[0].watermark.map(Into::into)
    }

    /// All that can be read out, but for explanations.
    fn contents(&self) -> Value {
        let lists = [List::Rows, List::Unreadable, List::Empty].map(|list| {
            self.0.entries::<Vec<_>>(list, Cursor::default(), |entries| entries.collect()).unwrap()
        });
        json!({ "status": self.0.status().unwrap(), "lists": lists })
    }
}

#[test]
fn fifty_nine_minutes_becomes_an_hour_and_is_the_same_row() {
    let mut inbox = Inbox::new();
    assert_eq!(inbox.complete("12:00:00", &["59分前"]), [1, 0, 0, 0]);
    assert_eq!(inbox.complete("12:05:00", &["1時間前"]), [0, 1, 0, 0]);
    // With no watermark to call it old, matching alone must know it.
    let mut inbox = Inbox::new();
    inbox.partial("12:00:00", &["59分前"]);
    assert_eq!(inbox.partial("12:05:00", &["1時間前"]), [0, 1, 0, 0]);
}

#[test]
fn with_three_stored_and_five_arriving_two_are_added() {
    let mut inbox = Inbox::new();
    assert_eq!(inbox.complete("12:00:00", &["just now"; 3]), [3, 0, 0, 0]);
    assert_eq!(inbox.complete("12:00:30", &["just now"; 5]), [2, 3, 0, 0]);
}

#[test]
fn an_old_row_uses_up_its_twin_so_a_boundary_row_cannot() {
    let mut inbox = Inbox::new();
    inbox.complete("12:00:00", &["20分前"]);
    // The stored row, at 11:39 to 11:40, overlaps both; the events were at 11:39:10 and after 12:00.
    assert_eq!(inbox.complete("13:39:30", &["1時間前", "2時間前"]), [1, 1, 0, 0]);
    assert_eq!(inbox.0.rows_after(Cursor::default())[1].when.as_deref(), Some("1時間前"));
}

#[test]
fn an_old_row_without_a_twin_is_counted_and_not_added() {
    let mut inbox = Inbox::new();
    inbox.complete("12:00:00", &[]);
    assert_eq!(inbox.complete("12:10:00", &["9分前", "10分前"]), [1, 0, 1, 0]);
}

#[test]
fn other_values_and_other_keys_are_other_rows() {
    let mut inbox = Inbox::new();
    inbox.partial("12:00:00", &["5分前"]);
    let [mut priced, mut keyed] = [(); 2].map(|()| fetch("12:00:10", "complete", &["5分前"]));
    priced["rows"][0]["values"]["price"] = json!(2);
    keyed["key"]["grade"] = json!("new");
    assert_eq!(inbox.send(&[priced]), [1, 0, 0, 0]);
    assert_eq!(inbox.send(&[keyed]), [1, 0, 0, 0]);
}

#[test]
fn slack_covers_a_clock_that_disagrees() {
    // The second collector's clock is 90 seconds ahead.
    for (slack, expected) in [(0, [1, 0, 0, 0]), (90, [0, 1, 0, 0])] {
        let mut inbox = Inbox::with_slack(slack);
        inbox.complete("12:00:00", &["just now"]);
        assert_eq!(inbox.complete("12:02:30", &["1 minute ago"]), expected);
    }
}

#[test]
fn a_row_stamped_with_the_watermarks_own_minute_is_not_lost() {
    let mut inbox = Inbox::new();
    inbox.complete("12:00:20", &["2026-07-13 12:00Z"]);
    assert_eq!(inbox.complete("12:05:00", &["2026-07-13 12:00Z"; 2]), [1, 1, 0, 0]);
}

#[test]
fn a_relative_row_is_known_again_by_its_absolute_time() {
    let mut inbox = Inbox::new();
    inbox.partial("12:10:00", &["10分前"]);
    assert_eq!(inbox.partial("20:00:00", &["2026-07-13T12:00:00Z"]), [0, 1, 0, 0]);
}

#[test]
fn a_twin_from_a_partial_fetch_stands_for_the_row_that_took_it() {
    // Two events, at 12:00:10 and 12:00:50. Each fetch sees the later, both, then the earlier.
    let mut inbox = Inbox::new();
    inbox.partial("12:01:30", &["0分前"]);
    assert_eq!(inbox.partial("12:02:40", &["1分前", "2分前"]), [1, 1, 0, 0]);
    assert_eq!(inbox.partial("12:03:20", &["3分前"]), [0, 1, 0, 0]);
}

#[test]
fn a_twin_passed_down_through_several_rows_stands_for_the_row_that_took_it() {
    // Three events, at 12:00:10, 12:00:50 and 12:01:50. The first fetch misses the earliest.
    let mut inbox = Inbox::new();
    inbox.partial("12:02:25", &["0分前", "1分前"]);
    assert_eq!(inbox.partial("12:03:35", &["1分前", "2分前", "3分前"]), [1, 2, 0, 0]);
    assert_eq!(inbox.partial("12:04:20", &["4分前"]), [0, 1, 0, 0]);
}

#[test]
fn a_twin_that_is_only_seen_again_swallows_no_earlier_row() {
    // An event at 11:59:30 is seen twice, the second time beside a later one that is far from it.
    for (rows, added) in [(&["1時間前"][..], 0), (&["1時間前", "5分前"], 1)] {
        let mut inbox = Inbox::new();
        inbox.partial("12:00:00", &["0分前"]);
        assert_eq!(inbox.partial("13:30:00", rows), [added, 1, 0, 0]);
        assert_eq!(inbox.partial("20:00:00", &["2026-07-13 11:40Z"]), [1, 0, 0, 0]);
    }
}

#[test]
fn rows_that_can_be_read_at_last_are_not_called_duplicates() {
    let (mut inbox, rows) = (Inbox::new(), ["2026/7/13 20:30", "1分前"]);
    assert_eq!(inbox.partial("12:00:00", &rows), [1, 0, 0, 1]);
    inbox.1.zone = Some("Asia/Tokyo".parse().unwrap());
    assert_eq!(inbox.partial("12:00:00", &rows), [1, 1, 0, 0]);
    assert_eq!(inbox.partial("12:00:00", &rows), [0, 2, 0, 0]);
}

#[test]
fn only_a_complete_fetch_moves_the_watermark_and_never_back() {
    let mut inbox = Inbox::new();
    inbox.partial("11:00:00", &["1分前"]);
    assert_eq!(inbox.watermark(), None);
    inbox.complete("12:00:00", &["61分前"]);
    inbox.partial("12:10:00", &["1分前"]);
    inbox.send(&[fetch("12:20:00", "failed", &[])]);
    assert_eq!(inbox.complete("11:30:00", &["31分前"]), [0, 1, 0, 0]);
    assert_eq!(inbox.watermark(), Some(at("12:00:00")));
    // What the partial fetch did not see is still to be had.
    assert_eq!(inbox.complete("12:30:00", &["21分前", "25分前"]), [1, 1, 0, 0]);
}

#[test]
fn fetches_apply_in_order_of_time_within_a_request() {
    let later = fetch("12:00:00", "complete", &["1分前"]);
    assert_eq!(
        Inbox::new().send(&[later, fetch("11:00:00", "complete", &["1分前"])]),
        [2, 0, 0, 0]
    );
}

#[test]
fn fetches_of_one_instant_meet_the_same_watermark() {
    let pages = ["1分前", "9分前"].map(|when| fetch("12:00:00", "complete", &[when]));
    assert_eq!(Inbox::new().send(&pages), [2, 0, 0, 0]);
}

#[test]
fn a_fetch_from_the_future_is_refused_beyond_the_slack() {
    let early = [fetch("23:00:01", "complete", &[])];
    assert!(Inbox::new().parse(&early).unwrap_err().message.contains("is in the future"));
    assert!(Inbox::with_slack(1).parse(&early).is_ok());
}

#[test]
fn only_a_complete_fetch_with_no_rows_is_a_verified_empty_period() {
    let mut inbox = Inbox::new();
    inbox.complete("11:00:00", &["who knows"]);
    inbox.send(&[fetch("11:20:00", "failed", &[]), fetch("11:40:00", "partial", &[])]);
    assert_eq!(inbox.contents()["lists"][2], json!([]));
    inbox.complete("12:00:00", &[]);
    let period = json!({ "after": at("11:00:00"), "until": at("12:00:00") });
    assert_eq!(inbox.contents()["status"][0]["verified_empty"], period);
}

#[test]
fn the_same_request_again_changes_nothing() {
    let mut inbox = Inbox::with_slack(30);
    // The old row has no twin, so in a second matching it would take that of the boundary row.
    let request = [
        fetch("12:00:00", "complete", &[]),
        fetch("12:02:00", "partial", &["2分前", "3分前", "?", "?"]),
    ];
    assert_eq!(inbox.send(&request), [1, 0, 1, 2]);
    let before = inbox.contents();
    assert_eq!(before["lists"][1].as_array().unwrap().len(), 2);
    assert_eq!(inbox.send(&request), [0, 2, 0, 2]);
    assert_eq!(inbox.contents(), before);
}

#[test]
fn a_crash_at_any_write_leaves_nothing_of_the_request() {
    let mut inbox = Inbox::new();
    inbox.complete("11:00:00", &["1分前"]);
    let before = inbox.contents();
    let fetches =
        [fetch("11:30:00", "complete", &[]), fetch("12:00:00", "complete", &["1分前", "?"])];
    let request = inbox.parse(&fetches).unwrap();
    let mut writes = 0;
    while inbox.0.add_but_crash(&request, writes).is_none() {
        assert_eq!(inbox.contents(), before);
        writes += 1;
    }
    assert!(writes > 5, "{writes}");
    assert_eq!(inbox.watermark(), Some(at("12:00:00")));
}

#[test]
fn an_explanation_is_deleted_after_its_time() {
    let (mut inbox, week) = (Inbox::new(), TimeDelta::days(7));
    let (request, start) = (inbox.parse(&[]).unwrap(), at("12:00:00"));
    let id = inbox.0.add(&request, None, start).unwrap().request;
    assert!(inbox.0.explain(&id, start + week - TimeDelta::seconds(1)).is_ok());
    assert!(inbox.0.explain(&id, start + week).is_err());
    inbox.0.add(&request, None, start + week).unwrap();
    assert!(inbox.0.explain(&id, start).is_err());
}

#[test]
fn a_token_revoked_while_its_request_arrives_adds_nothing() {
    let (mut inbox, now) = (Inbox::new(), at("12:00:00"));
    let token = inbox.0.issue_token("collector", Scope::Send, now).unwrap();
    let holder = inbox.0.holder_of(token.expose()).unwrap();
    inbox.0.revoke_token("collector", now).unwrap();
    let request = inbox.parse(&[fetch("12:00:00", "complete", &[])]).unwrap();
    assert!(inbox.0.add(&request, holder.as_ref(), now).is_err());
    assert!(inbox.0.status().unwrap().is_empty());
}

#[test]
fn looking_for_a_twin_is_a_seek_and_not_a_scan() {
    let plan = format!("EXPLAIN QUERY PLAN {}", twins::SEEK);
    let plan: String = Inbox::new().0.db.query_row(&plan, [0; 5], |row| row.get(3)).unwrap();
    assert!(
        plan.ends_with("PRIMARY KEY (key_id=? AND (hour,digest,until,row_id)>(?,?,?,?))"),
        "{plan}"
    );
}
