//! Tokens, and what they may do.

use std::collections::BTreeMap;

use shared::time::Timestamp;

/// A fine-grained token. Permissions have GitHub's names: `contents`, `actions`, `issues`.
#[derive(Clone, Debug)]
pub struct Token {
    pub value: String,
    /// Each is `read` or `write`.
    pub permissions: BTreeMap<String, String>,
    /// The repositories that it can see, by any name that they have had; `None` for all.
    pub repos: Option<Vec<String>>,
    pub expires: Option<Timestamp>,
    pub(super) installation: bool,
    pub(super) minted_at: Option<Timestamp>,
}

impl Token {
    /// The smallest token: it reads metadata.
    pub fn new(value: &str) -> Self {
        let permissions = BTreeMap::new();
        Self {
            value: value.into(),
            permissions,
            repos: None,
            expires: None,
            installation: false,
            minted_at: None,
        }
        .read("metadata")
    }

    pub fn all(value: &str) -> Self {
        Self::new(value).write("contents").write("actions").write("issues")
    }

    pub fn read(self, permission: &str) -> Self {
        self.grant(permission, "read")
    }

    pub fn write(self, permission: &str) -> Self {
        self.grant(permission, "write")
    }

    fn grant(mut self, permission: &str, level: &str) -> Self {
        self.permissions.insert(permission.to_owned(), level.to_owned());
        self
    }

    /// Limits it to this repository, and any others given the same way.
    pub fn only(mut self, repo: &str) -> Self {
        self.repos.get_or_insert_default().push(repo.to_owned());
        self
    }

    pub fn expires(self, at: Timestamp) -> Self {
        Self { expires: Some(at), ..self }
    }

    pub(super) fn may(&self, permission: &str, level: &str) -> bool {
        self.permissions.get(permission).is_some_and(|held| held == level || held == "write")
    }

    pub(super) fn sees(&self, repo: &super::Repository) -> bool {
        self.repos.as_ref().is_none_or(|names| names.iter().any(|name| repo.answers_to(name)))
    }
}
