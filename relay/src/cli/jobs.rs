//! The `JOB` of a command that steers one job or many.

use std::sync::Arc;

use serde::Serialize;
use shared::cli::Stop;

use super::global::Global;
use super::time::Now;
use crate::config::{Config, Selector};
use crate::engine::control::Control;

#[derive(Debug, clap::Args)]
pub(super) struct Jobs {
    /// A job, or a glob in quotes, such as 'acme.billing-*'. With a glob, --json gives a list
    job: String,
}

pub(super) struct Picked<'a> {
    /// Never none.
    pub(super) controls: Vec<Control<'a>>,
    pub(super) by_glob: bool,
}

impl Jobs {
    pub(super) fn pick<'a>(&self, config: &'a Arc<Config>, now: &Now) -> Result<Picked<'a>, Stop> {
        let selector = Selector::parse(&self.job)?;
        let controls = config.pick(&selector)?.into_iter().map(|job| now.steering(config, job));
        Ok(Picked { controls: controls.collect::<Result<_, _>>()?, by_glob: selector.is_glob() })
    }
}

impl Picked<'_> {
    /// Prints the jobs' results. Their shape depends on how they were asked for, never on how many match.
    pub(super) fn print(
        &self,
        global: &Global,
        results: &[impl Serialize],
        text: impl FnOnce(),
    ) -> anyhow::Result<()> {
        match results {
            [one] if !self.by_glob => global.print(one, text),
            all => global.print(&all, text),
        }
    }
}
