//! What started this run, and who the run is.

use serde::Deserialize;
use serde_json::value::RawValue;
use shared::allowlist::{Fields, Refusal};
use shared::record::Holder;
use shared::schedule::Cron;
use shared::text::{sanitize, suggest};

const NAMES: [&str; 3] = ["schedule", "repository_dispatch", "workflow_dispatch"];

#[derive(Clone, Debug)]
pub enum Event {
    Schedule { cron: Option<Cron> },
    Dispatch { event_type: Option<String>, payload: Fields },
    Manual { inputs: Fields },
}

impl Event {
    /// An event from its parts: `payload` is the `client_payload` or the `inputs` as JSON, and
    /// `event_type` is a dispatch's type or a `schedule` event's cron line.
    pub fn new(
        name: &str,
        payload: Option<&str>,
        event_type: Option<&str>,
    ) -> Result<Self, Refusal> {
        let fields = || Fields::parse(payload.unwrap_or("null"));
        match name {
            "schedule" => {
                if let Some(key) = fields()?.keys().next() {
                    let key = sanitize(key);
                    let message = format!("a `schedule` event has no payload; remove `{key}`");
                    return Err(Refusal::new("unknown_key", message));
                }
                let cron = event_type.map(str::parse).transpose().map_err(|why| {
                    Refusal::new("bad_event", format!("the event's cron line: {why}"))
                })?;
                Ok(Self::Schedule { cron })
            }
            "repository_dispatch" => {
                Ok(Self::Dispatch { event_type: event_type.map(str::to_owned), payload: fields()? })
            }
            "workflow_dispatch" => Ok(Self::Manual { inputs: fields()? }),
            _ => Err(Refusal::new(
                "unknown_event",
                format!("the event `{}` starts no batch; {}", sanitize(name), suggest(name, NAMES)),
            )),
        }
    }

    /// An event from the file that `GITHUB_EVENT_PATH` names.
    pub(crate) fn from_file(name: &str, json: &str) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct File<'a> {
            action: Option<String>,
            schedule: Option<String>,
            #[serde(borrow)]
            client_payload: Option<&'a RawValue>,
            #[serde(borrow)]
            inputs: Option<&'a RawValue>,
        }
        let file: File = serde_json::from_str(json).map_err(|error| {
            let why = sanitize(&error.to_string());
            Refusal::new("bad_event", format!("GITHUB_EVENT_PATH does not hold an event: {why}"))
        })?;
        let (payload, event_type) = match name {
            "schedule" => (None, file.schedule),
            "repository_dispatch" => (file.client_payload, file.action),
            _ => (file.inputs, None),
        };
        Self::new(name, payload.map(RawValue::get), event_type.as_deref())
    }

    pub fn is_automatic(&self) -> bool {
        !matches!(self, Self::Manual { .. })
    }
}

/// One process of the runner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// `GITHUB_RUN_ID`, which a re-run keeps.
    pub id: Option<String>,
    /// `GITHUB_RUN_ATTEMPT`, from 1.
    pub attempt: u32,
    pub url: Option<String>,
    /// Different for every process.
    pub token: String,
}

impl Run {
    pub(crate) fn is_rerun(&self) -> bool {
        self.attempt > 1
    }

    /// Whether `holder` is this attempt of this run, though perhaps another process of it.
    pub(super) fn is_attempt_of(&self, holder: &Holder) -> bool {
        self.id.is_some() && holder.run_id == self.id && holder.attempt == self.attempt
    }
}
