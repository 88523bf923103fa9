//! An entry of `files`: where a holiday file is, and how to read it.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};
use url::Url;

use crate::secret::{Secret, UrlSource};
use crate::text::sanitize;

/// A holiday file: a path, a URL, or a table that also says how to read it.
///
/// It is CSV, text, JSON, YAML or iCalendar, of up to 8 MiB and 500,000 days. `check` prints what
/// was read.
///
/// In a list, each row is a day or a range of up to a year. Titles, footnotes and `#` comments are
/// passed over. English and Japanese headings, such as `Last day` or `休業日`, need no option. A list
/// of most days of four weeks or more needs a column that tells the days off.
///
/// - Read as they stand: `2026-12-25`, `20261225`, `25-Dec-26`, `2026年12月25日(金)`, `令和8年12月25日`.
/// - Ranges: `2026-08-10..2026-08-14`, `2026/12/29～1/3`, `24-26 Dec 2026`.
/// - Read in the one order that fits every row, or else by `date_order`: `03/04/2026`, `3.4.26`.
/// - Rejected: a date with no year, a spreadsheet's number, part of a day, and a wrong weekday.
///
/// In iCalendar, all-day events are days off, and shorter ones are left out with a warning.
/// Repeats, exceptions and cancellations are followed. Events marked as observances or working days
/// are not days off, unless `only` chooses them. Drop unmarked ones, such as Halloween, with
/// `except`.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "Written")]
pub(super) struct Source {
    pub(super) origin: Origin,
    pub(super) reading: Reading,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Origin {
    Path(PathBuf),
    Url(UrlSource),
}

/// What the configuration says about a file's content.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    pub(super) division: Option<String>,
    pub(super) start: Option<Column>,
    /// `start` was written as `column`, which does not say that no range is meant.
    pub(super) by_column: bool,
    pub(super) end: Option<Column>,
    pub(super) off_when: Option<OffWhen>,
    pub(super) date_order: Option<DateOrder>,
    pub(super) encoding: Option<&'static encoding_rs::Encoding>,
    pub(super) only: Vec<String>,
    pub(super) except: Vec<String>,
}

impl Reading {
    pub(super) fn is_filtered(&self) -> bool {
        self.chooses() || !self.except.is_empty()
    }

    /// Whether `off_when` names this cell's value.
    pub(super) fn is_off(&self, cell: &str) -> bool {
        self.off_when.as_ref().is_some_and(|rule| rule.is.has(cell))
    }

    /// Whether the user has chosen the events, in place of the publisher's own marks.
    pub(super) fn chooses(&self) -> bool {
        !self.only.is_empty()
    }
}

/// The order of a date's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day.
    Ymd,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write the column's heading in quotes, or its number, from 1")]
pub(super) enum Column {
    /// Counted from 1.
    Number(std::num::NonZeroUsize),
    Heading(String),
}

/// Which rows of a list are days off.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OffWhen {
    /// The column that tells: its heading, or its number from 1.
    pub(super) column: Column,
    /// The value that means a day off, or a list of them. `"*"` is any text, and `""` none.
    is: Values,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write the cell's value in quotes, or a list of such values")]
#[schemars(rename = "CellValues")]
enum Values {
    Text(String),
    Number(i64),
    Flag(bool),
    Several(Vec<Values>),
}

impl Values {
    fn has(&self, cell: &str) -> bool {
        match self {
            Self::Text(text) if text == "*" => !cell.is_empty(),
            Self::Text(text) => text.trim().to_lowercase() == cell.to_lowercase(),
            Self::Number(number) => cell.parse() == Ok(*number),
            Self::Flag(flag) => cell.to_lowercase().parse() == Ok(*flag),
            Self::Several(values) => values.iter().any(|value| value.has(cell)),
        }
    }
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it describes `Source` to the schema")]
enum Written {
    PathOrUrl(String),
    Table(Box<Table>),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "HolidayFile")]
struct Table {
    /// The file, from the configuration's folder.
    path: Option<PathBuf>,
    /// In place of `path`: where the relay downloads it, daily.
    ///
    /// A download that fails or looks cut off keeps the last good copy, and is alerted after a day.
    /// Until the first one works, the jobs of this calendar cannot run.
    url: Option<UrlSource>,
    /// Which list of a JSON or YAML file to read, such as gov.uk's `scotland`.
    division: Option<String>,
    /// Keeps only the events or rows that contain one of these texts, in any letter case.
    only: Vec<String>,
    /// Drops the events or rows that contain one of these texts, in any letter case.
    except: Vec<String>,
    /// The column of a list that has the day off, or a range's first day.
    start: Option<Column>,
    /// The column that has a range's last day.
    end: Option<Column>,
    /// Which rows are days off, in a list that has other days too.
    off_when: Option<OffWhen>,
    /// Another name for `start`.
    column: Option<Column>,
    /// How to read a date like 03/04/2026, where the file does not settle it.
    date_order: Option<DateOrder>,
    /// The text's encoding, such as `shift_jis`, where the guess is wrong.
    encoding: Option<String>,
}

impl TryFrom<Table> for Source {
    type Error = String;

    fn try_from(table: Table) -> Result<Self, String> {
        let origin = match (table.path, table.url) {
            (Some(path), None) => Origin::from_text(&path.to_string_lossy())?,
            (None, Some(url)) => Origin::Url(url),
            _ => return Err("give a file either `path` or `url`".to_owned()),
        };
        let encoding = table.encoding.map(|label| {
            encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                let label = sanitize(&label);
                format!(
                    "`{label}` is not an encoding; write one like `shift_jis` or `windows-1252`"
                )
            })
        });
        if table.only.iter().chain(&table.except).any(|word| word.trim().is_empty()) {
            return Err(
                "an empty text in `only` or `except` matches every day; remove it".to_owned()
            );
        }
        if table.start.is_some() && table.column.is_some() {
            return Err("`column` is another name for `start`; remove it".to_owned());
        }
        let reading = Reading {
            division: table.division,
            by_column: table.column.is_some(),
            start: table.start.or(table.column),
            end: table.end,
            off_when: table.off_when,
            date_order: table.date_order,
            encoding: encoding.transpose()?,
            only: table.only,
            except: table.except,
        };
        Ok(Self { origin, reading })
    }
}

impl Origin {
    fn from_text(text: &str) -> Result<Self, String> {
        if !text.contains("://") {
            return Ok(Self::Path(text.into()));
        }
        match Url::parse(text) {
            Ok(url) if ["https", "http", "webcal"].contains(&url.scheme()) => {
                Ok(Self::Url(UrlSource::Written(Secret::new(text))))
            }
            _ => Err("this URL cannot be used; write it whole, starting with https://".to_owned()),
        }
    }
}

/// A name to show. A URL may be secret, so only its host is given.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => f.write_str(&sanitize(&path.to_string_lossy())),
            Self::Url(UrlSource::Kept(source)) => write!(f, "the URL in {source}"),
            Self::Url(UrlSource::Written(url)) => {
                let url = Url::parse(url.expose()).ok();
                write!(f, "the URL at {}", url.as_ref().and_then(Url::host_str).unwrap_or_default())
            }
        }
    }
}

// By hand, because an untagged enum would hide which key of the table is wrong.
impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = Source;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a path, a URL, or a table with `path` or `url`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Source, E> {
                let origin = Origin::from_text(text).map_err(E::custom)?;
                Ok(Source { origin, reading: Reading::default() })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Source, A::Error> {
                let table = Table::deserialize(MapAccessDeserializer::new(map))?;
                table.try_into().map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_any(Either)
    }
}
