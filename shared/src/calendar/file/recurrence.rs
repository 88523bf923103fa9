//! Events that repeat. A series with an end is written out at once; one without, only as far as a
//! question needs.

use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, TimeZone, Timelike};
use icalendar::rrule::{Frequency, RRule, Tz, Unvalidated};

use super::builder::{Builder, YEARS};
use super::event::{Event, Flaw, Moment};
use crate::text::sanitize;
use model::calendar::{Reason, Starts};

/// What the rules with no end may add up to in a year: several times every day of it.
const MAX_ENDLESS_DAYS_A_YEAR: usize = 2000;
/// Outlook writes "no end" as the year 4500, and others as 9999.
const NO_END_YEAR: i32 = *YEARS.end();

/// Adds an event that covers `first` to `last`, and its repeats but for those `replaced`.
pub(super) fn add<'a>(
    event: &Event<'a, '_>,
    (first, last): (NaiveDate, NaiveDate),
    replaced: &[NaiveDate],
    listing: &mut Builder,
) -> Result<(), Flaw<'a>> {
    if event.all("EXRULE").next().is_some() {
        return Err(
            event.flaw("EXRULE", "EXRULE is obsolete and not followed; list the days as EXDATE")
        );
    }
    let (reason, further) = (listing.reason(event.text("SUMMARY")), last - first);
    let excluded: BTreeSet<NaiveDate> =
        event.dates("EXDATE")?.into_iter().chain(replaced.iter().copied()).collect();
    let write_out = |listing: &mut Builder, starts: &mut dyn Iterator<Item = NaiveDate>| {
        let mut starts = starts.filter(|start| !excluded.contains(start));
        starts.try_for_each(|start| listing.add(start, start + further, &reason))
    };
    let mut dated = std::iter::once(first).chain(event.dates("RDATE")?);
    write_out(listing, &mut dated).map_err(|why| event.flaw("DTSTART", why))?;
    for property in event.all("RRULE").filter(|rule| !rule.val.as_str().trim().is_empty()) {
        let flaw = |message| Flaw { place: property.name.as_str(), message };
        let series = Series::read(property.val.as_str(), first).map_err(flaw)?;
        if series.has_end {
            write_out(listing, &mut series.starts().take_while(|start| start.year() < NO_END_YEAR))
        } else {
            listing.add_endless(&series, excluded.clone(), further, reason.clone())
        }
        .map_err(flaw)?;
    }
    Ok(())
}

struct Series {
    set: icalendar::rrule::RRuleSet,
    until: NaiveDate,
    has_end: bool,
}

impl Series {
    fn read(text: &str, first: NaiveDate) -> Result<Self, String> {
        let refuse = |why: &str| format!("the rule `{}` {why}", sanitize(text));
        let unreadable = |error: &dyn std::fmt::Display| {
            refuse(&format!("cannot be read ({}); correct it", sanitize(&error.to_string())))
        };
        // The library would read an UNTIL with no zone in the host's, so it is kept apart.
        let upper = text.trim().to_ascii_uppercase();
        let parts = upper.split(';').filter(|part| !part.is_empty());
        let (until, parts): (Vec<&str>, Vec<&str>) =
            parts.partition(|part| part.starts_with("UNTIL="));
        let until = until.first().map(|part| last_day(&part["UNTIL=".len()..]));
        let until =
            until.map(|day| day.ok_or_else(|| unreadable(&"UNTIL is not a date"))).transpose()?;
        let rule: RRule<Unvalidated> =
            parts.join(";").parse().map_err(|error| unreadable(&error))?;
        if matches!(rule.get_freq(), Frequency::Hourly | Frequency::Minutely | Frequency::Secondly)
            || [rule.get_by_hour(), rule.get_by_minute(), rule.get_by_second()]
                .iter()
                .any(|by| by.len() > 1)
        {
            return Err(refuse(
                "is finer than daily; days off repeat daily, weekly, monthly or yearly",
            ));
        }
        let has_end =
            rule.get_count().is_some() || until.is_some_and(|day| day.year() < NO_END_YEAR);
        let start = Tz::UTC.from_utc_datetime(&first.and_time(NaiveTime::MIN));
        let set = rule.build(start).map_err(|error| unreadable(&error))?.limit();
        let series = Self { set, until: until.unwrap_or(NaiveDate::MAX), has_end };
        // Finding this out is slow, so a file gets to have one such rule at most.
        if series.set.into_iter().next().is_none() {
            return Err(refuse("never comes; correct it"));
        }
        Ok(series)
    }

    fn starts(&self) -> Starts {
        let until = self.until;
        Box::new(
            self.set.into_iter().map(|at| at.date_naive()).take_while(move |day| *day <= until),
        )
    }
}

/// In UTC, an end is either the start of the last day in some zone, or that day's last second.
fn last_day(until: &str) -> Option<NaiveDate> {
    match Moment::read(until)? {
        Moment::Utc(at) if at.minute() % 15 == 14 => {
            Moment::Utc(at + TimeDelta::minutes(1)).day().pred_opt()
        }
        moment => Some(moment.day()),
    }
}

impl Builder {
    fn add_endless(
        &mut self,
        series: &Series,
        excluded: BTreeSet<NaiveDate>,
        further: TimeDelta,
        reason: Reason,
    ) -> Result<(), String> {
        let year_on = series.set.get_dt_start().date_naive() + TimeDelta::days(365);
        let instances = series.starts().take_while(|start| *start < year_on).count().max(1);
        self.endless_days_a_year += instances * (further.num_days().unsigned_abs() as usize + 1);
        if self.endless_days_a_year > MAX_ENDLESS_DAYS_A_YEAR {
            return Err(format!(
                "the rules with no end give over {MAX_ENDLESS_DAYS_A_YEAR} days a year; is it the right file?"
            ));
        }
        let starts = series.starts().filter(move |start| !excluded.contains(start));
        self.days.add_endless(Box::new(starts), further, reason);
        Ok(())
    }
}
