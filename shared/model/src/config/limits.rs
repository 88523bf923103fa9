//! Parsing TOML in bounded memory.
//!
//! A parsed file can take over a hundred times its size, so what costs memory is counted first, by
//! a pass that keeps nothing. The limits leave room for 10,000 jobs of a dozen keys each.
//!
//! The worst files that we could make within them took 154 MB to refuse, in a debug build.

use std::cell::Cell;

use toml::de::DeTable;
use toml_parser::lexer::TokenKind;
use toml_parser::parser::{self, Event, EventKind, RecursionGuard, ValidateWhitespace};
use toml_parser::{ParseError, Source};

struct Limit {
    most: usize,
    what: &'static str,
    counts: fn(TokenKind) -> bool,
}

const LIMITS: [Limit; 3] = {
    use TokenKind::*;
    [
        Limit {
            most: 100_000,
            what: "tables and lists (each `[`, `{` and `.` outside a string counts)",
            counts: |kind| matches!(kind, LeftSquareBracket | LeftCurlyBracket | Dot),
        },
        Limit {
            most: 400_000,
            what: "keys and values",
            counts: |kind| {
                matches!(kind, Atom | BasicString | LiteralString | MlBasicString | MlLiteralString)
            },
        },
        Limit { most: 1_200_000, what: "words, signs, gaps and line ends", counts: |_| true },
    ]
};
/// With more syntax errors the file is no TOML at all, and only the first is kept.
const MAX_ERRORS: usize = 10_000;
/// The parser's own.
const MAX_DEPTH: u32 = 80;

/// What can be read of `text`, and its syntax errors, each with its offset.
pub(super) fn parse(text: &str) -> (DeTable<'_>, Vec<(usize, String)>) {
    if let Some(excess) = first_excess(text) {
        return (DeTable::new(), vec![excess]);
    }
    let (table, errors) = match DeTable::parse(text) {
        Ok(table) => (table.into_inner(), Vec::new()),
        Err(first) if count_errors(text) > MAX_ERRORS => (DeTable::new(), vec![first]),
        Err(_) => {
            let (table, errors) = DeTable::parse_recoverable(text);
            (table.into_inner(), errors)
        }
    };
    let placed = errors
        .into_iter()
        .take(MAX_ERRORS)
        .map(|error| (error.span().map_or(0, |span| span.start), error.message().to_owned()));
    (table, placed.collect())
}

fn first_excess(text: &str) -> Option<(usize, String)> {
    let mut counts = [0; LIMITS.len()];
    for token in Source::new(text).lex() {
        for (Limit { most, what, counts }, count) in LIMITS.iter().zip(&mut counts) {
            *count += usize::from(counts(token.kind()));
            if *count > *most {
                let message = format!(
                    "here the file passes the limit of {most} {what}; split it, if it is the right file"
                );
                return Some((token.span().start(), message));
            }
        }
    }
    None
}

/// One string can hold millions, and the parser would keep them all.
fn count_errors(text: &str) -> usize {
    let (source, count) = (Source::new(text), Cell::new(0));
    let mut note = |_: ParseError| count.set(count.get() + 1);
    let mut note_inside = note;
    let mut decode = |event: Event| match (event.kind(), source.get(event)) {
        (EventKind::SimpleKey, Some(raw)) => raw.decode_key(&mut (), &mut note_inside),
        (EventKind::Scalar, Some(raw)) => _ = raw.decode_scalar(&mut (), &mut note_inside),
        _ => {}
    };
    let mut receiver = ValidateWhitespace::new(&mut decode, source);
    let mut receiver = RecursionGuard::new(&mut receiver, MAX_DEPTH);
    parser::parse_document(&source.lex().into_vec(), &mut receiver, &mut note);
    count.get()
}
