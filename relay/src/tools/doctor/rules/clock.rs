//! Does this host agree with GitHub on the time?

use chrono::TimeDelta;
use shared::text;
use shared::time::Span;

use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::doctor::snapshot::Snapshot;

/// A clock that is kept in step is never this far out.
const DRIFTED: TimeDelta = TimeDelta::seconds(30);
/// Slots leave at the wrong time, and an App's signature may be refused.
const WRONG: TimeDelta = TimeDelta::minutes(5);

pub(in crate::tools::doctor) fn judge(snapshots: &[Snapshot], clock_is_set: bool) -> Finding {
    let check = Check::new("host.clock", "");
    if clock_is_set {
        return check.not_made("the clock is set by --now", "");
    }
    let Some(ahead) = snapshots.iter().filter_map(|it| it.clock_ahead).min_by_key(TimeDelta::abs)
    else {
        return check.not_made("no answer from GitHub told the time", "");
    };
    let by = Span(ahead.abs());
    let what = match ahead > TimeDelta::zero() {
        true => text!(
            "this host's clock is {by} ahead of GitHub's",
            "このホストの時計が GitHub より {by} 進んでいます"
        ),
        false => text!(
            "this host's clock is {by} behind GitHub's",
            "このホストの時計が GitHub より {by} 遅れています"
        ),
    };
    let fix = text!(
        "Keep it in step by NTP, as with: timedatectl set-ntp true",
        "NTP で時刻を同期してください（例: timedatectl set-ntp true）。"
    );
    match by.0 {
        by if by >= WRONG => check.failed(what, fix).alerted("wrong"),
        by if by >= DRIFTED => check.warning(what, fix).alerted("drifted"),
        _ => check.ok("this host's clock agrees with GitHub's"),
    }
}
