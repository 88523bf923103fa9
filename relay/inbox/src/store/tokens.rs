//! Tokens for the server. A token is 256 random bits, so a plain hash of it cannot be reversed.

use std::fmt;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, params};
use serde::Serialize;
use shared::cli::Stop;
use shared::secret::Secret;
use shared::slot::check_name;
use shared::text::suggest;
use shared::time::Timestamp;

use super::Store;
use crate::range::Moment;

/// Lets a person, or a secret scanner, tell what has leaked.
const PREFIX: &str = "relay_inbox_";

/// The one thing that a token may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// POST /inbox
    Send,
    /// GET /inbox/rows
    Read,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromSql for Scope {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        clap::ValueEnum::from_str(value.as_str()?, false).map_err(|_| FromSqlError::InvalidType)
    }
}

#[derive(Debug, Serialize)]
pub struct TokenInfo {
    pub name: String,
    pub scope: Scope,
    pub issued_at: Moment,
    pub revoked_at: Option<Moment>,
}

/// Whoever showed a live token.
#[derive(Debug)]
pub(crate) struct Holder {
    pub(crate) id: i64,
    pub(crate) name: String,
    pub(crate) scope: Scope,
}

impl Store {
    /// Makes a token. This is the only time that it is known here.
    pub fn issue_token(&self, name: &str, scope: Scope, now: Timestamp) -> anyhow::Result<Secret> {
        if name.contains(PREFIX) {
            anyhow::bail!(Stop::bad_input("that is a token; give a name, such as `collector`"));
        }
        check_name(name).map_err(Stop::bad_input)?;
        let mut random = [0; 32];
        aws_lc_rs::rand::fill(&mut random)?;
        let token = Secret::new(format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(random)));
        let hash = digest(&SHA256, token.expose().as_bytes());
        let inserted = self.db.execute(
            "INSERT INTO tokens (name, scope, hash, issued_at) VALUES (?, ?, ?, ?)
             ON CONFLICT DO NOTHING",
            params![name, scope.to_string(), hash.as_ref(), Moment::from(now)],
        )?;
        if inserted == 0 {
            anyhow::bail!(Stop::bad_input(format!(
                "there is a token named `{name}` already; revoke it, or choose another name"
            )));
        }
        Ok(token)
    }

    pub fn tokens(&self) -> anyhow::Result<Vec<TokenInfo>> {
        let mut query =
            self.db.prepare("SELECT name, scope, issued_at, revoked_at FROM tokens ORDER BY id")?;
        let tokens = query.query_and_then([], |row| {
            let (name, scope, issued_at, revoked_at) = row.try_into()?;
            Ok(TokenInfo { name, scope, issued_at, revoked_at })
        })?;
        tokens.collect()
    }

    /// Revoking twice is the same as once.
    pub fn revoke_token(&self, name: &str, now: Timestamp) -> anyhow::Result<TokenInfo> {
        self.db.execute(
            "UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL",
            params![Moment::from(now), name],
        )?;
        let (mut named, others): (Vec<_>, Vec<_>) =
            self.tokens()?.into_iter().partition(|token| token.name == name);
        named.pop().ok_or_else(|| {
            // What was typed is not repeated: it may be the token itself.
            let live = others.iter().filter(|token| token.revoked_at.is_none());
            let fix = suggest(name, live.map(|token| token.name.as_str()));
            Stop::bad_input(format!("no token has that name; {fix}")).into()
        })
    }

    /// Compares with every live token in constant time, so the time taken tells nothing of them.
    pub(crate) fn holder_of(&self, token: &str) -> anyhow::Result<Option<Holder>> {
        let shown = digest(&SHA256, token.as_bytes());
        let mut query = self
            .db
            .prepare_cached("SELECT id, name, scope, hash FROM tokens WHERE revoked_at IS NULL")?;
        let mut holder = None;
        for row in query.query_map([], |row| <(_, _, _, Vec<u8>)>::try_from(row))? {
            let (id, name, scope, hash) = row?;
            if verify_slices_are_equal(&hash, shown.as_ref()).is_ok() {
                holder = Some(Holder { id, name, scope });
            }
        }
        Ok(holder)
    }
}

/// A token can be revoked while its request is still arriving.
pub(super) fn check_still_live(db: &Connection, holder: &Holder) -> anyhow::Result<()> {
    let mut live = db.prepare_cached("SELECT 1 FROM tokens WHERE id = ? AND revoked_at IS NULL")?;
    anyhow::ensure!(live.exists([holder.id])?, Stop::credential("the token has been revoked"));
    Ok(())
}
