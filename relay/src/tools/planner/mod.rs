//! Showing a schedule: months, calendar files, and why a day has a slot or none.

pub(crate) mod after;
pub(crate) mod day;
pub(crate) mod ics;
pub(crate) mod months;
pub(crate) mod slots;
pub(crate) mod why;

use std::path::Path;

use shared::cli::Stop;
use shared::time::Timestamp;

use crate::config::Config;

/// Reads a valid configuration, first downloading any calendar that has no copy yet, so that a
/// schedule can be looked at before its first pass.
pub(crate) async fn load(path: &Path, now: Timestamp) -> Result<Config, Stop> {
    let config = Config::salvage(path)?;
    if config.usable && !config.broken_jobs.is_empty() {
        let sources = config.calendars.fetch_missing(now).await;
        for why in sources.iter().filter_map(|source| source.trouble()) {
            tracing::warn!("{}", why.en);
        }
        if sources.iter().any(|source| source.changed) {
            return Config::load(path);
        }
    }
    config.problems.check()?;
    Ok(config)
}
