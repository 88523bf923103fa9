//! A relay with GitHub and a webhook, on a clock that the test sets.

use dispatch_tests::{Cmd, GitHub, Options, Output, REPO, Repo, Sandbox, Sink, TOKEN};
use serde_json::Value;
use shared::time::Timestamp;

/// 21:15 in Tokyo on Monday 13 July 2026.
pub(crate) const SLOT: &str = "daily@2026-07-13T12:15:00Z";

/// Makes something go wrong.
pub(crate) type Spoiler = fn(&World);

pub(crate) struct World {
    pub(crate) github: GitHub,
    pub(crate) hook: Sink,
    pub(crate) sandbox: Sandbox,
}

/// `13 12:15` and `13 12:15:30` are in July 2026, UTC; anything else is written out.
pub(crate) fn instant(when: &str) -> String {
    match when.split_once(' ') {
        Some((day, time)) => {
            format!("2026-07-{day}T{time}{}Z", if time.len() == 5 { ":00" } else { "" })
        }
        None => when.to_owned(),
    }
}

pub(crate) fn at(when: &str) -> Timestamp {
    instant(when).parse().unwrap()
}

pub(crate) fn slot(when: &str) -> String {
    format!("daily@{}", instant(when))
}

pub(crate) fn job(name: &str, schedule: &str, keys: &str) -> String {
    format!(
        "[jobs.{name}]\nrepo = '{REPO}'\nevent_type = '{name}'\nschedule = '{schedule}'\n{keys}\n"
    )
}

pub(crate) fn daily(keys: &str) -> String {
    job("daily", "15 21 * * *", keys)
}

impl World {
    pub(crate) fn new(tables: &str) -> Self {
        Self::with(Options::default(), tables)
    }

    pub(crate) fn with(options: Options, tables: &str) -> Self {
        let sandbox = Sandbox::new().with_env("GITHUB_TOKEN", TOKEN);
        let scratch = sandbox.root().display().to_string();
        let world = Self {
            github: GitHub::with(options),
            hook: Sink::start(),
            sandbox: sandbox.with_env("TMPDIR", scratch),
        };
        world.configure("", tables);
        world
    }

    /// `tables` goes on from inside `[github]`.
    pub(crate) fn configure(&self, top: &str, tables: &str) {
        let (api, hook) = (self.github.url(), self.hook.url());
        let text = format!(
            "timezone = 'Asia/Tokyo'\n{top}\n[alerts.hook]\nkind = 'webhook'\nurl = '{hook}/secret-path'\n\
             [github]\napi_url = '{api}'\n{tables}"
        );
        self.sandbox.write("relay.toml", text);
    }

    pub(crate) fn repo(&self) -> Repo {
        self.github.repo(REPO)
    }

    pub(crate) fn relay(&self, command: &str, when: &str) -> Cmd {
        self.github.set_now(at(when));
        self.sandbox.relay(command.split(' ')).args(["--now", &instant(when)])
    }

    pub(crate) fn tick(&self, when: &str) -> Output {
        self.relay("tick", when).run()
    }

    pub(crate) fn ticks(&self, times: &[&str]) {
        times.iter().for_each(|when| drop(self.tick(when).exits(0)));
    }

    /// The slots of the dispatches that GitHub took.
    pub(crate) fn sent(&self) -> Vec<String> {
        let slot = |payload: &Value| {
            payload["relay"]["slot"].as_str().or(payload["slot"].as_str()).unwrap().to_owned()
        };
        self.github.dispatches().iter().map(|dispatch| slot(&dispatch.payload)).collect()
    }

    pub(crate) fn posts(&self) -> usize {
        self.github.requests_to("POST", "/dispatches").len()
    }

    pub(crate) fn kinds(&self) -> Vec<String> {
        self.hook
            .messages()
            .iter()
            .map(|alert| alert["kind"].as_str().unwrap().to_owned())
            .collect()
    }

    /// All the words of one alert.
    pub(crate) fn said(&self, index: usize) -> String {
        let alert = &self.hook.messages()[index];
        ["summary", "detail", "hint", "link"]
            .map(|part| alert[part].as_str().unwrap_or_default())
            .join("\n")
    }

    pub(crate) fn ledger(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.sandbox.path("relay.db")).unwrap()
    }

    /// The statuses in the ledger, oldest slot first.
    pub(crate) fn statuses(&self) -> Vec<String> {
        let ledger = self.ledger();
        let mut query = ledger.prepare("SELECT status FROM slots ORDER BY at, job").unwrap();
        query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
