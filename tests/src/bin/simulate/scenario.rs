//! What a seed configures, written as the two files that a user would write.

use std::collections::BTreeSet;
use std::path::Path;

use chrono::{Datelike, NaiveDate, TimeDelta, Weekday};
use relay::config::{Guard, Job};
use runner::rules::Batch;

use crate::dice::Dice;
use crate::sabotage::Sabotage;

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
/// The hours that two jobs can share out, or of which a batch can lack the second.
const TWICE: &str = "9,21";

/// The values of the batch's one param. The first is the default.
const REGIONS: [&str; 2] = ["east", "west"];

const CALENDARS: [&str; 7] = [
    "",
    "",
    "calendar = 'office'",
    "calendar = 'JP'",
    "calendar = 'office'\non_day_off = 'next'",
    "calendar = 'office'\non_day_off = 'previous'",
    "calendar = 'office'\non_day_off = 'previous'\noffset = 1",
];

/// With none, the workflow has steps of its own, between `begin` and `finish`.
const TASKS: [&str; 6] = [
    "",
    "{ name = 'post', run = 'x' }",
    "{ name = 'fetch', run = 'x', idempotent = true, retries = 2, timeout = '5m' }, \
     { name = 'post', run = 'x', needs = ['fetch'] }",
    "{ name = 'post', run = 'x', retries = 1, timeout = '5m' }, { name = 'bill', run = 'x' }, \
     { name = 'mail', run = 'x', optional = true }",
    "{ name = 'post', run = 'x', incremental = true, since = '1d', retries = 1 }",
    "{ name = 'fetch', run = 'x', idempotent = true, incremental = true }, \
     { name = 'post', run = 'x', needs = ['fetch'] }",
];

/// A second job that sends the same batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Twin {
    None,
    OtherRegion,
    OtherHour,
}

/// The stretch of time in which the job has one slot, if it has one time of day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Period {
    Day,
    Week,
    Month,
}

impl Period {
    pub(crate) fn first_day(self, date: NaiveDate) -> NaiveDate {
        match self {
            Self::Day => date,
            Self::Week => date.week(Weekday::Mon).first_day(),
            Self::Month => date - TimeDelta::days(date.day0().into()),
        }
    }
}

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
    pub(crate) twin: Twin,
    /// The batch's schedule has only the first of the day's two slots.
    pub(crate) narrow_batch: bool,
    pub(crate) period: Period,
    /// One time of day, so that a date has one slot; else every hour, or more often.
    pub(crate) daily: bool,
    /// The timer fires once a day instead of every minute.
    pub(crate) daily_timer: bool,
    /// The workflow still has its `schedule`. Without claims, the job yields to it.
    pub(crate) schedule_on: bool,
    pub(crate) by_workflow_dispatch: bool,
    zone: &'static str,
    pub(crate) calendar: &'static str,
    /// The cron line's hours where there are several, and its days.
    hours: &'static str,
    days: &'static str,
    catch_up: &'static str,
    early: &'static str,
    keep_open: &'static str,
    rerun: u32,
    /// What the first job sends, if anything.
    region: Option<&'static str>,
    timeout: &'static str,
    tasks: &'static str,
}

/// What people edit.
#[derive(Clone, Debug)]
pub(crate) struct Timetable {
    /// The cron line's minutes and hours, and the rest of it.
    pub(crate) time: String,
    pub(crate) days: &'static str,
    pub(crate) closures: BTreeSet<NaiveDate>,
}

/// Both files as they stand between two edits.
pub(crate) struct Edition {
    pub(crate) relay: relay::config::Config,
    pub(crate) batch: Batch,
    pub(crate) timetable: Timetable,
    pub(crate) text: String,
}

impl Edition {
    pub(crate) fn job(&self, index: usize) -> &Job {
        &self.relay.jobs[index]
    }
}

