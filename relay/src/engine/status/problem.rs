//! What needs a person.

use std::fmt;

use chrono::TimeDelta;
use relay_core::alerts::{Condition, SourceTrouble, ledger_lost, next_step_or_ack};
use relay_core::{JobState, MARK_TOLERANCE, POLL_FAILURE_LIMIT, SlotRow, Status};
use serde::Serialize;
use shared::config::Problem;
use shared::skips::Skips;
use shared::slot::Slot;
use shared::text;
use shared::text::{Language, Text};
use shared::time::Timestamp;

use super::{Backlog, Contents, slots_in_trouble, words};
use crate::config::{Config, Job, Source};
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
    Source,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// When the problems are looked at, and in which language.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) now: Timestamp,
    pub(super) language: Language,
}

impl Reading {
    fn problem(self, kind: Kind, message: Text, hint: Text) -> OpenProblem<'static> {
        let [message, hint] = [message, hint].map(|text| text.pick(self.language));
        OpenProblem { kind, job: None, slot: None, message, hint }
    }

    fn relative(self, at: Timestamp) -> String {
        words::relative(at, self.now, self.language)
    }

    fn note(self, note: &str) -> String {
        Text::of_note(note).pick(self.language)
    }
}

pub(super) fn of_relay<'a>(
    config: &'a Config,
    contents: &Contents,
    reading: Reading,
) -> Vec<OpenProblem<'a>> {
    let mut found: Vec<_> =
        config.problems.errors().map(|error| mistake(config, error, reading)).collect();
    // The side files may be cleared at any time, so the ledger has a say too.
    if contents.last_pass.is_none()
        && contents.states.values().all(|state| state.mark.is_none())
        && config.jobs_and_templates().next().is_some()
    {
        let ledger = config.ledger.display();
        found.push(reading.problem(
            Kind::NoPass,
            text!(
                "No pass has ever used {ledger}, so nothing is being sent.",
                "{ledger} で relay が起動したことがないため、何も送信されていません。"
            ),
            text!("Set up the timer: relay install", "タイマーの設定: relay install"),
        ));
    }
    found.extend(
        [
            failing_passes(contents, reading),
            lost_ledger(contents, reading),
            lost_jobs(config, contents, reading),
        ]
        .into_iter()
        .flatten(),
    );
    // The mistakes above say it better; with none, the daemon has turned down an edit.
    let is_told = |topic: &str| {
        (config.problems.has_errors() && topic == Condition::Config.topic())
            || SourceTrouble::of_topic(topic).is_some()
    };
    found.extend(config.sources.iter().flat_map(|source| of_source(source, reading)));
    let untold = contents.open_topics.iter().filter(|topic| !is_told(topic));
    found.extend(untold.map(|topic| open_topic(topic, reading)));
    found.extend(contents.outbox.iter().filter_map(|backlog| stuck(backlog, reading)));
    found
}

fn of_source(source: &Source, reading: Reading) -> Vec<OpenProblem<'_>> {
    let (name, standing) = (&source.name, &source.standing);
    let problem = |trouble: SourceTrouble, line: String| {
        let message = text!("Source {name}: {line}", "ソース {name}: {line}");
        reading.problem(Kind::Source, message, trouble.alert(name, &[]).hint)
    };
    let failures = standing.failures.iter().map(|it| problem(SourceTrouble::Unread, it.clone()));
    let mistakes = standing.notes.iter().filter(|it| it.is_mistake).map(|note| OpenProblem {
        job: note.job.as_deref(),
        ..problem(SourceTrouble::Mistake, note.to_string())
    });
    failures.chain(mistakes).collect()
}

fn failing_passes(contents: &Contents, reading: Reading) -> Option<OpenProblem<'static>> {
    let message = match &contents.failure {
        Some(PassFailure { since, error }) => {
            let (since, error) = (reading.relative(*since), reading.note(error));
            text!(
                "Passes began to fail {since}, so nothing is being sent: {error}",
                "{since}から処理に失敗しているため、何も送信されていません: {error}"
            )
        }
        // On a full disk a pass cannot even leave word of its failure.
        None => {
            let (last, limit) = contents.last_pass.zip(contents.longest_silence)?;
            let last = reading.relative(Some(last).filter(|last| reading.now - *last > limit)?);
            text!(
                "The daemon's last pass was {last}; see its log.",
                "デーモンの最後の処理は {last}です。ログを確認してください。"
            )
        }
    };
    let hint = text!("Fix the cause, then: relay tick", "原因を解消した後: relay tick");
    Some(reading.problem(Kind::Relay, message, hint))
}

