//! A `[calendars.NAME]` table, and loading the calendar that it describes.

use serde::Deserialize;

use super::Calendar;
use super::country::Place;
use super::dates::{Dates, Weekend};
use crate::config::{Problem, Problems, Section};

/// A business calendar.
#[derive(Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CalendarKeys {
    country: Option<String>,
    weekend: Option<Weekend>,
    off: Vec<Dates>,
    work: Vec<Dates>,
}

#[derive(Debug)]
pub(super) struct Definition(CalendarKeys, Option<Place>);

impl Definition {
    pub(super) fn read(section: &Section, problems: &mut Problems) -> Option<Self> {
        let keys: CalendarKeys = section.parse(problems)?;
        let place = keys.country.as_deref().map(|code| Place::find(code, None)).transpose();
        let place = place.map_err(|error| problems.push(section.problem("country", error))).ok()?;
        Some(Self(keys, place))
    }

    pub(super) fn of_place(place: Place) -> Self {
        Self(CalendarKeys::default(), Some(place))
    }

    pub(super) fn load(&self, name: &str) -> Result<Calendar, Problem> {
        let countries: Vec<_> = self.1.iter().map(|place| place.load()).collect();
        Ok(Calendar {
            name: name.into(),
            years: countries.first().map(|country| country.years.clone()),
            countries,
            files: Vec::new(),
            weekend: Some(self.0.weekend.unwrap_or(Weekend::USUAL).0),
            off: self.0.off.clone(),
            work: self.0.work.clone(),
        })
    }
}
