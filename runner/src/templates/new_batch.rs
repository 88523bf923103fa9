//! A new batch from the flags of `init` and `add`, and the relay's job that matches it.

use shared::cli::Stop;
use shared::github::Repo;
use shared::schedule::{Cron, CronLines, Interval, StartDate};
use shared::slot::check_name;
use shared::zone::Zone;

use super::install::InstallArgs;

const FILE: &str = include_str!("../../templates/runner.toml");
const BATCH: &str = include_str!("../../templates/batch.toml");
const JOB: &str = include_str!("../../templates/job.toml");

#[derive(Debug, clap::Args)]
pub(crate) struct BatchArgs {
    /// The dispatch type that starts it; if repeated, the relay's job sends the first [default: NAME-scheduled]
    #[arg(long, value_name = "TYPE", value_parser = name)]
    event_type: Vec<String>,
    /// A five-field cron line; repeat it for a list
    #[arg(long, value_name = "CRON", default_value = "15 21 * * *")]
    schedule: Vec<Cron>,
    /// Keep the slots of every Nth day, week or month: 10d, 2w, 3mo
    #[arg(long, value_name = "INTERVAL", requires = "starting")]
    every: Option<Interval>,
    /// The date from which --every counts
    #[arg(long, value_name = "DATE", requires = "every")]
    starting: Option<StartDate>,
    /// The zone that the schedule is read in [default: the file's; UTC for a new file]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<Zone>,
    /// Skip the days off of a country, of a calendar in the file, or of `relay:NAME`
    #[arg(long, value_name = "COUNTRY")]
    calendar: Option<String>,
    /// What becomes of a slot on a day off [default: skip]
    #[arg(long, value_parser = ["skip", "next", "previous"], requires = "calendar")]
    on_day_off: Option<String>,
    /// A batch that must have succeeded first; may be repeated
    #[arg(long, value_name = "BATCH")]
    after: Vec<String>,
    /// The batch's command
    #[arg(long, value_name = "COMMAND", default_value = r#"echo "working on $BATCH_DATE""#)]
    run: String,
    /// Add a late fallback on GitHub's own `schedule`; only for a private repository
    #[arg(long)]
    fallback: bool,
    /// Add no fallback, which is the default
    #[arg(long, conflicts_with = "fallback")]
    no_schedule: bool,
    /// This repository, for the relay's job
    #[arg(long, value_name = "OWNER/NAME", default_value = "OWNER/NAME")]
    repo: Repo,
    #[command(flatten)]
    pub(super) install: InstallArgs,
}

impl BatchArgs {
    /// The configuration with the batch at its end. `old` is the file so far, if there is one.
    pub(super) fn added_to(&self, old: Option<&str>, name: &str) -> Result<String, Stop> {
        let mut keys = self.schedule_keys(self.calendar.as_deref())?;
        if let Some(zone) = self.timezone.as_ref().filter(|_| old.is_some()) {
            keys += &format!("timezone = {}\n", quoted(zone));
        }
        if self.fallback {
            keys += "fallback = true\n";
        }
        let types = match &self.event_types(name)[..] {
            [only] => quoted(only),
            several => several.to_vec().into(),
        };
        // Free text goes in last, so that nothing in it is taken for a blank.
        let batch = BATCH
            .replace("@KEY@", &key(name))
            .replace("@EVENT_TYPE@", &types.to_string())
            .replace("@SCHEDULE@\n", &keys)
            .replace("@RUN@", &quoted(&self.run).to_string());
        Ok(match old {
            Some(old) => format!("{}\n\n{batch}", old.trim_end()),
            None => FILE
                .replace(
                    "@TIMEZONE@",
                    &quoted(self.timezone.as_ref().unwrap_or(&Zone::UTC)).to_string(),
                )
                .replace("@REPO@", &quoted(&self.repo).to_string())
                .replace("@BATCH@\n", &batch),
        })
    }

    pub(super) fn job(&self, name: &str, zone: &Zone) -> Result<String, Stop> {
        let calendar = self.calendar.as_deref().map(|it| it.trim_start_matches("relay:"));
        Ok(JOB
            .replace("@KEY@", &key(name))
            .replace("@BATCH@", name)
            .replace("@REPO@", &quoted(&self.repo).to_string())
            .replace("@EVENT_TYPE@", &quoted(&self.event_types(name)[0]).to_string())
            .replace("@TIMEZONE@", &quoted(zone).to_string())
            .replace("@SCHEDULE@\n", &self.schedule_keys(calendar)?))
    }

    fn event_types(&self, name: &str) -> Vec<String> {
        let mut types = self.event_type.clone();
        types.extend(types.is_empty().then(|| format!("{name}-scheduled")));
        types
    }

    /// The keys that a batch and its job share.
    fn schedule_keys(&self, calendar: Option<&str>) -> Result<String, Stop> {
        let lines = CronLines::new(self.schedule.iter().cloned())
            .map_err(|why| Stop::bad_input(format!("--schedule: {why}")))?;
        let as_written = |it: &str| if it.len() == 2 { it.to_ascii_uppercase() } else { it.into() };
        let keys = [
            ("schedule", Some(lines.to_toml())),
            ("every", self.every.as_ref().map(quoted)),
            ("starting", self.starting.map(|date| quoted(&date.0))),
            ("calendar", calendar.map(|it| as_written(it).into())),
            ("on_day_off", self.on_day_off.as_ref().map(quoted)),
            ("after", (!self.after.is_empty()).then(|| self.after.clone().into())),
        ];
        let written =
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?)));
        let hint =
            format!("{:39}# skip weekends and this country's holidays\n", r#"# calendar = "JP""#);
        Ok(written.chain(calendar.is_none().then_some(hint)).collect())
    }
}

pub(crate) fn name(text: &str) -> Result<String, String> {
    check_name(text).map(|()| text.to_owned())
}

fn key(name: &str) -> String {
    if name.contains('.') { quoted(&name).to_string() } else { name.to_owned() }
}

fn quoted(value: &impl ToString) -> toml::Value {
    value.to_string().into()
}
