//! Downloading the URL sources. A download that is in any doubt never replaces a good copy.
//!
//! A download counts as cut off if it is the start of the last copy, has lost over half of the
//! coming days or its last year, or is next year's list while this year's has days to come. If such
//! a change is meant, the user deletes the copy that the message names.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{Datelike, NaiveDate};
use futures_util::future::join_all;
use model::calendar::Listing;
use url::Url;

use super::Calendars;
use super::cache::{ABOUT_A_DAY, Entry};
use super::file;
use super::source::{Origin, Source};
use crate::http;
use crate::secret::ReadSecret;
use crate::secret::UrlSource;
use crate::text::Text;
use crate::time::{Timestamp, iso};

/// Sharing services take two or three hops.
const MAX_REDIRECTS: usize = 5;

/// How one URL source stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refreshed {
    /// The first calendar that reads it.
    pub calendar: String,
    /// A name for it that holds no secret.
    pub source: String,
    /// This call stored a new copy: take the calendars again to use it.
    pub changed: bool,
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The first of an unbroken run of failed tries.
    pub since: Timestamp,
    pub why: String,
    /// Whether a person should hear of it: it has gone on for a day, or waiting will not fix it.
    pub lasting: bool,
    pub has_copy: bool,
}

impl Refreshed {
    /// What is wrong and what follows from it, if the last try failed.
    pub fn trouble(&self) -> Option<Text> {
        let Self { calendar, source, .. } = self;
        let Failure { since, why, has_copy, .. } = self.failure.as_ref()?;
        let since = iso(*since);
        let cause = crate::text!(
            "calendar `{calendar}`: downloading {source} has failed since {since}: {why}.",
            "カレンダー `{calendar}`: {source} のダウンロードが {since} から失敗しています: {why}。",
        );
        let effect = if *has_copy {
            crate::text!(
                "The last good copy is in use, so a new holiday would be missed.",
                "前回取得した内容を使用中のため、新しい休日は反映されません。",
            )
        } else {
            crate::text!(
                "There is no copy, so its jobs cannot run.",
                "取得済みの内容がないため、このカレンダーのジョブは実行できません。",
            )
        };
        Some(Text::join([&cause, &effect], " "))
    }
}

/// One URL, with every entry of `files` that reads it.
struct Download<'a> {
    calendar: &'a str,
    url: &'a UrlSource,
    readers: Vec<&'a Source>,
}

impl Calendars {
    /// Whether [`Self::refresh`] would download anything. It reads one small file for each URL.
    pub fn refresh_due(&self, now: Timestamp) -> bool {
        self.downloads().keys().any(|entry| entry.is_due(now))
    }

    /// Downloads the URL sources that are due, all at once, and says how every one stands.
    pub async fn refresh(&self, now: Timestamp) -> Vec<Refreshed> {
        self.refresh_where(now, |entry| entry.is_due(now)).await
    }

    /// Like [`Self::refresh`], but only for the sources that have no copy: for commands that look
    /// and should not change what the next pass does.
    pub async fn fetch_missing(&self, now: Timestamp) -> Vec<Refreshed> {
        self.refresh_where(now, |entry| !entry.has_copy()).await
    }

    async fn refresh_where(&self, now: Timestamp, due: impl Fn(&Entry) -> bool) -> Vec<Refreshed> {
        let downloads = self.downloads();
        let each = downloads
            .iter()
            .map(|(entry, download)| download.refresh(entry, due(entry), &self.base, now));
        join_all(each).await
    }

    fn downloads(&self) -> BTreeMap<Entry, Download<'_>> {
        let mut downloads = BTreeMap::new();
        for (calendar, source) in self.sources() {
            if let Origin::Url(url) = &source.origin {
                let first = Download { calendar, url, readers: Vec::new() };
                downloads.entry(self.cache.entry(url)).or_insert(first).readers.push(source);
            }
        }
        downloads
    }
}

