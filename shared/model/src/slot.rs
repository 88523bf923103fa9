//! The slot: one due instant of one job.

use std::fmt;
use std::str::FromStr;

use chrono::SubsecRound;
use serde::{Deserialize, Serialize};

use crate::text::sanitize;
use crate::time::{Timestamp, iso, parse_instant};

/// kintone's key fields hold no more, and a name is used as one.
pub const MAX_NAME_BYTES: usize = 64;

/// Checks the name of a job, batch, task, calendar or channel. Such names go unescaped into slot
/// ids, paths, run names and logs, so they are kept plain.
pub fn check_name(name: &str) -> Result<(), String> {
    let plain =
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'));
    if plain
        && name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
    {
        return Ok(());
    }
    Err(format!(
        "`{}` cannot be a name; use up to {MAX_NAME_BYTES} ASCII letters, digits, `-`, `_` and `.`, \
         starting with a letter or digit",
        sanitize(name)
    ))
}

/// A slot's id, written `daily@2026-07-13T12:15:00Z`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Slot {
    pub job: String,
    /// When it is due, to the second; never when it was sent.
    pub at: Timestamp,
}

impl Slot {
    pub fn new(job: impl Into<String>, at: Timestamp) -> Self {
        Self { job: job.into(), at: at.trunc_subsecs(0) }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.job, iso(self.at))
    }
}

/// Accepts the one spelling that `Display` gives, so that equal slots are equal strings.
impl FromStr for Slot {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        let parsed = id.split_once('@').and_then(|(job, instant)| {
            let at = parse_instant(instant).ok()?;
            let leap_second = at.timestamp_subsec_nanos() != 0;
            (check_name(job).is_ok() && iso(at) == instant && !leap_second)
                .then(|| Self::new(job, at))
        });
        parsed.ok_or_else(|| {
            format!("`{}` is not a slot id; write it like daily@2026-07-13T12:15:00Z", sanitize(id))
        })
    }
}

crate::string_conversions!(Slot);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_has_one_spelling() {
        let id = "daily@2026-07-13T12:15:00Z";
        assert_eq!(id.parse::<Slot>().unwrap().to_string(), id);
        for other in [
            "daily@2026-07-13T21:15:00+09:00",
            "daily@2026-07-13t12:15:00z",
            "daily@2026-07-13T12:15:00.0Z",
            "daily@2026-07-13T23:59:60Z",
            "daily@2026-07-13T12:15:00Z ",
            "@2026-07-13T12:15:00Z",
            "../x@2026-07-13T12:15:00Z",
            "daily",
        ] {
            assert!(other.parse::<Slot>().is_err(), "{other}");
        }
    }
}
