//! The front page, and the whole list of problems.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use askama::Template;
use serde::{Deserialize, Serialize};
use shared::text;
use shared::zone::Zone;

use super::card::Card;
use super::frame::Frame;
use super::markup;
use super::pager::Pager;
use super::problem::Concern;
use super::tone::Tone;
use crate::config::Job;
use crate::engine::status::{JobReport, OpenProblem, Report, State};
use crate::ledger::Ledger;

/// Keeps a page quick and small, however many jobs there are.
const JOBS_A_PAGE: usize = 100;
const PROBLEMS_A_PAGE: usize = 50;
/// Few enough to leave the jobs within reach on a phone.
const FIRST_PROBLEMS: usize = 5;

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct JobFilter {
    /// Words that must all be in the job's name, repository or description.
    q: String,
    state: Wanted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Wanted {
    #[default]
    Any,
    Trouble,
    Blocked,
    Paused,
    Ok,
}

impl JobFilter {
    fn admits(&self, report: &JobReport) -> bool {
        let is_wanted = match self.state {
            Wanted::Any => true,
            Wanted::Trouble => report.state.needs_person(),
            Wanted::Blocked => !report.blocked.is_empty(),
            Wanted::Paused => report.pause.is_some(),
            Wanted::Ok => report.state == State::Ok && report.blocked.is_empty(),
        };
        is_wanted && (self.q.is_empty() || self.is_named(report))
    }

    fn is_named(&self, report: &JobReport) -> bool {
        let about = report
            .job
            .map(|job| format!("{} {}", job.repo, job.description.as_deref().unwrap_or_default()));
        let text = fold(&format!("{} {}", report.name, about.unwrap_or_default()));
        fold(&self.q).split_whitespace().all(|word| text.contains(word))
    }

    /// Each with its value, its label, and whether it is chosen.
    fn states(&self, frame: &Frame) -> [(&'static str, &'static str, bool); 5] {
        [
            (Wanted::Any, "any", frame.say("any", "すべて")),
            (Wanted::Trouble, "trouble", Tone::Bad.name(&frame.locale)),
            (Wanted::Blocked, "blocked", Tone::Blocked.name(&frame.locale)),
            (Wanted::Paused, "paused", Tone::Paused.name(&frame.locale)),
            (Wanted::Ok, "ok", State::Ok.word(frame.locale.0)),
        ]
        .map(|(state, value, label)| (value, label, state == self.state))
    }
}

/// A phone's keyboard adds a capital, and a Japanese one may type letters at full width.
fn fold(text: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    text.nfkc().flat_map(char::to_lowercase).collect()
}

#[derive(Template)]
#[template(path = "web/overview.html", whitespace = "minimize")]
struct Overview<'a> {
    frame: Frame,
    report: &'a Report<'a>,
    concerns: Vec<Concern<'a>>,
    /// The link to the rest.
    more: Option<String>,
    filter: &'a JobFilter,
    found: String,
    cards: Vec<Card<'a>>,
    pager: Pager,
}

/// `None` past the last page.
pub(crate) fn overview(
    frame: Frame,
    mut report: Report,
    ledger: &Ledger,
    filter: &JobFilter,
    page: usize,
) -> anyhow::Result<Option<String>> {
    let (frame, now) = (dated(frame, &report), report.now);
    let locale = frame.locale;
    report.jobs.sort_by_key(|job| (!job.state.needs_person(), job.blocked.is_empty()));
    let jobs = Vec::from_iter(report.jobs.iter().filter(|job| filter.admits(job)));
    let Some((shown, pager)) = Pager::cut(locale, &jobs, (page, JOBS_A_PAGE), filter) else {
        return Ok(None);
    };
    let cards = shown.iter().map(|job| Card::new(locale, job, ledger, now));
    let (count, all, problems) = (jobs.len(), report.jobs.len(), report.problems.len());
    let more = text!("All {problems} problems", "{problems} 件の問題をすべて見る");
    let found = if count == all {
        text!("{all}", "{all} 件")
    } else {
        text!("{count} of {all}", "{all} 件中 {count} 件")
    };
    let page = Overview {
        concerns: Concern::all(
            &frame,
            &report,
            ledger,
            most_pressing_first(&report).into_iter().take(FIRST_PROBLEMS),
        )?,
        more: (problems > FIRST_PROBLEMS).then(|| locale.pick(&more)),
        found: locale.pick(&found),
        cards: cards.collect::<anyhow::Result<_>>()?,
        report: &report,
        frame,
        filter,
        pager,
    };
    Ok(Some(page.render()?))
}

#[derive(Template)]
#[template(path = "web/problems.html", whitespace = "minimize")]
struct Problems<'a> {
    frame: Frame,
    filter: &'a JobFilter,
    concerns: Vec<Concern<'a>>,
    pager: Pager,
}

/// `None` past the last page.
pub(crate) fn problems(
    frame: Frame,
    report: &Report,
    ledger: &Ledger,
    filter: &JobFilter,
    page: usize,
) -> anyhow::Result<Option<String>> {
    let frame = dated(frame, report);
    let jobs: HashSet<_> =
        report.jobs.iter().filter(|it| filter.admits(it)).map(|it| it.name).collect();
    let mut found = most_pressing_first(report);
    found.retain(|it| it.job.is_none_or(|job| jobs.contains(job)));
    let Some((shown, pager)) = Pager::cut(frame.locale, &found, (page, PROBLEMS_A_PAGE), filter)
    else {
        return Ok(None);
    };
    let concerns = Concern::all(&frame, report, ledger, shown.iter().copied())?;
    Ok(Some(Problems { frame, filter, concerns, pager }.render()?))
}

/// The relay's own, and then the newest slots, since one of those has woken the reader.
fn most_pressing_first<'a>(report: &'a Report) -> Vec<&'a OpenProblem<'a>> {
    let mut all = Vec::from_iter(&report.problems);
    all.sort_by_key(|it| (it.job.is_some(), Reverse(it.slot.as_ref().map(|slot| slot.at))));
    all
}

fn dated(frame: Frame, report: &Report) -> Frame {
    frame.dated(report.now, &usual_zone(report.jobs.iter().filter_map(|it| it.job)))
}

/// The zone that most jobs have.
pub(super) fn usual_zone<'a>(jobs: impl Iterator<Item = &'a Job>) -> Zone {
    let mut zones = BTreeMap::new();
    for zone in jobs.map(Job::zone) {
        zones.entry(zone.name()).or_insert((zone, 0)).1 += 1;
    }
    zones.into_values().max_by_key(|(_, count)| *count).map_or(Zone::UTC, |(zone, _)| zone.clone())
}
