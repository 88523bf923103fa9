//! Times on the command line.

use std::str::FromStr;

use chrono::NaiveDate;
use shared::cli::Stop;
use shared::text::sanitize;
use shared::time::{Clock, Timestamp, parse_instant};
use shared::zone::Zone;

use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(super) struct Now {
    /// Set the clock, for trying things out; needs a loopback api_url
    #[arg(long, value_name = "T", value_parser = parse_instant)]
    now: Option<Timestamp>,
}

impl Now {
    /// The clock of a command that changes nothing.
    pub(super) fn for_reading(&self) -> Clock {
        Clock::new(self.now)
    }

    /// The clock of a command that may send or write, where a made-up time must not reach GitHub.
    pub(super) fn for_writing(&self, config: &Config) -> Result<Clock, Stop> {
        if self.now.is_some() && !config.api_url.is_loopback() {
            return Err(Stop::bad_input(
                "--now would act on real slots at a made-up time; use it with `tick --dry-run`, or with a loopback `api_url`",
            ));
        }
        Ok(self.for_reading())
    }
}

/// An instant, or a date in a job's zone.
#[derive(Clone, Copy, Debug)]
pub(super) enum When {
    Instant(Timestamp),
    Date(NaiveDate),
}

impl When {
    /// Its first instant.
    pub(super) fn start(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Instant(at) => at,
            Self::Date(date) => zone.start_of(date),
        }
    }

    /// Its last second.
    pub(super) fn end(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Instant(at) => at,
            Self::Date(date) => {
                zone.start_of(date + chrono::Days::new(1)) - chrono::TimeDelta::seconds(1)
            }
        }
    }
}

impl FromStr for When {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let date = text.trim().replace('/', "-").parse::<NaiveDate>().ok();
        match date.filter(|date| parse_instant(&format!("{date}T00:00:00Z")).is_ok()) {
            Some(date) => Ok(Self::Date(date)),
            None => parse_instant(text).map(Self::Instant).map_err(|_| {
                format!(
                    "`{}` is neither a date (2026-07-13) nor an instant (2026-07-13T12:15:00Z)",
                    sanitize(text)
                )
            }),
        }
    }
}
