//! Git trees, commits and refs.

use serde::Deserialize;
use serde_json::{Value, json};
use shared::time::iso;

use super::call::{body, invalid};
use super::{Answer, Call, not_found, refusal};
use crate::Response;
use crate::github::git::{Commit, Tree};

const MODES: [&str; 3] = ["100644", "100755", "120000"];

pub(super) fn route(call: &mut Call, method: &str, path: &[&str]) -> Answer {
    if call.repo.git.refs.is_empty() {
        return Err(refusal(409, "Git Repository is empty."));
    }
    match (method, path) {
        ("POST", ["trees"]) => create_tree(call),
        ("POST", ["commits"]) => create_commit(call),
        ("POST", ["refs"]) => create_ref(call),
        ("GET", ["ref", name @ ..]) => get_ref(call, &name.join("/")),
        ("PATCH", ["refs", name @ ..]) => update_ref(call, &name.join("/")),
        _ => Err(not_found()),
    }
}

fn create_tree(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct New {
        tree: Vec<Entry>,
        base_tree: Option<String>,
    }
    #[derive(Deserialize)]
    struct Entry {
        path: String,
        mode: String,
        sha: Option<String>,
        content: Option<String>,
    }
    let new: New = body(call.request)?;
    let git = &mut call.repo.git;
    let mut tree = match &new.base_tree {
        Some(base) if git.commits.contains_key(base) => git.tree(base).clone(),
        Some(base) => {
            git.trees.get(base).ok_or_else(|| invalid("base_tree is not a tree"))?.clone()
        }
        None => Tree::new(),
    };
    if new.tree.is_empty() || new.tree.iter().any(|entry| !MODES.contains(&&*entry.mode)) {
        return Err(refusal(422, "Invalid tree info"));
    }
    for entry in new.tree {
        match (entry.content, entry.sha) {
            (Some(content), None) => tree.insert(entry.path, git.add_blob(content.into())),
            (None, Some(sha)) if git.blobs.contains_key(&sha) => tree.insert(entry.path, sha),
            (None, None) if tree.contains_key(&entry.path) => tree.remove(&entry.path),
            _ => return Err(refusal(422, "tree.sha is not a valid blob")),
        };
    }
    let show = |(path, sha)| json!({"path": path, "mode": MODES[0], "type": "blob", "sha": sha});
    let entries: Vec<_> = tree.iter().map(show).collect();
    let sha = git.add_tree(tree);
    let url = call.url(&format!("git/trees/{sha}"));
    Ok(Response::json(201, json!({"sha": sha, "url": url, "tree": entries, "truncated": false})))
}

fn create_commit(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct New {
        message: String,
        tree: String,
        #[serde(default)]
        parents: Vec<String>,
    }
    let New { message, tree, parents } = body(call.request)?;
    let git = &mut call.repo.git;
    if !git.trees.contains_key(&tree) {
        return Err(refusal(422, "Tree SHA does not exist"));
    }
    if !parents.iter().all(|parent| git.commits.contains_key(parent)) {
        return Err(refusal(422, "Parent SHA does not exist or is not a commit object"));
    }
    let sha = git.add_commit(Commit { tree, parents, message });
    Ok(Response::json(201, commit(call, &sha)))
}

pub(super) fn commit(call: &Call, sha: &str) -> Value {
    let Commit { tree, parents, message } = &call.repo.git.commits[sha];
    let url = |sha: &str| call.url(&format!("git/commits/{sha}"));
    let parents =
        parents.iter().map(|sha| json!({"sha": sha, "url": url(sha), "html_url": url(sha)}));
    let author = json!({"name": "octocat", "email": "octocat@example.com", "date": iso(call.now)});
    json!({
        "sha": sha, "node_id": format!("C_{sha}"), "url": url(sha), "html_url": url(sha),
        "author": author, "committer": author, "message": message,
        "tree": {"sha": tree, "url": call.url(&format!("git/trees/{tree}"))},
        "parents": parents.collect::<Value>(),
        "verification": {
            "verified": false, "reason": "unsigned",
            "signature": null, "payload": null, "verified_at": null,
        },
    })
}

fn create_ref(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct New {
        r#ref: String,
        sha: String,
    }
    let new: New = body(call.request)?;
    let name = new.r#ref.strip_prefix("refs/").filter(|name| name.contains('/'));
    let name = name.ok_or_else(|| refusal(422, "Reference name must start with 'refs/'"))?;
    if call.repo.git.refs.contains_key(name) {
        return Err(refusal(422, "Reference already exists"));
    }
    super::rules::allow_creation(&call.repo.settings, name.trim_start_matches("heads/"))?;
    point(call, 201, name, &new.sha)
}

fn get_ref(call: &Call, name: &str) -> Answer {
    let history = call.repo.git.refs.get(name).ok_or_else(not_found)?;
    let sha = history.iter().nth_back(call.stale.into()).ok_or_else(not_found)?;
    Ok(Response::json(200, reference(call, name, sha)))
}

fn update_ref(call: &mut Call, name: &str) -> Answer {
    #[derive(Deserialize)]
    struct Update {
        sha: String,
        #[serde(default)]
        force: bool,
    }
    let Update { sha, force } = body(call.request)?;
    let git = &call.repo.git;
    let head = git.refs.get(name).and_then(|history| history.last());
    let head = head.ok_or_else(|| refusal(422, "Reference does not exist"))?;
    if !force && git.commits.contains_key(&sha) && !git.ancestry(&sha).any(|it| it == head) {
        return Err(refusal(422, "Update is not a fast forward"));
    }
    point(call, 200, name, &sha)
}

fn point(call: &mut Call, status: u16, name: &str, sha: &str) -> Answer {
    if !call.repo.git.commits.contains_key(sha) {
        return Err(refusal(422, "Object does not exist"));
    }
    call.repo.git.point(name, sha);
    Ok(Response::json(status, reference(call, name, sha)))
}

fn reference(call: &Call, name: &str, sha: &str) -> Value {
    json!({
        "ref": format!("refs/{name}"), "node_id": "REF_1",
        "url": call.url(&format!("git/refs/{name}")),
        "object": {"type": "commit", "sha": sha, "url": call.url(&format!("git/commits/{sha}"))},
    })
}
