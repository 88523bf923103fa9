//! The branch that holds the records: how it starts, and what every write to it has in common.

use std::fmt::Display;

use serde_json::{Value, json};

use crate::github::{Reply, Repo};

/// The branch that holds the records.
pub const BRANCH: &str = "runner-state";

const README: &str = "# Batch records\n\n`runner` keeps each batch's claims and last success \
                      here. Deleting or reverting a record lets a slot run twice.\n\n\
                      `vercel.json` keeps Vercel from deploying this branch.\n";
/// Vercel ignores `[skip ci]`, and reads this from the branch that was pushed.
const VERCEL: &str = "{ \"git\": { \"deploymentEnabled\": false } }\n";

/// The message of a commit on the branch. Without the mark, a service that builds every branch
/// would build each claim. Cloudflare Pages sees it only at the start.
pub fn commit_message(subject: impl Display) -> String {
    format!("[skip ci] {subject}")
}

/// The body of `POST …/git/trees` for the branch's first commit.
pub fn first_tree() -> Value {
    let files = [("README.md", README), ("vercel.json", VERCEL)].map(
        |(path, text)| json!({ "path": path, "mode": "100644", "type": "blob", "content": text }),
    );
    json!({ "tree": files })
}

/// The body of `POST …/git/commits` for it: an orphan, which holds no workflow and no code.
pub fn first_commit(tree: &str) -> Value {
    json!({ "message": commit_message("Start the batch records"), "tree": tree, "parents": [] })
}

/// If a ruleset or a branch protection refused this write: the rule, and the fix. Such a refusal
/// has the status of a lost race, and no retry gets past it.
pub fn blocked_write(repo: &Repo, reply: &Reply) -> Option<String> {
    let rule = reply.violated_rule()?;
    Some(format!(
        "a rule of {repo} forbids writing to the branch {BRANCH} ({rule}); exclude that branch \
         from the rule, under Settings > Rules or Settings > Branches of the repository or its \
         organisation"
    ))
}
