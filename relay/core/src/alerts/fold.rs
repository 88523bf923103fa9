//! Making one message of many.

use std::collections::{HashMap, HashSet};

use model::alert::{Alert, Heard};
use model::text;
use model::text::Text;

use super::SlotList;

/// Adds the slots whose own alerts were held back as repeats.
pub(crate) fn with_repeats(mut alert: Alert, held: &SlotList) -> Alert {
    let others: Vec<&String> = held.ids().iter().filter(|id| !alert.slots.contains(id)).collect();
    if others.is_empty() {
        return alert;
    }
    alert.slots = others.into_iter().chain(&alert.slots).cloned().collect();
    alert.slots.sort();
    alert.heard = Heard::default();
    let lead = text!("In trouble since the last message:", "前回の通知以降に問題があったスロット:");
    alert.detail = Text::join([&alert.detail, &Text::join([&lead, &held.describe()], " ")], "\n");
    alert
}

/// Joins waiting alerts of one kind, and gives each message with the keys of the alerts in it.
/// No topic's alerts change order, so a recovery never overtakes its trouble.
pub fn fold<K>(waiting: Vec<(K, Alert)>) -> Vec<(Vec<K>, Alert)> {
    let mut groups: Vec<(Vec<K>, Vec<Alert>)> = Vec::new();
    let (mut last_of_kind, mut last_of_topic) = (HashMap::new(), HashMap::new());
    for (key, alert) in waiting {
        let earliest = last_of_topic.get(&alert.topic).copied().unwrap_or(0);
        let place = last_of_kind
            .get(&alert.kind)
            .copied()
            .filter(|place| *place >= earliest)
            .unwrap_or_else(|| {
                groups.push(Default::default());
                groups.len() - 1
            });
        last_of_kind.insert(alert.kind, place);
        last_of_topic.insert(alert.topic.clone(), place);
        groups[place].0.push(key);
        groups[place].1.push(alert);
    }
    groups.into_iter().filter_map(|(keys, alerts)| Some((keys, merge(&alerts)?))).collect()
}

fn merge(alerts: &[Alert]) -> Option<Alert> {
    let (first, rest) = alerts.split_first()?;
    if rest.is_empty() {
        return Some(first.clone());
    }
    let more = rest.len();
    let summaries = Text::join(alerts.iter().map(|alert| &alert.summary), "\n");
    let mut seen = HashSet::new();
    let slots = alerts
        .iter()
        .flat_map(|alert| &alert.slots)
        .filter(|id| seen.insert(*id))
        .cloned()
        .collect();
    Some(Alert {
        summary: Text::join(
            [&first.summary, &text!("(and {more} more)", "（ほか {more} 件）")],
            " ",
        ),
        // The summaries come first, so that a channel which must cut still names every job.
        detail: Text::join(
            [&summaries, &distinct_lines(alerts.iter().map(|alert| &alert.detail))],
            "\n\n",
        ),
        hint: distinct_lines(alerts.iter().map(|alert| &alert.hint).take(MAX_HINTS)),
        slots,
        ..first.clone()
    })
}

/// Hints differ mostly in the job that they name, so a few show the pattern.
const MAX_HINTS: usize = 3;

fn distinct_lines<'a>(texts: impl Iterator<Item = &'a Text> + Clone) -> Text {
    let distinct = |pick: fn(&Text) -> &str| {
        let mut seen = HashSet::new();
        texts
            .clone()
            .flat_map(|text| pick(text).lines())
            .filter(|line| seen.insert(*line))
            .collect::<Vec<_>>()
            .join("\n")
    };
    Text { en: distinct(|text| &text.en), ja: distinct(|text| &text.ja) }
}

#[cfg(test)]
mod tests {
    use model::alert::AlertKind::{self, Missed, Recovered, RunFailed};

    use super::*;

    fn keys(alerts: &[(AlertKind, &str)]) -> Vec<Vec<usize>> {
        let alert = |(kind, topic): &(AlertKind, &str)| Alert {
            kind: *kind,
            topic: (*topic).into(),
            ..Alert::default()
        };
        fold(alerts.iter().map(alert).enumerate().collect())
            .into_iter()
            .map(|(keys, _)| keys)
            .collect()
    }

    #[test]
    fn alike_alerts_join_but_a_topic_keeps_its_order() {
        assert_eq!(
            keys(&[(RunFailed, "a"), (Missed, "c"), (RunFailed, "b")]),
            [vec![0, 2], vec![1]]
        );
        assert_eq!(keys(&[(RunFailed, "a"), (Recovered, "a"), (RunFailed, "a")]), [[0], [1], [2]]);
    }
}
