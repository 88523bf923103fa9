//! Taking over the workflows that `runner init` of the first release wrote, which have no marks.

use shared::batch::Batch;

use super::install::{Install, regex};
use super::marks::empty_part;
use super::workflow::ConfigPath;

/// Each batch had its own pair. These are how their names end, and how they began.
pub(super) const COMPANIONS: [(&str, &str); 2] = [
    ("-watchdog.yml", include_str!("../../templates/first-release/watchdog.yml")),
    ("-check.yml", include_str!("../../templates/first-release/check.yml")),
];
const EVENTS: &str = r"(?m)^  repository_dispatch:\n    types: .*\n(  #.*\n)*(?<schedule>  schedule:\n( {4,}.*\n)+)?";
const LAST_FIELD: &str =
    "        description: A slot id, a date, or `new` (optional)\n        type: string\n";
const TIMEOUT: &str = "    timeout-minutes: 90\n";

/// Whether it is the batch's workflow from `init`, with or without a person's additions.
pub(super) fn is_from_init(text: &str, batch: &Batch) -> bool {
    let call = format!(r"(?m)^ +run: exec runner run {}( |$)", regex::escape(&batch.name));
    regex(&call).is_match(text) && regex(EVENTS).is_match(text) && !text.contains("`runner sync`")
}

/// The same file, signed and with empty parts in place of what follows `runner.toml`. A line that a
/// person has changed gets no marks, and stays theirs.
pub(super) fn mark(text: &str, batch: &Batch, config: ConfigPath) -> Result<String, String> {
    let events = regex(EVENTS);
    let has_fallback = events.captures(text).is_some_and(|found| found.name("schedule").is_some());
    if has_fallback && batch.fallback.is_none() {
        return Err(format!(
            "it has a `schedule`; under [batches.{}], write `fallback = true` to keep one, or \
             `fallback = false` to leave the batch to the relay",
            batch.name
        ));
    }
    if batch.event_types.is_empty() {
        return Err(format!("batch `{}` has no `event_type`; write its `types` there", batch.name));
    }
    let text = events
        .replace(text, empty_part("  ", "events"))
        .replacen(LAST_FIELD, &(LAST_FIELD.to_owned() + &empty_part("      ", "params")), 1)
        .replacen(TIMEOUT, &empty_part("    ", "timeout"), 1);
    Ok(config.header() + &text)
}

/// Whether a watchdog or a check still says what `template` did, but for how it gets the runner.
pub(super) fn is_unedited(text: &str, template: &str, batch: &Batch, config: ConfigPath) -> bool {
    Install::read(text).is_some_and(|it| config.fill_in(template, &batch.name, &it) == text)
}
