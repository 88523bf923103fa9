//! Reading the inbox: rows after a cursor, each key's state, and a request's explanation.

use std::fmt;
use std::str::FromStr;

use rusqlite::OptionalExtension;
use serde::Serialize;
use serde_json::value::RawValue;
use shared::cli::Stop;
use shared::text::sanitize;
use shared::time::{Span, Timestamp};

use super::Store;
use crate::key::Key;
use crate::range::Moment;
use crate::report::Explanation;
use crate::request::Status;

/// A place in the order in which things were stored. Zero is before the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cursor(i64);

impl FromStr for Cursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim().parse().ok().filter(|id| *id >= 0).map(Self).ok_or_else(|| {
            "this is not a cursor; give the `cursor` of the last row handled, or 0 to start".into()
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Which of the inbox's lists to read. Each has cursors of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum List {
    /// The rows that were added
    Rows,
    /// The rows kept aside, whose time could not be read
    Unreadable,
    /// The verified-empty periods
    Empty,
}

impl List {
    /// The list's table, and a query for its entries as `it`.
    fn source(self) -> (&'static str, &'static str) {
        match self {
            Self::Rows => (
                "rows",
                "SELECT it.id, parts, text, after, until, fetched_at, request, json FROM rows it
                 JOIN fetches ON fetches.id = fetch_id JOIN keys ON keys.id = key_id",
            ),
            Self::Unreadable => (
                "unreadable",
                "SELECT it.id, parts, text, NULL, NULL, fetched_at, request, json FROM unreadable it
                 JOIN fetches ON fetches.id = fetch_id JOIN keys ON keys.id = key_id",
            ),
            Self::Empty => (
                "empty_periods",
                "SELECT it.id, parts, NULL, after, until, until, NULL, NULL FROM empty_periods it
                 JOIN keys ON keys.id = key_id",
            ),
        }
    }
}

/// An entry of a [`List`]. A row has every field, an unreadable one no range, a period no row.
#[derive(Debug, Serialize)]
pub(crate) struct Entry {
    pub(crate) cursor: Cursor,
    pub(crate) key: Key,
    pub(crate) when: Option<String>,
    pub(crate) after: Option<Moment>,
    pub(crate) until: Option<Moment>,
    pub(crate) fetched_at: Moment,
    pub(crate) request: Option<String>,
    pub(crate) values: Option<Box<RawValue>>,
}

#[derive(Debug, Serialize)]
pub struct KeyStatus {
    pub key: Key,
    pub watermark: Option<Moment>,
    /// The one with the latest `fetched_at`, whenever it arrived.
    pub last_fetch: LastFetch,
    pub rows: i64,
    pub unreadable: i64,
    /// The latest verified-empty period.
    pub verified_empty: Option<Period>,
}

#[derive(Debug, Serialize)]
pub struct LastFetch {
    pub fetched_at: Moment,
    pub status: Status,
    pub rows: i64,
    pub request: String,
}

#[derive(Debug, Serialize)]
pub struct Period {
    pub after: Option<Moment>,
    pub until: Moment,
}

impl Store {
    /// Runs `read` on the inbox as it is now, whatever is added meanwhile.
    pub(crate) fn at_one_moment<T>(
        &self,
        read: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let _snapshot = self.db.unchecked_transaction()?;
        read()
    }

    /// Streams the entries after `cursor` to `read`, in order.
    pub(crate) fn entries<T>(
        &self,
        list: List,
        cursor: Cursor,
        read: impl FnOnce(&mut dyn Iterator<Item = anyhow::Result<Entry>>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let (table, select) = list.source();
        let last = format!("SELECT coalesce(max(id), 0) FROM {table}");
        let last: i64 = self.db.query_row(&last, [], |row| row.get(0))?;
        // Answering "nothing new" would skip every row until the inbox had caught up.
        if cursor.0 > last {
            anyhow::bail!(Stop::bad_input(format!(
                "the cursor {cursor} is past the last one, {last}; is it from another inbox, or was \
                 this one restored from a backup?"
            )));
        }
        let mut query = self.db.prepare(&format!("{select} WHERE it.id > ? ORDER BY it.id"))?;
        let mut entries = query.query_and_then([cursor.0], |row| {
            let (id, key, when, after, until, fetched_at, request, json) = row.try_into()?;
            let values = Option::map(json, RawValue::from_string).transpose()?;
            Ok(Entry { cursor: Cursor(id), key, when, after, until, fetched_at, request, values })
        })?;
        read(&mut entries)
    }

    pub fn status(&self) -> anyhow::Result<Vec<KeyStatus>> {
        let mut query = self.db.prepare(
            "SELECT parts, watermark, keys.rows AS rows, unreadable,
                 last.fetched_at, last.status, last.rows AS seen, last.request, empty.after, empty.until
             FROM keys
             JOIN fetches last ON last.id = (
                 SELECT id FROM fetches WHERE key_id = keys.id
                 ORDER BY fetched_at DESC, id DESC LIMIT 1)
             LEFT JOIN empty_periods empty ON empty.id = (
                 SELECT id FROM empty_periods WHERE key_id = keys.id ORDER BY until DESC LIMIT 1)
             ORDER BY parts",
        )?;
        let keys = query.query_and_then([], |row| {
            let (after, until) = (row.get("after")?, row.get::<_, Option<Moment>>("until")?);
            Ok(KeyStatus {
                key: row.get("parts")?,
                watermark: row.get("watermark")?,
                last_fetch: LastFetch {
                    fetched_at: row.get("fetched_at")?,
                    status: row.get_ref("status")?.as_str()?.parse().map_err(anyhow::Error::msg)?,
                    rows: row.get("seen")?,
                    request: row.get("request")?,
                },
                rows: row.get("rows")?,
                unreadable: row.get("unreadable")?,
                verified_empty: until.map(|until| Period { after, until }),
            })
        })?;
        keys.collect()
    }

    pub fn explain(&self, request: &str, now: Timestamp) -> anyhow::Result<Explanation> {
        let json = self.db.query_row(
            "SELECT json FROM explanations WHERE request = ? AND received_at > ?",
            (request.trim().to_lowercase(), Moment::from(now) - self.explain_for),
            |row| row.get::<_, String>(0),
        );
        let json = json.optional()?.ok_or_else(|| {
            Stop::bad_input(format!(
                "no request `{}` was taken in the last {} (`explain_for`); give the id from its \
                 answer, or one from `relay inbox status`",
                sanitize(request),
                Span(self.explain_for)
            ))
        })?;
        Ok(serde_json::from_str(&json)?)
    }
}
