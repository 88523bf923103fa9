//! Rulesets and classic branch protection.

use serde_json::json;

use super::{Answer, Call, refusal};
use crate::github::Settings;

const PULL_REQUEST: &str = "Changes must be made through a pull request.";
/// The rules that a direct commit breaks, and what GitHub says of each.
const AGAINST_COMMITS: [(&str, &str); 3] = [
    ("pull_request", PULL_REQUEST),
    ("required_status_checks", "Required status check \"test\" is expected."),
    ("update", "Cannot update this protected ref."),
];
const AGAINST_CREATION: [(&str, &str); 1] =
    [("creation", "Cannot create ref due to creations being restricted.")];

fn ruleset<'a>(settings: &'a Settings, branch: &str) -> &'a [String] {
    if branch == settings.default_branch { &[] } else { &settings.rules.ruleset }
}

pub(super) fn list(call: &Call, branch: &str) -> Answer {
    let settings = &call.repo.settings;
    if settings.rules.free_plan && settings.private {
        let advice = "Upgrade to GitHub Pro or make this repository public to enable this feature.";
        return Err(refusal(403, advice));
    }
    let show = |kind: &String| {
        json!({
            "type": kind, "ruleset_id": 42,
            "ruleset_source_type": "Repository", "ruleset_source": call.repo.name,
        })
    };
    Ok(call.page(ruleset(settings, branch), |rules| rules.iter().map(show).collect()))
}

/// The refusal is a 409, like that of a lost race.
pub(super) fn allow_commit(settings: &Settings, branch: &str, is_update: bool) -> Answer<()> {
    if settings.rules.classic && branch != settings.default_branch {
        let verb = if is_update { "update" } else { "create" };
        return Err(refusal(409, format!("Could not {verb} file: {PULL_REQUEST}")));
    }
    allow(409, ruleset(settings, branch), &AGAINST_COMMITS)
}

pub(super) fn allow_creation(settings: &Settings, branch: &str) -> Answer<()> {
    allow(422, ruleset(settings, branch), &AGAINST_CREATION)
}

fn allow(status: u16, ruleset: &[String], against: &[(&str, &str)]) -> Answer<()> {
    let broken = against.iter().filter(|(kind, _)| ruleset.iter().any(|it| it == kind));
    match &*broken.flat_map(|(_, words)| [*words, "\n\n"]).collect::<String>() {
        "" => Ok(()),
        broken => Err(refusal(status, format!("Repository rule violations found\n\n{broken}"))),
    }
}
