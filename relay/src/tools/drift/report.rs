//! One workflow's history, turned into figures and into text.

use std::fmt;

use chrono::{SubsecRound, TimeDelta};
use serde::Serialize;
use shared::cli::table;
use shared::text::sanitize;
use shared::time::{Span, Timestamp, iso};

use super::history::History;
use super::lateness::{Lateness, Series, plot};
use super::matching::{LONGEST_SHIFT, Matching, pair};
use super::own::Own;
use crate::github::workflow::CronLine;

/// For one cron line: over four years of GitHub's shortest interval.
const MAX_SLOTS: usize = 500_000;
/// Enough to look up; `--json` has them all.
const MISSING_SHOWN: usize = 5;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(super) workflow: String,
    schedules: Vec<CronLine>,
    /// The first and last due instants that are counted.
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    due: usize,
    started: usize,
    missing: usize,
    /// Due so recently that a run may yet come.
    pending: usize,
    pub(super) uncertain: usize,
    lateness: Option<Lateness>,
    relay: Option<Own>,
    notes: Vec<String>,
    slots: Vec<Slot>,
    /// When each run started that fits no due instant.
    unmatched_runs: Vec<Timestamp>,
}

#[derive(Clone, Debug, Serialize)]
struct Slot {
    at: Timestamp,
    state: State,
    started_at: Option<Timestamp>,
    late_seconds: Option<i64>,
    uncertain: bool,
    run_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Started,
    Missing,
    Pending,
}

impl Report {
    pub(crate) fn new(
        file: &str,
        history: &History,
        relay: Option<Own>,
        since: Option<Timestamp>,
        now: Timestamp,
    ) -> Result<Self, String> {
        let starts: Vec<_> = history.runs.iter().map(|run| run.created_at).collect();
        let instants = due_instants(history, now)?;
        let matching = pair(&instants, &starts);
        let mut slots = slots(&instants, &matching, history, now.trunc_subsecs(0));
        slots.retain(|slot| Some(slot.at) >= since);

        let count = |state| slots.iter().filter(|slot| slot.state == state).count();
        let extra = matching.extra.iter().map(|run| starts[*run]);
        let mut report = Self {
            workflow: file.to_owned(),
            schedules: history.lines.clone(),
            from: slots.first().map(|slot| slot.at),
            to: slots.last().map(|slot| slot.at),
            due: slots.len(),
            started: count(State::Started),
            missing: count(State::Missing),
            pending: count(State::Pending),
            uncertain: slots.iter().filter(|slot| slot.uncertain).count(),
            lateness: Lateness::of(
                slots.iter().filter_map(|slot| Some(slot.started_at? - slot.at)),
            ),
            relay,
            notes: Vec::new(),
            unmatched_runs: extra.filter(|at| Some(*at) >= since).collect(),
            slots,
        };
        report.notes = report.caveats(history, matching.believable);
        Ok(report)
    }