fn lost_ledger(contents: &Contents, reading: Reading) -> Option<OpenProblem<'static>> {
    let is_recent = |at: Timestamp| (reading.now - at).abs() < LOSS_SHOWN;
    let loss = contents.loss.filter(|loss| loss.told_at.is_none_or(is_recent))?;
    let (what, hint) = match loss.told_at {
        None => (
            text!("No pass has dealt with that yet.", "その後 relay は起動していません。"),
            text!("Make a pass: relay tick", "relay の起動: relay tick"),
        ),
        Some(_) => (
            ledger_lost(loss.has_pauses, []).detail,
            text!(
                "Check the workflows' recent runs. This is shown for a day.",
                "ワークフローの最近の実行を確認してください。この表示は 1 日で消えます。"
            ),
        ),
    };
    let what = what.get(reading.language).replace('\n', " ");
    let message = text!("The ledger was lost. {what}", "台帳が失われました。{what}");
    Some(reading.problem(Kind::Relay, message, hint))
}

fn lost_jobs(
    config: &Config,
    contents: &Contents,
    reading: Reading,
) -> Option<OpenProblem<'static>> {
    let has_none =
        config.jobs.is_empty() && config.sources.is_empty() && !config.problems.has_errors();
    (has_none && !contents.states.is_empty()).then(|| {
        let file = config.path.display();
        let message = text!(
            "{file} has lost all its jobs, so nothing is sent.",
            "{file} からすべてのジョブが消えたため、何も送信されません。"
        );
        let hint =
            text!("Restore the file, then: relay check", "ファイルを元に戻した後: relay check");
        reading.problem(Kind::Relay, message, hint)
    })
}

fn mistake<'a>(config: &'a Config, problem: &Problem, reading: Reading) -> OpenProblem<'a> {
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
    let message = text!("{problem}", "設定に誤りがあります: {problem}");
    let hint = text!("Fix the file, then: relay check", "ファイルを修正した後: relay check");
    OpenProblem { job, ..reading.problem(Kind::Config, message, hint) }
}

fn open_topic(topic: &str, reading: Reading) -> OpenProblem<'static> {
    use Condition::{CalendarSource, Config, Credential, Heartbeat};
    let known = [Config, Credential, CalendarSource, Heartbeat]
        .into_iter()
        .find(|known| known.topic() == topic);
    let Some(alert) = known.map(|condition| condition.alert(&[], &[])) else {
        let message = text!("The alert `{topic}` is still open.", "通知 `{topic}` が未解決です。");
        let hint = text!("Look for the cause: relay doctor", "原因の確認: relay doctor");
        return reading.problem(Kind::Relay, message, hint);
    };
    let what = alert.summary.get(reading.language).trim_start_matches("relay: ");
    let message = text!("At the last pass, {what}.", "最後の起動時の状態: {what}。");
    reading.problem(Kind::Relay, message, alert.hint)
}

fn stuck(backlog: &Backlog, reading: Reading) -> Option<OpenProblem<'static>> {
    let why = reading.note(match &backlog.error {
        Some(error) => error,
        None if reading.now - backlog.since > DELIVERY_TIME => "no pass has delivered to it",
        None => return None,
    });
    let channel = match backlog.channel.as_str() {
        "" => text!("a valid channel", "有効なチャンネル"),
        name => text!("channel `{name}`", "チャンネル `{name}` "),
    };
    let (count, since) = (backlog.alerts, reading.relative(backlog.since));
    let alerts = words::count(count, "alert");
    Some(reading.problem(
        Kind::Outbox,
        text!(
            "{alerts} waiting for {channel}, the oldest from {since}: {why}",
            "{channel}への通知が {count} 件未配信です（最も古いものは {since}）: {why}",
            channel = channel
        ),
        text!(
            "They are kept until it takes them. Check it: relay doctor",
            "配信できるまで保持されます。チャンネルの確認: relay doctor"
        ),
    ))
}

