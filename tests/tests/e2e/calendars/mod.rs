//! Business calendars, through the real binaries and against real servers.

mod changes;
mod downloads;
mod looking;
mod refreshing;
mod runner;
mod withdrawn;

use dispatch_tests::{GitHub, Output, REPO, Sandbox, Sink, TOKEN};

const DAILY: &str = "schedule = '0 9 * * *'";
const PAYDAY: &str = "schedule = '0 9 25 * *'\non_day_off = 'previous'";

/// A relay in Tokyo with one job, `pay`, on the calendar `office`.
struct Office {
    github: GitHub,
    hook: Sink,
    sandbox: Sandbox,
}

impl Office {
    fn new(rule: &str, calendar: &str) -> Self {
        let sandbox = Sandbox::new().with_env("GITHUB_TOKEN", TOKEN);
        let office = Self { github: GitHub::start(), hook: Sink::start(), sandbox };
        office.configure(rule, calendar);
        office
    }

    fn configure(&self, rule: &str, calendar: &str) {
        let (api, hook) = (self.github.url(), self.hook.url());
        let text = format!(
            "timezone = 'Asia/Tokyo'\ngithub.api_url = '{api}'\nalerts.hook = {{ kind = 'webhook', url = '{hook}' }}\n\
             [calendars.office]\n{calendar}\n\
             [jobs.pay]\nrepo = '{REPO}'\nevent_type = 'pay'\ncalendar = 'office'\n{rule}\n"
        );
        self.sandbox.write("relay.toml", text);
    }

    fn relay(&self, command: &str) -> Output {
        self.sandbox.relay(command.split(' ')).run()
    }

    /// A pass at 09:00 in Tokyo.
    fn tick(&self, date: &str) -> Output {
        self.relay(&format!("tick --now {date}T00:00:00Z"))
    }

    fn dates_sent(&self) -> Vec<String> {
        let dispatches = self.github.dispatches();
        dispatches
            .iter()
            .map(|sent| sent.payload["relay"]["date"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Every alert so far, as one text.
    fn alerts(&self) -> String {
        self.hook.messages().iter().map(ToString::to_string).collect()
    }
}
