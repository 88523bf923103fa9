//! Two ways to send an alert: in this process, or by a real `relay` whose dispatch is refused.

use dispatch_tests::{Cmd, Response, Sandbox, Sink, block_on};
use shared::alert::{Alert, Channels, Undelivered};
use shared::config::{Document, Problems};
use shared::text::Text;
use shared::time::{Timestamp, parse_instant};

pub(crate) const NOW: &str = "2026-07-13T12:15:00Z";
pub(crate) const SLOT: &str = "daily@2026-07-13T12:15:00Z";
/// What the file `token` holds. The kintone sink takes it too.
pub(crate) const TOKEN: &str = dispatch_tests::KINTONE_TOKEN;

pub(crate) fn now() -> Timestamp {
    parse_instant(NOW).unwrap()
}

pub(crate) fn alert() -> Alert {
    Alert {
        kind: shared::alert::AlertKind::DispatchFailed,
        topic: "relay/daily".into(),
        resolved: false,
        summary: shared::text!("daily failed", "daily が失敗しました"),
        detail: Text::verbatim("401 Bad credentials"),
        hint: shared::text!("Renew the token.", "トークンを更新してください。"),
        slots: vec![SLOT.into()],
        link: Some("https://github.example/acme/batch".into()),
        held_back: None,
        heard: shared::alert::Heard::default(),
    }
}

/// A configuration's channels, in a folder with a file `token`.
pub(crate) struct Setup {
    pub sandbox: Sandbox,
    pub channels: Channels,
    pub problems: Problems,
}

impl Setup {
    pub(crate) fn read(text: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("token", format!("{TOKEN}\n"));
        let document = Document::new("f.toml", text);
        let (mut root, mut problems) = document.root();
        let channels = Channels::take(&mut root, sandbox.root(), &mut problems);
        assert!(!root.has("language") && !root.has("alerts"));
        Self { sandbox, channels, problems }
    }

    /// The one channel `ops`, which must be sound.
    pub(crate) fn ops(kind: &str, url: &str, keys: &str) -> Self {
        let setup = Self::read(&table("ops", kind, url, keys));
        setup.problems.check().unwrap();
        setup
    }

    pub(crate) fn deliver(&self, alert: &Alert) -> Result<(), Undelivered> {
        block_on(self.channels.get("ops").unwrap().deliver(alert, now()))
    }
}

pub(crate) fn table(name: &str, kind: &str, url: &str, keys: &str) -> String {
    format!("[alerts.{name}]\nkind = '{kind}'\nurl = '{url}'\n{keys}\n")
}

pub(crate) const ADDRESSES: &str =
    "from = 'Relay <relay@example.com>'\nto = ['a@example.com', 'b@example.com']";

/// A relay with one due job, which its GitHub answers with a 401.
pub(crate) struct FailingRelay {
    pub sandbox: Sandbox,
    _github: Sink,
}

impl FailingRelay {
    pub(crate) fn new(alerts: &str) -> Self {
        let github = Sink::start();
        github.reply(Response::error(401, "Bad credentials"));
        let sandbox = Sandbox::new().with_env("GITHUB_TOKEN", "github_pat_expired");
        let job = "repo = 'acme/batch'\nevent_type = 'daily'\nschedule = '15 12 * * *'";
        let api = github.url();
        sandbox.write("token", TOKEN);
        sandbox.write(
            "relay.toml",
            format!("timezone = 'UTC'\n[github]\napi_url = '{api}'\n[jobs.daily]\n{job}\n{alerts}"),
        );
        Self { sandbox, _github: github }
    }

    /// At the most verbose level.
    pub(crate) fn tick(&self) -> Cmd {
        self.sandbox.relay(["tick", "-vv", "--now", NOW])
    }
}
