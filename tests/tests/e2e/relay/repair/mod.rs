//! `show`, `logs`, `recover`, `cancel`, `backfill --redo` and `rerun`, with the real runner.

mod recover;
mod redo;
mod rerun;
mod runs;
mod show;

use dispatch_tests::{Job, Output};

use crate::relay::world::{World, daily, instant};

const FOLLOW: &str = "guard = 'claim'\nfollow = { batch = 'daily', workflow = 'daily.yml' }";
pub(super) const TRIGGER: &str =
    "run-name: daily ${{ github.event.client_payload.relay.slot || inputs.slot }}
on:
  repository_dispatch: {types: [daily]}
";
pub(super) const FORM: &str = "  workflow_dispatch:
    inputs:
      mode: {type: choice, options: [run, test, recovery], default: run}
      environment: {type: choice, options: [dev, prod], default: dev}
      dry_run: {type: boolean, default: false}
      confirm_dml: {type: boolean, default: false}
      region: {default: east}
      target: {type: string}
      slot: {type: string}
";

/// Each task fails while a file `TASK.broken` exists.
fn batch() -> String {
    let task = |name: &str, needs: &str| {
        format!(
            "[[batches.daily.tasks]]\nname = '{name}'\nneeds = [{needs}]\n\
             run = 'test ! -e {name}.broken && echo \"$BATCH_DATE {name}\" >> ran'\n"
        )
    };
    format!(
        "timezone = 'Asia/Tokyo'\nissues = false\n[batches.daily]\nschedule = '15 21 * * *'\n\
         params = {{ region = ['east', 'west'] }}\n{}{}{}",
        task("extract", ""),
        task("load", "'extract'"),
        task("report", "'load'")
    )
}

impl World {
    /// Three tasks in a row, and a workflow with the runner's form.
    fn of_three_tasks(keys: &str) -> Self {
        let world = Self::of_own_jobs(keys);
        world.repo().add_workflow("daily.yml", &format!("{TRIGGER}{FORM}"));
        world
    }

    /// The workflow has no form.
    fn of_own_jobs(keys: &str) -> Self {
        let world = Self::new(&daily(&format!("{FOLLOW}\n{keys}")));
        world.sandbox.write(".github/runner.toml", batch());
        world.repo().put_file("main", ".github/runner.toml", batch());
        world.repo().add_workflow("daily.yml", TRIGGER);
        world
    }

    fn break_task(&self, name: &str) {
        self.sandbox.write(format!("{name}.broken"), "");
    }

    fn fix_task(&self, name: &str) {
        std::fs::remove_file(self.sandbox.path(format!("{name}.broken"))).unwrap();
    }

    /// Starts the oldest run that is queued.
    pub(super) fn start_queued(&self, when: &str) -> (u64, Job) {
        self.github.set_now(instant(when).parse().unwrap());
        let id = self.repo().runs().iter().find(|run| run.status == "queued").unwrap().id;
        let dispatch = self.github.dispatches().into_iter().find(|it| it.runs == [id]).unwrap();
        self.repo().start_run(id);
        (id, self.repo().job(&dispatch))
    }

    /// Runs it to its end, with `runner run`.
    pub(super) fn work(&self, when: &str) -> Output {
        let (id, job) = self.start_queued(when);
        let output = self.run_batch(&job, when);
        let is_green = output.code == 0;
        self.repo().finish_run(id, if is_green { "success" } else { "failure" });
        output
    }

    /// Monday's slot fails at `load`, the relay sees that, and the cause is fixed.
    fn fail_monday(&self) {
        self.break_task("load");
        self.tick("13 12:15").exits(0);
        self.work("13 12:15:20").exits(1);
        self.tick("13 12:16").exits(0);
        self.fix_task("load");
    }

    fn recover(&self, flags: &str, when: &str) -> Output {
        self.relay(format!("recover daily 2026-07-13 {flags}").trim(), when).run()
    }

    /// `13 load` for each task that has succeeded.
    fn ran(&self) -> Vec<String> {
        self.sandbox.lines("ran").iter().map(|line| line.replace("2026-07-", "")).collect()
    }

    fn reruns(&self) -> usize {
        self.github.requests_to("POST", "/rerun").len()
    }
}

const ALL_OF_MONDAY: [&str; 3] = ["13 extract", "13 load", "13 report"];
