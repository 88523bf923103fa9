//! How a source stands, by its last refresh.

use std::collections::BTreeMap;
use std::fmt;

use relay_core::alerts::SourceTrouble;
use serde::Serialize;
use shared::github::Repo;

#[derive(Clone, Debug, Default)]
pub(crate) struct Standing {
    /// Of the findings that the jobs were made from; 0 before the first refresh.
    pub(crate) revision: i64,
    pub(crate) is_listed: bool,
    pub(crate) failures: Vec<String>,
    pub(crate) notes: Vec<Note>,
    /// By job, why it went.
    pub(crate) removed: BTreeMap<String, String>,
    /// The jobs that an edit of `repos` has taken out since that refresh.
    pub(crate) deselected: Vec<(String, Repo)>,
}

/// Why a batch, or a repository, is not taken as it is written. These JSON fields are public.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Note {
    pub(crate) repo: Repo,
    pub(crate) batch: Option<String>,
    /// The job that is not sent because of it, where it has a name.
    pub(crate) job: Option<String>,
    pub(crate) why: String,
    pub(crate) is_mistake: bool,
    /// Whether what was last read without a mistake is still sent.
    pub(crate) keeps_last_good: bool,
}

impl Standing {
    /// What there is of this trouble, a line each.
    pub(crate) fn lines(&self, trouble: SourceTrouble) -> Vec<String> {
        match trouble {
            SourceTrouble::Unread => self.failures.clone(),
            SourceTrouble::Mistake => {
                self.notes.iter().filter(|it| it.is_mistake).map(Note::to_string).collect()
            }
        }
    }
}

/// `acme/billing, batch daily: it has no schedule`
impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let batch = self.batch.as_ref().map(|name| format!(", batch {name}")).unwrap_or_default();
        let effect = match (self.is_mistake, self.keeps_last_good) {
            (true, true) => " (the last good version is still sent)",
            (true, false) => " (not sent)",
            (false, _) => "",
        };
        write!(f, "{}{batch}{effect}: {}", self.repo, self.why)
    }
}
