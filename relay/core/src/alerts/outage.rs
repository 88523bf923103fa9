//! One alert for a trouble that hits many jobs, however long it takes to reach them all.
//!
//! While many jobs have a fresh trouble in the same part, such as sending, a channel hears of the
//! outage in place of each job: at once, then at most hourly of what has changed, and at its end.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::TimeDelta;
use model::alert::{Alert, AlertKind};
use model::text;
use model::text::Text;
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::About;

/// This many jobs in trouble are an outage. It is fewer than pacing lets leave at once.
pub const MANY_JOBS: usize = 50;
/// How long a trouble counts as fresh, and the least time between two updates.
const QUIET: TimeDelta = TimeDelta::hours(1);
/// A channel with less room cuts the list, which comes last.
const MAX_NAMED: usize = 200;

/// What one channel has heard, by the [`About::suffix`] of the topics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outages(BTreeMap<String, Part>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Part {
    /// By job.
    troubles: BTreeMap<String, Trouble>,
    outage: Option<Outage>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Trouble {
    at: Timestamp,
    /// The channel had an alert of this job's own, which only the job's own recovery closes.
    told_alone: bool,
    /// The kind of its latest alert that the outage took.
    in_outage: Option<AlertKind>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Outage {
    /// The latest alert that it took.
    example: Alert,
    recovered: usize,
    told_at: Option<Timestamp>,
    has_changed: bool,
}

impl Outages {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_update(&self, now: Timestamp) -> bool {
        self.0.values().filter_map(|part| part.outage.as_ref()).any(|outage| outage.is_due(now))
    }

    /// Gives the keys of the waiting alerts that an outage stands for, and what to send in their place.
    pub fn absorb<K>(
        &mut self,
        waiting: Vec<(K, Alert)>,
        is_job: impl Fn(&str) -> bool,
        now: Timestamp,
    ) -> (Vec<K>, Vec<Alert>) {
        let mut by_part: HashMap<String, Vec<_>> = HashMap::new();
        for (key, alert) in waiting {
            let Some((job, suffix)) = About::split(&alert.topic) else { continue };
            self.0.entry(suffix.to_owned()).or_default();
            by_part.entry(suffix.to_owned()).or_default().push((key, job.to_owned(), alert));
        }
        let (mut taken, mut alerts) = (Vec::new(), Vec::new());
        self.0.retain(|suffix, part| {
            taken.extend(part.take(by_part.remove(suffix).unwrap_or_default(), now));
            alerts.extend(part.tell(suffix, now));
            let is_untold = part.outage.as_ref().is_some_and(|outage| outage.has_changed);
            part.troubles.retain(|job, trouble| {
                let may_recover = About::recovers(suffix) && is_job(job);
                may_recover
                    || is_fresh(trouble.at, now)
                    || (is_untold && trouble.in_outage.is_some())
            });
            if part.in_outage().next().is_none() {
                let ended = part.outage.take().filter(|outage| outage.recovered > 0);
                alerts.extend(ended.map(|outage| recovery(suffix, outage.recovered)));
            }
            !part.troubles.is_empty()
        });
        (taken, alerts)
    }
}

impl Part {
    fn take<K>(&mut self, waiting: Vec<(K, String, Alert)>, now: Timestamp) -> Vec<K> {
        let known = self.troubles.iter().filter(|(_, it)| is_fresh(it.at, now)).map(|(job, _)| job);
        let new = waiting.iter().filter(|(.., alert)| !alert.resolved).map(|(_, job, _)| job);
        let is_outage = known.chain(new).collect::<HashSet<_>>().len() >= MANY_JOBS;
        let is_taken = |(key, job, alert): (K, String, Alert)| {
            if alert.resolved {
                let trouble = self.troubles.remove(&job).filter(|it| it.in_outage.is_some())?;
                let outage = self.outage.as_mut()?;
                (outage.recovered, outage.has_changed) = (outage.recovered + 1, true);
                return (!trouble.told_alone).then_some(key);
            }
            let trouble = self.troubles.entry(job).or_default();
            trouble.at = now;
            trouble.told_alone |= !is_outage;
            is_outage.then(|| {
                trouble.in_outage = Some(alert.kind);
                let outage = self.outage.get_or_insert_default();
                (outage.example, outage.has_changed) = (alert, true);
                key
            })
        };
        waiting.into_iter().filter_map(is_taken).collect()
    }

    /// Each job, with the kind of its alert.
    fn in_outage(&self) -> impl Iterator<Item = (&str, AlertKind)> {
        self.troubles.iter().filter_map(|(job, it)| Some((job.as_str(), it.in_outage?)))
    }

    fn tell(&mut self, suffix: &str, now: Timestamp) -> Option<Alert> {
        let jobs = Vec::from_iter(self.in_outage());
        let outage = self.outage.as_ref().filter(|outage| outage.is_due(now))?;
        // An outage that was over before it was told is still told, and then its end.
        let alert =
            (outage.told_at.is_none() || !jobs.is_empty()).then(|| alert(suffix, outage, &jobs));
        let outage = self.outage.as_mut()?;
        (outage.told_at, outage.has_changed) = (Some(now), false);
        alert
    }
}

impl Outage {
    fn is_due(&self, now: Timestamp) -> bool {
        self.has_changed && self.told_at.is_none_or(|at| !is_fresh(at, now))
    }
}

fn is_fresh(at: Timestamp, now: Timestamp) -> bool {
    (now - at).abs() < QUIET
}

fn topic(suffix: &str) -> String {
    format!("relay:outage{suffix}")
}

fn alert(suffix: &str, outage: &Outage, jobs: &[(&str, AlertKind)]) -> Alert {
    let Outage { example, recovered, .. } = outage;
    let (left, hit) = (jobs.len(), jobs.len() + recovered);
    let mut kinds: BTreeMap<AlertKind, usize> = BTreeMap::new();
    jobs.iter().for_each(|(_, kind)| *kinds.entry(*kind).or_default() += 1);
    let kinds = Vec::from_iter(kinds.iter().map(|(kind, count)| format!("{kind}: {count}")));
    let mut names = Vec::from_iter(jobs.iter().take(MAX_NAMED).map(|(job, _)| *job));
    names.extend((left > MAX_NAMED).then_some("…"));

    let lead = text!(
        "relay: an outage has hit {hit} jobs, such as",
        "relay: 障害が {hit} 件のジョブに及んでいます。例:"
    );
    let counts = text!(
        "Still in trouble: {left}. Recovered: {recovered}. Further jobs are not alerted one by one; an update follows in an hour if anything changes.",
        "未復旧: {left} 件、復旧済み: {recovered} 件。以降のジョブは個別に通知せず、変化があれば 1 時間後にまとめて通知します。"
    );
    let lists = [kinds.join(", "), names.join(", ")].map(Text::verbatim);
    let status = text!("To see every job: relay status", "全ジョブの状態: relay status");
    Alert {
        topic: topic(suffix),
        summary: Text::join([&lead, &example.summary], " "),
        detail: Text::join([&counts, &example.detail].into_iter().chain(&lists), "\n"),
        hint: Text::join([&status, &example.hint], "\n"),
        ..example.clone()
    }
}

fn recovery(suffix: &str, count: usize) -> Alert {
    Alert {
        kind: AlertKind::Recovered,
        topic: topic(suffix),
        resolved: true,
        summary: text!(
            "relay: recovered: the outage is over for all {count} jobs",
            "relay: 復旧しました: {count} 件のジョブすべてで障害が解消しました"
        ),
        hint: text!(
            "Slots that it cost may still need repair: relay status",
            "障害中のスロットは修復が必要な場合があります: relay status"
        ),
        ..Alert::default()
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use AlertKind::{DispatchFailed, DispatchGaveUp, Missed, Recovered, Test};

    use super::*;

    /// How many alerts of these jobs are left to be sent, and the outage's own.
    fn flush(
        outages: &mut Outages,
        minute: i64,
        jobs: Range<usize>,
        kind: AlertKind,
    ) -> (usize, Vec<String>) {
        let suffix = if kind == Missed { "/unsent" } else { "" };
        let alert = |job| Alert {
            kind,
            topic: format!("relay/j{job}{suffix}"),
            resolved: kind == Recovered,
            ..Alert::default()
        };
        let now = Timestamp::UNIX_EPOCH + TimeDelta::minutes(minute);
        let (taken, told) =
            outages.absorb(jobs.clone().map(|job| (job, alert(job))).collect(), |_| true, now);
        let count = |alert: &Alert| alert.summary.en.replace(|c: char| !c.is_ascii_digit(), "");
        (
            jobs.len() - taken.len(),
            told.into_iter().map(|it| format!("{} {}", it.kind, count(&it))).collect(),
        )
    }

    #[test]
    fn waves_are_one_alert_and_one_update_and_end_with_the_last_job() {
        let all = &mut Outages::default();
        assert_eq!(
            flush(all, 0, 0..75, DispatchFailed),
            (0, vec!["dispatch_failed 75".to_owned()])
        );
        assert_eq!(flush(all, 1, 0..150, DispatchGaveUp), (0, vec![]));
        assert_eq!(flush(all, 60, 0..0, Test), (0, vec!["dispatch_gave_up 150".to_owned()]));
        assert_eq!(flush(all, 61, 1..150, Recovered), (0, vec![]));
        assert_eq!(
            flush(all, 62, 500..501, DispatchFailed),
            (1, vec![]),
            "a lone trouble is its own"
        );
        assert_eq!(flush(all, 63, 0..1, Recovered), (0, vec!["recovered 150".to_owned()]));
    }

    #[test]
    fn jobs_that_were_alerted_alone_keep_their_own_recovery() {
        let all = &mut Outages::default();
        assert_eq!(flush(all, 0, 0..49, DispatchFailed), (49, vec![]));
        assert_eq!(
            flush(all, 30, 40..60, DispatchFailed),
            (0, vec!["dispatch_failed 20".to_owned()])
        );
        assert_eq!(flush(all, 40, 0..60, Recovered), (49, vec!["recovered 20".to_owned()]));
        assert!(all.is_empty());
    }

    #[test]
    fn missed_slots_are_all_counted_and_never_called_recovered() {
        let all = &mut Outages::default();
        assert_eq!(flush(all, 0, 0..60, Missed).1, ["missed 60"]);
        assert_eq!(flush(all, 1, 60..70, Missed), (0, vec![]));
        assert_eq!(flush(all, 300, 0..0, Test), (0, vec!["missed 70".to_owned()]));
        assert!(all.is_empty());
    }
}
