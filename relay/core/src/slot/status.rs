//! Where a slot stands, in one word.

use std::fmt;

use model::text::Text;
use model::verdict::State;
use serde::{Deserialize, Serialize};

/// The names are stored, and shown in JSON. [`Status::ALL`] says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Waiting,
    Checking,
    Sending,
    Sent,
    Unknown,
    Refused,
    GaveUp,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    NeverStarted,
    Overdue,
    DryRun,
    TurnedAway,
    Skipped,
    Paused,
    Yielded,
    Missed,
    Held,
    Blocked,
}

impl Status {
    pub const ALL: &[(Self, &str)] = &[
        (Self::Waiting, "Waiting for its turn, or for another try"),
        (Self::Checking, "The workflow is being read, to see whether `schedule` has this slot"),
        (Self::Sending, "The request may have left"),
        (Self::Sent, "GitHub took the request"),
        (Self::Unknown, "The request may or may not have been taken"),
        (Self::Refused, "GitHub refused the request"),
        (Self::GaveUp, "Every try certainly failed"),
        (Self::Running, "A run has started"),
        (Self::Succeeded, "The batch succeeded"),
        (Self::Failed, "The batch failed"),
        (Self::Cancelled, "The run was cancelled"),
        (Self::NeverStarted, "No run started in time"),
        (Self::Overdue, "Still running past its deadline"),
        (Self::DryRun, "The run succeeded without claiming the slot"),
        (Self::TurnedAway, "The runner did not run it: another slot was running, or had its claim"),
        (Self::Skipped, "Not to be sent, for the reason noted"),
        (Self::Paused, "Fell inside a pause"),
        (Self::Yielded, "Left to GitHub's `schedule`"),
        (Self::Missed, "Too late to send"),
        (Self::Held, "Not sent, since the relay could not tell whether it should be"),
        (Self::Blocked, "Waiting for slots of the jobs that it comes `after`"),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().map(|(status, _)| *status)
    }

    /// As people are shown it.
    pub fn words(self) -> Text {
        use Status::*;
        let japanese = match self {
            Waiting => "送信待ち",
            Checking => "確認中",
            Sending => "送信中",
            Sent => "送信済み",
            Unknown => "送信結果不明",
            Refused => "送信拒否",
            GaveUp => "送信断念",
            Running => "実行中",
            Succeeded => "成功",
            Failed => "失敗",
            Cancelled => "キャンセル",
            NeverStarted => "未開始",
            Overdue => "時間超過",
            DryRun => "ドライラン",
            TurnedAway => "実行拒否",
            Skipped => "スキップ",
            Paused => "一時停止",
            Yielded => "schedule に委任",
            Missed => "未送信",
            Held => "保留",
            Blocked => "先行待ち",
        };
        Text { en: self.to_string().replace('_', " "), ja: japanese.to_owned() }
    }

    /// Whether a person has been alerted and should look.
    pub fn is_trouble(self) -> bool {
        use Status::*;
        match self {
            Waiting | Checking | Sending | Sent | Running | Succeeded | Skipped | Paused
            | Yielded | Blocked => false,
            Unknown | Refused | GaveUp | Failed | Cancelled | NeverStarted | Overdue | DryRun
            | TurnedAway | Missed | Held => true,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Declares the statuses that one phase can have, so that the compiler keeps the others out.
macro_rules! part_of_status {
    ($(#[$doc:meta])* $name:ident: $($variant:ident),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),+ }

        impl From<$name> for Status {
            fn from(part: $name) -> Self {
                match part { $($name::$variant => Self::$variant),+ }
            }
        }

        impl $name {
            pub(super) fn of(status: Status) -> Option<Self> {
                match status { $(Status::$variant => Some(Self::$variant),)+ _ => None }
            }
        }
    };
}

part_of_status! {
    /// How far a slot has come since it was sent.
    Progress: Sent, Unknown, NeverStarted, Running, Overdue, Succeeded, Failed, Cancelled, DryRun,
        TurnedAway
}
part_of_status! {
    /// Why a slot was not sent.
    Unsent: Refused, GaveUp, Skipped, Paused, Missed, Held
}

impl Progress {
    /// Where a slot stands after a verdict. `is_late` says that it should have finished by now.
    pub(crate) fn after(self, verdict: State, is_late: bool) -> Self {
        match (verdict, self) {
            (State::NotStarted | State::Untraceable, _) => self,
            // While a slot that has ended is run again, its end stands, and no deadline applies.
            (State::Running, Self::Failed | Self::Cancelled | Self::DryRun | Self::Succeeded) => {
                self
            }
            (State::Running, _) if is_late => Self::Overdue,
            (State::Running, _) => Self::Running,
            (State::Succeeded, _) => Self::Succeeded,
            (State::Failed, _) => Self::Failed,
            (State::Cancelled, _) => Self::Cancelled,
            (State::TurnedAway | State::Displaced, _) => Self::TurnedAway,
            (State::Unclaimed, _) => Self::DryRun,
        }
    }
}