    pub(super) fn series(&self) -> Series<'_> {
        Series { title: "schedule: started", lateness: self.lateness.as_ref(), never: self.missing }
    }

    fn caveats(&self, history: &History, believable: TimeDelta) -> Vec<String> {
        let gaps = self.slots.windows(2).map(|pair| pair[1].at - pair[0].at);
        let period = gaps.filter(|gap| !gap.is_zero()).min().filter(|gap| *gap <= believable);
        let unheard = self.slots.iter().rev().take_while(|slot| slot.state != State::Started);
        let silent = unheard.filter(|slot| slot.state == State::Missing).count();
        let (uncertain, extra, other) =
            (self.uncertain, self.unmatched_runs.len(), history.under_other_lines);
        [
            history.runs.is_empty().then(|| "GitHub has no `schedule` run of this workflow.".to_owned()),
            (uncertain > 0).then(|| format!("Uncertain matches: {uncertain}. Each of those runs could belong to another due time.")),
            period.map(|period| {
                format!(
                    "Due times are as little as {} apart, and a run does not say which it is for, so it may be later than it looks.",
                    Span(period)
                )
            }),
            (extra > 0).then(|| format!("Runs that fit no due time, left out: {extra}. GitHub doubled them, or the cron lines were different.")),
            (silent > 1).then(|| format!("The last {silent} due times had no run. Is the workflow disabled?")),
            (other > 0).then(|| format!("Older runs under other cron lines, left out: {other}.")),
            (!history.current).then(|| "The default branch no longer has these cron lines, so the count ends at their last run.".to_owned()),
            history.cut_short.then(|| "Only the newest runs were read.".to_owned()),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// From far enough before the first run that it can be matched, however late it was.
fn due_instants(history: &History, now: Timestamp) -> Result<Vec<Timestamp>, String> {
    let (Some(first), Some(last)) = (history.runs.first(), history.runs.last()) else {
        return Ok(Vec::new());
    };
    let end = if history.current { now } else { last.created_at };
    let mut instants = Vec::new();
    for line in &history.lines {
        let schedule = line.schedule()?;
        let start = schedule.until(first.created_at - LONGEST_SHIFT).flatten().next();
        let start =
            start.map_or(first.created_at - LONGEST_SHIFT, |due| due.at - TimeDelta::seconds(1));
        let due = schedule.after(start).flatten().map(|due| due.at);
        instants.extend(due.take_while(|at| *at <= end).take(MAX_SLOTS));
    }
    instants.sort_unstable();
    Ok(instants)
}

/// Starts at the first instant that had a run: before it, the workflow may not have existed.
fn slots(
    instants: &[Timestamp],
    matching: &Matching,
    history: &History,
    now: Timestamp,
) -> Vec<Slot> {
    let (Some(first), Some(last)) = (matching.matches.first(), matching.matches.last()) else {
        return Vec::new();
    };
    let mut matches = matching.matches.iter().peekable();
    let slot = |index: usize| {
        let (at, found) = (instants[index], matches.next_if(|found| found.slot == index));
        let run = found.map(|found| &history.runs[found.run]);
        Slot {
            at,
            state: match run {
                Some(_) => State::Started,
                None if index > last.slot && now - at <= matching.believable => State::Pending,
                None => State::Missing,
            },
            started_at: run.map(|run| run.created_at),
            late_seconds: run.map(|run| (run.created_at - at).num_seconds()),
            uncertain: found.is_some_and(|found| found.uncertain),
            run_url: run.and_then(|run| run.html_url.clone()),
        }
    };
    (first.slot..instants.len()).map(slot).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line =
            |it: &CronLine| format!("{} {}", it.cron, it.timezone.as_deref().unwrap_or("UTC"));
        let lines = self.schedules.iter().map(line).collect::<Vec<_>>().join("; ");
        let lines = if lines.is_empty() { "no schedule" } else { &lines };
        writeln!(f, "{}: {}", sanitize(&self.workflow), sanitize(lines))?;
        if let (Some(from), Some(to)) = (self.from, self.to) {
            write!(f, "{} due from {} to {}", self.due, iso(from), iso(to))?;
            match self.pending {
                0 => writeln!(f)?,
                pending => writeln!(f, ", {pending} may yet come")?,
            }
        }

        let schedule = self.series();
        let own = self.relay.as_ref().map(Own::series).unwrap_or_default();
        if self.due > 0 || !own.is_empty() {
            let rows = std::iter::once(&schedule).chain(&own).map(figures);
            writeln!(f, "\n{}", table(["", "runs", "median", "p95", "worst", "never came"], rows))?;
            writeln!(f, "\n{}", plot(&schedule, own.last()))?;
        }

        let missing = self.slots.iter().rev().filter(|slot| slot.state == State::Missing);
        let missing: Vec<_> = missing.take(MISSING_SHOWN).map(|slot| iso(slot.at)).collect();
        if !missing.is_empty() {
            let more = if self.missing > MISSING_SHOWN { ", …" } else { "" };
            writeln!(f, "\nNever came, newest first: {}{more}", missing.join(", "))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}"))
    }
}

pub(super) fn figures(&Series { title, lateness, never }: &Series<'_>) -> [String; 6] {
    let show = |seconds| Span(TimeDelta::seconds(seconds)).to_string();
    let seconds = lateness.map(|it| [it.median_seconds, it.p95_seconds, it.worst_seconds]);
    let [median, p95, worst] = seconds.map_or(["-"; 3].map(str::to_owned), |all| all.map(show));
    let runs = lateness.map_or(0, |it| it.count);
    [title.to_owned(), runs.to_string(), median, p95, worst, never.to_string()]
}