pub(super) fn of_job<'a>(
    job: &'a Job,
    state: Option<&JobState>,
    last: Option<&SlotRow>,
    ended: Option<&SlotRow>,
    last_pass: Option<Timestamp>,
    reading: Reading,
) -> Vec<OpenProblem<'a>> {
    let found = [
        past_due(job, state, last, last_pass, reading),
        state.and_then(|state| mark_ahead(job, state, reading)),
        state.and_then(|state| polls_failing(job, state, reading)),
    ];
    let slots = in_trouble(job, &Vec::from_iter(slots_in_trouble(state, ended)), reading);
    slots
        .into_iter()
        .chain(found.into_iter().flatten())
        .map(|found| OpenProblem { job: Some(&job.name), ..found })
        .collect()
}

/// The newest few one by one, and the rest as one.
fn in_trouble(job: &Job, rows: &[&SlotRow], reading: Reading) -> Vec<OpenProblem<'static>> {
    let name = &job.name;
    let problem = |row: &&SlotRow| {
        let (slot, what) = (&row.slot, words::what_happened(row, reading.language));
        let (due, hint) = (job.zone().show(slot.at), next_step_or_ack(job, row));
        let message = text!("Slot of {due}: {what}", "{due} のスロット: {what}");
        OpenProblem { slot: Some(slot.clone()), ..reading.problem(Kind::Slot, message, hint) }
    };
    let (shown, older) = rows.split_at(rows.len().min(MAX_SLOTS_SHOWN));
    let rest = older.last().map(|oldest| {
        let (count, since) = (older.len(), job.zone().show(oldest.slot.at));
        let slots = words::count(count, "older slot");
        let message = text!(
            "Also not done: {slots}, since {since}.",
            "ほかに {since} 以降の {count} 件のスロットが未完了です。"
        );
        let hint = text!(
            "To leave them all undone: relay ack {name}\nTo list them: relay history {name} --trouble",
            "すべて未完了のままにする場合: relay ack {name}\n一覧の表示: relay history {name} --trouble"
        );
        reading.problem(Kind::Slot, message, hint)
    });
    shown.iter().map(problem).chain(rest).collect()
}

/// A slot that no pass has taken up, or that one took up and left unsent.
fn past_due(
    job: &Job,
    state: Option<&JobState>,
    last: Option<&SlotRow>,
    last_pass: Option<Timestamp>,
    reading: Reading,
) -> Option<OpenProblem<'static>> {
    let now = reading.now;
    let deadline = now - job.catch_up.clamp(LEAST_GRACE, MOST_GRACE);
    let is_left = |row: &&SlotRow| {
        matches!(
            row.status(),
            Status::Blocked | Status::Waiting | Status::Checking | Status::Sending
        ) && row.wake_at().is_some_and(|wake| wake < deadline)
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
    let (due, ago) = (job.zone().show(at), reading.relative(at));
    Some(reading.problem(
        Kind::PastDue,
        text!(
            "Slot of {due}: due {ago}, and no pass has sent it.",
            "{due} のスロット: {ago}の予定でしたが、送信されていません。"
        ),
        text!(
            "See that the timer or the daemon is running: relay doctor",
            "タイマーかデーモンが動いているか確認してください: relay doctor"
        ),
    ))
}

fn mark_ahead(job: &Job, state: &JobState, reading: Reading) -> Option<OpenProblem<'static>> {
    let mark = state.mark.filter(|mark| *mark > reading.now + MARK_TOLERANCE)?;
    let (name, mark) = (&job.name, job.zone().show(mark));
    Some(reading.problem(
        Kind::Clock,
        text!(
            "Slots up to {mark} count as handled, which is ahead of the clock.",
            "時計より先の {mark} までのスロットが処理済みになっています。"
        ),
        text!(
            "Check this host's clock. If it is right now: relay resume {name} --rewind",
            "このホストの時計を確認してください。現在は正しい場合: relay resume {name} --rewind"
        ),
    ))
}

fn polls_failing(job: &Job, state: &JobState, reading: Reading) -> Option<OpenProblem<'static>> {
    let since = state.polls_failing_since.filter(|it| reading.now - *it >= POLL_FAILURE_LIMIT)?;
    let (name, since) = (&job.name, job.zone().show(since));
    Some(reading.problem(
        Kind::Blind,
        text!(
            "Its runs cannot be followed: polls have failed since {since}.",
            "実行状況を確認できません。{since} から確認に失敗しています。"
        ),
        text!("Look for the cause: relay doctor {name}", "原因の確認: relay doctor {name}"),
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
