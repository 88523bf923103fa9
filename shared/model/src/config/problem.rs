//! Mistakes and warnings, as data. Only the edge prints them.

use std::fmt;

use serde::Serialize;

use crate::exit::Stop;

/// Two for each of 10,000 jobs. Past it only a first error is kept, so that the file still fails.
const MAX_PROBLEMS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub severity: Severity,
    pub file: String,
    pub line: usize,
    /// The dotted key, such as `jobs.daily.schedule`; empty for a syntax error.
    pub key: String,
    /// The cause, then the fix.
    pub message: String,
}

impl Problem {
    fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    #[must_use]
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

/// `relay.toml:12: jobs.daily.guard: …`
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: ", self.file, self.line)?;
        if !self.key.is_empty() {
            write!(f, "{}: ", self.key)?;
        }
        f.write_str(&self.message)
    }
}

/// What was found in one file, in the order of its lines.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        if self.0.len() >= MAX_PROBLEMS
            && (problem.severity == Severity::Warning || self.0.iter().rev().any(Problem::is_error))
        {
            return;
        }
        let place = self.0.partition_point(|other| other.line <= problem.line);
        self.0.insert(place, problem);
    }

    pub fn append(&mut self, others: Self) {
        others.0.into_iter().for_each(|problem| self.push(problem));
    }

    pub fn reword(&mut self, old: &str, new: &str) {
        let told = self.0.iter_mut().filter(|problem| problem.message == old);
        told.for_each(|problem| new.clone_into(&mut problem.message));
    }

    pub fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter().filter(|problem| problem.is_error())
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter().filter(|problem| problem.severity == Severity::Warning)
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// Stops with every error, one a line. Warnings alone pass.
    pub fn check(&self) -> Result<(), Stop> {
        let errors: Vec<String> = self.errors().map(Problem::to_string).collect();
        match errors.len() {
            0 => Ok(()),
            1 => Err(Stop::bad_input(&errors[0])),
            count => Err(Stop::bad_input(format!("{count} mistakes\n{}", errors.join("\n")))),
        }
    }
}
