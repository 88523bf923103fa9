//! Each place where a workflow treats `schedule` specially: widened, or listed for a person.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use shared::text::sanitize;
use yaml_serde::Value;
use yamlpath::Route;

use super::advice::Objection;
use super::expression::{comparisons, stand_ins_before, widening};
use super::gates::any_entry;
use super::source::{Edit, Scalar, Source};
use crate::github::workflow::{is_guards_job, work_jobs};

/// Far above any real workflow. Each is looked up from the top of the file.
const MAX_VALUES: usize = 500;

/// The event's name, its cron line or its having a payload, as expressions, shells and `github-script` spell them.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?ix) github (?: \. | _ | \[') event_name | (?<variable> \b eventName \b )
          | (?<payload> github \. event \. client_payload (?: [^.\[\w] | $ ) )
          | (?<cron> (?: \bevent (?:'\])? | \bpayload ) (?: \. | \[') schedule \b
                   | \.schedule \b [^\n]{0,80} GITHUB_EVENT_PATH )",
    )
    .expect("a valid regex")
});

static TRIGGER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(schedule|repository_dispatch)\b").expect("a valid regex"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// A plain comparison with `'schedule'`, which `add` widens.
    Comparison,
    /// Any other use of the event's name.
    EventName,
    /// `github.event.schedule`, which no dispatch has.
    CronLine,
    /// A test for `'repository_dispatch'` or for a payload, which the relay's runs will now meet.
    OtherDispatch,
    /// `workflow_run.event`, in a workflow that listens to this one.
    RunsEvent,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Place {
    /// Another file, from the workflow's folder, if it is in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    pub(crate) line: usize,
    pub(crate) kind: Kind,
    pub(crate) text: String,
    /// Whether its value names one of the two triggers, so that it may act on the difference.
    #[serde(skip)]
    pub(super) names_trigger: bool,
}

impl Place {
    /// Why the work would change unseen, if it would.
    pub(super) fn objection(&self) -> Option<Objection> {
        let file = self.file.as_ref().map(|file| format!(" of {file}")).unwrap_or_default();
        let place = format!("`{}`{file}", self.text.trim());
        self.names_trigger.then_some(match self.kind {
            Kind::RunsEvent => Objection::ListenerStops { place },
            Kind::OtherDispatch => Objection::TestsForDispatch { place },
            _ => Objection::ScriptReadsEvent { place },
        })
    }
}

#[derive(Default)]
pub(super) struct Scan {
    pub(super) places: Vec<Place>,
    /// These widen every [`Kind::Comparison`].
    pub(super) edits: Vec<Edit>,
    /// Whether the file gives a variable `eventName` its value by an expression.
    sets_variable: bool,
}

/// `only` is the relay's event types, where the workflow listens for others too.
pub(super) fn scan(source: &Source, only: Option<&[&str]>) -> Result<Scan, String> {
    static OWN_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)\beventName\s*[:=]\s*['"`]?\$\{\{"#).expect("a valid regex")
    });
    let mut scan = Scan { sets_variable: OWN_VARIABLE.is_match(source.text()), ..Scan::default() };
    for (scalar, bare) in scalars(source)? {
        scan.scalar(source, &scalar, bare, only);
    }
    Ok(scan)
}

pub(super) fn reads_cron_line(tree: &Value) -> bool {
    let reads = |_: &str, value: &Value| {
        let text = value.as_str().unwrap_or_default();
        MENTION.captures_iter(text).any(|mention| mention.name("cron").is_some())
    };
    let outside_jobs = tree.as_mapping().into_iter().flatten().filter(|(key, _)| *key != "jobs");
    let mut parts = outside_jobs.map(|(_, value)| value).chain(work_jobs(tree).map(|job| job.keys));
    parts.any(|part| reads("", part) || any_entry(part, &reads))
}

