//! Reading the event, from the job or from the command line.

use std::path::Path;

use shared::allowlist::{self, Refusal};
use shared::batch::Batch;
use shared::cli::Stop;
use shared::config::read_text;
use shared::slot::check_name;
use shared::time::{Clock, Timestamp};

use crate::actions::{self, variable};
use crate::config::Config;
use crate::options::Global;
use crate::rules::{self, Event, Request};

/// GitHub caps a webhook's payload at 25 MB.
const MAX_EVENT_BYTES: u64 = 25 * 1024 * 1024;

#[derive(Debug, clap::Args)]
#[group(id = "trigger")]
pub(crate) struct Trigger {
    /// The batch [default: the one that the event points to, or the only one]
    pub(super) batch: Option<String>,
    /// The event's name, in place of GITHUB_EVENT_NAME and GITHUB_EVENT_PATH
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Its client_payload or inputs: JSON, @FILE, or - for standard input
    #[arg(long, requires = "event", value_name = "JSON")]
    payload: Option<String>,
    /// A dispatch's type, or a schedule event's cron line
    #[arg(long, requires = "event", value_name = "TYPE")]
    event_type: Option<String>,
}

/// An event that was refused, and what could be made out of it.
#[derive(Debug)]
pub(super) struct Refused {
    pub(super) stop: Stop,
    pub(super) batch: Option<String>,
    /// Nobody is watching, and a real run may have been meant.
    pub(super) is_a_miss: bool,
}

impl Trigger {
    pub(crate) fn is_from_job(&self) -> bool {
        self.event.is_none()
    }

    pub(super) fn name(&self) -> Option<String> {
        self.event.clone().or_else(|| variable("GITHUB_EVENT_NAME"))
    }

    pub(super) fn event(&self) -> Result<Event, Stop> {
        let name = self.name().ok_or_else(|| {
            Stop::bad_input(
                "there is no event; outside GitHub Actions, give one, as in \
                 --event repository_dispatch --payload '{\"mode\": \"test\"}'",
            )
        })?;
        let read =
            |path: &str| read_text(Path::new(path), MAX_EVENT_BYTES).map_err(Stop::bad_input);
        if self.is_from_job() {
            let path = variable("GITHUB_EVENT_PATH").ok_or_else(|| {
                Stop::bad_input("GITHUB_EVENT_PATH is not set; set it, or use --event")
            })?;
            return Event::from_file(&name, &read(&path)?).map_err(Stop::bad_input);
        }
        let payload = self.payload.as_deref().map(|given| match given.strip_prefix('@') {
            Some(path) => read(path),
            None if given == "-" => read("/dev/stdin"),
            None => Ok(given.to_owned()),
        });
        Event::new(&name, payload.transpose()?.as_deref(), self.event_type.as_deref())
            .map_err(Stop::bad_input)
    }

    /// What the event asks for. It needs no configuration, unless one is named or present.
    pub(crate) fn derive(&self, global: &Global) -> Result<Request, Stop> {
        let now = Clock::new(global.now).now();
        if global.config.is_some() || self.batch.is_some() || global.config_path().exists() {
            return Ok(self
                .request(&global.read_config()?, now)
                .map_err(|refused| refused.stop)?
                .1);
        }
        rules::derive(None, &self.event()?, actions::attempt()?, now).map_err(Stop::bad_input)
    }

    /// The batch that the event means, and what it asks of it.
    pub(super) fn request<'a>(
        &self,
        config: &'a Config,
        now: Timestamp,
    ) -> Result<(&'a Batch, Request), Refused> {
        let attempt = actions::attempt().map_err(|stop| self.refused(stop, config, None, now))?;
        let event = self.event().map_err(|stop| self.refused(stop, config, None, now))?;
        let refused = |why: Refusal| self.refused(Stop::bad_input(why), config, Some(&event), now);
        let batch =
            rules::pick(&config.file, self.batch.as_deref(), &event, now).map_err(refused)?;
        Ok((batch, rules::derive(Some(batch), &event, attempt, now).map_err(refused)?))
    }

    pub(super) fn refused(
        &self,
        stop: Stop,
        config: &Config,
        event: Option<&Event>,
        now: Timestamp,
    ) -> Refused {
        let unknown = Event::Schedule { cron: None };
        let batch =
            rules::pick(&config.file, self.batch.as_deref(), event.unwrap_or(&unknown), now);
        let is_automatic =
            matches!(self.name().as_deref(), Some("schedule" | "repository_dispatch"));
        let is_dry = matches!(event, Some(Event::Dispatch { payload, .. })
            if allowlist::asks_for_dry_run(payload));
        // A mistake can keep the batch out of the configuration; its success must close the Issue.
        let named = self.batch.clone().filter(|name| check_name(name).is_ok());
        Refused {
            stop,
            batch: batch.ok().map(|batch| batch.name.clone()).or(named),
            is_a_miss: is_automatic && !is_dry && actions::attempt() == Ok(1),
        }
    }
}
