//! An alert in one language, and its layout as text.

use std::collections::HashSet;

use url::Url;

use super::Alert;
use crate::secret::redact;
use crate::text::{Language, Text};

/// Twice the longest slot id, so that any channel has room for any one of them.
const SLOT_CHARS: usize = 200;

/// What one request says: plain text, free of secrets and control characters.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Message {
    pub language: Language,
    pub kind: String,
    pub topic: String,
    pub resolved: bool,
    pub summary: String,
    pub detail: String,
    pub hint: String,
    pub slots: Vec<String>,
    /// Parsed, so that it holds no space or angle bracket to break out of a link with.
    pub link: Option<Url>,
}

impl Message {
    pub(super) fn new(alert: &Alert, language: Language) -> Self {
        let link = alert.link.as_deref().and_then(|link| Url::parse(link).ok());
        Self {
            language,
            kind: alert.kind.to_string(),
            topic: alert.topic.clone(),
            resolved: alert.resolved,
            summary: one_line(&redact(alert.summary.get(language))),
            detail: clean(&redact(alert.detail.get(language))),
            hint: clean(&redact(alert.hint.get(language))),
            slots: alert.slots.iter().map(|slot| cut(&one_line(slot), SLOT_CHARS)).collect(),
            link: link.filter(|link| matches!(link.scheme(), "http" | "https")),
        }
    }

    /// Everything, for a channel that knows no markup.
    pub(super) fn text(&self) -> String {
        paragraphs([&self.summary, &self.body()])
    }

    /// Everything but the summary, for a channel that has a title.
    pub(super) fn body(&self) -> String {
        paragraphs([&self.prose(), self.link.as_ref().map_or("", Url::as_str)])
    }

    /// Everything, for a channel with markup: escaping a link like prose would break it.
    pub(super) fn escaped(&self, prose: fn(&str) -> String, link: fn(&Url) -> String) -> String {
        let link = self.link.as_ref().map(link).unwrap_or_default();
        paragraphs([&prose(&paragraphs([&self.summary, &self.prose()])), &link])
    }

    /// What stands between the summary and the link.
    pub(super) fn prose(&self) -> String {
        let labelled = |label: Text, text: &str| match text {
            "" => String::new(),
            text => format!("{}: {text}", label.get(self.language)),
        };
        paragraphs([
            &self.detail,
            &labelled(crate::text!("Slots", "スロット"), &self.slots_not_in_detail().join(", ")),
            &labelled(crate::text!("Runbook", "対応手順"), self.runbook_entry()),
            &labelled(crate::text!("Next step", "次の対応"), &self.hint),
        ])
    }

    /// The heading in `docs/runbook.md`. Good news needs none, nor does a continuation.
    fn runbook_entry(&self) -> &str {
        if self.resolved || self.hint.is_empty() { "" } else { &self.kind }
    }

    /// Compares whole words, since `daily@…` is also the end of `us-daily@…`.
    fn slots_not_in_detail(&self) -> Vec<&str> {
        let in_id = |c: char| c.is_ascii_alphanumeric() || "_-.@:+".contains(c);
        let words = self.detail.split(|c| !in_id(c));
        let named: HashSet<&str> = words.map(|word| word.trim_end_matches(['.', ':'])).collect();
        self.slots.iter().map(String::as_str).filter(|slot| !named.contains(slot)).collect()
    }
}

/// `text` in at most `chars` characters, the last an ellipsis if any were lost.
pub(super) fn cut(text: &str, chars: usize) -> String {
    match chars.checked_sub(1) {
        None => String::new(),
        Some(_) if text.chars().nth(chars).is_none() => text.to_owned(),
        Some(kept) => text.chars().take(kept).chain(['…']).collect(),
    }
}

/// A length in characters as JavaScript counts them, which is the strictest way.
pub(super) fn utf16_len(text: &str) -> usize {
    text.encode_utf16().count()
}

fn paragraphs<const N: usize>(parts: [&str; N]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn clean(text: &str) -> String {
    text.trim().replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

fn one_line(text: &str) -> String {
    clean(text).replace(['\n', '\t'], " ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{LINK, SLOT, alert, message};

    #[test]
    fn a_message_reads_the_same_in_both_languages() {
        assert_eq!(
            message().text(),
            format!(
                "daily failed\n\n401\n\nSlots: {SLOT}\n\nRunbook: dispatch_failed\n\nNext step: Renew it.\n\n{LINK}"
            )
        );
        assert_eq!(
            Message::new(&alert(), Language::Ja).text(),
            format!(
                "daily が失敗\n\n401\n\nスロット: {SLOT}\n\n対応手順: dispatch_failed\n\n次の対応: 更新してください。\n\n{LINK}"
            )
        );
    }

    #[test]
    fn a_slot_is_listed_unless_the_detail_names_that_very_slot() {
        let listed =
            |detail: String| !Message { detail, ..message() }.slots_not_in_detail().is_empty();
        assert!(!listed(format!("Missed {SLOT}.")));
        assert!(!listed(format!("{SLOT}: 401")));
        assert!(!listed(format!("スロット{SLOT}は失敗")));
        assert!(listed(format!("us-{SLOT}")));
    }

    #[test]
    fn secrets_control_characters_and_odd_links_are_left_behind() {
        crate::secret::Secret::new("swordfish-42");
        let alert = Alert {
            summary: Text::verbatim("a\r\nBcc: b"),
            detail: Text::verbatim("\u{1b}swordfish-42\r\nc"),
            link: Some("javascript:alert(1)".into()),
            ..Alert::default()
        };
        assert_eq!(Message::new(&alert, Language::En).text(), "a Bcc: b\n\n***\nc");
    }

    #[test]
    fn a_cut_counts_its_own_ellipsis() {
        assert_eq!(
            [0, 1, 2, 3, 4].map(|chars| cut("あ😀c", chars)),
            ["", "…", "あ…", "あ😀c", "あ😀c"]
        );
    }
}
