//! The real `runner`, against the stand-in.

mod advice;
mod branch;
mod cancellation;
mod claims;
mod configuration;
mod derive;
mod guarded;
mod processes;
mod recovery;
mod steps;
mod switch;
mod tasks;
mod telling;

use dispatch_tests::{Cmd, GitHub, Job, Output, REPO, Repo, Sandbox, Sink};
use serde_json::{Value, json};
use shared::verdict::{Expected, by_record};

const BRANCH: &str = "runner-state";
const RECORD: &str = "daily.prod.json";
/// A Monday's slot, at 21:15 in Tokyo.
const SLOT: &str = "daily@2026-07-13T12:15:00Z";
const ON_TIME: &str = "2026-07-13T12:15:20Z";
const NEXT_DAY: &str = "2026-07-14T12:15:20Z";
const DAILY: &str = "schedule = '15 21 * * *'\n";
const FILE_STATE: &str = "[state]\nkind = 'file'\npath = 'state'\n";

/// A repository with one batch, `daily`, whose alerts go to `hook`.
struct Team {
    github: GitHub,
    hook: Sink,
    sandbox: Sandbox,
}

impl Team {
    /// `batch` is what follows `[batches.daily]`, further tables included.
    fn new(batch: &str) -> Self {
        let team = Self { github: GitHub::start(), hook: Sink::start(), sandbox: Sandbox::new() };
        team.configure(batch);
        team
    }

    /// A daily batch of these tasks.
    fn with(tasks: &[String]) -> Self {
        Self::new(&format!("{DAILY}{}", tasks.concat()))
    }

    /// A daily batch of one task, `sum`.
    fn daily() -> Self {
        Self::with(&[task("sum", "", "")])
    }

    fn configure(&self, batch: &str) {
        let hook = self.hook.url();
        self.sandbox.write(
            ".github/runner.toml",
            format!(
                "timezone = 'Asia/Tokyo'\n[alerts.hook]\nkind = 'webhook'\nurl = '{hook}'\n\
                 [batches.daily]\n{batch}"
            ),
        );
    }

    fn step(&self, args: &[&str], job: &Job, now: &str) -> Cmd {
        let command = self.sandbox.runner(args).args(["--now", now]).in_job(job);
        command.env("GITHUB_API_URL", self.github.url())
    }

    fn run(&self, job: &Job, now: &str) -> Output {
        self.step(&["run"], job, now).run()
    }

    /// Runs a command that needs no event.
    fn ask(&self, args: &[&str], now: &str) -> Output {
        self.step(args, &late(99), now).run()
    }

    /// The tasks that were started, in order.
    fn ran(&self) -> Vec<String> {
        self.sandbox.lines("ran")
    }

    fn repo(&self) -> Repo {
        self.github.repo(REPO)
    }

    /// Whatever a test has made the runner write, the released relay must be able to read.
    #[track_caller]
    fn record(&self) -> Value {
        let record = self.repo().json(BRANCH, RECORD);
        crate::released::record_shape::assert_readable(&record);
        record
    }

    /// What the relay would make of a slot.
    fn verdict(&self, slot: &str) -> shared::verdict::State {
        let text = self.repo().file(BRANCH, RECORD).unwrap();
        let record = shared::record::Record::from_json(text.as_bytes()).unwrap();
        let at = slot.parse::<shared::slot::Slot>().unwrap().at;
        let (slot, date, params) = (&slot.parse().unwrap(), at.date_naive(), &Default::default());
        let slot = Expected { slot, date, is_only_of_date: true, occurrence: None, params };
        by_record(&slot, &record, None).unwrap().state
    }

    fn alert_kinds(&self) -> Vec<String> {
        self.hook.messages().iter().map(|it| it["kind"].as_str().unwrap().to_owned()).collect()
    }
}

/// A task that notes its name in `ran`, and then runs `script`.
fn task(name: &str, script: &str, keys: &str) -> String {
    format!(
        "[[batches.daily.tasks]]\nname = '{name}'\nrun = '''\necho {name} >> ran\n{script}\n'''\n{keys}\n"
    )
}

/// A script that says it has got there, then waits for the file `go`, for a minute at most.
const HOLD: &str =
    "touch held; for i in $(seq 1200); do test -e go -o ! -e held && break; sleep 0.05; done";

fn relayed(slot: &str, run_id: u64) -> Job {
    dispatch(json!({ "relay": { "slot": slot } }), run_id)
}

fn dispatch(payload: Value, run_id: u64) -> Job {
    Job::repository_dispatch("daily-scheduled", payload).run_id(run_id)
}

/// GitHub's own `schedule` event, whose line is in UTC.
fn late(run_id: u64) -> Job {
    Job::schedule("15 12 * * *").run_id(run_id)
}

/// A confirmed run by hand in prod, with these further inputs.
fn manual(mut inputs: Value, run_id: u64) -> Job {
    inputs["environment"] = "prod".into();
    inputs["confirm_dml"] = "true".into();
    Job::workflow_dispatch(inputs).run_id(run_id)
}

fn recovery(target: &str, run_id: u64) -> Job {
    manual(json!({ "mode": "recovery", "target": target }), run_id)
}
