//! `on:`, which is one event, a list of events, or a mapping of events to their settings.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use shared::schedule::{Cron, Schedule};
use shared::zone::Zone;

#[derive(Clone, Debug, Default)]
pub(super) struct Triggers {
    pub(super) schedule: Vec<CronLine>,
    pub(super) repository_dispatch: Option<Listener>,
    pub(super) workflow_dispatch: Option<Vec<Input>>,
}

/// One entry of `schedule`, as written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CronLine {
    pub(crate) cron: String,
    /// Absent means UTC.
    pub(crate) timezone: Option<String>,
}

impl CronLine {
    /// The instants that the line stands for.
    pub(crate) fn schedule(&self) -> Result<Schedule, String> {
        let zone = self.timezone.as_deref().map_or(Ok(Zone::UTC), str::parse)?;
        Ok(Schedule::every_day(self.cron.parse::<Cron>()?, zone))
    }
}

/// A `repository_dispatch` trigger.
#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Listener {
    /// With none, every dispatch starts the workflow.
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) types: Vec<String>,
}

impl Listener {
    pub(crate) fn takes(&self, event_type: &str) -> bool {
        self.types.is_empty() || self.types.iter().any(|listed| listed == event_type)
    }
}

/// A field of the `workflow_dispatch` form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Input {
    pub(crate) name: String,
    /// Required, and without a default: GitHub refuses a dispatch that leaves it out.
    pub(crate) must_be_given: bool,
}

#[derive(Default, Deserialize)]
struct Form {
    inputs: Option<BTreeMap<String, Option<Field>>>,
}

#[derive(Deserialize)]
struct Field {
    #[serde(default)]
    required: bool,
    default: Option<IgnoredAny>,
}

impl Form {
    fn into_inputs(self) -> Vec<Input> {
        let input = |(name, field): (String, Option<Field>)| Input {
            name,
            must_be_given: field.is_some_and(|field| field.required && field.default.is_none()),
        };
        self.inputs.into_iter().flatten().map(input).collect()
    }
}

impl Triggers {
    fn with_bare(mut self, event: &str) -> Self {
        match event {
            "repository_dispatch" => self.repository_dispatch = Some(Listener::default()),
            "workflow_dispatch" => self.workflow_dispatch = Some(Vec::new()),
            _ => {}
        }
        self
    }
}

// By hand, because an untagged enum would lose the line and the cause of a mistake.
impl<'de> Deserialize<'de> for Triggers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Triggers {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an event, a list of events or a mapping of events")
    }

    fn visit_str<E: de::Error>(self, event: &str) -> Result<Self, E> {
        Ok(self.with_bare(event))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut events: A) -> Result<Self, A::Error> {
        while let Some(event) = events.next_element::<String>()? {
            self = self.with_bare(&event);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut events: A) -> Result<Self, A::Error> {
        while let Some(event) = events.next_key::<String>()? {
            match event.as_str() {
                "schedule" => {
                    self.schedule
                        .extend(events.next_value::<Option<Vec<_>>>()?.unwrap_or_default());
                }
                "repository_dispatch" => {
                    let listener = events.next_value::<Option<Listener>>()?;
                    self.repository_dispatch = Some(listener.unwrap_or_default());
                }
                "workflow_dispatch" => {
                    let form = events.next_value::<Option<Form>>()?;
                    self.workflow_dispatch = Some(form.unwrap_or_default().into_inputs());
                }
                _ => drop(events.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Names;
    impl<'de> Visitor<'de> for Names {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an event type or a list of them")
        }

        fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
            Ok(vec![name.to_owned()])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(names))
        }
    }
    deserializer.deserialize_any(Names)
}
