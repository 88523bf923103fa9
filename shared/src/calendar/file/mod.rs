//! Holiday files, as their publishers and users save them. What cannot be read for certain is an
//! error with its line, never a working day.

mod builder;
mod event;
mod ics;
mod list;
mod recurrence;
mod words;
mod written_date;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use model::calendar::Listing;

use self::builder::{Builder, Fault};
use super::source::Source;
use super::summary::Match;

/// Ten years of Google's busiest holiday calendar take a tenth of a megabyte.
pub(super) const MAX_BYTES: u64 = 8 * 1024 * 1024;
/// Workbooks and archives show what they are by a control character among their first few.
const SIGNATURE_CHARS: usize = 10;
/// Thai spreadsheets count from 543 BC, so a file that starts after this is in their years.
const BUDDHIST_YEARS: i32 = 2500;

/// A file's days, and what `check` should say of how they were read.
#[derive(Debug)]
pub(super) struct Read {
    pub(super) days: Listing,
    pub(super) warnings: Vec<String>,
    pub(super) matches: Vec<Match>,
}

/// Reads a file of any format, which its content tells.
pub(super) fn read(bytes: &[u8], source: &Source) -> Result<Read, String> {
    let encoding = source.reading.encoding.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    });
    let text = encoding.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    // The fences of text pasted from Markdown are emptied, so that lines keep their numbers.
    let lines = text.split('\n').map(|line| if line.starts_with("```") { "" } else { line });
    let text = lines.collect::<Vec<_>>().join("\n");
    let mut listing = Builder::new(source);
    match fill(&mut listing, &text, source) {
        Ok(()) => {
            let warnings = listing.warnings.iter().map(|(warning, (line, count))| {
                format!("{}, line {line}: {warning} ({count} here)", source.origin)
            });
            Ok(Read { warnings: warnings.collect(), days: listing.days, matches: listing.matches })
        }
        Err(Fault { line: None, message }) => Err(format!("{}: {message}", source.origin)),
        Err(Fault { line: Some(line), message }) => {
            Err(format!("{}, line {line}: {message}", source.origin))
        }
    }
}

fn fill(listing: &mut Builder, text: &str, source: &Source) -> Result<(), Fault> {
    const KINDS: &str = "save the days as CSV or iCalendar (.ics)";
    let (start, reading) = (text.trim_start(), &source.reading);
    let opens = |mark| ics::opens_with(start, mark);
    if start.is_empty() {
        return Err(Fault::whole("it is empty; list at least one day off"));
    } else if opens("<") {
        return Err(Fault::whole(format!("it is a web page or XML; {KINDS}")));
    } else if text.chars().take(SIGNATURE_CHARS).any(|c| c < '\t') {
        return Err(Fault::whole(format!("it is not text (a workbook, perhaps); {KINDS}")));
    }
    let tree = if opens("BEGIN:") { None } else { list::tree::parse(text)? };
    if tree.is_none() && reading.division.is_some() {
        return Err(Fault::whole("it has no divisions, as it is neither JSON nor YAML"));
    } else if opens("BEGIN:") {
        ics::read(text, reading, listing)?;
    } else {
        list::read(text, tree, reading, listing)?;
    }
    if listing.days.off.is_empty() && !listing.days.is_endless() {
        return Err(Fault::whole(
            "it gives no day off; check the file, and any `only`, `except` or `off_when`",
        ));
    }
    if let Some(year) = listing.days.first_year().filter(|year| *year >= BUDDHIST_YEARS) {
        return Err(Fault::whole(format!(
            "it starts in the year {year}; write years of the Western calendar"
        )));
    }
    Ok(())
}
