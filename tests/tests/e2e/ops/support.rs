//! A sound set-up for a test to break, on a host whose `crontab` and `systemctl` are fakes.

use chrono::{TimeDelta, Timelike};
use dispatch_tests::{Cmd, GitHub, Output, REPO, Repo, Sandbox, Sink, TOKEN};
use shared::time::{Clock, Timestamp, iso};

pub(crate) const WORKFLOW: &str = "
run-name: ${{ github.event.client_payload.relay.slot }}
on:
  repository_dispatch:
    types: [daily-scheduled]
jobs:
  batch:
    steps:
      - run: exec runner run
";
pub(crate) const RUNNER_TOML: &str = ".github/runner.toml";

const CRONTAB: &str = r#"
test -e "$HOME/cron-broken" && { echo 'Permission denied' >&2; exit 1; }
case $1 in
  -l) cat "$HOME/crontab" 2>/dev/null || { echo 'no crontab for someone' >&2; exit 1; } ;;
  -) cat >"$HOME/crontab" ;;
esac"#;
const SYSTEMCTL: &str = r#"
test -e "$HOME/no-systemd" && { echo 'Failed to connect to bus' >&2; exit 1; }
test "$1" = --user && shift
for unit; do :; done
case $1 in
  is-active) test -e "$HOME/$unit.active" && echo active || { echo inactive; exit 3; } ;;
  is-enabled) test -e "$HOME/$unit.enabled" && echo enabled || { echo disabled; exit 1; } ;;
  enable) touch "$HOME/$unit.enabled" ;;
  restart) touch "$HOME/$unit.active"; echo "$unit" >>"$HOME/restarts" ;;
  disable) rm -f "$HOME/$unit.enabled" "$HOME/$unit.active" ;;
esac"#;

pub(crate) struct World {
    pub(crate) github: GitHub,
    pub(crate) repo: Repo,
    pub(crate) hook: Sink,
    pub(crate) host: Sandbox,
    /// The job's cron line. It is hours away, so that no pass has a slot to send.
    pub(crate) schedule: String,
}

pub(crate) fn now() -> Timestamp {
    Clock::System.now()
}

impl World {
    pub(crate) fn new() -> Self {
        let (github, hook, host) = (GitHub::start(), Sink::start(), Sandbox::new());
        host.script("bin/crontab", CRONTAB);
        host.script("bin/systemctl", SYSTEMCTL);
        let path = format!("{}:/usr/bin:/bin", host.path("bin").display());
        let host = host.with_env("PATH", path).with_env("GITHUB_TOKEN", TOKEN);
        let schedule = format!("0 {} * * *", (now().hour() + 12) % 24);
        let (url, repo) = (github.url(), github.repo(REPO));
        repo.add_workflow("daily.yml", WORKFLOW);
        repo.put_file(
            "main",
            RUNNER_TOML,
            format!(
                "timezone = 'UTC'\n[batches.daily]\nevent_type = 'daily-scheduled'\nschedule = '{schedule}'\n\
                 [[batches.daily.tasks]]\nname = 'sum'\nrun = 'true'\n"
            ),
        );
        host.write(
            "relay.toml",
            format!(
                "timezone = 'UTC'\n[github]\napi_url = '{url}'\n\
                 [alerts.hook]\nkind = 'webhook'\nurl = '{}'\n\
                 [jobs.daily]\nrepo = '{REPO}'\nevent_type = 'daily-scheduled'\nschedule = '{schedule}'\n\
                 guard = 'claim'\nfollow = {{ batch = 'daily', workflow = 'daily.yml' }}\n",
                hook.url()
            ),
        );
        Self { github, repo, hook, host, schedule }
    }

    /// Changes relay.toml.
    pub(crate) fn edit(&self, from: &str, to: &str) {
        self.host.write("relay.toml", replaced(&self.host.read("relay.toml"), from, to));
    }

    /// Adds lines after the job's own.
    pub(crate) fn append(&self, lines: &str) {
        self.host.write("relay.toml", format!("{}{lines}\n", self.host.read("relay.toml")));
    }

    pub(crate) fn edit_workflow(&self, from: &str, to: &str) {
        self.edit_committed(".github/workflows/daily.yml", from, to);
    }

    pub(crate) fn edit_committed(&self, path: &str, from: &str, to: &str) {
        self.repo.put_file(
            "main",
            path,
            replaced(&self.repo.file("main", path).unwrap(), from, to),
        );
    }

    pub(crate) fn relay(&self, words: &str) -> Cmd {
        self.host.relay(words.split(' '))
    }

    pub(crate) fn doctor(&self) -> Output {
        self.relay("doctor --json").run()
    }

    pub(crate) fn tick_ago(&self, ago: TimeDelta) {
        self.relay(&format!("tick --now {}", iso(now() - ago))).run().exits(0);
    }

    /// A pass on the real clock, with the last self-check a day or more behind it.
    pub(crate) fn next_day(&self) -> Output {
        if self.host.exists("relay.db") {
            let ledger = rusqlite::Connection::open(self.host.path("relay.db")).unwrap();
            ledger
                .execute("UPDATE relay SET state = json_remove(state, '$.chores_at')", [])
                .unwrap();
        }
        self.relay("tick").run()
    }

    /// The kinds of the alerts so far.
    pub(crate) fn alerts(&self) -> Vec<String> {
        self.hook
            .messages()
            .iter()
            .map(|alert| alert["kind"].as_str().unwrap().to_owned())
            .collect()
    }
}

fn replaced(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "no {from:?} in {text}");
    text.replace(from, to)
}

pub(crate) trait Findings {
    /// Asserts on a finding of `doctor --json`, whose message or fix has `words`.
    fn finds(self, id: &str, verdict: &str, words: &str) -> Self;
}

impl Findings for Output {
    #[track_caller]
    fn finds(self, id: &str, verdict: &str, words: &str) -> Self {
        let found = self.json()["findings"].as_array().unwrap().iter().any(|finding| {
            let has_words = |key: &str| finding[key].as_str().unwrap().contains(words);
            finding["id"] == id
                && finding["verdict"] == verdict
                && (has_words("message") || has_words("fix"))
        });
        assert!(found, "expected {id} to be {verdict} with {words:?}, got {self}");
        self
    }
}
