//! Times on the command line.

use std::sync::Arc;

use shared::cli::Stop;
use shared::time::{Clock, Timestamp, parse_instant};

use crate::config::{Config, Job};
use crate::engine::control::Control;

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

    /// The clock of a command that may send or write.
    pub(super) fn for_writing(&self, config: &Config) -> Result<Clock, Stop> {
        config.clock(self.now)
    }

    /// The job, as steered by whoever runs this command.
    pub(super) fn control<'a>(
        &self,
        config: &'a Arc<Config>,
        job: &str,
    ) -> Result<Control<'a>, Stop> {
        self.steering(config, config.job(job)?)
    }

    pub(super) fn steering<'a>(
        &self,
        config: &'a Arc<Config>,
        job: &'a Job,
    ) -> Result<Control<'a>, Stop> {
        let user = ["SUDO_USER", "USER"].into_iter().find_map(|name| std::env::var(name).ok());
        Ok(Control { config, job, clock: self.for_writing(config)?, user, force: false })
    }
}
