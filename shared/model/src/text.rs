//! Text for people: both languages of an alert, outside text made safe, spelling hints.

use serde::{Deserialize, Serialize};

use crate::secret;

/// Outside text longer than this is cut: enough for any real error message, and no flood.
const QUOTED_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Ja,
}

/// One passage in every language that alerts are sent in. Each channel picks its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    pub en: String,
    pub ja: String,
}

/// Builds a [`Text`] from two format strings, English then Japanese. After them, `name = TEXT`
/// stands for the English of `TEXT` in the first, and for its Japanese in the second.
#[macro_export]
macro_rules! text {
    ($en:literal, $ja:literal $(,)?) => {
        $crate::text::Text { en: format!($en), ja: format!($ja) }
    };
    ($en:literal, $ja:literal, $($name:ident = $text:expr),+ $(,)?) => {
        $crate::text::Text {
            en: format!($en, $($name = $text.en),+),
            ja: format!($ja, $($name = $text.ja),+),
        }
    };
}

/// Gives a type that has `FromStr` and `Display` what serde's `try_from` and `into` ask for.
#[macro_export]
macro_rules! string_conversions {
    ($type:ty) => {
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    };
}
pub use string_conversions;

impl Text {
    /// A passage that has no translation, such as a message from GitHub.
    pub fn verbatim(text: impl Into<String>) -> Self {
        let en = text.into();
        Self { ja: en.clone(), en }
    }

    pub fn get(&self, language: Language) -> &str {
        match language {
            Language::En => &self.en,
            Language::Ja => &self.ja,
        }
    }

    pub fn pick(self, language: Language) -> String {
        match language {
            Language::En => self.en,
            Language::Ja => self.ja,
        }
    }

    /// The passages that are not empty, with `separator` between them.
    pub fn join<'a>(parts: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let (en, ja): (Vec<&str>, Vec<&str>) = parts
            .into_iter()
            .filter(|part| !part.en.is_empty())
            .map(|part| (&*part.en, &*part.ja))
            .unzip();
        Self { en: en.join(separator), ja: ja.join(separator) }
    }
}

/// Makes text from a user, a file or a server fit to quote: one short line, with no secret and
/// no control character.
pub fn sanitize(text: &str) -> String {
    let text = secret::redact_quoted(text);
    let mut chars = text.trim().chars();
    let mut line = String::new();
    for c in chars.by_ref().take(QUOTED_CHARS) {
        if c.is_control() {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    if chars.next().is_some() {
        line.push('…');
    }
    line
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(QUOTED_CHARS).flat_map(char::to_lowercase).collect();
    let tolerance = (word.chars().count() / 3).max(2);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// What to say after refusing `word`: the nearest candidate, or else all of them.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None if candidates.is_empty() => "there is none to choose from".to_owned(),
        None => format!("choose from `{}`", candidates.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_is_one_short_line() {
        assert_eq!(sanitize(" a\r\n::error::b\u{1b}[0m "), r"a\r\n::error::b\u{1b}[0m");
        assert_eq!(sanitize(&"あ".repeat(301)), format!("{}…", "あ".repeat(300)));
    }

    #[test]
    fn suggestions_name_the_nearest_or_all() {
        assert_eq!(suggest("tset", ["run", "test"]), "did you mean `test`?");
        assert_eq!(suggest("DRY-RUN", ["mode", "dry_run"]), "did you mean `dry_run`?");
        assert_eq!(suggest("banana", ["run", "test"]), "choose from `run`, `test`");
    }
}
