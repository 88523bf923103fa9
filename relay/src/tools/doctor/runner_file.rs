//! The repository's `runner.toml`: only the keys that must agree with a job. The others are passed
//! over, as the runner there may be of another release.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use relay_core::Cause;
use serde::Deserialize;
use shared::allowlist::Params;
use shared::calendar::Calendars;
use shared::config::{Document, Problems, read_text};
use shared::github::{Contents, encode};
use shared::schedule::{Cron, OnDayOff, Rule, Schedule};
use shared::text::sanitize;
use shared::zone::Zone;

use super::snapshot::Reader;

/// GitHub gives no larger file inline.
const MAX_BYTES: u64 = 1024 * 1024;
/// Each costs a request, and no office has more.
const MAX_CALENDAR_FILES: usize = 20;

pub(super) struct RunnerFile {
    pub(super) state: State,
    pub(super) batches: BTreeMap<String, Batch>,
}

#[derive(Default, Deserialize)]
pub(super) struct State {
    /// Absent means `github`.
    pub(super) kind: Option<String>,
    pub(super) repo: Option<String>,
}

pub(super) struct Batch {
    pub(super) event_type: Option<String>,
    pub(super) params: Params,
    pub(super) ignore_inputs: Vec<String>,
    /// The error says why it cannot be worked out on this host.
    pub(super) schedule: Option<Result<Schedule, String>>,
}

#[derive(Deserialize)]
struct FileKeys {
    timezone: Option<Zone>,
    #[serde(default)]
    state: State,
    #[serde(default)]
    batches: BTreeMap<String, BatchKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BatchKeys {
    event_type: Option<String>,
    schedule: Option<Cron>,
    timezone: Option<Zone>,
    calendar: Option<String>,
    on_day_off: OnDayOff,
    offset: i32,
    params: Params,
    ignore_inputs: Vec<String>,
}

impl RunnerFile {
    /// `None` if the default branch has no such file.
    pub(super) async fn fetch(reader: &Reader<'_>, path: &str) -> Result<Option<Self>, String> {
        let checkout = tempfile::tempdir().map_err(|error| error.to_string())?;
        let checkout = checkout.path();
        if !download(reader, Path::new(path), checkout).await? {
            return Ok(None);
        }
        let document = Document::new(path, read_text(&checkout.join(path), MAX_BYTES)?);
        let (mut root, mut problems) = document.root();
        let calendars = Calendars::take(&mut root, checkout, &mut Problems::default());
        let keys = root.parse::<FileKeys>(&mut problems).filter(|_| !problems.has_errors());
        let Some(FileKeys { timezone, state, batches }) = keys else {
            let first = problems.errors().next().map(ToString::to_string);
            return Err(sanitize(&first.unwrap_or_default()));
        };
        let files = download_calendars(reader, &calendars, checkout).await;

        let compile = |keys: BatchKeys| {
            let BatchKeys {
                event_type, params, ignore_inputs, calendar, on_day_off, offset, ..
            } = keys;
            let schedule = keys.schedule.map(|cron| {
                let zone = keys.timezone.or(timezone.clone()).ok_or("it names no `timezone`")?;
                if calendar.is_some() {
                    files.clone()?;
                }
                let rule = Rule { cron, zone, calendar, on_day_off, offset };
                let folder = format!("{}/", checkout.display());
                calendars.schedule(rule).map_err(|it| sanitize(&it.message.replace(&folder, "")))
            });
            Batch { event_type, params, ignore_inputs, schedule }
        };
        let batches = batches.into_iter().map(|(name, keys)| (name, compile(keys))).collect();
        Ok(Some(Self { state, batches }))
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
