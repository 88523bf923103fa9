//! Just enough of GitHub's expression language to tell a plain comparison from anything else.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A string, a path with its `['index']` parts, a two-character operator, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"'(?:[^']|'')*'|[\w-]+(?:\.[\w*-]+|\['[\w-]+'\])*|[=!<>]=|&&|\|\||\}\}|\S")
        .expect("a valid regex")
});

const EVENT_NAME: &str = "github.event_name";

/// `github.event_name` against a string, either way round, with nothing binding more tightly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Comparison {
    pub(super) range: Range<usize>,
    /// In lower case, as GitHub compares it.
    pub(super) event: String,
    pub(super) equal: bool,
    /// One of a pair that already gives `schedule` and `repository_dispatch` the same answer.
    pub(super) paired: bool,
}

struct Token {
    range: Range<usize>,
    /// In lower case, and a path with dots only.
    text: String,
}

/// The two values by which an expression can tell a `schedule` run from the relay's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Read {
    EventName,
    CronLine,
}

/// The comparisons in a scalar. With `bare`, as under `if:`, it needs no `${{ }}` around it.
pub(super) fn comparisons(text: &str, bare: bool) -> Vec<Comparison> {
    expressions(text, bare).iter().flat_map(|tokens| in_expression(tokens)).collect()
}

pub(super) fn reads(text: &str, bare: bool) -> Vec<(Read, Range<usize>)> {
    let read = |token: Token| match token.text.as_str() {
        EVENT_NAME => Some((Read::EventName, token.range)),
        "github.event.schedule" => Some((Read::CronLine, token.range)),
        _ => None,
    };
    expressions(text, bare).into_iter().flatten().filter_map(read).collect()
}

/// What goes before a [`Read`], so that it gives `value` in a dispatch of this type.
pub(super) fn stand_in(event_type: &str, value: &str) -> String {
    format!("github.event.action == '{event_type}' && '{value}' || ")
}

/// The [`stand_in`]s at the end of `text`.
pub(super) fn stand_ins_before(text: &str) -> &str {
    static CHAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:github\.event\.action == '[^']*' && '[^']*' \|\|\s+)+$")
            .expect("a valid regex")
    });
    CHAIN.find(text).map_or("", |found| found.as_str())
}

fn expressions(text: &str, bare: bool) -> Vec<Vec<Token>> {
    if bare && !text.contains("${{") {
        return vec![tokens(text, 0)];
    }
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(open) = text[at..].find("${{") {
        at += open + "${{".len();
        let tokens = tokens(text, at);
        at = tokens.last().map_or(at, |token| token.range.end);
        found.push(tokens);
    }
    found
}

fn tokens(text: &str, start: usize) -> Vec<Token> {
    let found = TOKEN.find_iter(&text[start..]).take_while(|token| token.as_str() != "}}");
    found
        .map(|token| Token {
            range: start + token.start()..start + token.end(),
            text: match token.as_str().to_lowercase() {
                string if string.starts_with('\'') => string,
                other => other.replace("['", ".").replace("']", ""),
            },
        })
        .collect()
}

fn in_expression(tokens: &[Token]) -> Vec<Comparison> {
    // Both ends of the expression read as "".
    let word = |at: usize| tokens.get(at).map_or("", |token| token.text.as_str());
    let plain_at = |at: usize| {
        let literal = match (word(at), word(at + 2)) {
            (EVENT_NAME, literal) | (literal, EVENT_NAME) => literal,
            _ => return None,
        };
        let event = literal.strip_prefix('\'')?.strip_suffix('\'')?;
        let plain = matches!(word(at + 1), "==" | "!=")
            && matches!(word(at.wrapping_sub(1)), "" | "(" | "[" | "," | "&&" | "||")
            && matches!(word(at + 3), "" | ")" | "]" | "," | "&&" | "||");
        plain.then(|| Comparison {
            range: tokens[at].range.start..tokens[at + 2].range.end,
            event: event.to_owned(),
            equal: word(at + 1) == "==",
            paired: false,
        })
    };

    let mut found: Vec<_> = (0..tokens.len()).filter_map(|at| Some((at, plain_at(at)?))).collect();
    for index in 1..found.len() {
        let ((first_at, first), (second_at, second)) = (&found[index - 1], &found[index]);
        let joined = word(first_at + 3) == if first.equal { "||" } else { "&&" };
        let narrowed = *second_at == first_at + 5
            && word(first_at + 4) == "("
            && [4, 5].iter().any(|ahead| word(second_at + ahead) == "github.event.action");
        // In `a && x == 'schedule' || x == 'repository_dispatch'`, the two are not a pair.
        let torn = first.equal
            && (word(first_at.wrapping_sub(1)) == "&&"
                || (!narrowed && word(second_at + 3) == "&&"));
        let both = matches!(
            (&*first.event, &*second.event),
            ("schedule", "repository_dispatch") | ("repository_dispatch", "schedule")
        );
        let adjacent = narrowed || *second_at == first_at + 4;
        if both && joined && adjacent && !torn && first.equal == second.equal {
            found[index - 1].1.paired = true;
            found[index].1.paired = true;
        }
    }
    found.into_iter().map(|(_, comparison)| comparison).collect()
}

/// What follows a comparison with `schedule`, closing bracket included, so that a dispatch counts
/// too: any dispatch, or only one whose type is in `only`.
pub(super) fn widening(equal: bool, only: Option<&[&str]>) -> String {
    let (is, or, and) = if equal { ("==", "||", "&&") } else { ("!=", "&&", "||") };
    let dispatch = format!("{EVENT_NAME} {is} 'repository_dispatch'");
    let Some(types) = only else {
        return format!(" {or} {dispatch})");
    };
    let tests: Vec<_> =
        types.iter().map(|name| format!("github.event.action {is} '{name}'")).collect();
    match tests.as_slice() {
        [test] => format!(" {or} ({dispatch} {and} {test}))"),
        tests => format!(" {or} ({dispatch} {and} ({})))", tests.join(&format!(" {or} "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpaired(text: &str) -> Vec<&str> {
        let found = comparisons(text, true).into_iter().filter(|found| !found.paired);
        found.map(|found| &text[found.range]).collect()
    }

    #[test]
    fn plain_comparisons_are_found_in_any_spelling() {
        for text in [
            "github.event_name=='schedule'",
            "'Schedule' != GitHub.Event_Name",
            "github['event_name']\n == 'schedule'",
        ] {
            assert_eq!(unpaired(text), [text]);
            assert_eq!(unpaired(&format!("it's ${{{{ f('}}}}', a && {text}) }}}}")), [text]);
        }
    }

    #[test]
    fn other_uses_are_not_comparisons() {
        for text in [
            "!github.event_name == 'schedule'",
            "github.event_name == 'schedule' == false",
            "github.event_name == vars.EVENT",
            "contains('github.event_name == ''schedule''', a)",
            "${{ a }} github.event_name == 'schedule'",
            "inputs.github.event_name == 'schedule'",
        ] {
            assert_eq!(unpaired(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn a_widened_comparison_is_known_again() {
        for (equal, sign) in [(true, "=="), (false, "!=")] {
            for only in [None, Some(&["a"][..]), Some(&["a", "b"][..])] {
                let text =
                    format!("a && (github.event_name {sign} 'schedule'{}", widening(equal, only));
                assert_eq!(unpaired(&text), [""; 0], "{text}");
            }
        }
        let torn =
            "a && github.event_name == 'schedule' || github.event_name == 'repository_dispatch'";
        assert_eq!(unpaired(torn).len(), 2);
    }
}
