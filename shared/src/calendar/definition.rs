//! A `[calendars.NAME]` table, and loading the calendar that it describes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use model::calendar::{Calendar, Country, Dates, Day, Listing, Weekend};
use schemars::JsonSchema;
use serde::Deserialize;

use super::cache::Cache;
use super::country::Place;
use super::file;
use super::source::{Origin, Source};
use super::summary::Match;
use crate::config::{Problem, Problems, Section, read_bytes};

/// Which days are business days.
///
/// A calendar covers up to the last year of its country's data. With no country, it covers the last
/// year that any of its files reaches. A slot that depends on a later day is held and alerted. With
/// a country, nothing warns that a file has run out.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CalendarKeys {
    /// Whose public holidays and weekend to use: a code such as `JP` or `DE-BY`. With a list, a day
    /// must be open in all.
    ///
    /// `JP`, `US` and `DE` run from 2000 to 2035, and the others from 2015 to 2035 or less. `GB`
    /// needs a region, such as `GB-ENG`. `relay plan` marks slots near an estimated date, such as a
    /// lunar feast. Days that are decreed year by year are known only as far as they were
    /// announced.
    country: Option<Countries>,
    /// A state, province or nation of the one country, by code or name.
    region: Option<String>,
    /// The days of the week that are off. The default is the country's, else `["sat", "sun"]`.
    weekend: Option<Weekend>,
    /// Files or URLs that list further days off: CSV, iCalendar, JSON or YAML.
    files: Vec<Source>,
    /// Further days off.
    off: Vec<Dates>,
    /// Days that are worked, whatever else is said of them.
    work: Vec<Dates>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a country's code, such as \"JP\", or a list of them")]
enum Countries {
    One(String),
    Joined(Vec<String>),
}

impl CalendarKeys {
    fn places(&self) -> Result<Vec<Place>, (&'static str, String)> {
        let codes = match &self.country {
            None => &[][..],
            Some(Countries::One(code)) => std::slice::from_ref(code),
            Some(Countries::Joined(codes)) => codes,
        };
        let places: Result<Vec<Place>, String> =
            codes.iter().map(|code| Place::find(code)).collect();
        let places = places.map_err(|message| ("country", message))?;
        let Some(region) = &self.region else { return Ok(places) };
        let place = match places[..] {
            [country] if !country.code().contains('-') => {
                Place::find(&format!("{}-{region}", country.code()))
            }
            [] => Err("a region needs its `country`; add it".to_owned()),
            _ => Err("write each region with its country, as in country = [\"DE-BY\", \"US-NY\"]"
                .to_owned()),
        };
        place.map(|place| vec![place]).map_err(|message| ("region", message))
    }
}

/// Where a calendar's files are, and what to do about a URL that has no copy yet.
#[derive(Clone, Copy)]
pub(super) struct Folders<'a> {
    pub(super) base: &'a Path,
    pub(super) cache: &'a Cache,
    pub(super) downloads_optional: bool,
    pub(super) only_files: Option<&'a BTreeMap<PathBuf, Vec<u8>>>,
}

/// A calendar, with what `check` should say about it.
#[derive(Debug)]
pub(super) struct Loaded {
    pub(super) calendar: std::sync::Arc<Calendar>,
    pub(super) warnings: Vec<Problem>,
    /// For each of the calendar's files: its name, and what its `only` and `except` matched.
    pub(super) files: Vec<(String, Vec<Match>)>,
}

/// A table whose keys are valid. Its files have not been opened.
#[derive(Debug)]
pub(super) struct Definition {
    keys: CalendarKeys,
    places: Vec<Place>,
    /// Problems with no message yet: files are read after the configuration's text has gone.
    at_table: Problem,
    at_files: Problem,
}

pub(super) const GB_ALONE: &str = "`GB` alone has only the days that its four nations share, without \
    Easter Monday or a summer bank holiday; write `GB-ENG`, `GB-NIR`, `GB-SCT` or `GB-WLS`";

