//! `scripts/demo`.

use std::os::unix::fs::symlink;
use std::{env, fs};

use dispatch_tests::{Cmd, Sandbox, relay_path, runner_path};

use crate::workflows::support::checkout;

/// All that the demo may need beside Rust: the shells, and these of coreutils.
const TOOLS: [&str; 9] = ["bash", "sh", "cat", "cp", "dirname", "env", "mktemp", "rm", "sleep"];

/// The demo, on a machine with nothing else, and with the programs in `bin`.
fn demo(sandbox: &Sandbox) -> Cmd {
    let path = env::var_os("PATH").unwrap();
    for folder in ["tools", "tmp", "bin"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    for tool in TOOLS {
        let found = env::split_paths(&path).map(|folder| folder.join(tool)).find(|it| it.exists());
        symlink(found.unwrap(), sandbox.path("tools").join(tool)).unwrap();
    }
    symlink(relay_path(), sandbox.path("bin/relay")).unwrap();
    symlink(env!("CARGO_BIN_EXE_standin"), sandbox.path("bin/standin")).unwrap();
    sandbox
        .command(checkout().join("scripts/demo"))
        .arg("bin")
        .env("PATH", sandbox.path("tools"))
        .env("TMPDIR", sandbox.path("tmp"))
}

fn leftovers(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.path("tmp")).unwrap().count()
}

#[test]
fn it_runs_to_its_end_whatever_the_shell_has_set() {
    let sandbox = Sandbox::new()
        .with_env("RELAY_CONFIG", "another.toml")
        .with_env("GITHUB_RUN_ATTEMPT", "2")
        .with_env("http_proxy", dispatch_tests::refused_url());
    let demo = demo(&sandbox);
    symlink(runner_path(), sandbox.path("bin/runner")).unwrap();
    demo.run().exits(0).stdout_has("the batch has run once");
    assert_eq!(leftovers(&sandbox), 0);
}

#[test]
fn it_fails_when_the_batch_runs_twice() {
    let sandbox = Sandbox::new();
    let demo = demo(&sandbox);
    let twice = r#"[ "$GITHUB_EVENT_NAME" != schedule ] ||
        BATCH_DATE=2026-07-13 .github/batch/sum-orders .github/batch/orders.csv"#;
    sandbox.script("bin/runner", &format!("{twice}\nexec '{}' \"$@\"", runner_path().display()));
    demo.run().exits(1).stderr_has("should hold Thursday's sum, once");
    assert_eq!(leftovers(&sandbox), 0);
}
