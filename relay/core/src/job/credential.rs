//! How the relay proves itself to GitHub.

use model::config::{Problems, Section};
use model::github::Repo;
use model::secret::SecretSource;
use serde::{Deserialize, Deserializer, Serialize, de};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Credential {
    Token(SecretSource),
    App(App),
}

/// A GitHub App that is installed on the repository. The relay asks for a token that covers no more
/// than it needs, and keeps that token beside the ledger, encrypted under the App's key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The client ID or the App ID, from the App's settings page.
    #[serde(deserialize_with = "AppId::checked")]
    pub id: AppId,
    /// The App's private key, in PEM form. It may be on one line, with `\n` for each line end.
    pub private_key: SecretSource,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum AppId {
    /// The App ID.
    Number(u64),
    /// The client ID, which starts with `Iv`.
    Client(String),
}

impl AppId {
    /// The error does not quote the value, which may be the client secret.
    fn checked<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_client_id = |id: &str| {
            id.starts_with("Iv") && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
        };
        let id = Self::deserialize(deserializer).ok().and_then(|id| match id {
            Self::Client(text) if !is_client_id(&text) => text.parse().ok().map(Self::Number),
            id => Some(id),
        });
        id.ok_or_else(|| {
            de::Error::custom(
                r#"write the App's client ID, such as "Iv23li…", or its App ID, a number"#,
            )
        })
    }
}

impl Default for Credential {
    fn default() -> Self {
        Self::Token(SecretSource::Env("GITHUB_TOKEN".to_owned()))
    }
}

impl Credential {
    /// The credential that a table's `token` and `app` keys name, if any.
    pub fn from_keys(
        token: Option<SecretSource>,
        app: Option<App>,
        section: &Section,
        problems: &mut Problems,
    ) -> Option<Self> {
        if token.is_some() && app.is_some() {
            problems.push(
                section.problem("app", "`token` and `app` are two ways to sign in; keep one"),
            );
        }
        token.map(Self::Token).or(app.map(Self::App))
    }

    /// What GitHub counts a request against, in words. Each installation of an App has its own limits.
    pub(crate) fn account(&self, repo: &Repo) -> String {
        let owner = || repo.owner().to_ascii_lowercase();
        match self {
            Self::Token(source) => format!("the token in {source}"),
            Self::App(App { id: AppId::Number(id), .. }) => format!("the App {id} at {}", owner()),
            Self::App(App { id: AppId::Client(id), .. }) => format!("the App {id} at {}", owner()),
        }
    }

    pub fn source(&self) -> &SecretSource {
        match self {
            Self::Token(source) | Self::App(App { private_key: source, .. }) => source,
        }
    }
}
