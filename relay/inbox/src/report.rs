//! What became of a request: the counts that answer it, and the account that `explain` gives.
//!
//! An [`Explanation`] is stored as JSON, so a field added to it needs a default.

use std::fmt;

use serde::{Deserialize, Serialize};
use shared::text::sanitize;

use super::key::Key;
use super::matching::Misfit;
use super::range::{Moment, Range, Standing};
use super::request::{Row, Status};
use super::when::Unreadable;

/// Enough of a row's values to know it by, without storing every duplicate whole.
const EXCERPT_CHARS: usize = 120;

/// `received` is the sum of the other four counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub request: String,
    pub(super) received: usize,
    pub(super) added: usize,
    pub(super) duplicate: usize,
    pub(super) old: usize,
    pub unreadable: usize,
    /// Set where rows fit the other `rounding`, and not the chosen one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) warning: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub(super) answer: Answer,
    pub(super) received_at: Moment,
    /// The name of the token that sent it; none from the command line.
    pub(super) sender: Option<String>,
    pub(super) fetches: Vec<FetchReport>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FetchReport {
    pub(super) key: Key,
    pub(super) fetched_at: Moment,
    pub(super) status: Status,
    /// The same fetch had been taken before, so this one changed nothing.
    pub(super) resent: bool,
    /// What its rows were held against.
    pub(super) watermark: Option<Moment>,
    pub(super) moved_watermark: bool,
    pub(super) verified_empty: bool,
    pub(super) rows: Vec<RowReport>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct RowReport {
    when: String,
    excerpt: String,
    range: Option<Range>,
    /// The first decision: against the watermark.
    standing: Option<Standing>,
    /// The second: the cursor of the stored row that it matched.
    twin: Option<i64>,
    result: Outcome,
    /// Where it was added.
    cursor: Option<i64>,
    reason: Option<Unreadable>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    misfit: Option<Misfit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Added,
    Duplicate,
    Old,
    Unreadable,
}

impl Outcome {
    /// What the two decisions amount to. A row with no standing has no time.
    pub(super) fn of(standing: Option<Standing>, has_twin: bool, resent: bool) -> Self {
        match standing {
            None => Self::Unreadable,
            Some(_) if has_twin => Self::Duplicate,
            Some(Standing::Old) => Self::Old,
            Some(_) if resent => Self::Duplicate,
            Some(_) => Self::Added,
        }
    }
}

impl RowReport {
    pub(super) fn new(
        row: &Row,
        standing: Option<Standing>,
        twin: Option<i64>,
        result: Outcome,
        cursor: Option<i64>,
        misfit: Option<Misfit>,
    ) -> Self {
        let json = &row.values.json;
        let excerpt = match json.char_indices().nth(EXCERPT_CHARS) {
            Some((end, _)) => format!("{}…", &json[..end]),
            None => json.clone(),
        };
        let (range, reason) = (row.when.ok().map(|when| when.range), row.when.err());
        Self {
            when: row.text.clone(),
            excerpt,
            range,
            standing,
            twin,
            result,
            cursor,
            reason,
            misfit,
        }
    }
}

impl FetchReport {
    pub(super) fn count(&self, result: Outcome) -> usize {
        self.rows.iter().filter(|row| row.result == result).count()
    }
}

impl Answer {
    pub(super) fn count(request: String, fetches: &[FetchReport]) -> Self {
        let count = |result| fetches.iter().map(|fetch| fetch.count(result)).sum();
        let rows = fetches.iter().flat_map(|fetch| &fetch.rows);
        let misfits = rows.filter(|row| row.misfit.is_some()).count();
        let warning = (misfits > 0).then(|| {
            format!(
                "the times of {misfits} of the rows fit the other `rounding` under [inbox]: the feed \
                 rounds ages that way, or showed them late; see `relay inbox explain {request}`"
            )
        });
        Self {
            request,
            warning,
            received: fetches.iter().map(|fetch| fetch.rows.len()).sum(),
            added: count(Outcome::Added),
            duplicate: count(Outcome::Duplicate),
            old: count(Outcome::Old),
            unreadable: count(Outcome::Unreadable),
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { request, received, added, duplicate, old, unreadable, .. } = self;
        write!(
            f,
            "request {request}: received {received}, added {added}, duplicate {duplicate}, \
             old {old}, unreadable {unreadable}"
        )
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\ntaken at {} ", self.answer, self.received_at)?;
        match &self.sender {
            Some(name) => writeln!(f, "with the token `{name}`")?,
            None => writeln!(f, "from the command line")?,
        }
        self.fetches.iter().try_for_each(|fetch| write!(f, "\n{fetch}"))
    }
}

impl fmt::Display for FetchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} fetch of {} at {}", self.status, self.key, self.fetched_at)?;
        let watermark = self.watermark.map_or("none".to_owned(), |at| at.to_string());
        if self.moved_watermark {
            writeln!(f, "  watermark {watermark}, then moved to {}", self.fetched_at)?;
        } else {
            writeln!(f, "  watermark {watermark}, not moved")?;
        }
        if self.resent {
            writeln!(f, "  this fetch was taken before, so it changed nothing")?;
        } else if self.verified_empty {
            writeln!(f, "  no rows: stored as a verified-empty period")?;
        }
        (1..).zip(&self.rows).try_for_each(|(number, row)| writeln!(f, "  {number}. {row}"))
    }
}

impl fmt::Display for RowReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" {}: ", sanitize(&self.when), sanitize(&self.excerpt))?;
        if let Some((range, standing)) = self.range.zip(self.standing) {
            let standing = match standing {
                Standing::Old => "old",
                Standing::Boundary => "boundary",
                Standing::New => "new",
            };
            write!(f, "{range}; {standing}; ")?;
            match self.twin {
                Some(twin) => write!(f, "matches row {twin}")?,
                None => f.write_str("matches no stored row")?,
            }
        } else if let Some(reason) = self.reason {
            f.write_str(reason.advice())?;
        }
        f.write_str(match self.result {
            Outcome::Added => " -> added",
            Outcome::Duplicate => " -> duplicate",
            Outcome::Old => " -> old, not added",
            Outcome::Unreadable => " -> unreadable, kept aside",
        })?;
        self.cursor.map_or(Ok(()), |cursor| write!(f, " as row {cursor}"))?;
        f.write_str(match self.misfit {
            Some(Misfit::HasTwin) => "; with the other `rounding` it matches a stored row",
            Some(Misfit::MayBeNew) => {
                "; with the other `rounding` it is added, so it is kept aside"
            }
            None => "",
        })
    }
}
