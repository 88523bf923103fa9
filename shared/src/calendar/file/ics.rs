//! iCalendar, as Google, Outlook, Apple and Thunderbird write it: which events are days off.

use std::collections::HashMap;

use chrono::NaiveDate;
use icalendar::parser::{self, Component};

use super::event::{Event, Flaw};
use super::{Builder, Fault, opens_with, recurrence};
use crate::calendar::source::Reading;
use crate::text::sanitize;
use crate::zone::Zone;

/// Calendar, event and alarm make three. The parser recurses, so depth must be bounded before it.
const MAX_DEPTH: usize = 8;
const APPLE_MARK: &str = "X-APPLE-SPECIAL-DAY";

pub(super) fn read(text: &str, reading: &Reading, listing: &mut Builder) -> Result<(), Fault> {
    check_nesting(text)?;
    // The parser looks to the end of the file for each CRLF, so LF alone would take quadratic time.
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).map(tidy).collect();
    let unfolded = parser::unfold(lines.join("\r\n").trim()) + "\r\n";
    let fault = |flaw: Flaw| Fault::at(line_of(flaw.place, &unfolded, text), flaw.message);
    let roots = parser::read_calendar_simple(&unfolded).map_err(|error| {
        let line = sanitize(error.input.lines().next().unwrap_or_default());
        fault(Flaw {
            place: error.input,
            message: format!(
                "what starts here (`{line}`) is not sound iCalendar; export the file again"
            ),
        })
    })?;
    let mut timed = Vec::new();
    for root in &roots {
        timed.extend(read_calendar(root, reading, listing).map_err(fault)?);
    }
    listing.warning = timed.first().map(|first| {
        format!(
            "{}, line {}: events that last only part of a day are not days off ({} here); make one an \
             all-day event if it should be",
            listing.source,
            line_of(first, &unfolded, text),
            timed.len()
        )
    });
    Ok(())
}

/// Gives the places of the events that were left out for lasting only part of a day.
fn read_calendar<'a>(
    calendar: &'a Component<'a>,
    reading: &Reading,
    listing: &mut Builder,
) -> Result<Vec<&'a str>, Flaw<'a>> {
    let zone: Option<Zone> =
        calendar.find_prop("X-WR-TIMEZONE").and_then(|name| name.val.as_str().parse().ok());
    let events =
        calendar.components.iter().filter(|part| part.name.as_str().eq_ignore_ascii_case("VEVENT"));
    let events: Vec<Event> =
        events.map(|component| Event { component, zone: zone.as_ref() }).collect();
    let replaced = replaced_instances(&events)?;
    let apple = events.iter().any(|event| !event.text(APPLE_MARK).is_empty());
    let mut timed = Vec::new();
    for event in &events {
        let worked = event.text(APPLE_MARK) == "ALTERNATE-WORKDAY";
        if !worked && !is_day_off(event, reading, apple)
            || event.text("STATUS").eq_ignore_ascii_case("CANCELLED")
        {
            continue;
        }
        let Some((first, last)) = event.days()? else {
            timed.push(event.place());
            continue;
        };
        if worked {
            listing.add_worked(first, last).map_err(|why| event.flaw("DTSTART", why))?;
        } else {
            let replaced =
                replaced.get(event.text("UID")).filter(|_| event.text("RECURRENCE-ID").is_empty());
            recurrence::add(event, (first, last), replaced.map_or(&[], Vec::as_slice), listing)?;
        }
    }
    Ok(timed)
}

/// The publishers' own marks decide, unless `only` chooses the events.
fn is_day_off(event: &Event, reading: &Reading, apple: bool) -> bool {
    let [summary, description] = ["SUMMARY", "DESCRIPTION"].map(|name| event.text(name));
    let categories = event.all("CATEGORIES").map(|property| property.val.as_str());
    let texts: Vec<&str> = [summary, description].into_iter().chain(categories).collect();
    let marked_as_worked = is_observance(event)
        || summary.to_lowercase().contains("[not a public holiday]")
        || apple && event.text(APPLE_MARK) != "WORK-HOLIDAY";
    reading.keeps(&texts) && (reading.chooses() || !marked_as_worked)
}

/// In any language, Google's observances go on to say how to hide them in Google's settings. A real
/// holiday can have a second line too, to say that its date is tentative.
fn is_observance(event: &Event) -> bool {
    let (description, id) = (event.text("DESCRIPTION"), event.text("UID"));
    let (kind, rest) = description.split_once('\n').unwrap_or((description, ""));
    // The ids in its holiday calendars start with the date; those of a person's events do not.
    let is_googles = id.ends_with("@google.com")
        && id.split_once('_').is_some_and(|(date, _)| date == event.text("DTSTART"));
    kind.trim() == "Observance"
        || is_googles && (kind.starts_with("Observance") || rest.contains("Google"))
}

/// For each series, the days whose instance another event moves or cancels.
fn replaced_instances<'a>(
    events: &[Event<'a, '_>],
) -> Result<HashMap<&'a str, Vec<NaiveDate>>, Flaw<'a>> {
    let mut replaced: HashMap<_, Vec<_>> = HashMap::new();
    for event in events {
        let mut parameters = event.all("RECURRENCE-ID").flat_map(|id| &id.params);
        if parameters.any(|parameter| parameter.key.as_str().eq_ignore_ascii_case("RANGE")) {
            let why = "a change to \"this and all later\" days cannot be followed; make it a series of its own";
            return Err(event.flaw("RECURRENCE-ID", why));
        }
        for date in event.dates("RECURRENCE-ID")? {
            replaced.entry(event.text("UID")).or_default().push(date);
        }
    }
    Ok(replaced)
}

/// Spaces count at the end of a folded line, and stop the parser after BEGIN or END.
fn tidy(line: &str) -> &str {
    if opens_with(line, "BEGIN:") || opens_with(line, "END:") { line.trim_end() } else { line }
}

fn check_nesting(text: &str) -> Result<(), Fault> {
    let (mut depth, mut lines) = (0_usize, 0);
    for line in text.lines() {
        lines += 1;
        depth += usize::from(opens_with(line, "BEGIN:"));
        depth = depth.saturating_sub(opens_with(line, "END:").into());
        if depth > MAX_DEPTH {
            return Err(Fault::at(
                lines,
                format!("its parts are nested over {MAX_DEPTH} deep; is an END missing?"),
            ));
        }
    }
    if depth > 0 {
        return Err(Fault::at(
            lines,
            "it is cut off, or a BEGIN has no END; export or download it again",
        ));
    }
    Ok(())
}

/// The line of the file on which `place`, a part of `unfolded`, stands.
fn line_of(place: &str, unfolded: &str, file: &str) -> usize {
    let offset = place.as_ptr().addr().saturating_sub(unfolded.as_ptr().addr());
    let lines_before = unfolded.get(..offset).unwrap_or_default().matches('\n').count();
    let mut starts = (1..)
        .zip(file.lines())
        .filter(|(_, line)| !line.is_empty() && !line.starts_with([' ', '\t']));
    starts.nth(lines_before).map_or(1, |(number, _)| number)
}
