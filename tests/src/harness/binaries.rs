//! Cargo builds another package's binaries for no test, so ask for them here.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// What Cargo tells a test about its own package. Build scripts watch some of these, and would
/// run again if they saw them.
const PACKAGE_VARIABLES: [&str; 4] = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_", "OUT_DIR"];

static BUILT: LazyLock<Result<PathBuf, String>> = LazyLock::new(build);

pub fn relay_path() -> PathBuf {
    binary("relay")
}

pub fn runner_path() -> PathBuf {
    binary("runner")
}

fn binary(name: &str) -> PathBuf {
    BUILT.as_ref().unwrap_or_else(|log| panic!("the binaries do not build:\n{log}")).join(name)
}

fn build() -> Result<PathBuf, String> {
    // A test is TARGET/PROFILE/deps/NAME.
    let test = env::current_exe().unwrap();
    let folder = test.ancestors().nth(2).unwrap();
    let profile = folder.file_name().unwrap();
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| env!("CARGO").into()));
    cargo
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap())
        .args(["build", "--workspace", "--bins", "--offline", "--profile"])
        .arg(if profile == "debug" { "dev".as_ref() } else { profile })
        .arg("--target-dir")
        .arg(folder.parent().unwrap());
    for (name, _) in env::vars_os() {
        if PACKAGE_VARIABLES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    let output = cargo.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(folder.to_owned())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