impl Download<'_> {
    async fn refresh(&self, entry: &Entry, due: bool, base: &Path, now: Timestamp) -> Refreshed {
        let (mut changed, mut noted) = (false, Ok(()));
        if due {
            let outcome = self.update(entry, base, now.date_naive()).await;
            changed = outcome == Ok(true);
            noted = entry.note_try(now, outcome.err());
        }
        let has_copy = entry.has_copy();
        let failure = match noted {
            // With no memory of earlier tries, it would never be seen to last.
            Err(why) => Some(Failure { since: now, why, lasting: true, has_copy }),
            Ok(()) => entry.state().and_then(|state| state.failing).map(|failing| Failure {
                lasting: !has_copy || now - failing.since >= ABOUT_A_DAY,
                since: failing.since,
                why: failing.why,
                has_copy,
            }),
        };
        let source = Origin::Url(self.url.clone()).to_string();
        Refreshed { calendar: self.calendar.to_owned(), source, changed, failure }
    }

    /// Whether the copy changed.
    async fn update(&self, entry: &Entry, base: &Path, today: NaiveDate) -> Result<bool, String> {
        let new = fetch(self.url.read(base).map_err(|stop| stop.message)?).await?;
        let old = entry.copy().ok().flatten();
        if old.as_ref() == Some(&new) {
            return Ok(false);
        }
        for source in &self.readers {
            let listing = file::read(&new, source)?.days;
            if let Some(old) = &old
                && let Ok(file::Read { days: before, .. }) = file::read(old, source)
                && looks_cut_off((old, &before), (&new, &listing), today)
            {
                return Err(format!(
                    "it looks cut off, as it lacks days that the last copy has; if that is meant, delete {}",
                    entry.copy_path().display()
                ));
            }
        }
        entry.keep_copy(&new).map(|()| true)
    }
}

/// A list has no closing mark, so only the last copy can show that its end is missing. One day
/// fewer is taken for a holiday withdrawn, and past days may go freely.
fn looks_cut_off(
    (old_bytes, old): (&[u8], &Listing),
    (new_bytes, new): (&[u8], &Listing),
    today: NaiveDate,
) -> bool {
    let lost_since = |date| old.count_from(date).saturating_sub(new.count_from(date));
    if let Some(rest) = old_bytes.strip_prefix(new_bytes) {
        let is_break = |byte: Option<&u8>| matches!(byte, Some(b'\r' | b'\n'));
        let mid_row = !is_break(new_bytes.last()) && !is_break(rest.first());
        if mid_row || lost_since(NaiveDate::MIN) > 1 {
            return true;
        }
    }
    // Next year's list, published in place of one that is still needed.
    let next = old.days().find(|day| *day >= today);
    if next.is_some_and(|day| Some(day.year()) < new.first_year())
        && new.last_year() > old.last_year()
    {
        return true;
    }
    let lost = lost_since(today);
    lost > 1 && (lost > new.count_from(today) || new.last_year() < old.last_year())
}

async fn fetch(mut url: Url) -> Result<Vec<u8>, String> {
    if let Some(rest) = url.as_str().strip_prefix("webcal:") {
        url = Url::parse(&format!("https:{rest}")).map_err(|error| error.to_string())?;
    }
    let client = http::client().map_err(|error| error.to_string())?;
    for _ in 0..=MAX_REDIRECTS {
        let response = client.get(url.clone()).send().await;
        let response = response.map_err(|error| http::no_reply(error).to_string())?;
        let status = response.status();
        if status == reqwest::StatusCode::OK {
            let body = http::body(response, file::MAX_BYTES as usize).await;
            return body.map_err(|error| error.to_string());
        }
        let location = response.headers().get("location").filter(|_| status.is_redirection());
        let next = location.and_then(|location| url.join(location.to_str().ok()?).ok());
        let next = next.ok_or_else(|| format!("the server answered {status}"))?;
        if url.scheme() == "https" && next.scheme() != "https" {
            return Err("it redirects from https to an address that is not encrypted".to_owned());
        }
        url = next;
    }
    Err(format!("it redirects more than {MAX_REDIRECTS} times"))
}
