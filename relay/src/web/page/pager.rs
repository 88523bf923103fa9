//! A long list, a page at a time.

use serde::Serialize;
use shared::text;

use super::locale::Locale;

pub(super) struct Pager {
    pub(super) label: String,
    pub(super) previous: Option<String>,
    pub(super) next: Option<String>,
}

impl Pager {
    /// Page `number` of `items`, counting from 1; `None` past the last. The links keep `filter`.
    pub(super) fn cut<'a, T>(
        locale: Locale,
        items: &'a [T],
        (number, size): (usize, usize),
        filter: &impl Serialize,
    ) -> Option<(&'a [T], Self)> {
        let pages = items.len().div_ceil(size).max(1);
        let shown = items.chunks(size).nth(number - 1).or((number == 1).then_some(&[]))?;
        let label = locale.pick(&text!("Page {number} of {pages}", "{number} / {pages} ページ"));
        let filter = serde_urlencoded::to_string(filter).unwrap_or_default();
        let link = |number: usize| format!("?{filter}&page={number}");
        let (previous, next) = (number > 1, number < pages);
        let (previous, next) = (previous.then(|| link(number - 1)), next.then(|| link(number + 1)));
        Some((shown, Self { label, previous, next }))
    }

    pub(super) fn is_needed(&self) -> bool {
        self.previous.is_some() || self.next.is_some()
    }
}
