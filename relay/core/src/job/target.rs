//! What a job sends, and GitHub's limits on it.

use std::collections::BTreeMap;
use std::fmt;

use model::github::{Repo, encode};
use model::payload::{Envelope, RELAY_KEY};
use model::record::Environment;
use model::slot::Slot;
use model::text::sanitize;
use model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const MAX_EVENT_TYPE_CHARS: usize = 100;
const MAX_PAYLOAD_KEYS: usize = 10;
const MAX_INPUTS: usize = 25;
/// Both a `client_payload` and a set of `inputs` must stay under 64 KB.
const MAX_BYTES: usize = 65_535;

/// A workflow's file name, such as `daily.yml`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct WorkflowFile(String);

impl WorkflowFile {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for WorkflowFile {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let name = path.trim().trim_start_matches(".github/workflows/");
        let is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
        if is_yaml && !name.contains(|c: char| c == '/' || c.is_control()) {
            return Ok(Self(name.to_owned()));
        }
        Err(format!(
            "`{}` is not a workflow's file name; write it like \"daily.yml\"",
            sanitize(&path)
        ))
    }
}

impl fmt::Display for WorkflowFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As configured.
    Real,
    /// With `mode = "test"`, which the runner takes as a dry run.
    Test,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// `repository_dispatch`. The payload is the user's own, and is passed on unread.
    Event { event_type: String, payload: Map<String, Value> },
    /// `workflow_dispatch`
    Workflow {
        file: WorkflowFile,
        git_ref: String,
        inputs: BTreeMap<String, String>,
        slot_input: Option<String>,
    },
}

impl Target {
    pub fn path(&self, repo: &Repo) -> String {
        match self {
            Self::Event { .. } => format!("/repos/{repo}/dispatches"),
            Self::Workflow { file, .. } => {
                format!("/repos/{repo}/actions/workflows/{}/dispatches", encode(&file.0))
            }
        }
    }

    /// The request's body for a real slot.
    pub fn body(&self, envelope: &Envelope) -> Value {
        self.body_in(Mode::Real, envelope)
    }

    /// The request's body with no slot added.
    pub fn bare_body(&self) -> Value {
        match self {
            Self::Event { event_type, payload } => {
                json!({ "event_type": event_type, "client_payload": payload })
            }
            Self::Workflow { git_ref, inputs, .. } => json!({ "ref": git_ref, "inputs": inputs }),
        }
    }

    pub fn body_in(&self, mode: Mode, envelope: &Envelope) -> Value {
        let test = (mode == Mode::Test).then(|| ("mode".to_owned(), "test".to_owned()));
        match self {
            Self::Event { event_type, payload } => {
                let mut payload = payload.clone();
                payload.extend(test.map(|(key, value)| (key, value.into())));
                payload.insert(RELAY_KEY.to_owned(), json!(envelope));
                json!({ "event_type": event_type, "client_payload": payload })
            }
            Self::Workflow { git_ref, inputs, slot_input, .. } => {
                let mut inputs = inputs.clone();
                inputs.extend(test);
                inputs.extend(slot_input.clone().map(|name| (name, envelope.slot.to_string())));
                json!({ "ref": git_ref, "inputs": inputs })
            }
        }
    }

    /// Whether the job itself asks for dry runs, so that one is no cause for alarm.
    pub fn asks_for_dry_run(&self) -> bool {
        let says = |key: &str, word: &str| match self {
            Self::Event { payload, .. } => {
                payload.get(key).is_some_and(|value| plain(value).as_deref() == Some(word))
            }
            Self::Workflow { inputs, .. } => inputs.get(key).is_some_and(|value| value == word),
        };
        says("mode", "test") || says("dry_run", "true")
    }

    /// The values that it sends, among which are those for the batch's `params`.
    pub fn params(&self) -> BTreeMap<String, String> {
        match self {
            Self::Event { payload, .. } => payload
                .iter()
                .filter_map(|(key, value)| Some((key.clone(), plain(value)?)))
                .collect(),
            Self::Workflow { inputs, .. } => inputs.clone(),
        }
    }

    /// Which of the batch's records the runner will write.
    pub fn environment(&self) -> Environment {
        match self {
            Self::Workflow { inputs, .. }
                if inputs.get("environment").is_none_or(|name| name != "prod") =>
            {
                Environment::Dev
            }
            _ => Environment::Prod,
        }
    }

    /// What GitHub would refuse, as pairs of a key and a message.
    pub fn over_limits(&self, job: &str) -> Vec<(&'static str, String)> {
        let at = Timestamp::UNIX_EPOCH;
        let envelope = Envelope {
            date: Some(at.date_naive()),
            next: Some(at),
            attempt: Some(99),
            ..Slot::new(job, at).into()
        };
        let mut found = Vec::new();
        let (key, bytes) = match self {
            Self::Event { event_type, payload } => {
                if !(1..=MAX_EVENT_TYPE_CHARS).contains(&event_type.chars().count()) {
                    found.push((
                        "event_type",
                        format!("GitHub takes 1 to {MAX_EVENT_TYPE_CHARS} characters here"),
                    ));
                }
                if payload.contains_key(RELAY_KEY) {
                    found.push((
                        "payload",
                        format!("the key `{RELAY_KEY}` is the relay's own; rename yours"),
                    ));
                } else if payload.len() >= MAX_PAYLOAD_KEYS {
                    let count = payload.len();
                    found.push((
                        "payload",
                        format!(
                            "{count} keys and the relay's own are over GitHub's limit of {MAX_PAYLOAD_KEYS}; \
                             nest some in a table"
                        ),
                    ));
                }
                (
                    "payload",
                    json_bytes(payload)
                        + json_bytes(&envelope)
                        + format!("\"{RELAY_KEY}\":,").len(),
                )
            }
            Self::Workflow { inputs, slot_input, .. } => {
                if slot_input.as_ref().is_some_and(|name| inputs.contains_key(name)) {
                    found.push((
                        "slot_input",
                        "`inputs` sets this name too; take it out there".to_owned(),
                    ));
                }
                let count = inputs.len() + usize::from(slot_input.is_some());
                if count > MAX_INPUTS {
                    found.push((
                        "inputs",
                        format!(
                            "{count} inputs are over GitHub's limit of {MAX_INPUTS}; drop some"
                        ),
                    ));
                }
                ("inputs", json_bytes(&self.body(&envelope)["inputs"]))
            }
        };
        if bytes > MAX_BYTES {
            found.push((
                key,
                format!(
                    "with the slot this is {bytes} bytes, over GitHub's limit of 64 KB; send less"
                ),
            ));
        }
        found
    }
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}

/// A string, number or boolean as text, which is how GitHub holds every input.
pub fn plain(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}
