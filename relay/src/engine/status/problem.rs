//! What needs a person.

use std::fmt;

use chrono::TimeDelta;
use relay_core::alerts::{Condition, ledger_lost, next_step};
use relay_core::{JobState, MARK_TOLERANCE, POLL_FAILURE_LIMIT, SlotRow, Status};
use serde::Serialize;
use shared::config::Problem;
use shared::skips::Skips;
use shared::slot::Slot;
use shared::time::Timestamp;

use super::{Backlog, Contents, slots_in_trouble, words};
use crate::config::{Config, Job};
use crate::ledger::PassFailure;

/// A slot gets `catch_up`, kept between these, for a pass to take it up: time for a pass that is
/// under way, and for a timer that fires every five minutes.
const LEAST_GRACE: TimeDelta = TimeDelta::minutes(1);
const MOST_GRACE: TimeDelta = TimeDelta::minutes(5);
/// An alert that no try has failed is on its way for this long, and stuck after that.
const DELIVERY_TIME: TimeDelta = TimeDelta::minutes(2);
/// Nothing repairs a lost ledger, so it stays in sight this long after its alert.
const LOSS_SHOWN: TimeDelta = TimeDelta::days(1);
/// Two working weeks of a daily job.
const MAX_SLOTS_SHOWN: usize = 10;

/// These JSON fields are public; the wording is not.
#[derive(Debug, Serialize)]
pub(crate) struct OpenProblem<'a> {
    pub(crate) kind: Kind,
    /// `None` for the relay as a whole.
    pub(crate) job: Option<&'a str>,
    /// The one slot that it is about, if any.
    pub(crate) slot: Option<Slot>,
    pub(crate) message: String,
    pub(crate) hint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Config,
    NoPass,
    Relay,
    Outbox,
    Slot,
    PastDue,
    Clock,
    Blind,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl OpenProblem<'_> {
    fn new(kind: Kind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, job: None, slot: None, message: message.into(), hint: hint.into() }
    }
}

pub(super) fn of_relay<'a>(
    config: &'a Config,
    contents: &Contents,
    now: Timestamp,
) -> Vec<OpenProblem<'a>> {
    let mut found: Vec<_> = config.problems.errors().map(|error| mistake(config, error)).collect();
    // The side files may be cleared at any time, so the ledger has a say too.
    if contents.last_pass.is_none()
        && contents.states.values().all(|state| state.mark.is_none())
        && !config.jobs.is_empty()
    {
        found.push(OpenProblem::new(
            Kind::NoPass,
            format!("No pass has ever used {}, so nothing is being sent.", config.ledger.display()),
            "Set up the timer: relay install",
        ));
    }
    found.extend(
        [failing_passes(contents, now), lost_ledger(contents, now), lost_jobs(config, contents)]
            .into_iter()
            .flatten(),
    );
    // The mistakes above say it better; with none, the daemon has turned down an edit.
    let is_told = |topic: &str| config.problems.has_errors() && topic == Condition::Config.topic();
    found.extend(
        contents.open_topics.iter().filter(|topic| !is_told(topic)).map(|topic| open_topic(topic)),
    );
    found.extend(contents.outbox.iter().filter_map(|backlog| stuck(backlog, now)));
    found
}

fn failing_passes(contents: &Contents, now: Timestamp) -> Option<OpenProblem<'static>> {
    let message = match &contents.failure {
        Some(PassFailure { since, error }) => {
            format!(
                "Passes began to fail {}, so nothing is being sent: {error}",
                words::relative(*since, now)
            )
        }
        // On a full disk a pass cannot even leave word of its failure.
        None => {
            let (last, limit) = contents.last_pass.zip(contents.longest_silence)?;
            let last = Some(last).filter(|last| now - *last > limit)?;
            format!("The daemon's last pass was {}; see its log.", words::relative(last, now))
        }
    };
    Some(OpenProblem::new(Kind::Relay, message, "Fix the cause, then: relay tick"))
}

