//! Secrets: where they come from, and keeping them out of everything that is printed or stored.

mod mask;

use std::fmt;
use std::path::PathBuf;

pub use mask::{redact, redact_quoted};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, de};
use url::Url;

/// A value that neither `Debug` nor [`redact`] lets through.
#[derive(Clone, Debug)]
pub struct Secret(SecretString);

impl Secret {
    /// It is masked for as long as the process lives.
    pub fn new(value: impl Into<String>) -> Self {
        let value = SecretString::from(value.into());
        mask::remember(&value, None);
        Self(value)
    }

    /// The latest value of something that is renewed, such as an App's token. It is masked until
    /// `origin` has given a few newer ones, so that a daemon does not collect them without end.
    pub fn renewed(origin: &str, value: impl Into<String>) -> Self {
        let value = SecretString::from(value.into());
        mask::remember(&value, Some(origin));
        Self(value)
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

/// Where a token or key is kept: `{ env = "NAME" }` or `{ file = "path" }`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SecretSource {
    /// The name of an environment variable.
    Env(String),
    /// A file, read anew at each use so that it can be rotated.
    File(PathBuf),
}

impl SecretSource {
    fn from_toml(value: &toml::Value) -> Option<Self> {
        let table = value.as_table().filter(|table| table.len() == 1)?;
        let (key, value) = table.iter().next()?;
        match (key.as_str(), value.as_str().filter(|value| !value.is_empty())?) {
            ("env", name) if is_variable_name(name) => Some(Self::Env(name.to_owned())),
            ("file", path) => Some(Self::File(path.into())),
            _ => None,
        }
    }
}

/// The name is printed when the variable is unset, so a secret pasted in its place is refused.
fn is_variable_name(name: &str) -> bool {
    const TOKEN_PREFIXES: [&str; 5] = ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_"];
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !TOKEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

impl fmt::Display for SecretSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "the environment variable {name}"),
            Self::File(path) => write!(f, "the file {}", path.display()),
        }
    }
}

// By hand, because a derived error would quote the value, which may be the secret itself.
impl<'de> Deserialize<'de> for SecretSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_toml(&toml::Value::deserialize(deserializer)?).ok_or_else(|| {
            de::Error::custom(
                r#"a secret stays out of this file; write { env = "VARIABLE_NAME" } or { file = "path" }"#,
            )
        })
    }
}

/// A URL that may hold a secret: a string, `{ env = "NAME" }` or `{ file = "path" }`.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[serde(untagged)]
pub enum UrlSource {
    Written(#[schemars(with = "String")] Secret),
    Kept(SecretSource),
}

impl fmt::Display for UrlSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written(_) => f.write_str("the configured URL"),
            Self::Kept(source) => source.fmt(f),
        }
    }
}

impl<'de> Deserialize<'de> for UrlSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(url) if Url::parse(&url).is_ok_and(|url| url.has_host()) => {
                Some(Self::Written(Secret::new(url)))
            }
            other => SecretSource::from_toml(&other).map(Self::Kept),
        };
        source.ok_or_else(|| {
            de::Error::custom(r#"write a whole URL ("https://host/path"), { env = "VARIABLE_NAME" } or { file = "path" }"#)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "only its errors are looked at")]
    struct Keys {
        token: Option<SecretSource>,
        url: Option<UrlSource>,
    }

    #[test]
    fn a_pasted_secret_is_refused_without_being_quoted() {
        for line in [
            r#"token = "ghp_pasted""#,
            r#"token = { env = "ghp_pasted" }"#,
            r#"url = "hooks/ghp_pasted""#,
        ] {
            let error = toml::from_str::<Keys>(line).unwrap_err();
            assert!(!error.message().contains("pasted"), "{line}");
        }
    }
}
