//! Picking jobs by a name or a glob, the same way for every command.

use glob::Pattern;
use shared::cli::Stop;
use shared::text::sanitize;

use super::{Config, Job};

/// What a person gives as `JOB`. No name holds a glob's characters, so the two cannot be mixed up.
#[derive(Clone, Debug)]
pub(crate) enum Selector {
    Name(String),
    Glob(Pattern),
}

impl Selector {
    pub(crate) fn parse(text: &str) -> Result<Self, Stop> {
        if !text.contains(['*', '?', '[']) {
            return Ok(Self::Name(text.to_owned()));
        }
        Pattern::new(text).map(Self::Glob).map_err(|error| {
            Stop::bad_input(format!(
                "`{}` is not a glob ({}); write it like 'acme.billing-*', with `*`, `?` or `[a-c]`",
                sanitize(text),
                error.msg
            ))
        })
    }

    pub(crate) fn matches(&self, job: &str) -> bool {
        match self {
            Self::Name(name) => name == job,
            Self::Glob(pattern) => pattern.matches(job),
        }
    }

    pub(crate) fn is_glob(&self) -> bool {
        matches!(self, Self::Glob(_))
    }
}

impl Config {
    /// The valid jobs that it picks, in the file's order; never none.
    pub(crate) fn pick(&self, selector: &Selector) -> Result<Vec<&Job>, Stop> {
        let pattern = match selector {
            Selector::Name(name) => return Ok(vec![self.job(name)?]),
            Selector::Glob(pattern) => pattern,
        };
        let jobs = Vec::from_iter(self.jobs.iter().filter(|job| selector.matches(&job.name)));
        for name in self.broken_jobs.iter().filter(|name| selector.matches(name)) {
            if jobs.is_empty() {
                self.job(name)?;
            }
            tracing::warn!("{} has a mistake, and is left out; see `relay check`", sanitize(name));
        }
        if jobs.is_empty() {
            return Err(Stop::bad_input(format!(
                "no job of {} matches `{}`; to list them: relay status",
                self.path.display(),
                sanitize(pattern.as_str())
            )));
        }
        Ok(jobs)
    }

    /// Fails unless it picks a job of the file, valid or broken.
    pub(crate) fn check_declares(&self, selector: &Selector) -> Result<(), Stop> {
        let is_broken = self.broken_jobs.iter().any(|name| selector.matches(name));
        if is_broken { Ok(()) } else { self.pick(selector).map(drop) }
    }

    /// The jobs that a name or a glob picks, or else all of them.
    pub(crate) fn pick_or_all(&self, named: Option<&str>) -> Result<Vec<&Job>, Stop> {
        named.map_or_else(|| Ok(self.jobs.iter().collect()), |it| self.pick(&Selector::parse(it)?))
    }

    /// The same, as a list of their own.
    pub(crate) fn select(&self, named: Option<&str>) -> Result<Vec<Job>, Stop> {
        Ok(self.pick_or_all(named)?.into_iter().cloned().collect())
    }
}
