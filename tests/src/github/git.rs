//! A repository's objects and refs.

use std::collections::{BTreeMap, HashMap};

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

/// Whole paths and their blobs: folders are implied.
pub(super) type Tree = BTreeMap<String, String>;

pub(super) struct Commit {
    pub(super) tree: String,
    pub(super) parents: Vec<String>,
    pub(super) message: String,
}

#[derive(Default)]
pub(super) struct Git {
    pub(super) blobs: HashMap<String, Vec<u8>>,
    pub(super) trees: HashMap<String, Tree>,
    pub(super) commits: HashMap<String, Commit>,
    /// Each ref, such as `heads/main`, with every commit that it has pointed to, the present last.
    pub(super) refs: BTreeMap<String, Vec<String>>,
}

/// Git's own hash, so that a blob has the name that it would have on GitHub.
pub(super) fn hash(kind: &str, content: &[u8]) -> String {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    let sum = digest(&SHA1_FOR_LEGACY_USE_ONLY, &object);
    sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Git {
    pub(super) fn add_blob(&mut self, content: Vec<u8>) -> String {
        let sha = hash("blob", &content);
        self.blobs.insert(sha.clone(), content);
        sha
    }

    pub(super) fn add_tree(&mut self, tree: Tree) -> String {
        let sha = hash("tree", format!("{tree:?}").as_bytes());
        self.trees.insert(sha.clone(), tree);
        sha
    }

    pub(super) fn add_commit(&mut self, commit: Commit) -> String {
        let sha = hash("commit", format!("{} {}", commit.tree, self.commits.len()).as_bytes());
        self.commits.insert(sha.clone(), commit);
        sha
    }

    pub(super) fn point(&mut self, name: &str, commit: &str) {
        self.refs.entry(name.to_owned()).or_default().push(commit.to_owned());
    }

    pub(super) fn head(&self, branch: &str) -> Option<&String> {
        self.refs.get(&format!("heads/{branch}"))?.last()
    }

    /// The commits that a branch, tag or commit id has stood for, the present last.
    pub(super) fn history(&self, name: &str) -> Option<&[String]> {
        let name = name.trim_start_matches("refs/");
        let names = [name.to_owned(), format!("heads/{name}"), format!("tags/{name}")];
        let by_ref = names.iter().find_map(|name| self.refs.get(name)).map(Vec::as_slice);
        by_ref.or_else(|| Some(std::slice::from_ref(self.commits.get_key_value(name)?.0)))
    }

    pub(super) fn tree(&self, commit: &str) -> &Tree {
        &self.trees[&self.commits[commit].tree]
    }

    pub(super) fn file(&self, name: &str, path: &str) -> Option<&[u8]> {
        Some(&self.blobs[self.tree(self.history(name)?.last()?).get(path)?])
    }

    /// Commits one file, or with `None` its removal. A new branch starts as an orphan.
    pub(super) fn write(
        &mut self,
        branch: &str,
        path: &str,
        content: Option<Vec<u8>>,
        message: &str,
    ) -> String {
        let parent = self.head(branch).cloned();
        let mut tree = parent.as_ref().map(|parent| self.tree(parent).clone()).unwrap_or_default();
        match content {
            Some(content) => tree.insert(path.to_owned(), self.add_blob(content)),
            None => tree.remove(path),
        };
        let (tree, parents) = (self.add_tree(tree), parent.into_iter().collect());
        let commit = self.add_commit(Commit { tree, parents, message: message.to_owned() });
        self.point(&format!("heads/{branch}"), &commit);
        commit
    }

    /// `commit` and its ancestors, newest first.
    pub(super) fn ancestry<'a>(&'a self, commit: &'a str) -> impl Iterator<Item = &'a str> {
        let mut waiting = vec![commit];
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(self.commits[next].parents.iter().map(String::as_str));
            Some(next)
        })
    }
}
