//! What a blocked slot waits for.

use model::text;
use model::text::Text;
use model::time::{Timestamp, iso};
use serde::{Deserialize, Serialize};

use super::status::Status;

/// A month of days. The list is stored with the slot, and goes into its alert.
const MAX_NAMED: usize = 31;

/// A slot of another job that has neither succeeded nor been skipped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    pub job: String,
    /// `None` if the job has a mistake, so that nothing is known of its slots.
    pub at: Option<Timestamp>,
    /// `None` while the ledger has no row for it.
    pub status: Option<Status>,
    /// The slot as a command takes it.
    #[serde(default)]
    pub(crate) argument: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    /// In the order of `after`, and each job's oldest first.
    pub named: Vec<Need>,
    /// How many there are besides, at least.
    pub more: usize,
}

impl Need {
    /// Whether it ends well only if a person acts.
    pub fn is_stuck(&self) -> bool {
        self.at.is_none() || self.status.is_some_and(|it| it.is_trouble() || it == Status::Paused)
    }

    fn describe(&self) -> Text {
        let job = &self.job;
        match (self.at.map(iso), self.status) {
            (None, _) => text!("{job} (the job has a mistake)", "{job}（ジョブの設定に誤りあり）"),
            (Some(at), None) => text!("{job}@{at} (not yet known)", "{job}@{at}（状態未確認）"),
            (Some(at), Some(status)) => {
                let Text { en, ja } = status.words();
                text!("{job}@{at} ({en})", "{job}@{at}（{ja}）")
            }
        }
    }
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    pub(crate) fn push(&mut self, need: Need) {
        if self.named.len() < MAX_NAMED { self.named.push(need) } else { self.more += 1 }
    }

    /// What to type about the first that will not end well by itself, if there is one.
    pub fn repair_command(&self) -> Option<String> {
        let Some(Need { job, at, argument, .. }) = self.named.iter().find(|it| it.is_stuck())
        else {
            // Its own needs lead on to the cause.
            let need = self.named.iter().find(|it| it.status == Some(Status::Blocked))?;
            return Some(format!("relay show {} {}", need.job, iso(need.at?)));
        };
        Some(match argument.clone().or(at.map(iso)) {
            Some(slot) => format!("relay recover {job} {slot}"),
            None => "relay check".to_owned(),
        })
    }

    /// `extract@2026-07-13T17:00:00Z (failed), and 3 more`
    pub fn describe(&self) -> Text {
        let more = self.more;
        let rest = (more > 0).then(|| text!("and {more} more", "ほか {more} 件"));
        Text::join(&Vec::from_iter(self.named.iter().map(Need::describe).chain(rest)), ", ")
    }
}
