//! The two pages. All is worked out here, so that the templates only lay out text, which they escape.

mod card;
mod month;
mod plot;
mod timeline;

use askama::Template;
use relay_core::SlotRow;
use shared::slot::Slot;
use shared::text::Language;
use shared::time::Timestamp;

use self::card::{Card, Cell, Tone};
use self::month::Month;
use self::plot::Plot;
use self::timeline::{Timeline, link};
use crate::config::Job;
use crate::engine::status::history::{self, Line};
use crate::engine::status::{Report, words};
use crate::ledger::{Ledger, SlotFilter};

/// Keeps a page quick and small, however many jobs there are.
const JOBS_A_PAGE: usize = 100;
/// With more than this, the cause is common to all.
const MAX_PROBLEMS: usize = 12;
/// A month of a daily job.
const STRIP_SLOTS: u32 = 30;
const PLOT_SLOTS: u32 = 60;
const HISTORY_LINES: u32 = 15;

#[derive(Template)]
#[template(path = "web/overview.html", whitespace = "minimize")]
struct Overview<'a> {
    /// The way from the page to the site's top. Links are relative, so a proxy may add a prefix.
    root: &'static str,
    report: &'a Report<'a>,
    cards: Vec<Card<'a>>,
    page: usize,
    pages: usize,
}

/// `None` past the last page. Pages count from 1.
pub(super) fn overview(
    mut report: Report,
    ledger: &Ledger,
    page: usize,
) -> anyhow::Result<Option<String>> {
    report.jobs.sort_by_key(|job| !job.state.needs_person());
    let pages = report.jobs.len().div_ceil(JOBS_A_PAGE).max(1);
    if page > pages {
        return Ok(None);
    }
    let shown = report.jobs.chunks(JOBS_A_PAGE).nth(page - 1).unwrap_or_default();
    let cards = shown
        .iter()
        .map(|job| Ok(Card::new(job, &recent(ledger, job.name, STRIP_SLOTS)?, report.now)));
    let cards = cards.collect::<anyhow::Result<_>>()?;
    Ok(Some(Overview { root: "./", report: &report, cards, page, pages }.render()?))
}

#[derive(Template)]
#[template(path = "web/job.html", whitespace = "minimize")]
struct JobPage<'a> {
    root: &'static str,
    report: &'a Report<'a>,
    card: Card<'a>,
    runs_page: Option<String>,
    timeline: Option<Timeline>,
    plot: Option<Plot>,
    month: Month,
    history: Vec<HistoryLine>,
}

struct HistoryLine {
    when: String,
    /// `None` for a steering command.
    cell: Option<Cell>,
    what: String,
    late: String,
    note: String,
}

/// Shows the slot `at`, or else the last. `None` if there is no such job or slot.
pub(super) fn job(
    mut report: Report,
    ledger: &Ledger,
    name: &str,
    at: Option<Timestamp>,
) -> anyhow::Result<Option<String>> {
    report.narrow_to(name);
    let Some((standing, job)) = report.jobs.first().and_then(|found| Some((found, found.job?)))
    else {
        return Ok(None);
    };
    let chosen = match at {
        Some(at) => ledger.slot(&Slot::new(name, at))?,
        None => standing.last.cloned(),
    };
    if at.is_some() && chosen.is_none() {
        return Ok(None);
    }
    let rows = recent(ledger, name, PLOT_SLOTS)?;
    let mut card =
        Card::new(standing, &rows[rows.len().saturating_sub(STRIP_SLOTS as usize)..], report.now);
    card.chosen = chosen.as_ref().map(|row| row.slot.at);
    let lines = history::read(ledger, [SlotFilter::job(name)], HISTORY_LINES)?;
    let page = JobPage {
        root: "../",
        report: &report,
        card,
        runs_page: link(&job.runs_page()),
        timeline: chosen.map(|row| Timeline::new(job, &row)),
        plot: Plot::new(job.zone(), &rows),
        month: Month::new(&job.schedule, standing.pause, report.now),
        history: lines.iter().map(|line| HistoryLine::new(job, line)).collect(),
    };
    Ok(Some(page.render()?))
}

impl HistoryLine {
    fn new(job: &Job, line: &Line) -> Self {
        let when = card::local(job.zone(), line.at());
        match line {
            Line::Slot(row) => Self {
                when,
                cell: Some(Cell::new(job.zone(), row)),
                what: words::status(row.status(), Language::En),
                late: words::lateness(row),
                note: row.note().to_owned(),
            },
            Line::Steering(line) => Self {
                when,
                cell: None,
                what: format!("relay {}", line.command),
                late: String::new(),
                note: history::steering_note(line),
            },
        }
    }
}

/// Oldest first.
fn recent(ledger: &Ledger, job: &str, count: u32) -> anyhow::Result<Vec<SlotRow>> {
    let mut rows = ledger.slots(&SlotFilter { limit: Some(count), ..SlotFilter::job(job) })?;
    rows.reverse();
    Ok(rows)
}

/// The parts of a message, each with whether it stood between backticks. An odd one pairs with nothing.
fn spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let paired = text.matches('`').count() / 2 * 2;
    text.splitn(paired + 1, '`').zip([false, true].into_iter().cycle())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_mark_code_only_in_pairs() {
        let parts: Vec<_> = spans("mode `recovery`, it`s").collect();
        assert_eq!(parts, [("mode ", false), ("recovery", true), (", it`s", false)]);
    }

    #[test]
    fn only_web_addresses_become_links() {
        assert_eq!(link("https://github.com/a/b").unwrap(), "https://github.com/a/b");
        for other in
            ["javascript:alert(1)", " JavaScript:x", "data:text/html,x", "//example.com", "runs/1"]
        {
            assert_eq!(link(other), None, "{other}");
        }
    }
}
