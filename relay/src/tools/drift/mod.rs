//! How late GitHub's `schedule` has started a workflow, and how late the relay has been.

mod history;
mod lateness;
mod matching;
mod org;
mod own;
mod report;

use std::cell::OnceCell;
use std::path::Path;

use shared::cli::{Exit, Stop};
use shared::github::{ApiUrl, Client, Repo};
use shared::secret::{ReadSecret, SecretSource};
use shared::text::{sanitize, suggest};
use shared::time::{Clock, Timestamp, parse_instant};

use self::history::Reader;
use self::org::Owner;
pub(crate) use self::org::rank;
use self::own::{Own, jobs_of};
use self::report::Report;
use crate::config::Config;
use crate::ledger::Ledger;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The repository. A private one needs a token in GITHUB_TOKEN or GH_TOKEN
    #[arg(value_name = "OWNER/REPO", required_unless_present = "org")]
    pub(crate) repo: Option<Repo>,
    /// The workflow's file, such as daily.yml [default: each one that has a `schedule`]
    workflow: Option<String>,
    /// Rank the scheduled workflows of all this owner's repositories, in one table
    #[arg(long, value_name = "OWNER", conflicts_with_all = ["repo", "workflow"])]
    pub(crate) org: Option<Owner>,
    /// Count only the last N days [default: 30 with --org, else as far back as the newest 2,000 runs go]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
    /// GitHub's API [default: the configuration's, else https://api.github.com]
    #[arg(long, env = "GITHUB_API_URL", hide_env_values = true, value_name = "URL")]
    api_url: Option<ApiUrl>,
    /// Report as of this instant
    #[arg(long, value_name = "T", value_parser = parse_instant)]
    now: Option<Timestamp>,
}

/// What is the same for every repository that one command reads.
struct Survey {
    client: Client,
    config: Option<Config>,
    since: Option<Timestamp>,
    now: Timestamp,
    rate_limit: OnceCell<Stop>,
}

/// Reports on the workflow that is named, or else on each one that has a `schedule`.
pub(crate) async fn reports(
    args: &Args,
    repo: &Repo,
    config: &Path,
) -> anyhow::Result<Vec<Report>> {
    let named = args.workflow.as_deref().and_then(|path| path.rsplit('/').next());
    Ok(Survey::new(args, args.days, config)?.reports(repo, named).await?)
}

impl Survey {
    fn new(args: &Args, days: Option<u16>, config: &Path) -> anyhow::Result<Self> {
        let now = Clock::new(args.now).now();
        let since = days.map(|days| now - chrono::TimeDelta::days(days.into()));
        let config = configuration(config, args.api_url.is_some())?;
        let api = args
            .api_url
            .clone()
            .or_else(|| Some(config.as_ref()?.api_url.clone()))
            .unwrap_or_default();
        let token = ["GITHUB_TOKEN", "GH_TOKEN"]
            .into_iter()
            .find_map(|name| SecretSource::Env(name.to_owned()).read(".".as_ref()).ok());
        let client = Client::new(&api, token.as_ref())?;
        Ok(Self { client, config, since, now, rate_limit: OnceCell::new() })
    }

    async fn reports(&self, repo: &Repo, named: Option<&str>) -> Result<Vec<Report>, Stop> {
        let Self { client, config, since, now, rate_limit } = self;
        let reader = Reader { client, repo, since: *since, now: *now, rate_limit };
        let mut reports = Vec::new();
        for file in files(&reader, named).await? {
            match report(&reader, config.as_ref(), &file, named.is_some()).await {
                Ok(report) => reports.extend(report),
                // One broken file must not hide the others.
                Err(stop) if named.is_none() && stop.exit == Exit::BadInput => {
                    tracing::warn!("{repo}: {stop}")
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(reports)
    }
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