/// The region that a job's slots are for.
pub(crate) fn region_of(job: &Job) -> String {
    job.target.params().remove("region").unwrap_or_else(|| REGIONS[0].to_owned())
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
        let sources: &[_] = if claims {
            &[Sources::None, Record, Runs, Both, Both]
        } else {
            &[Sources::None, Runs]
        };
        let sources = dice.pick(sources);
        // Only the record can tell one job's work from another's.
        let has_record = matches!(sources, Record | Both);
        let hours = dice.pick(&["*", "*", "*/6", TWICE, TWICE, NIGHTLY, DENSE]);
        let is_twice = has_record && !daily && hours == TWICE;
        let twin = match dice.below(4) {
            0 if has_record => Twin::OtherRegion,
            1 | 2 if is_twice => Twin::OtherHour,
            _ => Twin::None,
        };
        let period = dice.pick(&[Period::Day, Period::Day, Period::Week, Period::Month]);
        Self {
            guard,
            sources,
            twin,
            narrow_batch: is_twice && dice.one_in(2),
            period: if daily { period } else { Period::Day },
            keep_open: dice.pick(&["", "", "", "keep_open = true", "keep_open = false"]),
            rerun: if has_record { dice.pick(&[0, 0, 1, 3]) } else { 0 },
            region: (has_record && dice.one_in(2)).then(|| dice.pick(&REGIONS)),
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

    /// Ample for the longest wrong clock, the three days for which a failed slot is still looked
    /// at, and a few slots, of which a calendar can drop several in a row.
    pub(crate) fn time_to_settle(&self) -> TimeDelta {
        TimeDelta::days(if self.period == Period::Day { 30 } else { 300 })
    }

    pub(crate) fn draw_days(&self, dice: &mut Dice) -> &'static str {
        match self.period {
            Period::Day => self.days,
            Period::Week => dice.pick(&["* * 1", "* * 3", "* * 5"]),
            Period::Month => dice.pick(&["1 * *", "10 * *", "20 * *", "25 * *", "L * *"]),
        }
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

    pub(crate) fn edition(&self, timetable: Timetable, sabotage: Option<Sabotage>) -> Edition {
        let Self { zone, calendar, timeout, tasks, region, .. } = *self;
        let Timetable { time, days, closures } = &timetable;
        let off: String = closures.iter().map(|day| format!(", '{day}'")).collect();
        let head = format!("timezone = '{zone}'\n[calendars.office]\noff = ['12-29..01-03'{off}]");
        let when =
            |hours| format!("schedule = '{} {days}'\n{calendar}", time.replace(TWICE, hours));
        let job = |name, hours, region| {
            format!("[jobs.{name}]\n{}\n{}\n", when(hours), self.job_keys(region))
        };
        let other_region = REGIONS[usize::from(region != Some(REGIONS[1]))];
        let jobs = match self.twin {
            Twin::None => job("job", TWICE, region),
            Twin::OtherRegion => {
                job("job", TWICE, region) + &job("twin", TWICE, Some(other_region))
            }
            Twin::OtherHour => job("job", "9", region) + &job("twin", "21", region),
        };
        let relay_text = format!("{head}\n{jobs}");
        let runner_text = format!(
            "{head}\n[batches.job]\n{}\nevent_type = 'go'\ntimeout = '{timeout}'\n\
             params = {{ region = {REGIONS:?} }}\ntasks = [{tasks}]\n",
            when(if self.narrow_batch { "9" } else { TWICE })
        );
        let mut relay = relay::config::Config::from_text(Path::new("relay.toml"), &relay_text);
        relay.problems.check().expect("the relay's file is sound");
        for job in &mut relay.jobs {
            job.is_alone_on_its_dates |= sabotage == Some(Sabotage::AnyClaimOfDate);
        }
        let mut runner = runner::Config::parse(&runner_text).expect("the runner's file is sound");
        let batch = runner.batches.remove(0);
        let batch = if tasks.is_empty() { batch.as_steps() } else { batch };
        Edition { relay, batch, timetable, text: format!("{relay_text}\n{runner_text}") }
    }

    fn job_keys(&self, region: Option<&str>) -> String {
        let Self { catch_up, early, keep_open, rerun, .. } = self;
        let guard = format!("{:?}", self.guard).to_lowercase();
        let (target, params) = if self.by_workflow_dispatch {
            let target = "workflow = 'job.yml'\nref = 'main'\nslot_input = 'slot'\n\
                          inputs.environment = 'prod'\ninputs.confirm_dml = true";
            (target, "inputs")
        } else {
            ("event_type = 'go'", "payload")
        };
        let region = region.map(|it| format!("{params}.region = '{it}'")).unwrap_or_default();
        let follow = match self.sources {
            Sources::None => "",
            Sources::Record => "follow = { batch = 'job' }",
            Sources::Runs => "follow = { workflow = 'job.yml' }",
            Sources::Both => "follow = { batch = 'job', workflow = 'job.yml' }",
        };
        let yielding = if self.yields() { "yield_to_schedule = 'job.yml'" } else { "" };
        format!(
            "repo = 'acme/batch'\n{target}\n{region}\nguard = '{guard}'\ncatch_up = '{catch_up}'\n\
             early = '{early}'\n{keep_open}\nrerun = {rerun}\n{follow}\n{yielding}"
        )
    }
}
