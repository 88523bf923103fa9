//! The `[state]` table.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use shared::cli::Stop;
use shared::config::{Problems, Section};
use shared::github::{ApiUrl, Repo};
use shared::secret::SecretSource;

use crate::actions::variable;

/// Where the records are kept.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum StateKeys {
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
pub(crate) struct GitHubKeys {
    /// `owner/name`. The default is `GITHUB_REPOSITORY`.
    repo: Option<Repo>,
    /// A token with Contents: write (for `health`, read). The default is `GITHUB_TOKEN`.
    token: Option<SecretSource>,
    /// The API's base. The default is `GITHUB_API_URL`, else `https://api.github.com`.
    api_url: Option<ApiUrl>,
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
    pub(crate) fn token(&self) -> SecretSource {
        self.token.clone().unwrap_or_else(|| SecretSource::Env("GITHUB_TOKEN".to_owned()))
    }

    pub(crate) fn repo(&self) -> Result<Repo, Stop> {
        given_or(&self.repo, "GITHUB_REPOSITORY")?.ok_or_else(|| {
            Stop::bad_input(
                "outside GitHub Actions, say where the record is kept: in [state], write \
                 kind = \"github\" with `repo`, or kind = \"file\" with `path`",
            )
        })
    }

    pub(crate) fn api_url(&self) -> Result<ApiUrl, Stop> {
        Ok(given_or(&self.api_url, "GITHUB_API_URL")?.unwrap_or_default())
    }
}

fn given_or<T>(given: &Option<T>, name: &str) -> Result<Option<T>, Stop>
where
    T: Clone + std::str::FromStr<Err = String>,
{
    let value = given.clone().map(Ok).or_else(|| Some(variable(name)?.parse()));
    value.transpose().map_err(|why| Stop::bad_input(format!("{name}: {why}")))
}
