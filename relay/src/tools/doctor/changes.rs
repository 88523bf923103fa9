//! Which of a day's findings are worth an alert.

use std::collections::{BTreeSet, HashSet};

use shared::alert::{Alert, AlertKind};
use shared::text;
use shared::text::Text;

use super::Finding;
use crate::config::{Job, Target};

const TOPIC: &str = "relay:self_check";

/// What is remembered of a finding: `ID STAGE SUBJECT`.
fn key(finding: &Finding) -> Option<String> {
    Some(format!("{} {} {}", finding.id, finding.stage?, finding.subject))
}

/// Brings `known` up to date, and gives the alert that the change calls for. A known fault is
/// forgotten only when its check has another sure answer, or its subject is gone. Unless the
/// configuration `is_whole`, a subject may only have been left out for a mistake.
pub(super) fn compare(
    known: &mut Vec<String>,
    findings: &[Finding],
    is_whole: bool,
) -> Option<Alert> {
    let subjects: HashSet<&str> = findings.iter().map(|finding| &*finding.subject).collect();
    let settled: HashSet<(&str, &str)> = findings
        .iter()
        .filter(|finding| finding.clears || finding.stage.is_some())
        .map(|finding| (finding.id, &*finding.subject))
        .collect();
    let is_open = |key: &&String| match key.splitn(3, ' ').collect::<Vec<_>>()[..] {
        [id, _, subject] => {
            (!is_whole || subjects.contains(subject)) && !settled.contains(&(id, subject))
        }
        _ => false,
    };
    let before: BTreeSet<String> = std::mem::take(known).into_iter().collect();
    let open = before.iter().filter(is_open).cloned();
    known.extend(open.chain(findings.iter().filter_map(key)).collect::<BTreeSet<_>>());

    let is_new = |finding: &&Finding| key(finding).is_some_and(|key| !before.contains(&key));
    let new: Vec<&Finding> = findings.iter().filter(is_new).collect();
    match new[..] {
        [] => (known.is_empty() && !before.is_empty()).then(all_clear),
        _ => Some(alert(&new)),
    }
}

/// Silences what a failed dispatch of these jobs has told already.
pub(super) fn already_told(findings: &mut [Finding], failing: &[&Job]) {
    for finding in findings {
        let explains = |job: &&Job| match finding.id {
            "token.works" => finding.subject == job.credential.source().to_string(),
            "repo.reachable" => finding.subject == job.repo.to_string(),
            "token.write" => finding.subject == job.name,
            "workflow.listens" | "workflow.enabled" => {
                finding.subject == job.name && matches!(job.target, Target::Workflow { .. })
            }
            _ => false,
        };
        if failing.iter().any(explains) {
            finding.stage = None;
        }
    }
}

fn alert(new: &[&Finding]) -> Alert {
    let headline =
        |finding: &Finding| Text::join([&Text::verbatim(&finding.subject), &finding.message], ": ");
    let (count, lines) =
        (new.len(), new.iter().map(|it| Text::join([&headline(it), &it.fix], "\n  ")));
    Alert {
        kind: AlertKind::SelfCheck,
        topic: TOPIC.to_owned(),
        summary: match new {
            [only] => Text::join([&Text::verbatim("relay"), &headline(only)], ": "),
            _ => text!(
                "relay: the daily self-check has {count} new findings",
                "relay: 日次の自己診断で新たに {count} 件の問題が見つかりました"
            ),
        },
        detail: Text::join(&lines.collect::<Vec<_>>(), "\n"),
        hint: text!("Fix it, then: relay doctor", "対処した後、relay doctor を実行してください。"),
        ..Alert::default()
    }
}

fn all_clear() -> Alert {
    Alert {
        kind: AlertKind::Recovered,
        topic: TOPIC.to_owned(),
        resolved: true,
        summary: text!(
            "relay: recovered: the daily self-check finds nothing",
            "relay: 復旧しました: 日次の自己診断で問題は見つかりませんでした"
        ),
        ..Alert::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::doctor::finding::Check;

    fn expiry() -> Check {
        Check::new("token.expiry", "the file t")
    }

    #[test]
    fn a_fault_is_told_once_for_each_stage_and_outlasts_a_check_that_was_not_made() {
        let mut known = Vec::new();
        let mut day = |finding: Finding| {
            compare(&mut known, &[finding], true).map(|alert| alert.kind.to_string())
        };
        let ending = |stage| expiry().warning("soon", "renew").alerted(stage);

        assert_eq!(day(ending("14d")).as_deref(), Some("self_check"));
        assert_eq!(day(expiry().not_made("no answer", "")), None);
        assert_eq!(day(Check::new("token.works", "the file t").failed("502", "")), None);
        assert_eq!(day(ending("14d")), None);
        assert_eq!(day(ending("3d")).as_deref(), Some("self_check"));
        assert_eq!(day(expiry().ok("renewed")).as_deref(), Some("recovered"));
        assert_eq!(day(expiry().ok("renewed")), None);
    }

    #[test]
    fn a_fault_goes_with_its_subject() {
        let mut known = vec!["workflow.listens missing old-job".to_owned()];
        assert_eq!(compare(&mut known, &[expiry().ok("")], false), None);
        assert!(compare(&mut known, &[expiry().ok("")], true).unwrap().resolved);
        assert!(known.is_empty());
    }
}
