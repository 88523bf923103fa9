//! An App's token on disk, so that one tick can use the token of the last.
//!
//! A new token may be refused for some seconds, and GitHub's ETags hold only for the token that
//! they were given to. The file is encrypted under the App's private key, so it gives nothing to
//! someone who could not mint the token anyway.

use std::io::Write;
use std::path::{Path, PathBuf};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::{digest, hmac};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use shared::secret::Secret;
use tempfile::NamedTempFile;

use super::app_token::AppToken;

pub(super) struct TokenFile<'a> {
    folder: &'a Path,
    path: PathBuf,
    key: hmac::Tag,
}

impl<'a> TokenFile<'a> {
    /// `name` says what the token is for.
    pub(super) fn new(folder: &'a Path, name: &str, private_key: &Secret) -> Self {
        let file = BASE64_URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, name.as_bytes()));
        let private_key = hmac::Key::new(hmac::HMAC_SHA256, private_key.expose().as_bytes());
        Self {
            folder,
            path: folder.join(format!("token-{file}")),
            key: hmac::sign(&private_key, name.as_bytes()),
        }
    }

    /// `None` if it is absent, damaged, or from another private key.
    pub(super) fn read(&self) -> Option<AppToken> {
        let mut bytes = std::fs::read(&self.path).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let json = self.cipher().ok()?.open_in_place(nonce, Aad::empty(), sealed).ok()?;
        serde_json::from_slice(json).ok()
    }

    /// The next process can mint its own, so a failure is only logged.
    pub(super) fn write(&self, token: &AppToken) {
        if let Err(error) = self.try_write(token) {
            tracing::warn!("cannot keep the App's token in {}: {error}", self.folder.display());
        }
    }

    fn try_write(&self, token: &AppToken) -> anyhow::Result<()> {
        let mut sealed = serde_json::to_vec(token)?;
        let nonce = self.cipher()?.seal_in_place_append_tag(Aad::empty(), &mut sealed)?;
        // Only its owner can read it.
        let mut draft = NamedTempFile::new_in(self.folder)?;
        draft.write_all(&[&nonce.as_ref()[..], &sealed].concat())?;
        draft.persist(&self.path)?;
        Ok(())
    }

    fn cipher(&self) -> Result<RandomizedNonceKey, aws_lc_rs::error::Unspecified> {
        RandomizedNonceKey::new(&AES_256_GCM, self.key.as_ref())
    }
}
