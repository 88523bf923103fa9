//! The files that every page uses, addresses, and text that carries marks.

use shared::slot::Slot;

pub(crate) const STYLE: &str = include_str!("../../../templates/web/style.css");
pub(crate) const SCRIPT: &str = include_str!("../../../templates/web/refresh.js");
pub(crate) const ICON: &str = include_str!("../../../templates/web/icon.svg");

/// From the site's top. A valid job's name needs no escaping.
pub(crate) fn job_path(name: &str) -> String {
    format!("jobs/{name}")
}

pub(crate) fn slot_path(slot: &Slot) -> String {
    format!("jobs/{}/slots/{slot}", slot.job)
}

/// A run's address comes from a record that any workflow can write, so it may not be a web page.
pub(super) fn link(address: &str) -> Option<String> {
    url::Url::parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .map(String::from)
}

/// The parts of a message, each with whether it stood between backticks. An odd one pairs with nothing.
pub(super) fn spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let paired = text.matches('`').count() / 2 * 2;
    text.splitn(paired + 1, '`').zip([false, true].into_iter().cycle())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_mark_code_only_in_pairs() {
        let parts: Vec<_> = spans("mode `recovery`, it`s").collect();
        assert_eq!(parts, [("mode ", false), ("recovery", true), (", it`s", false)]);
    }

    #[test]
    fn only_web_addresses_become_links() {
        assert_eq!(link("https://github.com/a/b").unwrap(), "https://github.com/a/b");
        for other in
            ["javascript:alert(1)", " JavaScript:x", "data:text/html,x", "//example.com", "runs/1"]
        {
            assert_eq!(link(other), None, "{other}");
        }
    }
}
