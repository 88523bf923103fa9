//! Repositories and API addresses, checked once so that they can be put into paths.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::text::sanitize;

/// Escapes one path segment or query value.
pub fn encode(text: &str) -> impl fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

/// A repository: `owner/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct Repo(String);

impl Repo {
    pub fn owner(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(owner, _)| owner)
    }

    pub fn is_owned_by(&self, owner: &str) -> bool {
        self.owner().eq_ignore_ascii_case(owner)
    }

    /// The part after the owner.
    pub fn name(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(_, name)| name)
    }
}

impl FromStr for Repo {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
        };
        match text.trim().split_once('/') {
            Some((_, name)) if name.ends_with(".git") && !text.contains(':') => {
                Err("write the repository as `owner/name`, without `.git`".to_owned())
            }
            Some((owner, name)) if plain(owner) && plain(name) => Ok(Self(text.trim().to_owned())),
            // A clone URL may hold a token, so it is not quoted.
            _ if text.contains(':') => {
                Err("write the repository as `owner/name`, not as a URL".to_owned())
            }
            _ => Err(format!("`{}` is not a repository; write it as `owner/name`", sanitize(text))),
        }
    }
}

crate::string_conversions!(Repo);

impl fmt::Display for Repo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The API's base: `https://api.github.com`, or `https://HOST/api/v3` on Enterprise Server.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct ApiUrl(#[schemars(with = "String")] Url);

impl ApiUrl {
    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.0)
    }

    /// The base of `/graphql`, which on Enterprise Server is outside `/api/v3`.
    #[must_use]
    pub fn of_graphql(&self) -> Self {
        let (mut url, path) = (self.0.clone(), self.0.path().trim_end_matches('/'));
        url.set_path(path.strip_suffix("/v3").unwrap_or(path));
        Self(url)
    }

    /// The repository's page, for links that people follow.
    pub fn page_of(&self, repo: &Repo) -> String {
        let origin = self.0.origin().ascii_serialization();
        let site = if self.0.path() == "/" { origin.replacen("://api.", "://", 1) } else { origin };
        format!("{site}/{repo}")
    }
}

impl Default for ApiUrl {
    fn default() -> Self {
        "https://api.github.com".parse().expect("a valid URL")
    }
}

impl FromStr for ApiUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = |url: &Url| {
            url.username().is_empty()
                && url.password().is_none()
                && url.query().is_none()
                && url.fragment().is_none()
        };
        match Url::parse(text).ok().filter(bare) {
            Some(url) if url.host_str() == Some("github.com") => {
                Err("this is the website; its API is https://api.github.com".to_owned())
            }
            Some(url) if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) => Ok(Self(url)),
            Some(url) if url.scheme() == "http" => {
                Err("the token would travel in the clear; use https:// (http:// is for loopback only)".to_owned())
            }
            _ => Err("write the API's base URL alone, like https://api.github.com or https://HOST/api/v3".to_owned()),
        }
    }
}

crate::string_conversions!(ApiUrl);

impl fmt::Display for ApiUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_are_found_from_the_api_url() {
        let repo: Repo = "acme/batch".parse().unwrap();
        for (api, page) in [
            ("https://api.github.com", "https://github.com/acme/batch"),
            ("https://api.corp.example/api/v3/", "https://api.corp.example/acme/batch"),
        ] {
            assert_eq!(api.parse::<ApiUrl>().unwrap().page_of(&repo), page);
        }
    }

    #[test]
    fn the_website_is_not_taken_for_the_api() {
        assert!("https://github.com".parse::<ApiUrl>().unwrap_err().contains("api.github.com"));
    }

    #[test]
    fn a_repository_cannot_steer_the_path() {
        for text in ["acme", "acme/..", "acme/batch/issues", "acme/batch?x", "/batch", "a/b.git"] {
            assert!(text.parse::<Repo>().is_err(), "{text}");
        }
    }
}
