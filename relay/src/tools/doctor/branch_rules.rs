//! Fetching the rules that hold on the state branch.

use relay_core::{Cause, Failure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use shared::record::BRANCH;

use super::reader::Reader;

/// GitHub allows 75 rulesets to a repository, and few cover every branch.
const MAX_PAGES: usize = 5;

#[derive(Deserialize)]
pub(super) struct BranchRule {
    #[serde(rename = "type")]
    pub(super) kind: String,
    #[serde(default)]
    pub(super) ruleset_id: u64,
    /// The repository or the organisation whose ruleset it is.
    #[serde(default)]
    pub(super) ruleset_source: String,
}

/// GitHub lists them even for a branch that is not made yet.
pub(super) async fn fetch(reader: &Reader<'_>) -> Result<Vec<BranchRule>, Failure> {
    let (repo, mut rules) = (&reader.job.repo, Vec::<BranchRule>::new());
    for page in 1..=MAX_PAGES {
        let path = format!("/repos/{repo}/rules/branches/{BRANCH}?per_page=100&page={page}");
        let reply = match reader.get(&path).await {
            // A private repository on the Free plan can have no ruleset.
            Err(Failure { cause: Cause::Permission, what, .. }) if what.contains("Upgrade to") => {
                break;
            }
            reply => reply?,
        };
        rules.extend(reply.json::<Vec<_>>().map_err(Failure::unreadable)?);
        if !reply.has_next_page() {
            break;
        }
    }
    let is_on_creation =
        |rule: &BranchRule| matches!(&*rule.kind, "creation" | "branch_name_pattern");
    if rules.iter().any(is_on_creation)
        && reader.json::<IgnoredAny>(&format!("git/ref/heads/{BRANCH}")).await.is_ok()
    {
        rules.retain(|rule| !is_on_creation(rule));
    }
    Ok(rules)
}
