//! A team's checkout, its repository on the stand-in, and its relay.

use chrono::TimeDelta;
use dispatch_tests::{GitHub, Output, REPO, Repo, Run, Sandbox, Sink, TOKEN};
use serde_json::Value;
use shared::time::{Timestamp, iso, parse_instant};

pub(crate) const FILE: &str = "daily.yml";
pub(crate) const PATH: &str = ".github/workflows/daily.yml";
pub(crate) const CRON: &str = "15 12 * * *";

pub(crate) const PLAIN: &str = include_str!("fixtures/plain.yml");
pub(crate) const CLAIMING: &str = include_str!("fixtures/claiming.yml");
pub(crate) const SEVERAL: &str = include_str!("fixtures/several.yml");
pub(crate) const RUNNER_TOML: &str =
    "timezone = 'Asia/Tokyo'\n[batches.sales]\nevent_type = 'sales'\nschedule = '15 21 * * *'\n";

/// This many minutes after the slot of that day in July 2026.
pub(crate) fn night(day: i64, minutes: i64) -> Timestamp {
    parse_instant("2026-06-30T12:15:00Z").unwrap()
        + TimeDelta::days(day)
        + TimeDelta::minutes(minutes)
}

pub(crate) struct Team {
    pub(crate) sandbox: Sandbox,
    pub(crate) github: GitHub,
    pub(crate) repo: Repo,
    hook: Sink,
}

impl Team {
    pub(crate) fn with(workflow: &str) -> Self {
        let github = GitHub::start();
        let team =
            Self { sandbox: Sandbox::new(), repo: github.repo(REPO), github, hook: Sink::start() };
        team.merge_text(workflow);
        team
    }

    pub(crate) fn with_claims() -> Self {
        let team = Self::with(CLAIMING);
        team.sandbox.write(".github/runner.toml", RUNNER_TOML);
        team
    }

    pub(crate) fn migrate(&self, stage: &str, flags: &[&str]) -> Output {
        self.sandbox.relay(["migrate", PATH, "--repo", REPO, "--stage", stage]).args(flags).run()
    }

    /// Gives the job that `add` would print.
    pub(crate) fn job_toml(&self) -> String {
        self.migrate("add", &["--json"]).exits(0).json()["job_toml"].as_str().unwrap().to_owned()
    }

    /// Makes and merges the first stage, and gives the relay the job exactly as it was printed.
    pub(crate) fn add(&self, flags: &[&str]) {
        self.configure(&self.job_toml());
        self.migrate("add", &[&["--write"], flags].concat()).exits(0);
        self.merge_text(&self.workflow());
    }

    /// Makes and merges the second stage. Gives the text that a revert would bring back.
    pub(crate) fn switch(&self) -> String {
        let before = self.workflow();
        self.migrate("switch", &["--write"]).exits(0);
        self.merge_text(&self.workflow());
        before
    }

    pub(crate) fn workflow(&self) -> String {
        self.sandbox.read(PATH)
    }

    pub(crate) fn merge_text(&self, workflow: &str) {
        self.sandbox.write(PATH, workflow);
        self.repo.add_workflow(FILE, workflow);
    }

    pub(crate) fn configure(&self, jobs: &str) {
        let (api, hook) = (self.github.url(), self.hook.url());
        let rest = format!(
            "[github]\napi_url = '{api}'\n[alerts.hook]\nkind = 'webhook'\nurl = '{hook}'\n"
        );
        self.sandbox.write("relay.toml", rest + jobs);
    }

    pub(crate) fn relay(&self, args: &[&str]) -> Output {
        self.sandbox.relay(args).env("GITHUB_TOKEN", TOKEN).run()
    }

    pub(crate) fn tick(&self, now: Timestamp) -> Output {
        self.github.set_now(now);
        self.relay(&["tick", "--now", &iso(now)])
    }

    /// GitHub's own trigger fires. Gives the run's id.
    pub(crate) fn schedule_fires(&self, at: Timestamp) -> u64 {
        self.repo.add_run(Run::new(FILE, "schedule", at).concluded("success"))
    }

    pub(crate) fn alerts(&self) -> Vec<Value> {
        self.hook.messages()
    }

    /// The slot of each dispatch so far.
    pub(crate) fn sent(&self) -> Vec<String> {
        let dispatches = self.github.dispatches();
        dispatches
            .iter()
            .map(|sent| sent.payload["relay"]["slot"].as_str().unwrap().to_owned())
            .collect()
    }
}
