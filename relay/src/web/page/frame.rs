//! What surrounds every page: who reads it, in which language, and how fresh it is.

use http::Uri;
use shared::text;
use shared::text::{Language, Text};
use shared::time::Timestamp;
use shared::zone::Zone;

use super::locale::Locale;
use super::tone::Tone;
use crate::web::access::Visitor;

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    /// The way from the page to the site's top. Links are relative, so a proxy may add a prefix.
    pub(crate) root: String,
    /// The way back.
    pub(crate) here: String,
    pub(crate) locale: Locale,
    pub(crate) notice: Option<Notice>,
    /// Whether anyone may steer.
    pub(super) can_steer: bool,
    /// `None` for one who has not been let in.
    pub(super) visitor: Option<Visitor>,
    /// Set on the pages that keep themselves up to date.
    pub(super) as_of: Option<String>,
}

impl Frame {
    pub(crate) fn new(
        uri: &Uri,
        language: Language,
        can_steer: bool,
        visitor: Option<Visitor>,
    ) -> Self {
        let here = uri.path_and_query().and_then(|it| it.as_str().strip_prefix('/'));
        Self {
            root: "../".repeat(uri.path().matches('/').count().saturating_sub(1)),
            here: here.unwrap_or_default().to_owned(),
            locale: Locale(language),
            notice: None,
            can_steer,
            visitor,
            as_of: None,
        }
    }

    /// The owner of the reader's steering token.
    pub(crate) fn user(&self) -> Option<&str> {
        self.visitor.as_ref()?.name.as_deref()
    }

    pub(super) fn dated(self, now: Timestamp, zone: &Zone) -> Self {
        let time = self.locale.moment(zone, now, None);
        Self {
            as_of: Some(self.locale.pick(&text!("As of {time} {zone}", "{time} {zone} 時点"))),
            ..self
        }
    }

    pub(super) fn home(&self) -> &str {
        if self.root.is_empty() { "./" } else { &self.root }
    }

    /// The site's menu: each address, its label, and whether it is this page.
    pub(super) fn menu(&self) -> [(String, &'static str, bool); 3] {
        let here = self.here.split('?').next();
        [
            ("", "#jobs", self.say("Jobs", "ジョブ")),
            ("problems", "", self.say("Problems", "問題")),
            ("history", "", self.say("History", "履歴")),
        ]
        .map(|(path, anchor, label)| {
            (format!("{}{path}{anchor}", self.home()), label, here == Some(path))
        })
    }

    pub(super) fn has_session(&self) -> bool {
        self.visitor.as_ref().is_some_and(|visitor| visitor.has_session)
    }

    pub(super) fn say<'a>(&self, en: &'a str, ja: &'a str) -> &'a str {
        self.locale.say(en, ja)
    }
}

/// What came of an act.
#[derive(Clone, Debug)]
pub(crate) struct Notice {
    pub(super) tone: Tone,
    pub(super) text: Text,
}

impl Notice {
    pub(crate) fn done(text: Text) -> Self {
        Self { tone: Tone::Good, text }
    }

    /// Not green, since the work is still to be done.
    pub(crate) fn begun(text: Text) -> Self {
        Self { tone: Tone::Sent, text }
    }

    pub(crate) fn failed(text: Text) -> Self {
        Self { tone: Tone::Bad, text }
    }

    pub(crate) fn under_way() -> Self {
        let text = text!(
            "Your request is still under way. Its outcome will show here.",
            "処理中です。結果はここに表示されます。"
        );
        Self { tone: Tone::Busy, text }
    }
}