fn lost_ledger(contents: &Contents, now: Timestamp) -> Option<OpenProblem<'static>> {
    let loss =
        contents.loss.filter(|loss| loss.told_at.is_none_or(|at| (now - at).abs() < LOSS_SHOWN))?;
    let detail = ledger_lost(loss.has_pauses, []).detail.en.replace('\n', " ");
    let (what, hint) = match loss.told_at {
        None => ("No pass has dealt with that yet.", "Make a pass: relay tick"),
        Some(_) => (detail.as_str(), "Check the workflows' recent runs. This is shown for a day."),
    };
    Some(OpenProblem::new(Kind::Relay, format!("The ledger was lost. {what}"), hint))
}

fn lost_jobs(config: &Config, contents: &Contents) -> Option<OpenProblem<'static>> {
    let has_none = config.jobs.is_empty() && !config.problems.has_errors();
    (has_none && !contents.states.is_empty()).then(|| {
        let message =
            format!("{} has lost all its jobs, so nothing is sent.", config.path.display());
        OpenProblem::new(Kind::Relay, message, "Restore the file, then: relay check")
    })
}

fn mistake<'a>(config: &'a Config, problem: &Problem) -> OpenProblem<'a> {
    let is_about = |name: &&str| {
        let rest = problem.key.strip_prefix("jobs.").and_then(|key| key.strip_prefix(name));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    // A name may hold a dot, so the longest that fits is the one.
    let job = config
        .broken_jobs
        .iter()
        .map(String::as_str)
        .filter(is_about)
        .max_by_key(|name| name.len());
    OpenProblem {
        job,
        ..OpenProblem::new(Kind::Config, problem.to_string(), "Fix the file, then: relay check")
    }
}

fn open_topic(topic: &str) -> OpenProblem<'static> {
    use Condition::{CalendarSource, Config, Credential, Heartbeat};
    let known = [Config, Credential, CalendarSource, Heartbeat]
        .into_iter()
        .find(|known| known.topic() == topic);
    let Some(alert) = known.map(|condition| condition.alert(&[], &[])) else {
        let message = format!("The alert `{topic}` is still open.");
        return OpenProblem::new(Kind::Relay, message, "Look for the cause: relay doctor");
    };
    let what = alert.summary.en.trim_start_matches("relay: ");
    OpenProblem::new(Kind::Relay, format!("At the last pass, {what}."), alert.hint.en)
}

fn stuck(backlog: &Backlog, now: Timestamp) -> Option<OpenProblem<'static>> {
    let why = match &backlog.error {
        Some(error) => error,
        None if now - backlog.since > DELIVERY_TIME => "no pass has delivered to it",
        None => return None,
    };
    let channel = match backlog.channel.as_str() {
        "" => "a valid channel".to_owned(),
        name => format!("channel `{name}`"),
    };
    let (alerts, since) =
        (words::count(backlog.alerts, "alert"), words::relative(backlog.since, now));
    Some(OpenProblem::new(
        Kind::Outbox,
        format!("{alerts} waiting for {channel}, the oldest from {since}: {why}"),
        "They are kept until it takes them. Check it: relay doctor",
    ))
}

pub(super) fn of_job<'a>(
    job: &'a Job,
    state: Option<&JobState>,
    last: Option<&SlotRow>,
    ended: Option<&SlotRow>,
    last_pass: Option<Timestamp>,
    now: Timestamp,
) -> Vec<OpenProblem<'a>> {
    let found = [
        past_due(job, state, last, last_pass, now),
        state.and_then(|state| mark_ahead(job, state, now)),
        state.and_then(|state| polls_failing(job, state, now)),
    ];
    let slots = in_trouble(job, &Vec::from_iter(slots_in_trouble(state, ended)));
    slots
        .into_iter()
        .chain(found.into_iter().flatten())
        .map(|found| OpenProblem { job: Some(&job.name), ..found })
        .collect()
}

