//! `calendar = "relay:NAME"`: days off that only the relay knows.

use crate::schedule::{Invalid, Rule, Schedule};
use crate::slot::check_name;

/// A batch's use of one of the relay's calendars. The runner then has only the cron line, which
/// tells the times of day but not the days.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelayCalendar {
    /// Its name in `relay.toml`.
    pub name: String,
    /// Whether a slot can fall on a day that the cron line does not name.
    pub shifts: bool,
}

impl RelayCalendar {
    /// The one that the rule names, if any.
    pub fn of(rule: &Rule) -> Option<Self> {
        let name = rule.calendar.as_deref()?.strip_prefix("relay:")?.to_owned();
        Some(Self { name, shifts: rule.moves() })
    }

    /// What the runner knows of `rule`, once all that can be checked without the calendar has been.
    pub(super) fn line(&self, rule: Rule) -> Result<Schedule, Invalid> {
        check_name(&self.name).map_err(|message| Invalid { key: "calendar", message })?;
        Ok(Schedule::new(rule, None)?.rule().line())
    }
}
