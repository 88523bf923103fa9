//! `relay check`

use relay_core::Crowd;
use serde::Serialize;
use shared::calendar::Summary;
use shared::cli::{Exit, Stop, print_json};
use shared::config::Problems;
use shared::say;
use shared::zone::rules_edition;

use super::global::Global;
use super::time::Now;
use crate::config::Config;
use crate::github::credential;

/// The worst are enough to act on.
const CROWDS_SHOWN: usize = 5;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    now: Now,
}

#[derive(Serialize)]
struct Verdict<'a> {
    ok: bool,
    jobs: usize,
    /// Errors and warnings that have a line.
    problems: &'a Problems,
    /// Warnings about the file as a whole.
    warnings: &'a [String],
    crowded: &'a [Crowd],
    holiday_files: &'a [Summary],
    /// Tokens and keys that are at hand, and cannot be used.
    credentials: &'a [String],
    zone_rules: &'static str,
}

pub(crate) fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::for_checking(&global.config)?;
    let now = args.now.for_reading().now();
    let (problems, mut warnings) = (&config.problems, config.warnings(now));
    let crowded = &config.crowds(now);
    warnings.extend(crowded.iter().take(CROWDS_SHOWN).map(ToString::to_string));
    if crowded.len() > CROWDS_SHOWN {
        warnings.push(format!("{} instants are crowded in all; --json lists them", crowded.len()));
    }
    let holiday_files = &config.calendars.summaries(now.date_naive());
    let credentials = &credential::unusable(&config);
    let (ok, jobs, zone_rules) =
        (!problems.has_errors() && credentials.is_empty(), config.jobs.len(), rules_edition());
    if global.json {
        print_json(&Verdict {
            ok,
            jobs,
            problems,
            warnings: &warnings,
            crowded,
            credentials,
            holiday_files,
            zone_rules,
        })?;
    } else {
        problems.warnings().for_each(|warning| tracing::warn!("{warning}"));
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        holiday_files.iter().for_each(|summary| say!("{summary}"));
        if ok {
            let plural = if jobs == 1 { "" } else { "s" };
            say!(
                "{} is valid: {jobs} job{plural}, with the zone rules of {zone_rules}.",
                config.path.display()
            );
        }
    }
    problems.check()?;
    if !credentials.is_empty() {
        Err(Stop::credential(credentials.join("\n")))?;
    }
    Ok(Exit::Done)
}
