//! One iCalendar event: its texts, and the days that it covers.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use icalendar::parser::{Component, Property};

use crate::text::sanitize;
use crate::zone::Zone;

/// Some programs end a whole day at 23:59.
const NEARLY_A_DAY: TimeDelta = TimeDelta::minutes(24 * 60 - 1);

/// What is wrong, and the piece of the file's text at which.
pub(super) struct Flaw<'a> {
    pub(super) place: &'a str,
    pub(super) message: String,
}

pub(super) struct Event<'a, 'z> {
    pub(super) component: &'a Component<'a>,
    /// The calendar's own zone, in which a UTC time is read.
    pub(super) zone: Option<&'z Zone>,
}

/// A value of `DTSTART` or the like.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Date(NaiveDate),
    /// By the wall clock of whatever zone is named beside it.
    Local(NaiveDateTime),
    Utc(NaiveDateTime),
}

impl Moment {
    pub(super) fn read(value: &str) -> Option<Self> {
        let value = value.trim().to_ascii_uppercase();
        let time = |text| NaiveDateTime::parse_from_str(text, "%Y%m%dT%H%M%S").ok();
        match value.len() {
            8 => NaiveDate::parse_from_str(&value, "%Y%m%d").ok().map(Self::Date),
            15 => time(&value).map(Self::Local),
            _ => time(value.strip_suffix('Z')?).map(Self::Utc),
        }
    }

    fn wall(self, zone: Option<&Zone>) -> NaiveDateTime {
        match (self, zone) {
            (Self::Date(date), _) => date.into(),
            (Self::Utc(at), Some(zone)) => zone.local(at.and_utc()).naive_local(),
            (Self::Local(at) | Self::Utc(at), _) => at,
        }
    }

    /// The day that it starts. In UTC, a day starts at the midnight of some zone, taken to be
    /// from Hawaii's (-10) to New Zealand's in summer (+13).
    pub(super) fn day(self) -> NaiveDate {
        match self {
            Self::Utc(at) => (at + TimeDelta::hours(13)).date(),
            Self::Date(_) | Self::Local(_) => self.wall(None).date(),
        }
    }
}

impl<'a> Event<'a, '_> {
    pub(super) fn all(
        &self,
        name: &'static str,
    ) -> impl Iterator<Item = &'a Property<'a>> + use<'a> {
        let properties = self.component.properties.iter();
        properties.filter(move |property| property.name.as_str().eq_ignore_ascii_case(name))
    }

    /// A property's value; empty if it is absent.
    pub(super) fn text(&self, name: &'static str) -> &'a str {
        self.all(name).next().map_or("", |property| property.val.as_str().trim())
    }

    pub(super) fn place(&self) -> &'a str {
        self.component.name.as_str()
    }

    /// A flaw at a property, or at the event's start if it has none of that name.
    pub(super) fn flaw(&self, name: &'static str, message: impl Into<String>) -> Flaw<'a> {
        let place = self.all(name).next().map_or(self.place(), |property| property.name.as_str());
        Flaw { place, message: message.into() }
    }

    /// The days listed by every property of this name.
    pub(super) fn dates(&self, name: &'static str) -> Result<Vec<NaiveDate>, Flaw<'a>> {
        Ok(self.moments(name)?.into_iter().map(Moment::day).collect())
    }

    fn moments(&self, name: &'static str) -> Result<Vec<Moment>, Flaw<'a>> {
        let values = self.all(name).flat_map(|property| {
            property.val.as_str().split(',').map(|value| (property.name.as_str(), value))
        });
        let values = values.filter(|(_, value)| !value.trim().is_empty());
        let moment = |(place, value)| {
            Moment::read(value).ok_or_else(|| Flaw {
                place,
                message: format!(
                    "{name} `{}` is not a date; write it like 20261225",
                    sanitize(value)
                ),
            })
        };
        values.map(moment).collect()
    }

    /// The first and last day that it covers; none if it lasts only part of a day.
    pub(super) fn days(&self) -> Result<Option<(NaiveDate, NaiveDate)>, Flaw<'a>> {
        let [start] = self.moments("DTSTART")?[..] else {
            return Err(
                self.flaw("DTSTART", "an event needs one DTSTART; add it, or remove the event")
            );
        };
        let (from, to) = (start.wall(self.zone), self.end(start)?);
        if to < from && !matches!(start, Moment::Date(_)) || to.date() < from.date() {
            return Err(self.flaw("DTEND", "the event ends before it starts; correct it"));
        }
        // The end is exclusive, though some programs give a one-day event its own date as the end.
        let days_to = |end: NaiveDate, first: NaiveDate| Some((first, end.pred_opt()?.max(first)));
        if let Moment::Date(first) = start {
            return Ok(days_to((to + TimeDelta::minutes(1)).date(), first));
        }
        if self.text("X-MICROSOFT-CDO-ALLDAYEVENT").eq_ignore_ascii_case("TRUE") {
            let first = start.day();
            return Ok(days_to(first + (to - from + TimeDelta::hours(12)), first));
        }
        match (to - from >= NEARLY_A_DAY, from.time() == NaiveTime::MIN) {
            (false, _) => Ok(None),
            (true, true) => Ok(days_to((to + TimeDelta::minutes(1)).date(), from.date())),
            (true, false) => Err(self.flaw(
                "DTSTART",
                "this event lasts a day or more but does not start at midnight, so its days off are in \
                 doubt; make it an all-day event, or drop it with `except`",
            )),
        }
    }

    fn end(&self, start: Moment) -> Result<NaiveDateTime, Flaw<'a>> {
        // Beside a date, a time in UTC is only a clumsy way to write a date.
        let zone = self.zone.filter(|_| !matches!(start, Moment::Date(_)));
        let (from, duration) = (start.wall(zone), self.text("DURATION"));
        if let Some(end) = self.moments("DTEND")?.first() {
            return Ok(end.wall(zone));
        } else if duration.is_empty() {
            return Ok(from);
        }
        let length = duration.parse::<jiff::Span>().ok().and_then(|span| {
            let length = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
            from.checked_add_signed(TimeDelta::try_seconds(length.as_secs())?)
        });
        length.ok_or_else(|| {
            self.flaw(
                "DURATION",
                format!("`{}` is not a duration; write it like P1D", sanitize(duration)),
            )
        })
    }
}
