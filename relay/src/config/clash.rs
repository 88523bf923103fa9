//! Jobs that send one batch and want different work of one claim, so that only one of them runs.

use std::collections::{BTreeMap, HashMap};

use chrono::{NaiveDate, TimeDelta};
use shared::text;
use shared::text::{Text, sanitize};
use shared::time::Timestamp;

use super::Job;

/// Over a year, so that a yearly slot has its turn.
const HORIZON: TimeDelta = TimeDelta::days(400);
const MAX_SLOTS_PER_JOB: usize = 400;

/// A job, and the params that its runs get.
pub(crate) struct Sender<'a> {
    pub(crate) job: &'a Job,
    pub(crate) params: BTreeMap<String, String>,
}

pub(crate) struct Clash<'a> {
    pub(crate) jobs: [&'a Job; 2],
    date: NaiveDate,
    /// The param that differs. With none, the times do.
    param: Option<String>,
}

/// The first clash of each job with one before it. `takes_date` says that the batch runs once a date.
pub(crate) fn clashes<'a>(
    senders: &[Sender<'a>],
    takes_date: bool,
    now: Timestamp,
) -> Vec<Clash<'a>> {
    let time = |job: &'a Job| Some((job.schedule.sole_time_of_day()?, job.zone()));
    let agree = |pair: &[Sender<'a>]| {
        let is_same_time = time(pair[0].job).is_some_and(|it| Some(it) == time(pair[1].job));
        pair[0].params == pair[1].params && (!takes_date || is_same_time)
    };
    if senders.windows(2).all(agree) {
        return Vec::new();
    }
    let mut claims = HashMap::new();
    let first_clashes = senders.iter().filter_map(|sender| {
        let slots = sender.job.schedule.after(now).map_while(Result::ok).take(MAX_SLOTS_PER_JOB);
        slots.take_while(|due| due.at <= now + HORIZON).find_map(|due| {
            let claim = if takes_date { (Some(due.date), None) } else { (None, Some(due.at)) };
            let (first, at) = *claims.entry(claim).or_insert((sender, due.at));
            let mut names = first.params.keys().chain(sender.params.keys());
            let param = names.find(|name| first.params.get(*name) != sender.params.get(*name));
            (first.job.name != sender.job.name && (param.is_some() || at != due.at)).then(|| {
                Clash {
                    jobs: [first.job, sender.job],
                    date: due.date,
                    param: param.map(|name| sanitize(name)),
                }
            })
        })
    });
    first_clashes.collect()
}

impl Clash<'_> {
    pub(crate) fn what(&self) -> Text {
        let ([one, other], date) = (self.jobs.map(|job| &job.name), self.date);
        match &self.param {
            Some(name) => text!(
                "jobs.{one} and jobs.{other} send one batch with different `{name}`, so on {date} only one of them runs",
                "jobs.{one} と jobs.{other} が同じバッチを異なる `{name}` で送信するため、{date} には片方しか実行されません"
            ),
            None => text!(
                "jobs.{one} and jobs.{other} send one batch at different times, and it runs once a date, so on {date} only one of them runs",
                "jobs.{one} と jobs.{other} が 1 日 1 回のバッチを別の時刻に送信するため、{date} には片方しか実行されません"
            ),
        }
    }

    pub(crate) fn fix(&self) -> Text {
        match self.param {
            Some(_) => text!(
                "Give each a batch and an `event_type` of its own.",
                "ジョブごとにバッチと `event_type` を分けてください。"
            ),
            None => text!(
                "List both times in the batch's `schedule`, or give each job a batch of its own.",
                "バッチの `schedule` に両方の時刻を書くか、ジョブごとにバッチを分けてください。"
            ),
        }
    }
}
