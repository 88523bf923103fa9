//! Masking the secrets that this process has read, so that nothing that echoes one can leak it.
//!
//! Most secrets look like nothing else, and are masked wherever they occur. One that could be an
//! ordinary word or number is masked only where it may stand as the secret: masking it everywhere
//! would garble messages, and the gaps would give it away.

use std::sync::{PoisonError, RwLock};

use secrecy::{ExposeSecret, SecretString};

const MASK: &str = "***";
/// Anything shorter turns up by chance, whatever it is made of.
const DISTINCT_BYTES: usize = 6;
/// Anything shorter turns up by chance even as a whole word.
const WORD_BYTES: usize = 4;
/// Letters alone, but too many for a common word.
const LONG_BYTES: usize = 16;
/// A request may still be under way with the value before the latest, and its answer be quoted.
const KEPT_PER_ORIGIN: usize = 3;

/// Oldest first.
static KNOWN: RwLock<Vec<Known>> = RwLock::new(Vec::new());

struct Known {
    value: SecretString,
    origin: Option<String>,
}

pub(super) fn remember(value: &SecretString, origin: Option<&str>) {
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    let is_kin = |other: &Known| other.origin.as_deref() == origin;
    known.retain(|it| !(is_kin(it) && it.value.expose_secret() == value.expose_secret()));
    if origin.is_some()
        && known.iter().filter(|it| is_kin(it)).count() >= KEPT_PER_ORIGIN
        && let Some(oldest) = known.iter().position(is_kin)
    {
        known.remove(oldest);
    }
    known.push(Known { value: value.clone(), origin: origin.map(str::to_owned) });
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    Program,
    Other,
}

/// Masks a message of the program's own. What it quotes must have passed [`redact_quoted`].
pub fn redact(text: &str) -> String {
    mask_known(text, Author::Program)
}

/// Masks what a server, a task or a file said, where any word may be the echo of a secret.
pub fn redact_quoted(text: &str) -> String {
    mask_known(text, Author::Other)
}

fn mask_known(text: &str, author: Author) -> String {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    mask(text, known.iter().map(|it| it.value.expose_secret()), author)
}

fn mask<'a>(text: &str, secrets: impl Iterator<Item = &'a str>, author: Author) -> String {
    let mut spans = Vec::new();
    for secret in
        secrets.filter(|it| it.len() >= DISTINCT_BYTES || it.contains(char::is_alphanumeric))
    {
        let found = text.match_indices(secret).map(|(start, _)| (start, start + secret.len()));
        spans.extend(found.filter(|&(start, end)| {
            !is_ordinary(secret) || stands_as_secret(&text[..start], secret, &text[end..], author)
        }));
    }
    spans.sort_unstable();
    // Secrets that overlap go under one mask, so that no part of either is left.
    let (mut masked, mut done) = (String::new(), 0);
    for (start, end) in spans {
        if start >= done {
            masked.extend([&text[done..start], MASK]);
        }
        done = done.max(end);
    }
    masked + &text[done..]
}

/// Whether it is short, or reads as a word or as a path of words.
fn is_ordinary(secret: &str) -> bool {
    let is_lower = |byte: u8| byte.is_ascii_lowercase() || byte == b'/';
    let mut bytes = secret.bytes();
    let is_word = bytes.clone().all(|byte| byte.is_ascii_uppercase())
        || (bytes.next().is_some_and(|first| is_lower(first.to_ascii_lowercase()))
            && bytes.all(is_lower));
    secret.len() < DISTINCT_BYTES || (is_word && secret.len() < LONG_BYTES)
}

fn stands_as_secret(before: &str, secret: &str, after: &str, author: Author) -> bool {
    // One letter before it is more likely a flag or an escape, as in `-p` and `\n`, than a prefix.
    let spare = usize::from(secret.len() >= DISTINCT_BYTES);
    if continues(secret.bytes().next(), before.bytes().rev()) > spare
        || continues(secret.bytes().next_back(), after.bytes()) > 0
    {
        return false;
    }
    match author {
        Author::Program => {
            before.ends_with('=') || (before.ends_with(':') && after.starts_with('@'))
        }
        Author::Other => {
            let lead = before.trim_end_matches([' ', '"', '\'']);
            let is_value = lead.ends_with(['=', ':']) || lead.ends_with("Bearer");
            let is_line = (lead.is_empty() || lead.ends_with('\n'))
                && after.lines().next().is_none_or(|rest| rest.trim().is_empty());
            secret.len() >= WORD_BYTES || is_value || is_line
        }
    }
}

/// How many of the first two bytes `beyond` carry on the word or the number that `edge` is part of.
fn continues(edge: Option<u8>, beyond: impl Iterator<Item = u8>) -> usize {
    let is_alike = |byte: &u8| match edge {
        Some(edge) if edge.is_ascii_alphabetic() => byte.is_ascii_alphabetic(),
        Some(edge) if edge.is_ascii_digit() => byte.is_ascii_digit(),
        _ => false,
    };
    beyond.take(2).take_while(is_alike).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::Secret;

    #[test]
    fn a_secret_is_masked_where_it_stands_as_one_and_words_are_left_whole() {
        for (secret, author, text, expected) in [
            ("s3cr3t-x", Author::Program, "as3cr3t-xy", "a***y"),
            ("qWeRtYuI", Author::Program, "aaqWeRtYuIaa", "aa***aa"),
            ("failed", Author::Program, "sum: failed", "sum: failed"),
            ("daily", Author::Program, "slot = daily@2026", "slot = daily@2026"),
            ("daily", Author::Program, "smtp://me:daily@host?k=daily", "smtp://me:***@host?k=***"),
            ("report", Author::Other, "reporting, misreport", "reporting, misreport"),
            ("report", Author::Other, "no report, -preport, 鍵reportは", "no ***, -p***, 鍵***は"),
            ("test", Author::Other, "latest key test", "latest key ***"),
            ("1234", Author::Other, "pin 1234 of 512345", "pin *** of 512345"),
            ("a", Author::Other, "a bad key: \"a\"\na\n", "a bad key: \"***\"\n***\n"),
            ("/", Author::Other, "https://host/", "https://host/"),
        ] {
            assert_eq!(mask(text, [secret].into_iter(), author), expected, "{secret}");
        }
    }

    #[test]
    fn secrets_that_overlap_leave_nothing() {
        let secrets = ["c3-d4-e5", "a1-b2-c3", "1-b2-c"];
        assert_eq!(mask("(a1-b2-c3-d4-e5)", secrets.into_iter(), Author::Program), "(***)");
    }

    #[test]
    fn a_year_of_renewed_tokens_leaves_only_the_latest_known() {
        Secret::new("lasting-1");
        Secret::renewed("seldom", "seldom-1");
        for hour in 0..8760 {
            Secret::renewed("hourly", format!("ghs_{hour:04}"));
        }
        let is_hourly = |it: &&Known| it.origin.as_deref() == Some("hourly");
        assert_eq!(KNOWN.read().unwrap().iter().filter(is_hourly).count(), 3);
        assert_eq!(redact("lasting-1 seldom-1 ghs_8758 ghs_8759"), "*** *** *** ***");
    }
}
