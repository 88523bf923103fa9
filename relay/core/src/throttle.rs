//! Keeping repeats from drowning the first alert.
//!
//! Anything new goes out at once. The same again is held, and its slots are named in the next reminder or
//! in the recovery, so that nothing is dropped.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use model::alert::{Alert, Heard};
use model::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::alerts::{self, SlotList};

/// The silence after the first alert and after each reminder. The last is under a day, so that
/// every failure of a daily job is told at once.
const QUIET: [TimeDelta; 3] = [TimeDelta::hours(1), TimeDelta::hours(4), TimeDelta::hours(12)];
/// A trouble that is back within this never really left.
const CALM: TimeDelta = TimeDelta::hours(1);
/// After this many such returns, a recovery is told only once it has lasted.
const MAX_RELAPSES: u8 = 2;
/// Bounds what is stored for a cause that is worded anew each time.
const MAX_CAUSES: usize = 16;

/// No topic has this name. Only a release that knows nothing of it reminds of what it holds.
const FOR_OLDER_RELEASE: &str = "for an older release";

/// What people have been told, by topic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AlertThrottle(BTreeMap<String, TopicState>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct TopicState {
    /// The kinds and causes told so far; empty once the recovery has been told.
    told: BTreeSet<String>,
    told_at: Timestamp,
    reminders: u8,
    relapses: u8,
    /// The latest repeat, which the next reminder is made of, and the slots of all of them.
    held: Option<Alert>,
    held_slots: SlotList,
    /// A recovery that has yet to prove itself, and since when.
    recovery: Option<(Timestamp, Alert)>,
    /// Since when there has been a trouble that is told only if it lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    doubted_since: Option<Timestamp>,
    /// The destinations that had all of this trouble from the runner. They get its reminders and
    /// its end from there too.
    #[serde(skip_serializing_if = "Heard::is_empty")]
    heard: Heard,
}

impl AlertThrottle {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The topics whose trouble has been told and has not ended.
    pub fn open_topics(&self) -> impl Iterator<Item = &str> {
        let open =
            self.0.iter().filter(|(_, state)| !state.told.is_empty() && state.recovery.is_none());
        open.map(|(topic, _)| topic.as_str())
    }

    /// Gives the alert back if it is to go out now. An alert without slots states a condition:
    /// raise it on every pass for as long as that lasts.
    pub fn raise(&mut self, alert: Alert, cause: &str, now: Timestamp) -> Option<Alert> {
        let state = self.0.entry(alert.topic.clone()).or_default();
        state.recovery = None;
        if state.told.is_empty() {
            state.relapses =
                if within(state.told_at, CALM, now) { state.relapses.saturating_add(1) } else { 0 };
        } else if state.told.len() >= MAX_CAUSES {
            state.told.pop_first();
        }
        if state.told.is_empty() && state.relapses == 0 {
            state.heard = alert.heard.clone();
        }
        state.heard.narrow_to(&alert.heard);
        // Whoever has heard from the relay that it is over must hear that it is back, which the
        // runner may be holding as a repeat.
        let alert = if state.told.is_empty() {
            Alert { heard: state.heard.clone(), ..alert }
        } else {
            alert
        };
        if state.told.insert(format!("{}/{cause}", alert.kind)) {
            (state.told_at, state.reminders) = (now, 0);
            return Some(alert);
        }
        if !state.is_quiet(now) {
            return Some(state.remind(alert, now));
        }
        if !alert.slots.is_empty() {
            state.held_slots.extend(&alert.slots);
            state.held = Some(alert);
        }
        None
    }

    /// Notes a trouble that may pass by itself, and says whether it has gone unresolved for `limit`.
    pub fn has_lasted(&mut self, topic: &str, limit: TimeDelta, now: Timestamp) -> bool {
        let state = self.0.entry(topic.to_owned()).or_default();
        !within(*state.doubted_since.get_or_insert(now), limit, now)
    }

    /// Gives the recovery if the topic's trouble has been told.
    pub fn resolve(
        &mut self,
        topic: &str,
        recovery: impl FnOnce() -> Alert,
        now: Timestamp,
    ) -> Option<Alert> {
        let state = self.0.get_mut(topic)?;
        state.doubted_since = None;
        if state.told.is_empty() {
            return None;
        }
        if state.relapses >= MAX_RELAPSES {
            state.recovery.get_or_insert_with(|| (now, recovery()));
            return None;
        }
        Some(state.end(recovery(), now))
    }

    /// So that the job's troubles end under its new name.
    pub(crate) fn rename_job(&mut self, from: &str, to: &str) {
        let rename =
            |topic: String| topic.replacen(&format!("relay/{from}"), &format!("relay/{to}"), 1);
        self.0 = std::mem::take(&mut self.0)
            .into_iter()
            .map(|(topic, it)| (rename(topic), it))
            .collect();
    }

