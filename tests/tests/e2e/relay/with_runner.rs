//! The relay's world, with the real runner in its repository.

use dispatch_tests::{Job, Output};
use serde_json::Value;

use crate::relay::world::{World, daily, instant};

pub(crate) const FOLLOW: &str = "guard = 'claim'\nfollow = { batch = 'daily' }";
/// It fails while the file `broken` exists.
const TASK: &str =
    "[[batches.daily.tasks]]\nname = 'load'\nrun = 'test ! -e broken && echo ran >> ran'";

impl World {
    /// A relay with these jobs, and a repository whose batch `daily` has these keys.
    pub(crate) fn with_batch(jobs: &str, batch: &str) -> Self {
        let world = Self::new(jobs);
        let text =
            format!("timezone = 'Asia/Tokyo'\nissues = false\n[batches.daily]\n{batch}\n{TASK}");
        world.sandbox.write(".github/runner.toml", text);
        world
    }

    pub(crate) fn of_daily_batch(keys: &str) -> Self {
        Self::with_batch(&daily(&format!("{FOLLOW}\n{keys}")), "schedule = '15 21 * * *'")
    }

    pub(crate) fn run_batch(&self, job: &Job, when: &str) -> Output {
        let runner = self.sandbox.runner(["run", "daily", "--now", &instant(when)]).in_job(job);
        runner.env("GITHUB_API_URL", self.github.url()).run()
    }

    pub(crate) fn run_dispatch(&self, nth: usize, when: &str) -> Output {
        self.run_batch(&self.repo().job(&self.github.dispatches()[nth]), when)
    }

    /// Sends the slot of that day, runs it, and follows it to its end.
    pub(crate) fn run_day(&self, day: u32, succeeds: bool) {
        self.set_broken(!succeeds);
        self.tick(&format!("{day} 12:15")).exits(0);
        self.run_dispatch(self.sent().len() - 1, &format!("{day} 12:15:20"))
            .exits((!succeeds).into());
        self.tick(&format!("{day} 12:16")).exits(0);
    }

    pub(crate) fn set_broken(&self, is_broken: bool) {
        let path = self.sandbox.write("broken", "");
        if !is_broken {
            std::fs::remove_file(path).unwrap();
        }
    }

    /// Presses Run workflow for a real run in prod.
    pub(crate) fn run_form(&self, run: u64, mut inputs: Value, when: &str) -> Output {
        (inputs["environment"], inputs["confirm_dml"]) = ("prod".into(), true.into());
        self.run_batch(&Job::workflow_dispatch(inputs).run_id(run), when)
    }

    /// The slots that `status` names, with its exit code checked against them.
    pub(crate) fn problems(&self, when: &str) -> Vec<String> {
        let output = self.relay("status --json", when).run();
        let concerns = output.json()["concerns"].as_array().unwrap().clone();
        output.exits((!concerns.is_empty()).into());
        concerns
            .iter()
            .map(|it| it["slot"].as_str().unwrap_or(&it.to_string()).to_owned())
            .collect()
    }
}
