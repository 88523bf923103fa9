//! What `derive`, `run`, `begin` and `finish` tell: to the terminal, to later steps, to tasks.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use shared::allowlist::{Mode, Params};
use shared::cli::{print, print_json, table};
use shared::record::{Entry, Environment, TaskState};
use shared::say;
use shared::slot::Slot;

use crate::actions::{self, Console};
use crate::rules::Request;
use crate::tasks::Ran;

/// The decision. Every value has passed the allowlist, so none holds a line break.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Values {
    mode: Mode,
    dry_run: bool,
    pub(crate) real_run: bool,
    automatic: bool,
    environment: Environment,
    target: Option<String>,
    pub(crate) slot: Option<Slot>,
    pub(crate) date: Option<NaiveDate>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    params: BTreeMap<String, String>,
}

impl Values {
    pub(crate) fn of(request: &Request) -> Self {
        let run_slot = request.wanted.run_slot();
        Self {
            mode: request.mode,
            dry_run: request.dry_run,
            real_run: request.is_real(),
            automatic: request.automatic,
            environment: request.environment,
            target: request.target.clone(),
            slot: run_slot.map(|run_slot| run_slot.slot.clone()),
            date: run_slot.and_then(|run_slot| run_slot.date),
            params: request.params.clone(),
        }
    }

    /// The slot as the record has it, which a re-run or a recovery does not know before.
    pub(crate) fn adopt(&mut self, entry: &Entry) {
        (self.slot, self.date) = (Some(entry.slot.clone()), Some(entry.date));
        self.params.extend(entry.params.clone());
    }

    /// The `BATCH_` variables.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        fn text(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        let own = [
            ("BATCH_MODE", self.mode.to_string()),
            ("BATCH_DRY_RUN", self.dry_run.to_string()),
            ("BATCH_REAL_RUN", self.real_run.to_string()),
            ("BATCH_AUTOMATIC", self.automatic.to_string()),
            ("BATCH_ENVIRONMENT", self.environment.to_string()),
            ("BATCH_TARGET", text(self.target.as_ref())),
            ("BATCH_SLOT", text(self.slot.as_ref())),
            ("BATCH_DATE", text(self.date)),
        ];
        let params =
            self.params.iter().map(|(name, value)| (Params::variable(name), value.clone()));
        own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(params).collect()
    }

    /// `key=value` lines, as `GITHUB_OUTPUT` takes them.
    pub(crate) fn lines(&self) -> String {
        let line = |(name, value): (String, String)| {
            format!("{}={value}\n", name.trim_start_matches("BATCH_").to_lowercase())
        };
        self.variables().into_iter().map(line).collect()
    }
}

/// How a command ended, as a word for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Succeeded,
    Failed,
    Cancelled,
    /// From `begin`: the steps may go ahead.
    Claimed,
    DryRun,
    Duplicate,
    TurnedAway,
    /// By a person, with `relay skip`.
    Skipped,
    NothingToDo,
}

#[derive(Debug, Serialize)]
pub(crate) struct TaskReport {
    pub(crate) name: String,
    pub(crate) state: TaskState,
    /// 0 if this run did not start it.
    tries: u32,
    seconds: f64,
    exit_code: Option<i32>,
    pub(crate) reason: Option<String>,
}

impl TaskReport {
    pub(crate) fn new(name: &str, state: TaskState, ran: Option<&Ran>) -> Self {
        let trouble = ran.and_then(|ran| ran.outcome.trouble());
        Self {
            name: name.to_owned(),
            state,
            tries: ran.map_or(0, |ran| ran.tries),
            seconds: ran.map_or(0.0, |ran| ran.took.as_millis() as f64 / 1000.0),
            exit_code: trouble.and_then(|trouble| trouble.exit_code),
            reason: trouble.map(|trouble| trouble.reason.clone()),
        }
    }

    fn row(&self, dry_run: bool) -> [String; 4] {
        let note = match (&self.reason, self.tries, self.state) {
            (Some(reason), ..) => reason,
            (None, 0, TaskState::Interrupted | TaskState::TimedOut) => {
                "check what it wrote, then use mode = recovery"
            }
            (None, 0, TaskState::Succeeded | TaskState::Empty | TaskState::Failed) => {
                "in an earlier run"
            }
            _ => "",
        };
        let time = if self.tries == 0 { String::new() } else { format!("{:.1}s", self.seconds) };
        let state = match self.state {
            TaskState::Succeeded if dry_run => "dry run passed".to_owned(),
            state => state.to_string(),
        };
        [self.name.clone(), state, time, note.to_owned()]
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) batch: String,
    #[serde(flatten)]
    pub(crate) values: Values,
    pub(crate) outcome: Ending,
    /// One line for people.
    pub(crate) message: String,
    pub(crate) tasks: Vec<TaskReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) next_step: Option<String>,
}

impl Report {
    /// Gives later steps the values and the outcome.
    pub(crate) fn write_outputs(&self) -> anyhow::Result<()> {
        let outcome = serde_json::to_value(self.outcome)?;
        let outcome = outcome.as_str().unwrap_or_default();
        actions::append("GITHUB_OUTPUT", &format!("{}outcome={outcome}\n", self.values.lines()))
    }

    /// As JSON or as a table; and in the job's summary.
    pub(crate) fn show(&self, console: Console) -> anyhow::Result<()> {
        let text = self.summarise(console);
        let is_told = self.annotate(console);
        if console.json {
            return print_json(self);
        }
        if !is_told {
            say!("{text}");
        }
        Ok(())
    }

    /// The same, where standard output is `key=value` lines.
    pub(crate) fn show_values(&self, console: Console) -> anyhow::Result<()> {
        let text = self.summarise(console);
        if !self.annotate(console) {
            tracing::info!("{text}");
        }
        if console.json {
            return print_json(self);
        }
        print(self.values.lines());
        Ok(())
    }

    /// A run that was sent away ends green, so its page must say so. False if nothing was said.
    fn annotate(&self, console: Console) -> bool {
        let level = match self.outcome {
            Ending::Duplicate | Ending::Skipped => "notice",
            Ending::TurnedAway => "warning",
            _ => return false,
        };
        console.annotate(level, &self.message);
        actions::in_actions()
    }

    fn summarise(&self, console: Console) -> String {
        let mut text = actions::inert(&self.message);
        if !self.tasks.is_empty() {
            let rows = self.tasks.iter().map(|task| task.row(self.values.dry_run));
            text = format!("{}\n{text}", table(["TASK", "STATE", "TIME", "NOTE"], rows));
        }
        text.extend(self.next_step.iter().map(|step| format!("\n{step}")));
        let markdown = format!("### Batch `{}`\n\n{}\n", self.batch, actions::code_block(&text));
        if let Err(error) = actions::append("GITHUB_STEP_SUMMARY", &markdown) {
            console.warning(format_args!("{error:#}"));
        }
        text
    }
}
