//! The key that a watermark belongs to.

use std::collections::BTreeMap;
use std::fmt;

use caseless::Caseless;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};
use shared::text::sanitize;
use unicode_normalization::UnicodeNormalization;

use super::values::{Members, piece};

/// Room for a URL or two among the parts.
const MAX_BYTES: usize = 4096;

/// Named parts, trimmed and case-folded. It is stored as JSON, so no two keys join into one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(BTreeMap<String, String>);

impl Key {
    pub(super) fn parse(Members(members): &Members) -> Result<Self, String> {
        if members.is_empty() {
            return Err(r#"this has no parts; name the feed, as in {"target": "A1"}"#.to_owned());
        }
        let bytes: usize = members.iter().map(|(name, part)| name.len() + part.get().len()).sum();
        if bytes > MAX_BYTES {
            return Err(format!("this is over the limit of {} KiB; shorten it", MAX_BYTES / 1024));
        }
        let mut parts = BTreeMap::new();
        for (name, part) in members {
            let part = match part.get().as_bytes().first() {
                Some(b'"') => fold(&piece::<String>(part.get())?),
                Some(b'{' | b'[' | b'n') => {
                    return Err(format!("`{}` is not text; send it as a string", sanitize(name)));
                }
                _ => fold(part.get()),
            };
            if parts.insert(fold(name), part).is_some() {
                return Err(format!("`{}` is given twice; keep one", sanitize(name)));
            }
        }
        Ok(Self(parts))
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    fn json(&self) -> String {
        serde_json::to_string(&self.0).expect("a map of strings is always JSON")
    }
}

fn fold(text: &str) -> String {
    text.trim().nfd().default_case_fold().nfc().collect()
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&sanitize(&self.json()))
    }
}

impl ToSql for Key {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        self.json().to_sql(to)
    }
}

impl FromSql for Key {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(json: &str) -> Result<String, String> {
        Key::parse(&serde_json::from_str(json).unwrap()).map(|key| key.json())
    }

    #[test]
    fn parts_are_trimmed_and_folded_in_any_order() {
        let typed = stored(r#"{"Town ": "\u3000STRAẞE ", "id": 12, "kana": "か\u3099"}"#);
        assert_eq!(typed.unwrap(), r#"{"id":"12","kana":"が","town":"strasse"}"#);
        assert!(stored(r#"{"a": "1", " A": "2"}"#).unwrap_err().contains("twice"));
    }

    #[test]
    fn parts_never_run_together() {
        let keys = [
            r#"{"a": "x|y", "b": "z"}"#,
            r#"{"a": "x", "b": "y|z"}"#,
            r#"{"a": "z", "b": "x|y"}"#,
            r#"{"a": "x|y\",\"b\":\"z"}"#,
            r#"{"a": "x|y", "b": "z", "c": ""}"#,
        ];
        let distinct: std::collections::BTreeSet<_> = keys.map(stored).into();
        assert_eq!(distinct.len(), keys.len());
    }
}
