//! A collector's request, checked whole before any of it is stored.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::error::Category;
use serde_json::value::RawValue;
use shared::cli::Stop;
use shared::text::{sanitize, suggest};
use shared::time::{Timestamp, parse_instant};

use super::Config;
use super::key::Key;
use super::range::Moment;
use super::values::{Digest, Members, Values, digest_of, piece};
use super::when::{Unreadable, When};

/// A file may be a feed's whole history: the most rows, at 300 bytes each.
pub(crate) const MAX_FILE_BYTES: u64 = 64 * 1024 * 1024;
/// A page has hundreds. This bounds how long one request keeps other writers waiting.
const MAX_ROWS: usize = 200_000;
/// A week's backlog of one fetch a minute.
const MAX_FETCHES: usize = 10_080;
/// No time takes a tenth of this.
const MAX_WHEN_BYTES: usize = 1024;

const SHAPE: &str = r#"{"fetches": [{"key": {…}, "fetched_at": "…", "status": "…", "rows": [{"when": "…", "values": {…}}]}]}"#;

#[derive(Debug)]
pub(crate) struct Request {
    /// In the order in which they apply: by `fetched_at`, then by key.
    pub(super) fetches: Vec<Fetch>,
}

#[derive(Debug)]
pub(super) struct Fetch {
    pub(super) key: Key,
    pub(super) fetched_at: Moment,
    pub(super) status: Status,
    pub(super) rows: Vec<Row>,
}

#[derive(Debug)]
pub(super) struct Row {
    /// The `when`, as it was sent.
    pub(super) text: String,
    pub(super) when: Result<When, Unreadable>,
    pub(super) values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Complete,
    Partial,
    Failed,
}

impl Status {
    const ALL: [Self; 3] = [Self::Complete, Self::Partial, Self::Failed];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Partial => "partial",
            Self::Failed => "failed",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = |status: &Self| status.name().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(named).ok_or_else(|| {
            let fix = suggest(text, Self::ALL.map(Self::name));
            format!("`{}` is not a status; {fix}", sanitize(text))
        })
    }
}

// An unknown field is refused, since what it holds would be dropped.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `fetches`")]
struct SentRequest<'a> {
    #[serde(borrow)]
    fetches: Vec<SentFetch<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a fetch")]
struct SentFetch<'a> {
    #[serde(borrow)]
    key: Members<'a>,
    fetched_at: String,
    status: String,
    rows: Option<Vec<SentRow<'a>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a row")]
struct SentRow<'a> {
    #[serde(borrow)]
    when: Option<&'a RawValue>,
    values: &'a RawValue,
}

impl Request {
    pub(crate) fn parse(bytes: &[u8], config: &Config, now: Timestamp) -> Result<Self, Stop> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let SentRequest { fetches } = serde_json::from_slice(bytes).map_err(malformed)?;
        let rows = fetches.iter().flat_map(|fetch| &fetch.rows).map(Vec::len).sum();
        for (what, count, limit) in
            [("rows", rows, MAX_ROWS), ("fetches", fetches.len(), MAX_FETCHES)]
        {
            if count > limit {
                return Err(Stop::bad_input(format!(
                    "{count} {what} are over the limit of {limit} a request; send several, the earliest first"
                )));
            }
        }
        let mut fetches =
            each("fetches", &fetches, |fetch| fetch.check(config, now)).map_err(Stop::bad_input)?;
        fetches.sort_by(|a, b| (a.fetched_at, &a.key).cmp(&(b.fetched_at, &b.key)));
        Ok(Self { fetches })
    }
}

fn malformed(error: serde_json::Error) -> Stop {
    let (line, column) = (error.line(), error.column());
    let message = error.to_string();
    let cause = sanitize(message.rsplit_once(" at line ").map_or(&message, |(cause, _)| cause));
    let fix = match error.classify() {
        Category::Data => format!("a request is {SHAPE}"),
        _ => "send one whole JSON document, in UTF-8".to_owned(),
    };
    Stop::bad_input(format!("line {line}, column {column}: {cause}; {fix}"))
}

/// Checks each item of the list `name`, and puts its place before a mistake.
fn each<T, U>(
    name: &str,
    items: &[T],
    check: impl Fn(&T) -> Result<U, String>,
) -> Result<Vec<U>, String> {
    let checked = items.iter().map(check).enumerate();
    checked.map(|(index, item)| item.map_err(|why| format!("{name}[{index}].{why}"))).collect()
}

fn at(field: &str) -> impl Fn(String) -> String {
    move |why| format!("{field}: {why}")
}

impl SentFetch<'_> {
    fn check(&self, config: &Config, now: Timestamp) -> Result<Fetch, String> {
        let key = Key::parse(&self.key).map_err(at("key"))?;
        let status = self.status.parse().map_err(at("status"))?;
        let fetched_at = Moment::from(parse_instant(&self.fetched_at).map_err(at("fetched_at"))?);
        let now = Moment::from(now);
        if fetched_at > now + config.settings.slack.0 {
            return Err(format!(
                "fetched_at: {fetched_at} is in the future (it is {now} here); check the collector's \
                 clock and offset, or allow for the difference with `slack`"
            ));
        }
        let rows = match &self.rows {
            Some(rows) => each("rows", rows, |row| row.check(fetched_at, config))?,
            None if status == Status::Failed => Vec::new(),
            None => return Err("rows: this is missing; send [] if there were none".to_owned()),
        };
        Ok(Fetch { key, fetched_at, status, rows })
    }
}

impl SentRow<'_> {
    fn check(&self, fetched_at: Moment, config: &Config) -> Result<Row, String> {
        // A `when` that is absent or is not text makes one row unreadable, not the request bad.
        let text = match self.when.map_or("", RawValue::get) {
            json if json.len() > MAX_WHEN_BYTES => {
                return Err(format!("when: this is over the limit of {MAX_WHEN_BYTES} bytes"));
            }
            json => piece(json).unwrap_or_else(|_| json.to_owned()),
        };
        let when = When::read(
            &text,
            fetched_at,
            config.settings.slack.0,
            config.settings.rounding,
            config.zone.as_ref(),
        );
        Ok(Row { text, when, values: Values::parse(self.values).map_err(at("values"))? })
    }
}

impl Fetch {
    /// The same for the same rows in any order. With key, time and status, it tells a resend.
    ///
    /// A row that can be read at last, because `timezone` has been set, makes it another fetch:
    /// as a resend, the row would be called a duplicate though it was never added.
    pub(super) fn fingerprint(&self) -> Digest {
        let time =
            |row: &Row| digest_of(&[&[row.when.is_ok().into()], row.text.as_bytes()].concat());
        let mut rows: Vec<[Digest; 2]> =
            self.rows.iter().map(|row| [time(row), row.values.digest]).collect();
        rows.sort_unstable();
        digest_of(rows.as_flattened().as_flattened())
    }

    pub(super) fn is_verified_empty(&self) -> bool {
        self.status == Status::Complete && self.rows.is_empty()
    }
}
