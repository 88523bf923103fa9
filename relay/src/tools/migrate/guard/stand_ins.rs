//! Makes expressions read the relay's dispatch as the `schedule` event that it stands in for.
//!
//! `github.event_name` becomes `(github.event.action == 'TYPE' && 'schedule' || github.event_name)`,
//! and `github.event.schedule` likewise. That is right in any expression, and for every other event.

use super::batches::Batch;
use crate::tools::migrate::expression::{Read, comparisons, reads, stand_in, stand_ins_before};
use crate::tools::migrate::places::scalars;
use crate::tools::migrate::source::{Edit, Source};

pub(super) fn edits(source: &Source, batches: &[Batch]) -> Result<Vec<Edit>, String> {
    let mut edits = Vec::new();
    for (scalar, bare) in scalars(source)? {
        let mut same_answer = comparisons(&scalar.text, bare);
        same_answer.retain(|it| !["schedule", "repository_dispatch"].contains(&&*it.event));
        for (read, range) in reads(&scalar.text, bare) {
            if same_answer.iter().any(|comparison| comparison.range.contains(&range.start)) {
                continue;
            }
            // A called workflow may have them already, for another caller's type.
            let present = stand_ins_before(&scalar.text[..range.start]);
            let lacking =
                batches.iter().filter(|it| !present.contains(&format!("== '{}'", it.event_type)));
            let missing = String::from_iter(lacking.map(|batch| {
                let value = if read == Read::CronLine { &batch.lines[0] } else { "schedule" };
                stand_in(&batch.event_type, value)
            }));
            if present.is_empty() && !missing.is_empty() {
                edits.push(scalar.insert(range.start, &format!("({missing}")));
                edits.push(scalar.insert(range.end, ")"));
            } else {
                edits.push(scalar.insert(range.start, &missing));
            }
        }
    }
    Ok(edits)
}
