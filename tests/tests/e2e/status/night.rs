//! A batch of three tasks under the real runner, and a page that steers it.

use dispatch_tests::{Cmd, Output, REPO};

use crate::status::{Relay, Site};

pub(super) const STOCK_SYNC: &str = "
[jobs.stock-sync]
repo = 'acme/batch'
event_type = 'stock-sync'
schedule = '15 21 * * *'
guard = 'claim'
follow = { batch = 'stock-sync', workflow = 'stock-sync.yml' }
";
const WORKFLOW: &str = "
run-name: stock-sync ${{ github.event.client_payload.relay.slot || inputs.slot }}
on:
  repository_dispatch: {types: [stock-sync]}
  workflow_dispatch:
    inputs:
      mode: {type: choice, options: [run, test, recovery], default: run}
      environment: {type: choice, options: [dev, prod], default: dev}
      dry_run: {type: boolean, default: false}
      confirm_dml: {type: boolean, default: false}
      target: {type: string}
      slot: {type: string}
";
/// The slot that fails.
pub(super) const SLOT: &str = "stock-sync@2026-07-13T12:15:00Z";
pub(super) const JOB_PAGE: &str = "/jobs/stock-sync";
pub(super) const SLOT_PAGE: &str = "/jobs/stock-sync/slots/stock-sync@2026-07-13T12:15:00Z";

pub(super) const ANA: &str = "the-steering-token-of-ana";
pub(super) const BEN: &str = "the-steering-token:of-ben";

pub(super) fn bearer(token: &str) -> String {
    format!("host: relay.example\r\nauthorization: Bearer {token}")
}

impl Relay {
    /// A task fails while the file `TASK.broken` exists, and else adds its name to `ran`.
    pub(super) fn with_a_batch() -> Self {
        let relay = Self::new(STOCK_SYNC);
        let tasks =
            [("extract", ""), ("load", "'extract'"), ("report", "'load'")].map(|(name, needs)| {
                format!(
                    "[[batches.stock-sync.tasks]]\nname = '{name}'\nneeds = [{needs}]\n\
                 run = 'test ! -e {name}.broken && echo {name} >> ran'\n"
                )
            });
        let batch = "timezone = 'Asia/Tokyo'\nissues = false\n[batches.stock-sync]\nschedule = '15 21 * * *'";
        let (batch, repo) = (format!("{batch}\n{}", tasks.concat()), relay.github.repo(REPO));
        relay.sandbox.write(".github/runner.toml", &batch);
        repo.put_file("main", ".github/runner.toml", batch);
        repo.add_workflow("stock-sync.yml", WORKFLOW);
        relay
    }

    pub(super) fn after_a_failed_night() -> Self {
        let relay = Self::with_a_batch();
        relay.fail_night(13);
        relay
    }

    /// It fails at `load`, and then the cause is fixed.
    pub(super) fn fail_night(&self, day: u8) {
        let cause = self.sandbox.write("load.broken", "");
        self.run_night(day).exits(1);
        std::fs::remove_file(cause).unwrap();
    }

    /// Sends that day's slot, runs it, and follows it to its end.
    pub(super) fn run_night(&self, day: u8) -> Output {
        let time = |minute: u8| format!("{day:02}T12:{minute}");
        self.set_githubs_clock(&time(15));
        self.at(&time(15), "tick").run().exits(0);
        let output = self.work(&time(16));
        self.at(&time(17), "tick").run().exits(0);
        output
    }

    /// Runs the run that is queued.
    pub(super) fn work(&self, time: &str) -> Output {
        let (repo, now) = (self.github.repo(REPO), self.set_githubs_clock(time));
        let id = repo.runs().iter().find(|run| run.status == "queued").unwrap().id;
        let dispatch = self.github.dispatches().into_iter().find(|it| it.runs == [id]).unwrap();
        repo.start_run(id);
        let runner = self.sandbox.runner(["run", "stock-sync", "--now", &now]);
        let output =
            runner.in_job(&repo.job(&dispatch)).env("GITHUB_API_URL", self.github.url()).run();
        repo.finish_run(id, if output.code == 0 { "success" } else { "failure" });
        output
    }

    pub(super) fn steering_daemon(&self, time: &str) -> Cmd {
        self.set_githubs_clock(time);
        self.sandbox.write("steering", format!("ana:{ANA}\nben:{BEN}\n"));
        self.at(time, "daemon --listen 0 --steer-token-file steering")
    }

    pub(super) fn serve_steering(&self, time: &str) -> Site {
        Site::start(self.steering_daemon(time))
    }

    pub(super) fn set_githubs_clock(&self, time: &str) -> String {
        let now = format!("2026-07-{time}:00Z");
        self.github.set_now(now.parse().unwrap());
        now
    }
}
