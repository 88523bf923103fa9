//! A workflow's text, with the places of its nodes, and edits that touch nothing else.
//!
//! yamlpath finds the nodes. The edits are byte splices, because yamlpatch's own operations
//! rewrite a flow mapping whole, delete by the line and know only `\n`.

use std::ops::Range;

use yaml_serde::Value;
use yamlpath::{Document, Feature, Route};

/// Replaces a range of the text; an empty range is an insertion.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    range: Range<usize>,
    text: String,
}

impl Edit {
    pub(super) fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub(super) fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }
}

pub(super) struct Source {
    document: Document,
    pub(super) tree: Value,
}

impl Source {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let tree = yaml_serde::from_str(text)
            .map_err(|error| shared::text::sanitize(&error.to_string()))?;
        Ok(Self { document: Document::new(text).map_err(|error| error.to_string())?, tree })
    }

    pub(super) fn text(&self) -> &str {
        self.document.source()
    }

    /// The text after `edits`, which must not overlap. Insertions at one place keep their order.
    pub(super) fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| edit.range.start);
        let (mut result, mut copied) = (String::new(), 0);
        for Edit { range, text } in edits {
            result += &self.text()[copied..range.start.max(copied)];
            result += &text;
            copied = range.end.max(copied);
        }
        result + &self.text()[copied..]
    }

    /// Where a value is written; for an alias, where its anchor's is.
    pub(super) fn value(&self, route: &Route<'_>) -> Result<Range<usize>, String> {
        let feature = match route.is_empty() {
            true => self.document.top_feature().ok(),
            false => self.document.query_exact(route).ok().flatten(),
        };
        feature.as_ref().map(span).ok_or_else(|| UNUSUAL.to_owned())
    }

    /// From a key to the end of its value.
    pub(super) fn entry(&self, route: &Route<'_>) -> Result<Range<usize>, String> {
        let key = span(&self.document.query_key_only(route).map_err(|_| UNUSUAL)?);
        let colon = self.text()[key.end..].starts_with(':');
        let bare = key.end + usize::from(colon);
        Ok(key.start..self.value(route).map_or(bare, |value| value.end.max(bare)))
    }

    /// Whether the collection that starts here is written in brackets or braces.
    pub(super) fn is_flow(&self, value: &Range<usize>) -> bool {
        self.text()[value.clone()].starts_with(['[', '{'])
    }

    pub(super) fn line_number(&self, at: usize) -> usize {
        let offset = u32::try_from(at).unwrap_or(u32::MAX);
        self.document.line_index().line_col(offset.into()).line as usize + 1
    }

    /// The line around `at`, without its line end.
    pub(super) fn line(&self, at: usize) -> Range<usize> {
        let text = self.text();
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        start..text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length)
    }

    pub(super) fn indent(&self, at: usize) -> &str {
        let line = &self.text()[self.line(at)];
        &line[..line.len() - line.trim_start_matches(' ').len()]
    }

    /// The line end in use at `at`; on a last line that has none, the one before.
    pub(super) fn newline(&self, at: usize) -> &'static str {
        let text = self.text();
        match text[at..].find('\n').map(|length| at + length).or_else(|| text.rfind('\n')) {
            Some(end) if text[..end].ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// Each line from the one around `at`, with its line end.
    pub(super) fn lines_from(&self, at: usize) -> impl Iterator<Item = (Range<usize>, &str)> {
        let mut start = self.line(at).start;
        self.text()[start..].split_inclusive('\n').map(move |line| {
            start += line.len();
            (start - line.len()..start, line)
        })
    }

    /// Adds lines below a block entry and the comments that are indented under it. Each new line
    /// is indented as the entry is.
    pub(super) fn insert_below(&self, entry: &Range<usize>, lines: &[String]) -> Edit {
        let indent = self.indent(entry.start);
        let mut last = entry.start;
        for (range, line) in self.lines_from(entry.start) {
            let inside = range.start < entry.end;
            let deeper = self.indent(range.start).len() > indent.len();
            match is_comment(line) {
                true if deeper => last = range.start,
                false if inside && !line.trim().is_empty() => last = range.start,
                _ if inside => {}
                _ => break,
            }
        }
        let newline = self.newline(last);
        let added: String = lines
            .iter()
            .map(|line| format!("{newline}{}{line}", if line.is_empty() { "" } else { indent }))
            .collect();
        Edit::insert(self.line(last).end, added)
    }

    /// Adds `items` to a key whose `value` is one string, or a list of them.
    pub(super) fn extend_list(
        &self,
        route: &Route<'_>,
        value: &Value,
        items: &[String],
    ) -> Result<Vec<Edit>, String> {
        let (list, more) = (self.value(route)?, items.join(", "));
        let Some(old) = value.as_sequence() else {
            let rest = format!(", {more}]");
            return Ok(vec![Edit::insert(list.start, "["), Edit::insert(list.end, rest)]);
        };
        let Some(last) = old.len().checked_sub(1) else {
            return Ok(vec![Edit::replace(list, format!("[{more}]"))]);
        };
        let last = self.value(&route.with_key(last))?;
        let lines: Vec<_> = items.iter().map(|item| format!("- {item}")).collect();
        Ok(vec![match self.is_flow(&list) {
            true => Edit::insert(last.end, format!(", {more}")),
            false => self.insert_below(&last, &lines),
        }])
    }
}

pub(super) const UNUSUAL: &str =
    "its YAML is laid out in a way that cannot be edited safely; make this change by hand";

pub(super) fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn span(feature: &Feature<'_>) -> Range<usize> {
    let (start, end) = feature.location.byte_span;
    start..end
}

/// A scalar with its quoting taken off, which knows where each byte was written. Line folding is
/// left as it is, since white space means nothing in an expression.
pub(super) struct Scalar {
    pub(super) text: String,
    /// One for each byte of `text`, and one for its end.
    offsets: Vec<usize>,
    single_quoted: bool,
}

impl Scalar {
    pub(super) fn at(source: &Source, span: Range<usize>) -> Self {
        let raw = &source.text()[span.clone()];
        let style = raw.chars().next();
        let body = match style {
            Some('\'' | '"') => 1..raw.len() - 1,
            Some('|' | '>') => raw.find('\n').unwrap_or(raw.len())..raw.len(),
            _ => 0..raw.len(),
        };
        let (mut text, mut offsets) = (String::new(), Vec::new());
        let mut chars = raw[body.clone()].char_indices();
        while let Some((at, written)) = chars.next() {
            let meant = match (style, written) {
                (Some('\''), '\'') | (Some('"'), '\\') => match chars.next() {
                    Some((_, 'n' | 'r' | 't')) | None => ' ',
                    Some((_, escaped)) => escaped,
                },
                _ => written,
            };
            text.push(meant);
            offsets.resize(text.len(), span.start + body.start + at);
        }
        offsets.push(span.start + body.end);
        Self { text, offsets, single_quoted: style == Some('\'') }
    }

    pub(super) fn offset(&self, at: usize) -> usize {
        self.offsets[at]
    }

    /// Inserts `text`, which holds no backslash or double quote, in the scalar's own quoting.
    pub(super) fn insert(&self, at: usize, text: &str) -> Edit {
        let written = if self.single_quoted { text.replace('\'', "''") } else { text.to_owned() };
        Edit::insert(self.offset(at), written)
    }
}
