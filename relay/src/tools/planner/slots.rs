//! The coming slots of some jobs.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate, TimeDelta};
use shared::calendar::Day;
use shared::cli::Stop;
use shared::schedule::Due;
use shared::time::Timestamp;

use super::months;
use crate::config::Job;
use crate::engine::When;

const LISTED_SLOTS: u32 = 5;
/// A calendar program is given a year, unless that is more slots than anyone would look at.
const EXPORTED_SLOTS: u32 = 1000;
const EXPORTED_SPAN: TimeDelta = TimeDelta::days(366);
const DRAWN_MONTHS: u32 = 3;
const MAX_MONTHS: u32 = 120;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A job, or a glob in quotes, such as 'acme.billing-*'. The default is every job
    pub(crate) job: Option<String>,
    /// List the slots strictly after this instant, or from this local date [default: now]
    #[arg(long, value_name = "T")]
    from: Option<When>,
    /// How many slots of each job [default: 5; with --ics, those of a year, up to 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: Option<u32>,
    /// Draw months, with run days, days off and shifts marked
    #[arg(long, conflicts_with = "ics")]
    pub(crate) calendar: bool,
    /// How many months to draw [default: 3, or as many as --count slots take]
    #[arg(long, value_name = "N", requires = "calendar", conflicts_with = "count",
          value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_MONTHS)))]
    months: Option<u32>,
    /// Print an iCalendar file, for a calendar program to import
    #[arg(long)]
    pub(crate) ics: bool,
}

impl Args {
    /// The instant that the slots come strictly after.
    fn start(&self, job: &Job, now: Timestamp) -> Timestamp {
        match self.from {
            None => now,
            Some(When::Instant(at)) => at,
            Some(date) => date.start(job.zone()) - TimeDelta::seconds(1),
        }
    }

    fn first_day(&self, job: &Job, now: Timestamp) -> NaiveDate {
        job.zone().date(self.from.map_or(now, |from| from.start(job.zone())))
    }

    /// Every job's slots in order. A list cut short by the end of a calendar's data is a warning,
    /// or an error if that leaves nothing to show.
    pub(crate) fn slots<'a>(
        &self,
        jobs: &'a [Job],
        now: Timestamp,
    ) -> Result<Vec<(&'a Job, Due)>, Stop> {
        let count = self.count.unwrap_or(if self.ics { EXPORTED_SLOTS } else { LISTED_SLOTS });
        let (mut slots, mut held) = (Vec::new(), Vec::new());
        for job in jobs {
            let start = self.start(job, now);
            let end = (self.ics && self.count.is_none()).then(|| start + EXPORTED_SPAN);
            for due in job.schedule.after(start).take(count as usize) {
                match due {
                    Ok(due) if end.is_some_and(|end| due.at > end) => break,
                    Ok(due) => slots.push((job, due)),
                    Err(why) => {
                        held.push(format!("further slots of `{}` are held: {why}", job.name))
                    }
                }
            }
        }
        if slots.is_empty() && !held.is_empty() {
            return Err(Stop::bad_input(held.join("\n")));
        }
        held.iter().for_each(|warning| tracing::warn!("{warning}"));
        slots.sort_by_key(|(_, due)| due.at);
        Ok(slots)
    }

    pub(crate) fn draw(&self, job: &Job, now: Timestamp) -> String {
        let first = self.first_day(job, now);
        let for_count = || {
            let slots = job.schedule.after(self.start(job, now)).take(self.count? as usize);
            let index = |date: NaiveDate| date.year_ce().1 * 12 + date.month();
            Some(index(slots.flatten().last()?.date).saturating_sub(index(first)) + 1)
        };
        let count = self.months.or_else(for_count).unwrap_or(DRAWN_MONTHS).min(MAX_MONTHS);
        months::draw(&job.schedule, first, count)
    }

    /// A slot that an estimated holiday drops has no row to carry the mark.
    pub(crate) fn estimated_days_off(&self, slots: &[(&Job, Due)], now: Timestamp) -> Vec<String> {
        let mut notes = Vec::new();
        let last_slots: BTreeMap<&str, _> =
            slots.iter().map(|slot| (slot.0.name.as_str(), slot)).collect();
        for (name, (job, last)) in last_slots {
            let days = self.first_day(job, now).iter_days().take_while(|day| *day <= last.date);
            for day in days.filter(|day| job.schedule.rule().names(*day)) {
                if let Day::Off(reason) = job.schedule.day(day)
                    && reason.estimated
                {
                    notes.push(format!("For {name}, {day} is a day off: {reason}."));
                }
            }
        }
        notes
    }
}
