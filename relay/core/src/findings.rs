//! What the last refresh of a source found. The ledger keeps it, so that the jobs outlast an outage.
//!
//! It holds nothing of a `runner.toml` but what makes a job, since the rest may have a secret in it.

use std::collections::{BTreeMap, BTreeSet};

use model::github::Repo;
use model::schedule::Rule;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// Whether a refresh has ever listed the repositories.
    pub is_listed: bool,
    /// Those that have a `runner.toml`, by GitHub's id, which outlasts a rename.
    pub repos: BTreeMap<u64, FoundRepo>,
    /// The calendars' files in base64, by blob id. Repositories often hold copies of one.
    pub calendar_files: BTreeMap<String, String>,
    /// What could not be listed or read, and so stands as it was before.
    pub failures: Vec<String>,
    /// Why each of the jobs that were last removed went.
    pub removed: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundRepo {
    pub name: Repo,
    /// The blob id of each file that it was read from; `None` for one that is absent.
    pub files: BTreeMap<String, Option<String>>,
    /// The last good description of each.
    pub batches: BTreeMap<String, FoundBatch>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// Whether the last refresh found it neither in the list nor by its name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_missing: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundBatch {
    /// The first is sent.
    pub event_types: Vec<String>,
    pub rule: Rule,
    /// The `[calendars]` table that the rule names, if it is the repository's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calendar: Option<FoundCalendar>,
    pub grace_seconds: i64,
    /// Their names, by which a renamed batch is recognised.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tasks: BTreeSet<String>,
    /// Whether it has the workflow `BATCH.yml`.
    pub has_workflow: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_seconds: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FoundCalendar {
    /// As TOML.
    pub table: String,
    /// The blob id of each file, by its path as the table writes it.
    pub files: BTreeMap<String, String>,
}

/// Why a batch, or a whole repository, is not taken as it is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub batch: Option<String>,
    pub why: String,
    /// A mistake is alerted, and the last good job stays. Anything else is the repository's choice.
    pub is_mistake: bool,
}

/// Where a found job comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub source: String,
    pub repo_id: u64,
    pub batch: String,
}

impl Origin {
    /// What the batch is known by, whatever its repository and its source are called.
    pub fn id(&self) -> String {
        format!("{}/{}", self.repo_id, self.batch)
    }

    pub(crate) fn repo_of(id: &str) -> Option<u64> {
        id.split_once('/')?.0.parse().ok()
    }
}

impl Findings {
    pub fn batch(&self, origin: &Origin) -> Option<&FoundBatch> {
        self.repos.get(&origin.repo_id)?.batches.get(&origin.batch)
    }

    /// Drops the files that no calendar uses.
    pub fn drop_unused_files(&mut self) {
        let batches = self.repos.values().flat_map(|repo| repo.batches.values());
        let used = batches.filter_map(|it| it.calendar.as_ref()).flat_map(|it| it.files.values());
        let used: std::collections::HashSet<&String> = used.collect();
        self.calendar_files.retain(|id, _| used.contains(id));
    }
}

impl FoundRepo {
    pub fn new(name: Repo) -> Self {
        let (files, batches) = Default::default();
        Self { name, files, batches, left_out: Vec::new(), is_missing: false }
    }

    /// Takes from `before` the batches that a mistake hides.
    pub fn keep_last_good(&mut self, before: &Self) {
        for (name, batch) in &before.batches {
            if self.left_out.iter().any(|it| it.is_mistake && it.covers(name)) {
                self.batches.insert(name.clone(), batch.clone());
            }
        }
    }

    /// Why it has no such batch.
    pub fn why_not(&self, batch: &str) -> &str {
        let left_out = self.left_out.iter().find(|it| it.covers(batch));
        left_out.map_or("its runner.toml has no such batch", |it| &it.why)
    }
}

impl LeftOut {
    pub fn by_choice(batch: Option<&str>, why: impl Into<String>) -> Self {
        Self { batch: batch.map(str::to_owned), why: why.into(), is_mistake: false }
    }

    pub fn by_mistake(batch: Option<&str>, why: impl Into<String>) -> Self {
        Self { is_mistake: true, ..Self::by_choice(batch, why) }
    }

    pub fn covers(&self, batch: &str) -> bool {
        self.batch.as_deref().is_none_or(|own| own == batch)
    }
}