/// Where a workflow that listens to this one asks what started it.
pub(super) fn of_listener(source: &Source) -> Result<Vec<Place>, String> {
    static EVENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)workflow_run(\.|\[')event\b").expect("a valid regex"));
    let place = |(scalar, _): (Scalar, bool)| {
        let at = scalar.offset(EVENT.find(&scalar.text)?.start());
        let triggers = Vec::from_iter(TRIGGER.find_iter(&scalar.text).map(|it| it.as_str()));
        Some(Place {
            file: None,
            line: source.line_number(at),
            kind: Kind::RunsEvent,
            text: sanitize(&source.text()[source.line(at)]),
            names_trigger: !triggers.is_empty() && !triggers.contains(&"repository_dispatch"),
        })
    };
    Ok(scalars_with(source, &EVENT)?.into_iter().filter_map(place).collect())
}

/// Each scalar that mentions the event, and whether it is an expression without `${{ }}`.
pub(super) fn scalars(source: &Source) -> Result<Vec<(Scalar, bool)>, String> {
    scalars_with(source, &MENTION)
}

fn scalars_with(source: &Source, pattern: &Regex) -> Result<Vec<(Scalar, bool)>, String> {
    let routes = mentions(&source.tree, pattern, Route::default(), false);
    if routes.len() > MAX_VALUES {
        return Err(format!(
            "over {MAX_VALUES} of its values name the event; work that out once, under `env`, and try again"
        ));
    }
    // Keyed by where each scalar is, so that one reached through several aliases counts once.
    let mut scalars = BTreeMap::<_, bool>::new();
    for (route, is_condition) in routes {
        let span = source.value(&route)?;
        *scalars.entry((span.start, span.end)).or_default() |= is_condition;
    }
    let scalars = scalars.into_iter();
    Ok(scalars.map(|((start, end), bare)| (Scalar::at(source, start..end), bare)).collect())
}

/// Finds each string with a mention, and whether it is a job's or a step's `if:`.
fn mentions<'a>(
    value: &'a Value,
    pattern: &Regex,
    route: Route<'a>,
    is_condition: bool,
) -> Vec<(Route<'a>, bool)> {
    match value {
        Value::String(text) if pattern.is_match(text) => vec![(route, is_condition)],
        Value::Sequence(items) => {
            let within = |(index, item)| mentions(item, pattern, route.with_key(index), false);
            items.iter().enumerate().flat_map(within).collect()
        }
        Value::Mapping(entries) => {
            let is_job_or_step =
                ["run", "uses", "steps"].iter().any(|key| entries.contains_key(key));
            let named = entries.iter().filter_map(|(key, item)| Some((key.as_str()?, item)));
            let within = |(key, item): (&'a str, _)| {
                mentions(item, pattern, route.with_key(key), is_job_or_step && key == "if")
            };
            named.filter(|(key, _)| !is_guards_job(key)).flat_map(within).collect()
        }
        _ => Vec::new(),
    }
}

impl Scan {
    fn scalar(&mut self, source: &Source, scalar: &Scalar, bare: bool, only: Option<&[&str]>) {
        let comparisons = comparisons(&scalar.text, bare);
        for mention in MENTION.captures_iter(&scalar.text) {
            let at = mention.get_match().start();
            let before = &scalar.text[..at];
            if !stand_ins_before(before.strip_suffix("github.").unwrap_or(before)).is_empty() {
                continue;
            }
            let is_variable = mention.name("variable").is_some() && !before.ends_with("context.");
            if is_variable && self.sets_variable {
                continue;
            }
            let around = comparisons.partition_point(|found| found.range.end <= at);
            let kind = match comparisons.get(around).filter(|found| found.range.contains(&at)) {
                None if mention.name("cron").is_some() => Kind::CronLine,
                None if mention.name("payload").is_some() => Kind::OtherDispatch,
                None => Kind::EventName,
                Some(found) if found.paired => continue,
                Some(found) if found.event == "repository_dispatch" => Kind::OtherDispatch,
                Some(found) if found.event == "schedule" => {
                    self.edits.push(scalar.insert(found.range.start, "("));
                    self.edits.push(scalar.insert(found.range.end, &widening(found.equal, only)));
                    Kind::Comparison
                }
                // Against any third event, the two triggers give the same answer.
                Some(_) => continue,
            };
            let at = scalar.offset(at);
            let line = source.line_number(at);
            let mut on_this_line = self.places.iter().rev().take_while(|place| place.line == line);
            if on_this_line.all(|place| place.kind != kind) {
                self.places.push(Place {
                    file: None,
                    line,
                    kind,
                    names_trigger: (bare && mention.name("payload").is_some())
                        || TRIGGER.is_match(&scalar.text),
                    text: sanitize(&source.text()[source.line(at)]),
                });
            }
        }
    }
}
