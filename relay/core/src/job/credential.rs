//! How the relay proves itself to GitHub.

use model::config::{Problems, Section};
use model::secret::SecretSource;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Credential {
    Token(SecretSource),
    App(App),
}

/// A GitHub App that is installed on the repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The App ID, a number on the App's settings page.
    pub id: u64,
    /// The App's private key, in PEM form.
    pub private_key: SecretSource,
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

    pub fn source(&self) -> &SecretSource {
        match self {
            Self::Token(source) | Self::App(App { private_key: source, .. }) => source,
        }
    }
}