/// The newest few one by one, and the rest as one.
fn in_trouble(job: &Job, rows: &[&SlotRow]) -> Vec<OpenProblem<'static>> {
    let name = &job.name;
    let problem = |row: &&SlotRow| {
        let (slot, what) = (&row.slot, words::what_happened(row));
        let hint =
            format!("{}\nTo leave it undone: relay ack {name} {slot}", next_step(job, row).en);
        let message = format!("Slot of {}: {what}", job.zone().show(slot.at));
        OpenProblem { slot: Some(slot.clone()), ..OpenProblem::new(Kind::Slot, message, hint) }
    };
    let (shown, older) = rows.split_at(rows.len().min(MAX_SLOTS_SHOWN));
    let rest = older.last().map(|oldest| {
        let (count, since) = (words::count(older.len(), "older slot"), job.zone().show(oldest.slot.at));
        let hint = format!("To list them: relay history {name} --trouble\nTo leave them all undone: relay ack {name}");
        OpenProblem::new(Kind::Slot, format!("Also not done: {count}, since {since}."), hint)
    });
    shown.iter().map(problem).chain(rest).collect()
}

/// A slot that no pass has taken up, or that one took up and left unsent.
fn past_due(
    job: &Job,
    state: Option<&JobState>,
    last: Option<&SlotRow>,
    last_pass: Option<Timestamp>,
    now: Timestamp,
) -> Option<OpenProblem<'static>> {
    let deadline = now - job.catch_up.clamp(LEAST_GRACE, MOST_GRACE);
    let is_left = |row: &&SlotRow| {
        matches!(row.status(), Status::Waiting | Status::Checking | Status::Sending)
            && row.wake_at().is_some_and(|wake| wake < deadline)
    };
    let left = state.and_then(|state| state.open.iter().find(is_left)).map(|row| row.slot.at);
    // The last pass counts too: a job that is new or edited since has no claim on earlier slots.
    let handled = state.and_then(|state| state.mark).max(last_pass.filter(|at| *at <= now));
    let untaken = handled
        .and_then(|handled| first_to_send(job, state, handled))
        .filter(|at| *at < deadline && last.is_none_or(|row| row.slot.at != *at))
        // A pause also takes what was unsent when it began.
        .filter(|_| state.is_none_or(|state| state.pause(now).is_none()));
    let at = left.or(untaken)?;
    Some(OpenProblem::new(
        Kind::PastDue,
        format!(
            "Slot of {}: due {}, and no pass has sent it.",
            job.zone().show(at),
            words::relative(at, now)
        ),
        "See that the timer or the daemon is running: relay doctor",
    ))
}

fn mark_ahead(job: &Job, state: &JobState, now: Timestamp) -> Option<OpenProblem<'static>> {
    let mark = state.mark.filter(|mark| *mark > now + MARK_TOLERANCE)?;
    Some(OpenProblem::new(
        Kind::Clock,
        format!(
            "Slots up to {} count as handled, which is ahead of the clock.",
            job.zone().show(mark)
        ),
        format!("Check this host's clock. If it is right now: relay resume {} --rewind", job.name),
    ))
}

fn polls_failing(job: &Job, state: &JobState, now: Timestamp) -> Option<OpenProblem<'static>> {
    let since = state.polls_failing_since.filter(|since| now - *since >= POLL_FAILURE_LIMIT)?;
    Some(OpenProblem::new(
        Kind::Blind,
        format!("Its runs cannot be followed: polls have failed since {}.", job.zone().show(since)),
        format!("Look for the cause: relay doctor {}", job.name),
    ))
}

/// The first slot after `from` that no pause or skip takes.
pub(super) fn first_to_send(
    job: &Job,
    state: Option<&JobState>,
    mut from: Timestamp,
) -> Option<Timestamp> {
    loop {
        let at = job.next_to_run(state.map_or(&Skips::default(), |state| &state.skips), from)?;
        let Some(pause) = state.and_then(|state| state.pause(at)) else { return Some(at) };
        // A slot at the very end of a pause is sent.
        from = at.max(pause.until? - chrono::TimeDelta::seconds(1));
    }
}
