//! One job's page.

use askama::Template;
use shared::skips::Skip;
use shared::text;
use shared::text::sanitize;
use shared::time::{Timestamp, iso};

use super::act::{Act, Button};
use super::card::{Card, recent};
use super::chain::Chain;
use super::frame::Frame;
use super::history::HistoryLine;
use super::markup::{self, link};
use super::month::Month;
use super::plot::Plot;
use super::problem::Concern;
use super::timeline::Timeline;
use super::tone::Tone;
use crate::config::Job;
use crate::engine::status::{Report, history};
use crate::ledger::{Ledger, SlotFilter};

const PLOT_SLOTS: u32 = 60;
const HISTORY_LINES: u32 = 10;

#[derive(Template)]
#[template(path = "web/job.html", whitespace = "minimize")]
struct JobPage<'a> {
    frame: Frame,
    card: Card<'a>,
    concerns: Vec<Concern<'a>>,
    /// Those that have not ended, each with its way back.
    skips: Vec<(String, Vec<Button>)>,
    chain: Option<Chain<'a>>,
    runs_page: Option<String>,
    timeline: Option<Timeline>,
    plot: Option<Plot>,
    month: Month,
    lines: Vec<HistoryLine>,
}

/// Shows the slot `at`, or else the last. `None` if there is no such job or slot.
pub(crate) fn job(
    frame: Frame,
    mut report: Report,
    ledger: &Ledger,
    name: &str,
    at: Option<Timestamp>,
) -> anyhow::Result<Option<String>> {
    let (locale, now) = (frame.locale, report.now);
    let chain = Chain::around(locale, &report, name);
    report.narrow_to(name);
    let Some((standing, job)) = report.jobs.first().and_then(|found| Some((found, found.job?)))
    else {
        return Ok(None);
    };
    let chosen = match at {
        Some(at) => ledger.slot(&job.slot(at))?,
        None => standing.last.cloned(),
    };
    if at.is_some() && chosen.is_none() {
        return Ok(None);
    }
    let (lines, skips) = (
        history::read(ledger, [SlotFilter::job(name)], HISTORY_LINES)?,
        ledger.job_state(name)?.skips,
    );
    let page = JobPage {
        card: Card::new(locale, standing, ledger, now)?,
        concerns: Concern::all(&frame, &report, ledger, &report.problems)?,
        skips: skips
            .skips
            .iter()
            .filter(|it| it.to >= now)
            .map(|it| skip(&frame, job, it))
            .collect(),
        chain,
        runs_page: link(&job.runs_page()),
        timeline: chosen.map(|row| Timeline::new(locale, job, &row)),
        plot: Plot::new(locale, job.zone(), &recent(ledger, name, PLOT_SLOTS)?),
        month: Month::new(locale, &job.schedule, standing.pause, &skips, now),
        lines: lines.iter().map(|line| HistoryLine::new(locale, job.zone(), line)).collect(),
        frame: frame.dated(now, job.zone()),
    };
    Ok(Some(page.render()?))
}

fn skip(frame: &Frame, job: &Job, skip: &Skip) -> (String, Vec<Button>) {
    let [first, last] = [skip.from, skip.to].map(|at| frame.locale.day(job.zone().date(at)));
    let days = if first == last { first } else { format!("{first} – {last}") };
    let reason = sanitize(&skip.reason);
    let text = match skip.by.as_deref().map(sanitize) {
        Some(user) => {
            text!("Skipped by {user} for {days}: {reason}", "{user} が {days} をスキップ: {reason}")
        }
        None => text!("Skipped for {days}: {reason}", "{days} をスキップ: {reason}"),
    };
    let query = format!("?from={}&to={}", iso(skip.from), iso(skip.to));
    (frame.locale.pick(&text), Vec::from_iter(Button::new(frame, Act::Unskip, &job.name, &query)))
}
