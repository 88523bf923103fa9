//! The marked parts of a workflow, which follow `runner.toml`. All else in the file is the user's.
//!
//! ```yaml
//! # runner sync: begin timeout 5f0c1b7e
//! timeout-minutes: 90
//! # runner sync: end
//! ```
//!
//! The checksum tells a part that a person has changed from one that is merely out of date.

use aws_lc_rs::digest::{SHA256, digest};

const BEGIN: &str = "# runner sync: begin ";
const END: &str = "# runner sync: end";

#[derive(Debug)]
pub(super) struct Filled {
    pub(super) text: String,
    /// The parts in which a person's change was replaced.
    pub(super) edited: Vec<String>,
}

/// The marks of an empty part.
pub(super) fn empty_part(indent: &str, name: &str) -> String {
    format!("{indent}{BEGIN}{name}\n{indent}{END}\n")
}

/// Gives each part the lines that `body` has for its name, indented like its marks. A part that
/// `body` does not know stays as it is. The error names a mark that has lost its pair.
pub(super) fn fill(text: &str, body: impl Fn(&str) -> Option<String>) -> Result<Filled, String> {
    let mut filled = Filled { text: String::new(), edited: Vec::new() };
    let lines: Vec<&str> = text.lines().collect();
    let is_mark = |line: &&str| line.trim().starts_with(BEGIN) || line.trim() == END;
    let mut next = 0;
    while let Some(line) = lines.get(next) {
        if !is_mark(line) {
            filled.text += &format!("{line}\n");
            next += 1;
            continue;
        }
        let length = lines[next + 1..].iter().position(is_mark);
        let end = length.map(|length| next + 1 + length).filter(|end| lines[*end].trim() == END);
        let (Some(label), Some(end)) = (line.trim().strip_prefix(BEGIN), end) else {
            return Err(format!("the mark on line {} has lost its pair", next + 1));
        };
        let (name, written_sum) = label.split_once(' ').unwrap_or((label, ""));
        if let Some(new) = body(name) {
            let (old, sum) = (checksum(&lines[next + 1..end].join("\n")), checksum(&new));
            if ![written_sum, &sum, &checksum("")].contains(&&*old) {
                filled.edited.push(name.to_owned());
            }
            let indent = &line[..line.len() - line.trim_start().len()];
            let begin = format!("{BEGIN}{name} {sum}");
            for line in [&*begin].into_iter().chain(new.lines()).chain([END]) {
                filled.text += &format!("{indent}{line}\n");
            }
        } else {
            filled.text += &(lines[next..=end].join("\n") + "\n");
        }
        next = end + 1;
    }
    Ok(filled)
}

/// The file with every part emptied.
pub(super) fn outside(text: &str) -> Result<String, String> {
    fill(text, |_| Some(String::new())).map(|filled| filled.text)
}

/// Blind to spacing and to the kind of quotes, which formatters change.
fn checksum(body: &str) -> String {
    let words = body.split_whitespace().collect::<Vec<_>>().join(" ").replace('\'', "\"");
    digest(&SHA256, words.as_bytes()).as_ref()[..4]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(text: &str, body: &str) -> Result<Filled, String> {
        fill(text, |name| (name == "a").then(|| body.to_owned()))
    }

    #[test]
    fn a_persons_change_is_told_from_an_old_value() {
        let first = with(&format!("top:\n{}rest\n", empty_part("  ", "a")), "x: 1").unwrap();
        assert!(first.text.contains("\n  x: 1\n") && first.edited.is_empty());
        assert!(with(&first.text, "x: 2").unwrap().edited.is_empty());
        let changed = first.text.replace("x: 1", "x: 3");
        assert_eq!(with(&changed, "x: 2").unwrap().edited, ["a"]);
        assert!(with(&changed, "x: 3").unwrap().edited.is_empty());
    }

    #[test]
    fn an_unknown_part_stays_and_a_lone_mark_is_refused() {
        let unknown = format!("{BEGIN}b 00\ny: 1\n{END}\n");
        assert_eq!(with(&unknown, "").unwrap().text, unknown);
        for text in [format!("x\n{END}"), format!("x\n{BEGIN}a\n{unknown}"), format!("x\n{BEGIN}a")]
        {
            assert!(with(&text, "").unwrap_err().contains("line 2"), "{text}");
        }
    }
}
