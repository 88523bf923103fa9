//! The name of a found job.

use aws_lc_rs::digest::{SHA256, digest};
use relay_core::Origin;
use shared::slot::MAX_NAME_BYTES;

const TAG_BYTES: usize = 4;

/// `SOURCE.REPO.BATCH`. One that is too long for a slot id, or that another job has, is cut to fit
/// a tag that tells it apart.
pub(super) fn of_job(origin: &Origin, repo: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let Origin { source, batch, .. } = origin;
    let mut name = format!("{source}.{repo}.{batch}");
    if name.len() <= MAX_NAME_BYTES && !is_taken(&name) {
        return name;
    }
    let sum = digest(&SHA256, origin.id().as_bytes());
    let tag: String = sum.as_ref()[..TAG_BYTES].iter().map(|byte| format!("{byte:02x}")).collect();
    name.truncate(MAX_NAME_BYTES - tag.len() - 1);
    format!("{name}-{tag}")
}
