//! Will the repository's rulesets let the runner write its record?

use shared::record::BRANCH;
use shared::text::sanitize;

use crate::tools::doctor::finding::{Check, Finding};
use crate::tools::doctor::snapshot::Snapshot;

/// No direct commit gets past these.
const FORBIDDING: [&str; 8] = [
    "creation",
    "update",
    "pull_request",
    "merge_queue",
    "required_status_checks",
    "required_deployments",
    "workflows",
    "code_scanning",
];
/// With these it depends on a pattern, or on who signs.
const DOUBTFUL: [&str; 5] = [
    "branch_name_pattern",
    "commit_message_pattern",
    "commit_author_email_pattern",
    "committer_email_pattern",
    "required_signatures",
];

pub(in crate::tools::doctor) fn rules(snapshot: &Snapshot) -> Option<Finding> {
    let repository = snapshot.repository.as_ref().ok()?;
    let check = Check::new("state.rules", &snapshot.job().repo);
    let rules = match repository.branch_rules.as_ref()? {
        Ok(rules) => rules,
        Err(failure) => {
            return Some(
                check.not_made(format!("the rulesets cannot be read: {}", failure.what), ""),
            );
        }
    };
    let named = |kinds: &[&str]| {
        let found = rules.iter().filter(|rule| kinds.contains(&&*rule.kind)).map(|rule| {
            let source = sanitize(&rule.ruleset_source);
            format!("`{}` (ruleset {} of {source})", rule.kind, rule.ruleset_id)
        });
        Some(found.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
    };
    let fix =
        format!("Exclude {BRANCH} from the ruleset's target branches, under Settings > Rules.");
    Some(match (named(&FORBIDDING), named(&DOUBTFUL)) {
        (Some(names), _) => {
            let what = format!("no slot can be claimed on the branch {BRANCH} under {names}");
            // GitHub does not say who may bypass a rule.
            if repository.runner_files.values().flatten().flatten().any(|it| it.file.has_own_token)
            {
                check.warning(format!("unless the token in [state] may bypass it, {what}"), fix)
            } else {
                check.failed(what, fix)
            }
        }
        (None, Some(names)) => check
            .warning(format!("a claim on the branch {BRANCH} may be refused under {names}"), fix),
        (None, None) => check.ok(format!(
            "no ruleset forbids writing to {BRANCH}; a classic branch protection would not show"
        )),
    })
}