impl Definition {
    pub(super) fn read(table: &Section, problems: &mut Problems) -> Option<Self> {
        let keys: CalendarKeys = table.parse(problems)?;
        let places =
            keys.places().map_err(|(key, why)| problems.push(table.problem(key, why))).ok()?;
        if places.iter().any(|place| place.code() == "GB") {
            problems.push(table.problem("country", GB_ALONE).into_warning());
        }
        for warning in places.iter().filter_map(|place| place.lacks_regions()) {
            problems.push(table.problem("country", warning).into_warning());
        }
        Some(Self {
            keys,
            places,
            at_table: table.problem("", ""),
            at_files: table.problem("files", ""),
        })
    }

    pub(super) fn sources(&self) -> &[Source] {
        &self.keys.files
    }

    pub(super) fn load(&self, name: &str, folders: Folders) -> Result<Loaded, Problem> {
        let at_files = |message: String| Problem { message, ..self.at_files.clone() };
        let (mut files, mut matches, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for source in self.sources() {
            match read(source, folders).map_err(at_files)? {
                Some(read) => {
                    warnings.extend(read.warnings);
                    matches.push((source.origin.to_string(), read.matches));
                    files.push(read.days);
                }
                None if folders.downloads_optional => warnings.push(not_downloaded(source)),
                None => return Err(at_files(not_downloaded(source))),
            }
        }
        let countries: Vec<Country> = self.places.iter().map(|place| place.load()).collect();
        let usual_weekend = countries.is_empty().then_some(Weekend::USUAL);
        let calendar = Calendar {
            name: name.into(),
            years: covered_years(&countries, &files),
            weekend: self.keys.weekend.or(usual_weekend).map(|weekend| weekend.0),
            off: self.keys.off.clone(),
            work: self.keys.work.clone(),
            countries,
            files,
        };
        if !has_business_day(&calendar) {
            let message = "this calendar has no business day; check `weekend`, `off` and its files";
            return Err(Problem { message: message.to_owned(), ..self.at_table.clone() });
        }
        let warnings = warnings.into_iter().map(|message| at_files(message).into_warning());
        Ok(Loaded { calendar: calendar.into(), warnings: warnings.collect(), files: matches })
    }
}

/// The calendar that a country's code alone stands for.
pub(super) fn of_place(place: Place) -> Loaded {
    let country = place.load();
    let calendar = Calendar {
        name: place.code().into(),
        years: Some(country.years.clone()),
        countries: vec![country],
        ..Calendar::default()
    };
    Loaded { calendar: calendar.into(), warnings: Vec::new(), files: Vec::new() }
}

/// None for a URL that has no copy.
fn read(source: &Source, folders: Folders) -> Result<Option<file::Read>, String> {
    let bytes = match (&source.origin, folders.only_files) {
        (Origin::Path(path), None) => Some(read_bytes(&folders.base.join(path), file::MAX_BYTES)?),
        (Origin::Url(url), None) => folders.cache.entry(url).copy()?,
        (Origin::Path(path), Some(files)) if files.contains_key(path) => files.get(path).cloned(),
        (origin, Some(_)) => return Err(format!("{origin} is not in the repository")),
    };
    bytes.map(|bytes| file::read(&bytes, source)).transpose()
}

fn not_downloaded(source: &Source) -> String {
    format!(
        "{} has not been downloaded yet; `relay tick` and `relay plan` do that. The runner downloads \
         nothing: give it a file in the repository",
        source.origin
    )
}

/// The years that all the countries cover; with none, up to the last that any file reaches.
fn covered_years(countries: &[Country], files: &[Listing]) -> Option<RangeInclusive<i32>> {
    let shared = countries.iter().map(|country| country.years.clone());
    shared.reduce(|a, b| *a.start().max(b.start())..=*a.end().min(b.end())).or_else(|| {
        let endless = files.iter().any(Listing::is_endless);
        let last = files.iter().map(Listing::last_year).max().filter(|_| !endless)?;
        Some(i32::MIN..=last)
    })
}

/// Looks in the last covered year or, with no end, in one that only the standing rules reach.
fn has_business_day(calendar: &Calendar) -> bool {
    const FAR_YEAR: i32 = 2400;
    let after_files = calendar.files.iter().map(|file| file.last_year() + 1).max();
    let year =
        calendar.years.as_ref().map(|years| *years.end()).or(after_files).unwrap_or(FAR_YEAR);
    let mut days = (1..=366).filter_map(|day| NaiveDate::from_yo_opt(year, day));
    !calendar.work.is_empty() || days.any(|date| matches!(calendar.day(date), Day::Open(_)))
}
