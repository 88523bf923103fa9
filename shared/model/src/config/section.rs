//! One table of a configuration, and where its keys stand in the file.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::value::{Value, ValueError};
use super::{Document, Problem, Problems};
use crate::slot::check_name;
use crate::text::sanitize;

/// Past this many in one table, the file is probably not a configuration at all.
const MAX_MISTAKES: usize = 20;

#[derive(Clone, Debug)]
pub struct Section<'a> {
    document: &'a Document,
    /// The dotted key; empty at the top level.
    path: String,
    start: usize,
    table: DeTable<'a>,
}

impl<'a> Section<'a> {
    pub(super) fn root(document: &'a Document, table: DeTable<'a>) -> Self {
        Self { document, path: String::new(), start: 0, table }
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    /// A mistake at `key`, which may be dotted; at the table's own line if the key is absent.
    pub fn problem(&self, key: &str, message: impl Display) -> Problem {
        let (mut table, mut offset) = (Some(&self.table), self.start);
        for part in key.split('.') {
            let Some((found, value)) = table.and_then(|table| table.get_key_value(part)) else {
                break;
            };
            (table, offset) = (value.get_ref().as_table(), found.span().start);
        }
        self.document.problem(offset, self.path_to(key), message)
    }

    fn problem_at(&self, offset: usize, message: impl Display) -> Problem {
        self.document.problem(offset, self.path.clone(), message)
    }

    /// Takes out one key's value.
    pub fn take_value<T: DeserializeOwned>(
        &mut self,
        key: &str,
        problems: &mut Problems,
    ) -> Option<T> {
        let parsed = T::deserialize(Value(self.table.get(key)?.clone()));
        let value = parsed.map_err(|error| problems.push(self.problem(key, &error))).ok();
        self.table.remove(key);
        value
    }

    /// Drops every key but these.
    pub fn keep_only(&mut self, keys: &[&str]) {
        self.retain(|key| keys.contains(&key));
    }

    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        let entries = std::mem::take(&mut self.table).into_iter();
        self.table = entries.filter(|(key, _)| is_kept(key.get_ref())).collect();
    }

    /// Adds the keys of `fixed`, which must be free of mistakes: they have no line in this file.
    #[must_use]
    pub fn with(mut self, fixed: Self) -> Self {
        self.table.extend(fixed.table);
        self
    }

    /// Takes out the table `[key]`.
    pub fn take_table(&mut self, key: &str, problems: &mut Problems) -> Option<Self> {
        let value = self.table.remove(key)?;
        self.child(self.path_to(key), value, problems)
    }

    /// Takes out the tables `[key.NAME]`, in the file's order, and checks their names.
    pub fn take_named(&mut self, key: &str, problems: &mut Problems) -> Vec<(String, Self)> {
        if self.table.get(key).is_some_and(|value| !value.get_ref().is_table()) {
            let fix = format!("start each one with [{}.NAME]", self.path_to(key));
            problems.push(self.problem(key, fix));
            self.table.remove(key);
        }
        let Some(mut parent) = self.take_table(key, problems) else { return Vec::new() };
        let entries = std::mem::take(&mut parent.table).into_iter();
        entries
            .filter_map(|(name, value)| {
                if let Err(message) = check_name(name.get_ref()) {
                    problems.push(parent.problem_at(name.span().start, message));
                    return None;
                }
                let section = self.child(parent.path_to(name.get_ref()), value, problems)?;
                Some((name.into_inner().into_owned(), section))
            })
            .collect()
    }

    /// Takes out the tables `[[key]]`.
    pub fn take_list(&mut self, key: &str, problems: &mut Problems) -> Vec<Self> {
        let path = self.path_to(key);
        let Some(value) = self.table.remove(key) else { return Vec::new() };
        let start = value.span().start;
        let DeValue::Array(items) = value.into_inner() else {
            let fix = format!("this is a list; start each entry with [[{path}]]");
            problems.push(self.document.problem(start, path, fix));
            return Vec::new();
        };
        let items = items.into_iter().enumerate();
        items
            .filter_map(|(index, item)| {
                self.child(format!("{path}[{}]", index + 1), item, problems)
            })
            .collect()
    }

    /// Parses what has not been taken out. With any mistake it reports them all and gives `None`.
    pub fn parse<T: DeserializeOwned>(&self, problems: &mut Problems) -> Option<T> {
        let mut found = Problems::default();
        let value = self.salvage(&mut found).filter(|_| !found.has_errors());
        problems.append(found);
        value
    }

    /// Like [`Self::parse`], but gives what the valid keys alone amount to, if anything.
    ///
    /// serde stops at the first mistake, so the key at fault is set aside and the rest tried again.
    pub fn salvage<T: DeserializeOwned>(&self, problems: &mut Problems) -> Option<T> {
        let mut set_aside: Vec<&str> = Vec::new();
        while set_aside.len() < MAX_MISTAKES {
            let error = match self.without::<T>(&set_aside) {
                Ok(value) => return Some(value),
                Err(error) => error,
            };
            let Some(key) = self.key_at_fault::<T>(&error, &set_aside) else {
                // A key that was set aside is now missing, and has been reported.
                if error.missing.is_none_or(|key| !set_aside.contains(&key)) {
                    problems.push(self.problem_at(self.start, &error));
                }
                break;
            };
            let mut problem = self.problem(key, &error);
            if let Some(offset) = error.offset.filter(|offset| *offset != self.start) {
                problem.line = self.problem_at(offset, "").line;
            }
            problems.push(problem);
            set_aside.push(key);
        }
        None
    }

