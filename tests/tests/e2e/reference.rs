//! The published files that conformance reads, which are kept outside the checkout.

use std::env;
use std::path::{Path, PathBuf, absolute};

/// A file or folder under `$REFERENCE_DIR/data`.
///
/// Its absence fails the test. `scripts/conformance` skips such a test beforehand, and says so.
#[track_caller]
pub(crate) fn data(name: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    let folder = env::var_os("REFERENCE_DIR").map_or_else(beside, PathBuf::from);
    let path = absolute(folder.join("data").join(name)).unwrap();
    assert!(path.exists(), "{} is absent; set REFERENCE_DIR, or skip this test", path.display());
    path
}
