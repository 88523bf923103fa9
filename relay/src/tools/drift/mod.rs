//! How late GitHub's `schedule` has started a workflow, and how late the relay has been.

mod history;
mod lateness;
mod matching;
mod own;
mod report;

use std::path::Path;

use shared::cli::{Exit, Stop};
use shared::github::{ApiUrl, Client, Repo};
use shared::secret::{ReadSecret, SecretSource};
use shared::text::{sanitize, suggest};
use shared::time::{Clock, Timestamp, parse_instant};

use self::history::Reader;
use self::own::{Own, jobs_of};
use self::report::Report;
use crate::config::Config;
use crate::ledger::Ledger;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The repository. A private one needs a token in GITHUB_TOKEN or GH_TOKEN
    #[arg(value_name = "OWNER/REPO")]
    pub(crate) repo: Repo,
    /// The workflow's file, such as daily.yml [default: each one that has a `schedule`]
    workflow: Option<String>,
    /// Count only the last N days [default: as far back as the newest 2,000 runs go]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
    /// GitHub's API [default: the configuration's, else https://api.github.com]
    #[arg(long, env = "GITHUB_API_URL", hide_env_values = true, value_name = "URL")]
    api_url: Option<ApiUrl>,
    /// Report as of this instant
    #[arg(long, value_name = "T", value_parser = parse_instant)]
    now: Option<Timestamp>,
}

/// Reports on the workflow that is named, or else on each one that has a `schedule`.
pub(crate) async fn reports(args: &Args, config: &Path) -> anyhow::Result<Vec<Report>> {
    let (repo, now) = (&args.repo, Clock::new(args.now).now());
    let since = args.days.map(|days| now - chrono::TimeDelta::days(days.into()));
    let config = configuration(config, args.api_url.is_some())?;
    let api =
        args.api_url.clone().or_else(|| Some(config.as_ref()?.api_url.clone())).unwrap_or_default();
    let token = ["GITHUB_TOKEN", "GH_TOKEN"]
        .into_iter()
        .find_map(|name| SecretSource::Env(name.to_owned()).read(".".as_ref()).ok());
    let reader = Reader { client: Client::new(&api, token.as_ref())?, repo, since, now };

    let named = args.workflow.as_deref().and_then(|path| path.rsplit('/').next());
    let mut reports = Vec::new();
    for file in files(&reader, named).await? {
        match report(&reader, config.as_ref(), &file, named.is_some()).await {
            Ok(report) => reports.extend(report),
            // One broken file must not hide the others.
            Err(stop) if named.is_none() && stop.exit == Exit::BadInput => tracing::warn!("{stop}"),
            Err(stop) => return Err(stop.into()),
        }
    }

    Ok(reports)
}

async fn files(reader: &Reader<'_>, named: Option<&str>) -> Result<Vec<String>, Stop> {
    let Some(name) = named else { return reader.workflow_files().await };
    if reader.workflow(name, None).await?.is_some() {
        return Ok(vec![name.to_owned()]);
    }
    let files = reader.workflow_files().await?;
    let fix = suggest(name, files.iter().map(String::as_str));
    Err(Stop::bad_input(format!(
        "{} has no workflow `{}` on its default branch; {fix}",
        reader.repo,
        sanitize(name)
    )))
}

/// None is needed. But a broken one may name another API, and the token must not go astray.
fn configuration(path: &Path, api_is_given: bool) -> Result<Option<Config>, Stop> {
    if path == Path::new("relay.toml") && !path.exists() {
        return Ok(None);
    }
    match Config::load_usable(path) {
        Err(stop) if api_is_given => {
            tracing::warn!("the relay's own lateness is left out: {stop}");
            Ok(None)
        }
        loaded => loaded.map(Some),
    }
}

/// A workflow with no `schedule` today is passed over, unless it was `named` or the relay starts it.
async fn report(
    reader: &Reader<'_>,
    config: Option<&Config>,
    file: &str,
    named: bool,
) -> Result<Option<Report>, Stop> {
    let bad = |why| Stop::bad_input(format!("{}: {why}", sanitize(file)));
    let Some(workflow) = reader.workflow(file, None).await?.transpose().map_err(bad)? else {
        return Ok(None);
    };
    let jobs =
        config.map(|config| jobs_of(config, reader.repo, file, &workflow)).unwrap_or_default();
    let own = config.filter(|_| !jobs.is_empty()).and_then(|config| {
        let own = Ledger::open_to_read(&config.ledger)
            .and_then(|ledger| Own::read(&ledger, &jobs, reader.since, reader.now));
        own.inspect_err(|error| tracing::warn!("the relay's own lateness is left out: {error:#}"))
            .ok()?
    });
    if !(named || workflow.has_schedule() || own.is_some()) {
        return Ok(None);
    }
    let mut history = reader.history(file, workflow.schedules()).await?;
    history.fall_back_on(jobs.iter().map(|job| job.schedule.rule()));
    if history.lines.is_empty() && own.is_none() {
        return Err(bad(
            "it has no `schedule`, and no past run shows one; name another workflow".to_owned()
        ));
    }
    Report::new(file, &history, own, reader.since, reader.now).map(Some).map_err(bad)
}
