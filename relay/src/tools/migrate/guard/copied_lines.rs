//! The cron lines that a guard has copied into expressions, which a later edit can leave behind.

use std::sync::LazyLock;

use regex::Regex;
use shared::schedule::Cron;
use shared::text::sanitize;
use yaml_serde::Value;

use crate::tools::migrate::advice::Objection;
use crate::tools::migrate::context::Context;
use crate::tools::migrate::gates::strings;

/// An event type with its line: in a stand-in, and in the added jobs' `BATCH`.
static COPIES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"github\.event\.action == '(?<type>[^']*)' && '(?<line>[^']* [^']*)' \|\|",
        r"\(github\.event\.schedule == '(?<line>[^']*)'[^|]*\|\| github\.event\.action == '(?<type>[^']*)'\)",
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid regex"))
});

/// A run that reads a wrong line skips its work, or makes no claim, and ends green.
pub(in crate::tools::migrate) fn objection(tree: &Value, context: &Context) -> Option<Objection> {
    let (batches, trees) = (&context.runner.as_ref()?.batches, context.trees(tree));
    let texts = trees.iter().flat_map(strings);
    let mut copies = texts.flat_map(|text| COPIES.iter().flat_map(|it| it.captures_iter(text)));
    copies.find_map(|copy| {
        let batch =
            batches.iter().find(|it| it.event_types.iter().any(|it| *it == copy["type"]))?;
        let name = sanitize(&batch.name);
        match Vec::from_iter(batch.schedule.as_ref()?.cron.iter())[..] {
            [line] if copy["line"].parse::<Cron>().as_ref() == Ok(line) => None,
            [line] => {
                let (old, new) = (sanitize(&copy["line"]), line.to_string());
                Some(Objection::OldCronLine { name, old, new })
            }
            _ => Some(Objection::SeveralCronLines { name }),
        }
    })
}
