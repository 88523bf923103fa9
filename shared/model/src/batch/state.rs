//! The `[state]` table.

use std::path::PathBuf;

use crate::config::{Problems, Section};
use crate::github::{ApiUrl, Repo};
use crate::secret::SecretSource;
use schemars::JsonSchema;
use serde::Deserialize;

/// Where the records are kept.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum StateKeys {
    /// Files on the branch `runner-state`. The default in GitHub Actions.
    Github(GitHubKeys),
    /// Files in a folder that every run of the batch shares.
    File {
        /// The folder; it is made at the first real run.
        path: PathBuf,
    },
    /// Nothing is kept, so nothing stops a duplicate.
    None {},
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitHubKeys {
    /// `owner/name`. The default is `GITHUB_REPOSITORY`.
    pub repo: Option<Repo>,
    /// A token with Contents: write (for `health`, read). The default is `GITHUB_TOKEN`.
    token: Option<SecretSource>,
    /// The API's base. The default is `GITHUB_API_URL`, else `https://api.github.com`.
    pub api_url: Option<ApiUrl>,
}

impl StateKeys {
    pub(super) fn parse(section: &Section, problems: &mut Problems) -> Option<Self> {
        if !section.has("kind") && !section.has("path") {
            return section.parse(problems).map(Self::Github);
        }
        let keys = section.parse(problems)?;
        if matches!(keys, Self::None {}) {
            let message = "with no state, a duplicate runs again and `health` has nothing to read";
            problems.push(section.problem("kind", message).into_warning());
        }
        Some(keys)
    }
}

impl GitHubKeys {
    pub fn token(&self) -> SecretSource {
        self.token.clone().unwrap_or_else(|| SecretSource::Env("GITHUB_TOKEN".to_owned()))
    }
}
