//! State on a branch, and Issues.

use base64::prelude::{BASE64_STANDARD, Engine};
use dispatch_tests::{Fault, GitHub, Issue, REPO};
use serde_json::{Value, json};

use crate::standin::client::{Client, Reply};

pub(crate) fn put(api: &Client, text: &str, sha: Option<&Value>) -> Reply {
    let mut body =
        json!({"message": text, "content": BASE64_STANDARD.encode(text), "branch": "state"});
    if let Some(sha) = sha {
        body["sha"] = sha.clone();
    }
    api.send("PUT", "/contents/a/b.json", body)
}

/// Gives the commit's id.
pub(crate) fn commit(api: &Client, parents: &[&Value]) -> Value {
    let entry = json!({"path": "README.md", "mode": "100644", "type": "blob", "content": "state"});
    let tree = api.post("/git/trees", json!({"tree": [entry]})).is(201).body;
    let commit = json!({"message": "m", "tree": tree["sha"], "parents": parents});
    api.post("/git/commits", commit).is(201).body["sha"].clone()
}

#[test]
fn a_put_is_a_compare_and_swap() {
    let github = GitHub::start();
    let (repo, api) = (github.repo(REPO), Client::repo(&github));
    api.get("/contents/a/b.json?ref=state").refuses(404, "No commit found for the ref state");
    put(&api, "one", None).is(404);
    repo.put_file("state", "README.md", "state");
    api.get("/contents/a/b.json?ref=state").refuses(404, "Not Found");

    let first = put(&api, "hello\n", None).is(201).body["content"]["sha"].clone();
    assert_eq!(first, "ce013625030ba8dba906f756967f9e9ca394464a", "git's own name for it");
    put(&api, "two", None).refuses(422, "\"sha\" wasn't supplied");
    put(&api, "two", Some(&first)).is(200);
    put(&api, "three", Some(&first)).refuses(409, "a/b.json does not match");
    assert_eq!(repo.file("state", "a/b.json").unwrap(), "two");
    assert_eq!(repo.commits("state").len(), 3);
    assert_eq!(repo.paths("main"), ["README.md"]);
}

#[test]
fn a_stale_read_gives_the_file_as_it_was() {
    let github = GitHub::start();
    let (repo, api) = (github.repo(REPO), Client::repo(&github));
    repo.put_file("main", "f", "old");
    github.fail(Fault::stale_read().times(2));
    api.get("/contents/f").is(404);
    repo.put_file("main", "f", "new");
    repo.put_file("main", "other", "");
    assert_eq!(api.get("/contents/f").body["content"], "b2xk\n");
    assert_eq!(api.get("/contents/f").body["content"], "bmV3\n");
}

#[test]
fn a_file_over_a_megabyte_comes_without_its_content() {
    let github = GitHub::start();
    github.repo(REPO).put_file("main", "big", vec![b'x'; 1024 * 1024 + 1]);
    let file = Client::repo(&github).get("/contents/big").body;
    assert_eq!([&file["encoding"], &file["content"]], ["none", ""]);
}

#[test]
fn a_ref_is_made_once_and_moves_only_forwards_unless_forced() {
    let github = GitHub::start();
    let api = Client::repo(&github);
    let root = commit(&api, &[]);
    let create = || api.post("/git/refs", json!({"ref": "refs/heads/state", "sha": root}));
    create().is(201);
    create().refuses(422, "Reference already exists");

    let (child, rival) = (commit(&api, &[&root]), commit(&api, &[&root]));
    let point = |sha, force| {
        api.send("PATCH", "/git/refs/heads/state", json!({"sha": sha, "force": force}))
    };
    point(&child, false).is(200);
    point(&rival, false).refuses(422, "not a fast forward");
    point(&rival, true).is(200);
    assert_eq!(api.get("/git/ref/heads/state").body["object"]["sha"], rival);

    github.repo(REPO).delete_branch("state");
    github.repo(REPO).delete_branch("main");
    create().refuses(409, "empty");
}

#[test]
fn lists_hold_open_issues_and_pull_requests() {
    let github = GitHub::start();
    let (repo, api) = (github.repo(REPO), Client::repo(&github));
    repo.add_issue(Issue { pull_request: true, ..Issue::new("A change", "") });
    api.post("/issues", json!({"title": "Failed", "labels": ["batch"]})).is(201);
    assert_eq!(api.get("/issues?labels=batch").body[0]["number"], 2);
    api.post("/issues/2/comments", json!({"body": "x".repeat(65_537)})).refuses(422, "too long");
    api.post("/issues/2/comments", json!({"body": "Again"})).is(201);
    api.send("PATCH", "/issues/2", json!({"state": "closed"})).is(200);
    assert_eq!(repo.issues()[1].comments, ["Again"]);
    assert!(api.get("/issues").body[0]["pull_request"].is_object());
    assert_eq!(api.get("/issues?state=all").body[0]["state"], "closed");

    repo.set(|repo| repo.has_issues = false);
    api.post("/issues", json!({"title": "Failed"})).is(410);
}
