//! Running tasks: their environment and their tries.

mod fence;
mod output;
mod process;

use std::collections::BTreeMap;
use std::time::Duration;

use shared::batch::{Batch, Command, Task, Value};
use shared::cli::Stop;
use shared::secret::{ReadSecret, SecretSource};
use shared::time::{Span, iso};
use tokio::time::{Instant, sleep, sleep_until};

use crate::actions::{Console, base};
use crate::cancellation;
use crate::config::Config;
use crate::rules::{Assignment, Halt, Outcome, Trouble, Window};

/// Through these a task could set the step's outputs, or the variables of later steps.
const JOB_FILES: [&str; 5] =
    ["GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"];
/// Set for each task that has a window, and never inherited by one that has none.
const WINDOW: [&str; 2] = ["BATCH_SINCE", "BATCH_UNTIL"];

/// How a task ended, after all its tries.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) outcome: Outcome,
    pub(crate) tries: u32,
    pub(crate) took: Duration,
}

/// What the tasks of one run share.
pub(crate) struct Executor {
    console: Console,
    deadline: Instant,
    withheld: Vec<String>,
    /// Each task's own variables, by task.
    own: BTreeMap<String, Vec<(String, String)>>,
    /// The `BATCH_` variables.
    pub(crate) variables: Vec<(String, String)>,
}

impl Executor {
    /// Reads every secret that a task asks for, so that a missing one stops the run before its
    /// claim. The batch's time starts here.
    pub(crate) fn open(
        config: &Config,
        batch: &Batch,
        dry_run: bool,
        console: Console,
    ) -> Result<Self, Stop> {
        let mut withheld: Vec<String> =
            JOB_FILES.into_iter().chain(WINDOW).map(Into::into).collect();
        for source in config.secret_sources() {
            // Once read, it is masked in whatever is kept of a task's output.
            let _ = source.read(base());
            if let SecretSource::Env(name) = source {
                withheld.push(name);
            }
        }
        let tasks = batch.tasks.iter().filter(|task| !dry_run || task.dry_run.is_some());
        let own = tasks.map(|task| Ok((task.name.clone(), own_variables(task)?)));
        Ok(Self {
            console,
            own: own.collect::<Result<_, Stop>>()?,
            deadline: Instant::now() + Span(batch.timeout).to_std(),
            withheld,
            variables: Vec::new(),
        })
    }

    /// Why no further task may start, if none may.
    pub(crate) async fn halt(&self) -> Option<Halt> {
        if cancellation::has_come().await {
            return Some(Halt::Cancelled);
        }
        (Instant::now() >= self.deadline).then_some(Halt::Failed)
    }

    /// The one way to run a task's real command.
    pub(crate) async fn perform(&self, assignment: &Assignment<'_>) -> Ran {
        self.with_retries(assignment.task, &assignment.task.run, assignment.window).await
    }

    /// Runs a task's `dry_run` command, if it has one.
    pub(crate) async fn dry_run(&self, task: &Task, window: Option<Window>) -> Option<Ran> {
        Some(self.with_retries(task, task.dry_run.as_ref()?, window).await)
    }

    async fn with_retries(&self, task: &Task, command: &Command, window: Option<Window>) -> Ran {
        let (start, mut tries) = (Instant::now(), 0);
        loop {
            tries += 1;
            tracing::info!(task = task.name, "starting");
            let mut process = self.command(task, command, window);
            process.env("BATCH_TASK", &task.name).env("BATCH_TRY", tries.to_string());
            let outcome = process::run(process, task, self.deadline, self.console).await;
            if let Some(wait) = outcome.retry_after(task, tries).map(Span)
                && self.halt().await.is_none()
            {
                let reason = outcome.trouble().map(|trouble| trouble.reason.as_str());
                tracing::warn!(task = task.name, reason, "trying again in {wait}");
                tokio::select! {
                    () = sleep(wait.to_std()) => {}
                    () = sleep_until(self.deadline) => {}
                    () = cancellation::wait() => {}
                }
                if self.halt().await.is_none() {
                    continue;
                }
            }
            return Ran { outcome: counted(outcome, tries), tries, took: start.elapsed() };
        }
    }

    fn command(
        &self,
        task: &Task,
        command: &Command,
        window: Option<Window>,
    ) -> tokio::process::Command {
        let words = match command {
            // TOML keeps the CRs of a file saved on Windows, and `sh` takes them for part of a word.
            Command::Shell(line) => {
                &vec!["/bin/sh".into(), "-c".into(), line.replace("\r\n", "\n")]
            }
            Command::Arguments(words) => words,
        };
        let mut process = tokio::process::Command::new(&words[0]);
        process.args(&words[1..]);
        if let Some(dir) = &task.dir {
            process.current_dir(dir);
        }
        for name in &self.withheld {
            process.env_remove(name);
        }
        let own = self.own.get(&task.name).into_iter().flatten();
        process.envs(own.chain(&self.variables).cloned());
        if let Some(Window { since, until }) = window {
            process.envs(WINDOW.into_iter().zip([since.map(iso).unwrap_or_default(), iso(until)]));
        }
        process
    }
}

fn own_variables(task: &Task) -> Result<Vec<(String, String)>, Stop> {
    let text = |value: &Value| match value {
        Value::Text(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Flag(flag) => Ok(flag.to_string()),
        Value::Secret(source) => source
            .read(base())
            .map(|secret| secret.expose().to_owned())
            .map_err(|stop| Stop::credential(format!("task `{}`: {stop}", task.name))),
    };
    task.env.iter().map(|(name, value)| Ok((name.clone(), text(value)?))).collect()
}

fn counted(outcome: Outcome, tries: u32) -> Outcome {
    let count =
        |it: Trouble| Trouble { reason: format!("{}, after {tries} tries", it.reason), ..it };
    match outcome {
        Outcome::Failed(trouble) if tries > 1 => Outcome::Failed(count(trouble)),
        Outcome::TimedOut(trouble) if tries > 1 => Outcome::TimedOut(count(trouble)),
        other => other,
    }
}
