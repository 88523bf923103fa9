//! What a check found. Only the edge prints it.

use std::fmt;

use serde::{Serialize, Serializer};
use shared::cli::Exit;
use shared::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Ok,
    Warning,
    Failed,
    /// The check could not be made, which says nothing either way.
    NotMade,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Failed => "FAILED",
            Self::NotMade => "not made",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    /// A stable word, listed in the manual.
    pub(crate) id: &'static str,
    pub(crate) verdict: Verdict,
    /// A job, repository, credential, channel or calendar; empty for the relay as a whole.
    pub(crate) subject: String,
    #[serde(serialize_with = "english")]
    pub(crate) message: Text,
    #[serde(serialize_with = "english")]
    pub(crate) fix: Text,
    #[serde(skip)]
    pub(crate) exit: Exit,
    /// Set where the fault is certain enough to alert. It is alerted once for each stage.
    #[serde(skip)]
    pub(super) stage: Option<&'static str>,
    /// Whether it shows that an alerted fault of this check is gone.
    #[serde(skip)]
    pub(super) clears: bool,
}

impl Finding {
    #[must_use]
    pub(super) fn exits(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    #[must_use]
    pub(super) fn at_most_a_warning(self) -> Self {
        match self.verdict {
            Verdict::Failed => Self { verdict: Verdict::Warning, exit: Exit::Done, ..self },
            _ => self,
        }
    }

    /// For a lesser finding, which shows that the fault that is alerted is not there.
    #[must_use]
    pub(super) fn clearing(self) -> Self {
        Self { clears: true, ..self }
    }

    /// Has the self-check alert this, in both languages.
    #[must_use]
    pub(super) fn alerted(self, stage: &'static str) -> Self {
        Self { stage: Some(stage), ..self }
    }
}

/// One check of one subject, before its verdict.
pub(super) struct Check {
    id: &'static str,
    subject: String,
}

impl Check {
    pub(super) fn new(id: &'static str, subject: impl fmt::Display) -> Self {
        Self { id, subject: subject.to_string() }
    }

    pub(super) fn ok(self, message: impl Words) -> Finding {
        self.conclude(Verdict::Ok, message, "")
    }

    pub(super) fn warning(self, message: impl Words, fix: impl Words) -> Finding {
        self.conclude(Verdict::Warning, message, fix)
    }

    pub(super) fn failed(self, message: impl Words, fix: impl Words) -> Finding {
        self.conclude(Verdict::Failed, message, fix).exits(Exit::Failed)
    }

    pub(super) fn not_made(self, why: impl Words, fix: impl Words) -> Finding {
        self.conclude(Verdict::NotMade, why, fix)
    }

    fn conclude(self, verdict: Verdict, message: impl Words, fix: impl Words) -> Finding {
        let Self { id, subject } = self;
        let (message, fix) = (message.into_text(), fix.into_text());
        Finding {
            id,
            verdict,
            subject,
            message,
            fix,
            exit: Exit::Done,
            stage: None,
            clears: verdict == Verdict::Ok,
        }
    }
}

/// Plain English, or a [`Text`] for what may become an alert.
pub(super) trait Words {
    fn into_text(self) -> Text;
}

impl Words for Text {
    fn into_text(self) -> Text {
        self
    }
}

impl Words for String {
    fn into_text(self) -> Text {
        Text::verbatim(self)
    }
}

impl Words for &str {
    fn into_text(self) -> Text {
        Text::verbatim(self)
    }
}

fn english<S: Serializer>(text: &Text, serializer: S) -> Result<S::Ok, S::Error> {
    text.en.serialize(serializer)
}