    /// Keeps an alert that goes out only if an older release takes over the ledger, at its first pass.
    pub(crate) fn leave_for_older_release(&mut self, alert: Option<Alert>) {
        self.0.remove(FOR_OLDER_RELEASE);
        let state = alert.map(|alert| TopicState { held: Some(alert), ..TopicState::default() });
        self.0.extend(state.map(|state| (FOR_OLDER_RELEASE.to_owned(), state)));
    }

    /// What has been held long enough. Call it on every pass.
    pub fn reminders(&mut self, now: Timestamp) -> Vec<Alert> {
        self.0.remove(FOR_OLDER_RELEASE);
        let mut due = Vec::new();
        for state in self.0.values_mut() {
            if let Some((_, recovery)) =
                state.recovery.take_if(|(since, _)| !within(*since, CALM, now))
            {
                state.relapses = 0;
                due.push(state.end(recovery, now));
            } else if !state.is_quiet(now)
                && let Some(latest) = state.held.take()
            {
                due.push(state.remind(latest, now));
            }
        }
        self.0.retain(|_, state| {
            !state.told.is_empty()
                || state.doubted_since.is_some()
                || within(state.told_at, CALM, now)
        });
        due
    }
}

impl TopicState {
    fn is_quiet(&self, now: Timestamp) -> bool {
        within(self.told_at, QUIET[usize::from(self.reminders).min(QUIET.len() - 1)], now)
    }

    fn remind(&mut self, latest: Alert, now: Timestamp) -> Alert {
        // A trouble that was away for days starts over, with a short silence.
        let lasting = within(self.told_at, TimeDelta::days(2), now);
        (self.told_at, self.reminders) =
            (now, if lasting { self.reminders.saturating_add(1) } else { 0 });
        self.with_held(latest)
    }

    fn end(&mut self, recovery: Alert, now: Timestamp) -> Alert {
        self.told.clear();
        self.told_at = now;
        let held_back =
            self.held.take().map(|latest| Box::new(alerts::with_repeats(latest, &self.held_slots)));
        Alert { held_back, ..self.with_held(recovery) }
    }

    fn with_held(&mut self, alert: Alert) -> Alert {
        self.held = None;
        let alert = alerts::with_repeats(alert, &std::mem::take(&mut self.held_slots));
        Alert { heard: self.heard.clone(), ..alert }
    }
}

/// A clock that was put back ends the silence rather than stretching it. The minute's grace is for
/// passes that overlap.
fn within(since: Timestamp, length: TimeDelta, now: Timestamp) -> bool {
    since - TimeDelta::minutes(1) <= now && now < since + length
}

#[cfg(test)]
mod tests {
    use model::slot::Slot;

    use super::*;

    fn minute(count: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + TimeDelta::days(365) + TimeDelta::minutes(count)
    }

    fn trouble(at: Timestamp) -> Alert {
        Alert { topic: "t".into(), slots: vec![Slot::new("j", at).to_string()], ..Alert::default() }
    }

    fn recovery() -> Alert {
        Alert { topic: "t".into(), resolved: true, ..Alert::default() }
    }

    fn is_named(sent: &[Alert], slot: &String) -> bool {
        sent.iter().any(|alert| {
            alert.slots.iter().min() <= Some(slot) && Some(slot) <= alert.slots.iter().max()
        })
    }

    #[test]
    fn a_day_of_failures_is_a_few_messages_that_name_every_slot() {
        let (mut throttle, mut sent) = (AlertThrottle::default(), Vec::new());
        let day = || (0..144).map(|count| minute(count * 10));
        for now in day() {
            sent.extend(throttle.reminders(now));
            sent.extend(throttle.raise(trouble(now), "401", now));
        }
        sent.extend(throttle.resolve("t", recovery, minute(1440)));
        assert_eq!(
            sent.iter().map(|alert| alert.resolved).collect::<Vec<_>>(),
            [false, false, false, false, true]
        );
        assert!(day().all(|at| is_named(&sent, &trouble(at).slots[0])));
        assert_eq!(throttle.resolve("t", recovery, minute(1450)), None);
    }

    #[test]
    fn another_cause_is_news() {
        let mut throttle = AlertThrottle::default();
        assert!(throttle.raise(trouble(minute(0)), "502", minute(0)).is_some());
        assert!(throttle.raise(trouble(minute(1)), "502", minute(1)).is_none());
        assert!(throttle.raise(trouble(minute(2)), "401", minute(2)).is_some());
    }

    #[test]
    fn a_flapping_job_is_called_well_only_once_it_stays_so() {
        let (mut throttle, mut sent) = (AlertThrottle::default(), Vec::new());
        for now in (0..144).map(|count| minute(count * 10)) {
            sent.extend(throttle.reminders(now));
            sent.extend(throttle.raise(trouble(now), "502", now));
            sent.extend(throttle.resolve("t", recovery, now));
        }
        assert_eq!((sent.len(), sent[sent.len() - 1].resolved), (8, false));
        assert!(throttle.reminders(minute(1500))[0].resolved);
    }
}
