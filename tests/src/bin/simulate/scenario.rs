//! What a seed configures, written as the two files that a user would write.

use std::path::Path;

use chrono::{NaiveDate, TimeDelta};
use relay::config::{Guard, Job};
use runner::rules::Batch;

use crate::dice::Dice;

/// Lord Howe's clocks move by half an hour, and Santiago's at midnight.
const ZONES: [&str; 6] = [
    "Asia/Tokyo",
    "UTC",
    "America/New_York",
    "Europe/Berlin",
    "Australia/Lord_Howe",
    "America/Santiago",
];

/// Hours with a slot every twenty minutes, and every three: faster than some runs finish.
const NIGHTLY: &str = "0-3";
const DENSE: &str = "1-4";

const CALENDARS: [&str; 6] = [
    "",
    "",
    "calendar = 'office'",
    "calendar = 'JP'",
    "calendar = 'office'\non_day_off = 'next'",
    "calendar = 'office'\non_day_off = 'previous'\noffset = 1",
];

const TASKS: [&str; 3] = [
    "{ name = 'post', run = 'x' }",
    "{ name = 'fetch', run = 'x', idempotent = true }, { name = 'post', run = 'x', needs = ['fetch'] }",
    "{ name = 'post', run = 'x' }, { name = 'bill', run = 'x' }, { name = 'mail', run = 'x', optional = true }",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sources {
    None,
    Record,
    Runs,
    Both,
}

#[derive(Debug)]
pub(crate) struct Scenario {
    pub(crate) guard: Guard,
    pub(crate) sources: Sources,
    pub(crate) relays: usize,
    /// One time of day, so that a date has one slot; else every hour, or more often.
    pub(crate) daily: bool,
    /// The timer fires once a day instead of every minute.
    pub(crate) daily_timer: bool,
    /// The workflow still has its `schedule`. Without claims, the job yields to it.
    pub(crate) schedule_on: bool,
    pub(crate) by_workflow_dispatch: bool,
    zone: &'static str,
    calendar: &'static str,
    /// The cron line's hours where there are several, and its days.
    hours: &'static str,
    days: &'static str,
    catch_up: &'static str,
    early: &'static str,
    timeout: &'static str,
    tasks: &'static str,
}

/// Both files as they stand between two edits.
pub(crate) struct Edition {
    pub(crate) relay: relay::config::Config,
    pub(crate) batch: Batch,
    pub(crate) time: String,
    pub(crate) holidays: Vec<NaiveDate>,
    pub(crate) text: String,
}

impl Edition {
    pub(crate) fn job(&self) -> &Job {
        &self.relay.jobs[0]
    }
}

impl Scenario {
    pub(crate) fn draw(dice: &mut Dice) -> Self {
        use Sources::{Both, Record, Runs};
        let guard = dice.pick(&[
            Guard::None,
            Guard::None,
            Guard::Derive,
            Guard::Claim,
            Guard::Claim,
            Guard::Claim,
        ]);
        let (claims, daily) = (guard == Guard::Claim, !dice.one_in(3));
        let hours = dice.pick(&["*", "*", "*/6", NIGHTLY, DENSE]);
        let sources: &[_] = if claims {
            &[Sources::None, Record, Runs, Both, Both]
        } else {
            &[Sources::None, Runs]
        };
        Self {
            guard,
            sources: dice.pick(sources),
            relays: if claims && dice.one_in(3) { 2 } else { 1 },
            daily,
            daily_timer: daily && dice.one_in(4),
            schedule_on: (claims || daily) && dice.one_in(3),
            by_workflow_dispatch: dice.one_in(4),
            zone: dice.pick(&ZONES),
            calendar: dice.pick(if daily { &CALENDARS } else { &CALENDARS[..4] }),
            hours,
            days: dice.pick(
                &["* * *", "* * *", "* * 1-5", "1,5,10,15,20,25 * *"][..if daily { 4 } else { 3 }],
            ),
            catch_up: dice.pick(&["5m", "1h", "1h", "6h", "30h"]),
            early: dice.pick(&["0s", "0s", if hours == DENSE { "1m" } else { "9m" }]),
            timeout: dice.pick(&["30m", "6h", "30h"]),
            tasks: dice.pick(&TASKS),
        }
    }

    pub(crate) fn claims(&self) -> bool {
        self.guard == Guard::Claim
    }

    pub(crate) fn yields(&self) -> bool {
        self.schedule_on && !self.claims()
    }

    pub(crate) fn reads_record(&self) -> bool {
        matches!(self.sources, Sources::Record | Sources::Both)
    }

    pub(crate) fn reads_runs(&self) -> bool {
        matches!(self.sources, Sources::Runs | Sources::Both)
    }

    /// Runs alone cannot show that a run under another name took the claim. `relay check` warns of
    /// that, so such a world has no bare dispatches, manual runs or edits.
    pub(crate) fn allows_strangers(&self) -> bool {
        self.claims() && self.sources != Sources::Runs
    }

    /// A workflow's `schedule` that no claim guards must stay in step with the job's.
    pub(crate) fn allows_edits(&self) -> bool {
        if self.claims() { self.allows_strangers() } else { !self.schedule_on }
    }

    /// The longest that a timer, a queue or a person is away: a few slots' worth.
    pub(crate) fn long_while(&self) -> TimeDelta {
        TimeDelta::hours(if self.daily { 96 } else { 40 })
    }

    /// A cron line's minutes and hours. Those that a clock change skips or repeats are favoured.
    pub(crate) fn draw_time(&self, dice: &mut Dice) -> String {
        let (minute, hour) = (dice.pick(&[0, 5, 15, 30, 59]), dice.pick(&[0, 1, 2, 2, 9, 21, 23]));
        match self.hours {
            _ if self.daily => format!("{minute} {hour}"),
            NIGHTLY => format!("{}-59/20 {NIGHTLY}", minute % 20),
            DENSE => format!("{}-59/3 {DENSE}", minute % 3),
            hours => format!("{minute} {hours}"),
        }
    }

    pub(crate) fn edition(&self, time: String, holidays: Vec<NaiveDate>) -> Edition {
        let Self { zone, calendar, days, timeout, tasks, .. } = self;
        let off: String = holidays.iter().map(|day| format!(", '{day}'")).collect();
        let head = format!("timezone = '{zone}'\n[calendars.office]\noff = ['12-29..01-03'{off}]");
        let when = format!("schedule = '{time} {days}'\n{calendar}");
        let relay_text = format!("{head}\n[jobs.job]\n{when}\n{}\n", self.job_keys());
        let runner_text = format!(
            "{head}\n[batches.job]\n{when}\nevent_type = 'go'\ntimeout = '{timeout}'\ntasks = [{tasks}]\n"
        );
        let relay = relay::config::Config::from_text(Path::new("relay.toml"), &relay_text);
        relay.problems.check().expect("the relay's file is sound");
        let mut runner = runner::Config::parse(&runner_text).expect("the runner's file is sound");
        Edition {
            relay,
            batch: runner.batches.remove(0),
            time,
            holidays,
            text: format!("{relay_text}\n{runner_text}"),
        }
    }

    fn job_keys(&self) -> String {
        let Self { catch_up, early, .. } = self;
        let guard = format!("{:?}", self.guard).to_lowercase();
        let target = if self.by_workflow_dispatch {
            "workflow = 'job.yml'\nref = 'main'\nslot_input = 'slot'\n\
             inputs = { environment = 'prod', confirm_dml = true }"
        } else {
            "event_type = 'go'"
        };
        let follow = match self.sources {
            Sources::None => "",
            Sources::Record => "follow = { batch = 'job' }",
            Sources::Runs => "follow = { workflow = 'job.yml' }",
            Sources::Both => "follow = { batch = 'job', workflow = 'job.yml' }",
        };
        let yielding = if self.yields() { "yield_to_schedule = 'job.yml'" } else { "" };
        format!(
            "repo = 'acme/batch'\n{target}\nguard = '{guard}'\ncatch_up = '{catch_up}'\n\
             early = '{early}'\n{follow}\n{yielding}"
        )
    }
}
