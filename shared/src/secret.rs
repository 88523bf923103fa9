//! Reading secrets from where they are kept.

use std::path::Path;

pub use model::secret::*;
use url::Url;

use crate::cli::Stop;

/// Far above any token or private key.
const MAX_FILE_BYTES: u64 = 64 * 1024;

pub trait ReadSecret {
    type Value;

    /// Reads the value, which is never to be printed. A relative file starts at `base`.
    fn read(&self, base: &Path) -> Result<Self::Value, Stop>;
}

impl ReadSecret for SecretSource {
    type Value = Secret;

    fn read(&self, base: &Path) -> Result<Secret, Stop> {
        let value = match self {
            Self::Env(name) => std::env::var(name).unwrap_or_default(),
            Self::File(path) => crate::config::read_text(&base.join(path), MAX_FILE_BYTES)
                .map_err(Stop::credential)?,
        };
        match value.trim() {
            "" => {
                Err(Stop::credential(format!("{self} is missing or empty; put the secret there")))
            }
            value => Ok(Secret::renewed(&format!("{self} in {}", base.display()), value)),
        }
    }
}

impl ReadSecret for UrlSource {
    type Value = Url;

    fn read(&self, base: &Path) -> Result<Url, Stop> {
        let secret = match self {
            Self::Written(secret) => secret.clone(),
            Self::Kept(source) => source.read(base)?,
        };
        let url = Url::parse(secret.expose()).map_err(|error| {
            Stop::bad_input(format!(
                "{self} is not a URL ({error}); write it whole, as in https://host/path"
            ))
        })?;
        // Error pages often echo the path, which is the secret part of a webhook.
        Secret::new(&url[url::Position::BeforePath..]);
        if let Some(password) = url.password() {
            Secret::new(password);
        }
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, serde::Deserialize)]
    struct Keys {
        token: Option<SecretSource>,
        url: Option<UrlSource>,
    }

    #[test]
    fn a_token_file_reads_the_same_however_it_was_saved() {
        let dir = tempfile::tempdir().unwrap();
        let source = toml::from_str::<Keys>(r#"token = { file = "t" }"#).unwrap().token.unwrap();
        for saved in [&b"abcdef"[..], b"\xef\xbb\xbfabcdef\r\n", b"\xff\xfea\0b\0c\0d\0e\0f\0"] {
            std::fs::write(dir.path().join("t"), saved).unwrap();
            assert_eq!(source.read(dir.path()).unwrap().expose(), "abcdef");
        }
    }

    #[test]
    fn a_url_is_masked_whole_and_by_its_path() {
        let keys: Keys = toml::from_str(r#"url = "https://hooks.example/T0/xyzzy""#).unwrap();
        assert!(!format!("{keys:?}").contains("xyzzy"));
        keys.url.unwrap().read(Path::new("")).unwrap();
        assert_eq!(redact("https://hooks.example/T0/xyzzy: no /T0/xyzzy"), "***: no ***");
    }
}
