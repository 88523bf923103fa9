//! Well-known actions of other repositories that test for `schedule` in their own code.

use yaml_serde::Value;

use crate::tools::migrate::advice::Objection;
use crate::tools::migrate::context::steps;
use crate::tools::migrate::gates::strings;

pub(super) fn objection(trees: &[Value]) -> Option<Objection> {
    let by_schedule = |text: &str| text.contains("type=schedule");
    // An expression may take the tags from `env` or from a caller.
    let tags_by_schedule = |tags: &str| {
        by_schedule(tags)
            || (tags.contains("${{") && trees.iter().flat_map(strings).any(by_schedule))
    };
    trees.iter().flat_map(steps).find_map(|step| match step["uses"].as_str()?.split_once('@')?.0 {
        "docker/metadata-action" => step["with"]["tags"]
            .as_str()
            .is_none_or(tags_by_schedule)
            .then_some(Objection::TagsByEvent),
        "rustsec/audit-check" | "actions-rs/audit-check" => Some(Objection::IssuesByEvent),
        _ => None,
    })
}
