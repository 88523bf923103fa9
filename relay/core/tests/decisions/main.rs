//! Tables of what the relay decides, for a job that is due at 09:00 UTC from Monday 13 July 2026.

#![allow(clippy::unwrap_used)]

mod due;
mod follow;
mod poll;
mod send;

use chrono::TimeDelta;
use dispatch_relay_core::*;
use model::schedule::Schedule;
use model::time::Timestamp;
use model::zone::Zone;

const SLOT: &str = "daily@2026-07-13T09:00:00Z";

/// `13 09:00`, or `13 09:00:05`: a day of July 2026 and a time.
fn at(short: &str) -> Timestamp {
    let seconds = if short.len() == "13 09:00".len() { ":00" } else { "" };
    format!("2026-07-{short}{seconds}Z").parse().unwrap()
}

fn schedule(cron: &str) -> Schedule {
    Schedule::every_day(cron.parse::<model::schedule::Cron>().unwrap(), Zone::UTC)
}

fn failure(cause: Cause) -> Failure {
    Failure { cause, what: format!("{cause:?}"), wait: None }
}

/// A job and its state. Each step is given as one line: rows, then actions, then alerts.
struct Relay {
    job: Job,
    state: JobState,
}

impl Relay {
    /// After a first pass at 08:00.
    fn new(guard: Guard) -> Self {
        let job = Job {
            name: "daily".into(),
            origin: None,
            tasks: Default::default(),
            repo: "acme/batch".parse().unwrap(),
            page: String::new(),
            credential: Credential::default(),
            target: Target::Event { event_type: "daily".into(), payload: Default::default() },
            schedule: schedule("0 9 * * *"),
            catch_up: TimeDelta::hours(1),
            early: TimeDelta::zero(),
            guard,
            follow: None,
            yield_to_schedule: None,
            alerts: None,
            description: None,
            keep_open: true,
            alert_after: 1,
            after: Vec::new(),
            wait: TimeDelta::hours(12),
            downstream: Downstream::default(),
            is_alone_on_its_dates: true,
            rerun: 0,
            idle_poll: TimeDelta::minutes(5),
        };
        let mut relay = Self { job, state: JobState::default() };
        assert_eq!(relay.pass("13 08:00"), "");
        relay
    }

    /// With its slot taken by GitHub at 09:00, and followed by the record, the runs or both.
    fn following(guard: Guard, record: bool, runs: bool) -> Self {
        let mut relay = Self::new(guard);
        let workflow = runs.then(|| "daily.yml".to_owned().try_into().unwrap());
        let batch = record.then(|| "daily".to_owned());
        relay.job.follow = Some(Follow { batch, workflow, ..Follow::default() });
        relay.pass("13 09:00");
        assert_eq!(relay.answer("13 09:00", Answer::Accepted(None)), "13 09:00 sent");
        relay
    }

    fn pass(&mut self, now: &str) -> String {
        let (previous, old_schedule, pace) = (None, None, None);
        let pass = Pass { previous, alone: true, timer_may_be_early: true, old_schedule, pace };
        self.step(now, Event::Pass(pass))
    }

    fn answer(&mut self, now: &str, answer: Answer) -> String {
        let SlotRow { slot, attempts, .. } = self.state.open.last().unwrap();
        self.step(now, Event::Answered { at: slot.at, attempt: *attempts, answer, pace: None })
    }

    fn poll(&mut self, now: &str, poll: PollResult) -> String {
        self.step(
            now,
            Event::Polled {
                poll,
                skips: None,
                closed: Vec::new(),
                interval: TimeDelta::seconds(4),
            },
        )
    }

    fn step(&mut self, now: &str, event: Event) -> String {
        let before = self.state.open.clone();
        let step = decide(&self.job, &mut self.state, event, at(now));
        for row in &step.rows {
            let stored = serde_json::to_string(row).unwrap();
            assert_eq!(serde_json::from_str::<SlotRow>(&stored).unwrap(), *row, "{stored}");
        }
        let is_news = |row: &&SlotRow| {
            !before.iter().any(|old| old.slot == row.slot && old.status() == row.status())
        };
        let rows = step.rows.iter().filter(is_news);
        let rows = rows.map(|row| format!("{} {}", row.slot.at.format("%d %H:%M"), row.status()));
        let actions = step.actions.iter().map(|action| match action {
            Action::Dispatch(envelope) => format!("send #{}", envelope.attempt.unwrap()),
            Action::WakeAt(at) => format!("wake {}", at.format("%T")),
            Action::Poll | Action::ReadSchedule(_) => "poll".to_owned(),
            Action::Repair { .. } => "repair".to_owned(),
        });
        let alerts = step.alerts.iter().map(|alert| format!("!{}", alert.kind));
        rows.chain(actions).chain(alerts).collect::<Vec<_>>().join(", ")
    }
}
