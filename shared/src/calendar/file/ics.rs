//! iCalendar, as Google, Outlook, Apple and Thunderbird write it: which events are days off.

use std::collections::HashMap;

use chrono::NaiveDate;
use icalendar::parser::{self, Component};

use super::builder::{Builder, Fault, PART_DAYS};
use super::event::{Event, Flaw};
use super::recurrence;
use super::words::{Says, Words, says};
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
                "what starts here (`{line}`) is not valid iCalendar; export the file again"
            ),
        })
    })?;
    let mut timed = Vec::new();
    for root in &roots {
        timed.extend(read_calendar(root, reading, listing).map_err(fault)?);
    }
    if let Some(first) = timed.first() {
        listing.warnings.insert(PART_DAYS.into(), (line_of(first, &unfolded, text), timed.len()));
    }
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
    let events = latest(events.map(|component| Event { component, zone: zone.as_ref() }).collect());
    check_kinds(&events, reading)?;
    // Beside 祝日, a public holiday, 祭日 is a festival on which people work.
    let has_public = events.iter().any(|event| kind(event) == "祝日");
    let replaced = replaced_instances(&events)?;
    let apple = events.iter().any(|event| !event.text(APPLE_MARK).is_empty());
    let mut timed = Vec::new();
    for event in &events {
        let [summary, description] = ["SUMMARY", "DESCRIPTION"].map(|name| event.text(name));
        let categories = event.all("CATEGORIES").map(|property| property.val.as_str());
        let texts: Vec<&str> = [summary, description].into_iter().chain(categories).collect();
        // The publishers' own marks decide, unless `only` chooses the events.
        let said = match event.text(APPLE_MARK) {
            "ALTERNATE-WORKDAY" => Some(Says::Worked),
            _ if !listing.keeps(reading, &texts) => continue,
            _ if reading.chooses() => None,
            "WORK-HOLIDAY" => None,
            _ if apple || is_observance(event) || has_public && kind(event) == "祭日" => continue,
            _ => says(summary),
        };
        if said == Some(Says::Ordinary) || event.text("STATUS").eq_ignore_ascii_case("CANCELLED") {
            continue;
        }
        let Some((first, last)) = event.days()? else {
            timed.push(event.place());
            continue;
        };
        if matches!(said, Some(Says::PartDay | Says::Doubt)) {
            let title = sanitize(summary);
            return Err(event.flaw("SUMMARY", format!(
                "`{title}` may not be a whole day off; add `except = [{title:?}]` to the file's \
                 entry, and if it is one, its date to `off`"
            )));
        } else if said == Some(Says::Worked) {
            listing.add_worked(first, last).map_err(|why| event.flaw("DTSTART", why))?;
        } else {
            let replaced =
                replaced.get(event.text("UID")).filter(|_| event.text("RECURRENCE-ID").is_empty());
            recurrence::add(event, (first, last), replaced.map_or(&[], Vec::as_slice), listing)?;
        }
    }
    Ok(timed)
}

/// Of the versions of an event, those with the highest `SEQUENCE`.
fn latest<'a, 'z>(mut events: Vec<Event<'a, 'z>>) -> Vec<Event<'a, 'z>> {
    let id = |event: &Event<'a, '_>| (event.text("UID"), event.text("RECURRENCE-ID"));
    let sequence = |event: &Event| event.text("SEQUENCE").parse::<u64>().unwrap_or(0);
    let mut highest = HashMap::new();
    for event in &events {
        let highest = highest.entry(id(event)).or_insert(0);
        *highest = sequence(event).max(*highest);
    }
    events.retain(|event| event.text("UID").is_empty() || sequence(event) == highest[&id(event)]);
    events
}

/// The opening of the description, where publishers say what kind of day it is.
fn kind<'a>(event: &Event<'a, '_>) -> &'a str {
    let mut clauses =
        event.text("DESCRIPTION").split(['\n', '-', '–', '—', ':', '.', ',', ';', '(']);
    clauses.next().unwrap_or_default().trim()
}

/// The ids in Google's holiday calendars start with the date; those of a person's events do not.
fn is_googles(event: &Event) -> bool {
    let id = event.text("UID");
    id.ends_with("@google.com")
        && id.split_once('_').is_some_and(|(date, _)| date == event.text("DTSTART"))
}

/// In any language, Google's observances go on to say how to hide them in Google's settings. A real
/// holiday can have a second line too, to say that its date is tentative.
fn is_observance(event: &Event) -> bool {
    const KINDS: &str = "observance|observances|local observance|season|not a public holiday";
    let mut categories = event.all("CATEGORIES").flat_map(|list| list.val.as_str().split(','));
    let rest = event.text("DESCRIPTION").split_once('\n').unwrap_or_default().1;
    Words::of(kind(event)).is(KINDS)
        || categories.any(|category| Words::of(category).is(KINDS))
        || Words::of(event.text("SUMMARY")).has("not a public holiday")
        || is_googles(event) && (kind(event).starts_with("Observance") || rest.contains("Google"))
}

/// Without that second line, Google's kinds of day cannot be told apart in other languages.
fn check_kinds<'a>(events: &[Event<'a, '_>], reading: &Reading) -> Result<(), Flaw<'a>> {
    let mut googles = events.iter().filter(|event| is_googles(event));
    let is_known = |event: &Event| is_observance(event) || says(kind(event)) == Some(Says::Off);
    let Some(first) = googles.next().filter(|_| !reading.is_filtered()) else { return Ok(()) };
    let other = googles
        .find(|event| !kind(event).contains(kind(first)) && !kind(first).contains(kind(event)));
    let Some(other) = other.filter(|_| !events.iter().any(is_known)) else { return Ok(()) };
    let [first, second] = [first, other].map(|event| sanitize(kind(event)));
    Err(other.flaw(
        "DESCRIPTION",
        format!(
            "DESCRIPTION gives kinds of day (`{first}`, `{second}`) that are not understood; add \
         `only = [{first:?}]` to the file's entry, with each kind that is a day off"
        ),
    ))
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

pub(super) fn opens_with(text: &str, mark: &str) -> bool {
    text.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark))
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
