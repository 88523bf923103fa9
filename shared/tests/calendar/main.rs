//! Calendars, from a configuration and files on disk to what they say of each day.

#![allow(clippy::unwrap_used)]

mod columns;
mod conformance;
mod icalendar;
mod keys;
mod lists;

use std::sync::Arc;

use chrono::NaiveDate;
use dispatch_shared::calendar::{Calendar, Calendars, Day};
use dispatch_shared::config::Document;

/// Loads `[calendars.c]` with these keys beside these files; or gives every error, and else any warning.
fn load(keys: &str, files: &[(&str, &[u8])]) -> Result<(Arc<Calendar>, Vec<String>), String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let document = Document::new("relay.toml", format!("[calendars.c]\n{keys}"));
    let (mut root, mut problems) = document.root();
    let calendars = Calendars::take(&mut root, folder.path(), &mut problems);
    calendars.check(&mut problems);
    problems.check().map_err(|stop| stop.message)?;
    Ok((calendars.get("c").unwrap(), problems.warnings().map(ToString::to_string).collect()))
}

/// A calendar of one file, `f`, and no weekend. `options` are further keys of the file's table.
fn of_file(bytes: impl AsRef<[u8]>, options: &str) -> Result<Arc<Calendar>, String> {
    let keys = format!("weekend = []\nfiles = [{{ path = 'f', {options} }}]");
    load(&keys, &[("f", bytes.as_ref())]).map(|(calendar, _)| calendar)
}

fn date(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

/// The days off of one year, as `01-01 12-25`.
fn days_off(calendar: &Calendar, year: i32) -> String {
    let days = (1..=366).filter_map(|day| NaiveDate::from_yo_opt(year, day));
    let off = days.filter(|day| matches!(calendar.day(*day), Day::Off(_)));
    off.map(|day| day.format("%m-%d").to_string()).collect::<Vec<_>>().join(" ")
}

/// Why a day is off, or else `open` or `uncovered`.
fn why(calendar: &Calendar, day: &str) -> String {
    match calendar.day(date(day)) {
        Day::Off(reason) => reason.to_string(),
        Day::Open(_) => "open".to_owned(),
        Day::Uncovered => "uncovered".to_owned(),
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, String>, cause: &str) {
    let Err(error) = outcome else { panic!("accepted, where `{cause}` was expected") };
    assert!(error.contains(cause), "expected `{cause}` in: {error}");
}