    fn without<T: DeserializeOwned>(&self, keys: &[&str]) -> Result<T, ValueError> {
        let mut table = self.table.clone();
        for key in keys {
            table.remove(*key);
        }
        T::deserialize(Value(Spanned::new(self.start..self.start, DeValue::Table(table))))
    }

    /// The first key without which the error would be another. Errors inside a tagged enum carry
    /// no position, so trying each key is the one way that always works.
    fn key_at_fault<T: DeserializeOwned>(
        &self,
        error: &ValueError,
        set_aside: &[&str],
    ) -> Option<&str> {
        let keys = self
            .table
            .keys()
            .map(|key| key.get_ref().as_ref())
            .filter(|key| !set_aside.contains(key));
        if error.missing.is_some() && error.offset.is_none_or(|offset| offset == self.start) {
            return None;
        }
        // Without `kind` every error changes, so it is tried last.
        let (tag, others): (Vec<&str>, Vec<&str>) = keys.partition(|key| *key == "kind");
        others.into_iter().take(MAX_MISTAKES * 5).chain(tag).find(|key| {
            let outcome = self.without::<T>(&[set_aside, &[key]].concat());
            outcome.err().as_ref() != Some(error)
        })
    }

    fn child(
        &self,
        path: String,
        value: Spanned<DeValue<'a>>,
        problems: &mut Problems,
    ) -> Option<Self> {
        let start = value.span().start;
        let DeValue::Table(table) = value.into_inner() else {
            let fix = format!("this is a table; start it with [{path}]");
            problems.push(self.document.problem(start, path, fix));
            return None;
        };
        Some(Self { document: self.document, path, start, table })
    }

    fn path_to(&self, key: &str) -> String {
        match (self.path.as_str(), sanitize(key)) {
            ("", key) => key,
            (path, key) if key.is_empty() => path.to_owned(),
            (path, key) => format!("{path}.{key}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::time::Span;

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Job {
        repo: String,
        wait: Option<Span>,
        retries: Option<u8>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
    enum Tagged {
        Mail { to: String, wait: Option<Span> },
    }

    fn mistakes<T: DeserializeOwned>(text: &str) -> Vec<String> {
        let document = Document::new("f.toml", text);
        let (mut root, mut problems) = document.root();
        for (_, section) in root.take_named("jobs", &mut problems) {
            section.parse::<T>(&mut problems);
        }
        problems.errors().map(Problem::to_string).collect()
    }

    #[test]
    fn every_mistake_is_named_with_its_line() {
        let text = "[jobs.a]\nrepo = 1\nwiat = '1h'\nretries = 'hunter2'\n[jobs.b]\nwait = '1h'\n[jobs.'c d']\n";
        let found = mistakes::<Job>(text);
        assert_eq!(
            found[..4],
            [
                "f.toml:2: jobs.a.repo: found integer `1`, expected a string",
                "f.toml:3: jobs.a.wiat: unknown key `wiat`; did you mean `wait`?",
                "f.toml:4: jobs.a.retries: found a string, expected a whole number without quotes",
                "f.toml:5: jobs.b: `repo` is missing; add it",
            ]
        );
        assert!(found[4].starts_with("f.toml:7: jobs: `c d` cannot be a name"), "{found:?}");
    }

    #[test]
    fn lines_may_end_in_carriage_returns_and_a_fence_is_named() {
        assert!(mistakes::<Job>("# jobs\r[jobs.a]\rrepo = 'r'\r").is_empty());
        let found = mistakes::<Job>("```toml\n[jobs.a]\nrepo = 'r'\n```\n");
        assert!(found.iter().filter(|line| line.contains("Markdown code fence")).count() == 2);
    }

    #[test]
    fn a_key_that_holds_a_backtick_is_named_whole() {
        let found = mistakes::<Job>("[jobs.a]\nrepo = 'r'\n'wa`it' = 1\n");
        assert_eq!(found, ["f.toml:3: jobs.a.wa`it: unknown key `wa`it`; did you mean `wait`?"]);
    }

    #[test]
    fn mistakes_inside_a_tagged_table_have_lines_too() {
        let found = mistakes::<Tagged>(
            "[jobs.a]\nkind = 'mail'\nto = 'x'\nwait = '5'\ncc = 1\n[jobs.b]\nto = 'x'\nkind = 'Mail'\n",
        );
        let places: Vec<_> = found
            .iter()
            .map(|line| line.split(": ").take(2).collect::<Vec<_>>().join(" "))
            .collect();
        assert_eq!(places, ["f.toml:4 jobs.a.wait", "f.toml:5 jobs.a.cc", "f.toml:8 jobs.b.kind"]);
        assert!(found[2].ends_with("did you mean `mail`?"), "{found:?}");
    }
}
