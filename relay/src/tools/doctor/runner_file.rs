//! Fetching the repository's `runner.toml`, and the calendar files that it names.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use relay_core::Cause;
use shared::batch::RunnerFile;
use shared::calendar::Calendars;
use shared::config::{Document, Problems, read_text};
use shared::github::{Contents, encode};
use shared::schedule::{Rule, Schedule};
use shared::text::sanitize;

use super::reader::{Depth, Reader};

/// GitHub gives no larger file inline.
const MAX_BYTES: u64 = 1024 * 1024;
/// Each costs a request, and no office has more.
const MAX_CALENDAR_FILES: usize = 20;

pub(super) struct RemoteFile {
    pub(super) file: RunnerFile<Rule>,
    /// By batch, where it has one. The error says why it cannot be worked out on this host. The
    /// self-check loads no calendar, and has none.
    pub(super) schedules: Option<BTreeMap<String, Result<Schedule, String>>>,
}

impl RemoteFile {
    /// `None` if the default branch has no such file.
    pub(super) async fn fetch(
        reader: &Reader<'_>,
        path: &str,
        depth: Depth,
    ) -> Result<Option<Self>, String> {
        let checkout = tempfile::tempdir().map_err(|error| error.to_string())?;
        let checkout = checkout.path();
        if !download(reader, Path::new(path), checkout).await? {
            return Ok(None);
        }
        let document = Document::new(path, read_text(&checkout.join(path), MAX_BYTES)?);
        let file = RunnerFile::read_for_relay(&document).map_err(|it| sanitize(&it.to_string()))?;
        if depth == Depth::Daily {
            return Ok(Some(Self { file, schedules: None }));
        }
        let calendars = Calendars::take(&mut document.root().0, checkout, &mut Problems::default());
        let files = download_calendars(reader, &calendars, checkout).await;
        let folder = format!("{}/", checkout.display());
        let schedules = file.batches.iter().filter_map(|batch| {
            let rule = batch.schedule.clone()?;
            let schedule = match &files {
                _ if !batch.has_zone => Err("it names no `timezone`".to_owned()),
                Err(why) if rule.calendar.is_some() => Err(why.clone()),
                _ => calendars
                    .schedule(rule)
                    .map_err(|it| sanitize(&it.message.replace(&folder, ""))),
            };
            Some((batch.name.clone(), schedule))
        });
        Ok(Some(Self { schedules: Some(schedules.collect()), file }))
    }
}

/// An error means that no calendar may be loaded: one might name a file of this host.
async fn download_calendars(
    reader: &Reader<'_>,
    calendars: &Calendars,
    checkout: &Path,
) -> Result<(), String> {
    let files = calendars.files();
    if files.len() > MAX_CALENDAR_FILES {
        return Err(format!("it names over {MAX_CALENDAR_FILES} calendar files"));
    }
    for file in &files {
        download(reader, file.strip_prefix(checkout).unwrap_or(file), checkout).await?;
    }
    Ok(())
}

/// Copies a file of the default branch into `checkout`. False if there is none.
async fn download(reader: &Reader<'_>, path: &Path, checkout: &Path) -> Result<bool, String> {
    let explain = |why: &dyn std::fmt::Display| sanitize(&format!("{}: {why}", path.display()));
    let segments = path.components().filter(|part| *part != Component::CurDir).map(|part| {
        let Component::Normal(name) = part else { return None };
        Some(encode(name.to_str()?).to_string())
    });
    let segments: Vec<String> =
        segments.collect::<Option<_>>().ok_or_else(|| explain(&"it is outside the repository"))?;
    let contents: Contents = match reader.json(&format!("contents/{}", segments.join("/"))).await {
        Ok(contents) => contents,
        Err(failure) if failure.cause == Cause::NotFound => return Ok(false),
        Err(failure) => return Err(explain(&failure.what)),
    };
    let bytes = contents.bytes().map_err(|why| explain(&why))?;
    let copy = checkout.join(path);
    std::fs::create_dir_all(copy.parent().unwrap_or(checkout))
        .and_then(|()| std::fs::write(&copy, bytes))
        .map_err(|error| explain(&error))?;
    Ok(true)
}
