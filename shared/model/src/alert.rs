//! What an alert says. The channels that carry it are in `shared`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::text::Text;

/// One message. Its texts are plain; each channel escapes them and fits them to its own limits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alert {
    pub kind: AlertKind,
    /// What it happened to, such as `relay/daily`. A recovery has the topic of its trouble.
    pub topic: String,
    /// Whether this is good news that ends the topic's trouble.
    pub resolved: bool,
    /// One line.
    pub summary: Text,
    pub detail: Text,
    /// The next step.
    pub hint: Text,
    /// Slot ids. A long run of them is given by its first and last, and `detail` says so.
    pub slots: Vec<String>,
    /// The page to look at.
    pub link: Option<String>,
    /// The repeats that only this recovery names, for a channel whose recoveries carry no text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_back: Option<Box<Self>>,
    /// The destinations that know of this already, and are left out.
    #[serde(default, skip_serializing_if = "Heard::is_empty")]
    pub heard: Heard,
}

/// What happened. Its name is public, is stored with a waiting alert, and heads its entry in the runbook.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertKind {
    RunFailed,
    RunCancelled,
    RunOverdue,
    RunAbandoned,
    RecordFailed,
    RepairFailed,
    RecoveryFailed,
    SkipIgnored,
    DispatchFailed,
    DispatchGaveUp,
    NeverStarted,
    RunNotStarted,
    EventRefused,
    BadConfiguration,
    DryRun,
    TurnedAway,
    Missed,
    Blocked,
    Held,
    Moved,
    SkipUndone,
    ScheduleUnknown,
    ScheduleGone,
    Overdue,
    NoSuccess,
    RecordUnreadable,
    Digest,
    RelayFailed,
    Config,
    Credential,
    SourceFailed,
    SourceMistake,
    JobRemoved,
    FollowFailed,
    LedgerLost,
    Clock,
    CalendarStale,
    HeartbeatFailed,
    SelfCheck,
    Recovered,
    RunRecovered,
    #[default]
    Test,
}

impl AlertKind {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// Destinations that have taken an alert. A record may be public, so each is a short salted hash,
/// which only a program that holds the same destination can recognise.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heard {
    pub salt: String,
    pub by: BTreeSet<String>,
}

impl Heard {
    pub fn is_empty(&self) -> bool {
        self.by.is_empty()
    }

    /// Keeps those that are in `other` too. Hashes with different salts do not match.
    pub fn narrow_to(&mut self, other: &Self) {
        self.by.retain(|hash| other.by.contains(hash));
    }
}
