//! Files on a branch.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{body, invalid};
use super::{Answer, Call, not_found, refusal};
use crate::Response;
use crate::github::git::{Tree, hash};

/// Above this, `content` comes back empty.
const LARGEST_INLINE: usize = 1024 * 1024;
const LONGEST_LISTING: usize = 1000;
/// Bytes that make one line of 60 base64 characters.
const LINE_BYTES: usize = 45;

pub(super) fn get(call: &Call, path: &str) -> Answer {
    let tree = tree(call, path)?;
    let Some(sha) = tree.get(path) else { return list(call, tree, path) };
    let blob = &call.repo.git.blobs[sha];
    if call.request.header("accept").is_some_and(|accept| accept.contains(".raw")) {
        let raw = Response::new(200).header("content-type", "application/vnd.github.raw");
        return Ok(raw.body(blob.clone()));
    }
    let (encoding, shown) =
        if blob.len() > LARGEST_INLINE { ("none", &[][..]) } else { ("base64", &blob[..]) };
    let lines = shown.chunks(LINE_BYTES).map(|line| BASE64_STANDARD.encode(line) + "\n");
    let mut file = entry(call, path, Some(sha));
    file["encoding"] = encoding.into();
    file["content"] = lines.collect::<String>().into();
    Ok(Response::json(200, file))
}

/// The tree to read. A stale read sees the last one in which `path` was different.
fn tree<'a>(call: &'a Call, path: &str) -> Answer<&'a Tree> {
    let git = &call.repo.git;
    if git.refs.is_empty() {
        return Err(refusal(404, "This repository is empty."));
    }
    let name = call.request.param("ref").unwrap_or(call.repo.settings.default_branch.clone());
    let history = git.history(&name).unwrap_or_default();
    let mut trees = history.iter().rev().map(|commit| git.tree(commit));
    let tree = match trees.next() {
        Some(now) if call.stale && now.contains_key(path) => {
            trees.find(|earlier| earlier.get(path) != now.get(path))
        }
        Some(_) if call.stale => trees.next(),
        now => now,
    };
    tree.ok_or_else(|| refusal(404, format!("No commit found for the ref {name}")))
}

fn list(call: &Call, tree: &Tree, folder: &str) -> Answer {
    let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let children: BTreeMap<_, _> = tree
        .iter()
        .filter_map(|(path, sha)| {
            let rest = path.strip_prefix(&start)?;
            Some(rest.split_once('/').map_or((rest, Some(&**sha)), |(child, _)| (child, None)))
        })
        .collect();
    if children.is_empty() {
        return Err(not_found());
    }
    let entries = children.iter().map(|(name, sha)| entry(call, &format!("{start}{name}"), *sha));
    Ok(Response::json(200, entries.take(LONGEST_LISTING).collect()))
}

/// A file, or without a blob a folder.
fn entry(call: &Call, path: &str, blob: Option<&str>) -> Value {
    let url = call.url(&format!("contents/{path}"));
    json!({
        "type": if blob.is_some() { "file" } else { "dir" },
        "name": path.rsplit('/').next(),
        "path": path,
        "sha": blob.map_or_else(|| hash("tree", path.as_bytes()), str::to_owned),
        "size": blob.map_or(0, |sha| call.repo.git.blobs[sha].len()),
        "url": url, "git_url": url, "html_url": url, "download_url": blob.map(|_| &url),
        "_links": {"self": url, "git": url, "html": url},
    })
}

pub(super) fn put(call: &mut Call, path: &str) -> Answer {
    #[derive(Deserialize)]
    struct Put {
        message: String,
        content: String,
        branch: Option<String>,
        sha: Option<String>,
    }
    let put: Put = body(call.request)?;
    let content = BASE64_STANDARD.decode(put.content.replace('\n', ""));
    let content = content.map_err(|_| refusal(422, "content is not valid Base64"))?;
    let default = &call.repo.settings.default_branch;
    let (git, branch) = (&mut call.repo.git, put.branch.as_ref().unwrap_or(default));
    let present = match git.head(branch) {
        Some(head) => git.tree(head).get(path),
        None if git.refs.is_empty() && branch == default => None,
        None => return Err(refusal(404, format!("Branch {branch} not found"))),
    };
    let status = match (present, &put.sha) {
        (None, None) => 201,
        (Some(_), None) => return Err(invalid("\"sha\" wasn't supplied.")),
        (present, Some(sha)) if present == Some(sha) => 200,
        (_, Some(sha)) => return Err(refusal(409, format!("{path} does not match {sha}"))),
    };
    super::rules::allow_commit(&call.repo.settings, branch, put.sha.is_some())?;
    let commit = git.write(branch, path, Some(content), &put.message);
    let content = entry(call, path, Some(&call.repo.git.tree(&commit)[path]));
    let commit = super::objects::commit(call, &commit);
    Ok(Response::json(status, json!({"content": content, "commit": commit})))
}
