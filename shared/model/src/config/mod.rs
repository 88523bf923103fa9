//! Reading a TOML configuration so that every mistake is reported, each with its line.
//!
//! A file is cut into [`Section`]s, which are parsed one by one: a mistake in one job does not
//! hide the next, nor stop the jobs that are valid. Source lines are never quoted, since they may
//! hold a webhook URL.

mod limits;
mod problem;
mod section;
mod value;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use problem::{Problem, Problems, Severity};
pub use section::Section;

/// The JSON Schema of a configuration, in the draft that TOML editors read.
pub fn schema<T: schemars::JsonSchema>() -> schemars::Schema {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
}

/// A configuration file's text.
#[derive(Debug)]
pub struct Document {
    path: PathBuf,
    text: String,
    /// Where each line starts, worked out at the first mistake.
    lines: std::cell::OnceCell<Vec<usize>>,
}

impl Document {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        let text: String = text.into();
        // TOML refuses the lone carriage returns with which some editors end every line.
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        Self { path: path.into(), text, lines: std::cell::OnceCell::new() }
    }

    /// The top level, and the syntax errors met on the way. After one, the rest of the file is a
    /// guess: good for finding where to send an alert, not for starting work.
    pub fn root(&self) -> (Section<'_>, Problems) {
        let (table, errors) = limits::parse(&self.text);
        let mut problems = Problems::default();
        let mut lines = BTreeSet::new();
        for (offset, message) in errors {
            let mut problem = self.problem(offset, String::new(), message);
            // Further errors on a line only follow from its first.
            if lines.insert(problem.line) {
                problem.message.extend(self.lookalike_at(offset));
                problems.push(problem);
            }
        }
        (Section::root(self, table), problems)
    }

    /// Names a space or quotation mark that only looks like TOML's, as pasted or typed in an IME,
    /// or the fence that came with a pasted example.
    fn lookalike_at(&self, offset: usize) -> Option<String> {
        let start = self.text.get(..offset)?.rfind('\n').map_or(0, |at| at + 1);
        let code = self.text[start..].split(['\n', '#']).next()?;
        if code.trim_start().starts_with("```") {
            return Some("; this line is a Markdown code fence, so remove it".to_owned());
        }
        let found = code
            .chars()
            .find(|c| !c.is_ascii() && (c.is_whitespace() || "“”‘’＝＂\u{200b}".contains(*c)))?;
        Some(format!("; this line has U+{:04X}, so retype it in plain ASCII", u32::from(found)))
    }

    fn problem(&self, offset: usize, key: String, message: impl std::fmt::Display) -> Problem {
        let lines = self.lines.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        Problem {
            severity: Severity::Error,
            file: self.path.display().to_string(),
            line: lines.partition_point(|start| *start <= offset),
            key,
            message: message.to_string(),
        }
    }
}
