//! What the programs are built from: the licences, one TLS stack, and no I/O under the pure crates.

use std::collections::BTreeSet;
use std::path::Path;

use dispatch_tests::{Output, Sandbox};

use crate::packaging::support::{checkout, run, tool};

const IO_CRATES: [&str; 5] = ["tokio", "reqwest", "octocrab", "rusqlite", "clap"];

/// The crates that do I/O, among all that `Cargo.lock` has under `root` at any depth.
fn io_crates_under(root: &str) -> Vec<&'static str> {
    let lock: toml::Table = include_str!("../../../../Cargo.lock").parse().unwrap();
    let packages = lock["package"].as_array().unwrap();
    let (mut reached, mut pending) = (BTreeSet::new(), vec![root]);
    while let Some(name) = pending.pop() {
        let versions: Vec<_> = packages.iter().filter(|it| it["name"] == name.into()).collect();
        assert!(!versions.is_empty(), "Cargo.lock has no {name}");
        let lists = versions.into_iter().filter_map(|it| it.get("dependencies")?.as_array());
        let names = lists.flatten().filter_map(|it| it.as_str()?.split(' ').next());
        pending.extend(names.filter(|name| reached.insert(*name)));
    }
    IO_CRATES.into_iter().filter(|name| reached.contains(name)).collect()
}

#[test]
fn the_pure_crates_depend_on_nothing_that_does_io() {
    assert_eq!(io_crates_under("dispatch-relay"), IO_CRATES);
    assert_eq!(io_crates_under("dispatch-model"), [""; 0]);
    assert_eq!(io_crates_under("dispatch-relay-core"), [""; 0]);
}

fn deny(workspace: &Path) -> Output {
    let mut command = tool("cargo-deny", workspace);
    command.args(["--workspace", "check", "--config"]).arg(checkout().join("deny.toml"));
    run(command.args(["licenses", "bans", "sources"]))
}

#[test]
#[ignore = "conformance: needs cargo-deny"]
fn conformance_the_crates_pass_cargo_deny() {
    deny(checkout()).exits(0);
}

#[test]
#[ignore = "conformance: needs cargo-deny"]
fn conformance_cargo_deny_refuses_another_tls_stack_or_a_copyleft_licence() {
    for (name, licence, complaint) in [
        ("harmless", "MIT", None),
        ("ring", "MIT", Some("error[banned]")),
        ("openssl-sys", "MIT", Some("error[banned]")),
        ("native-tls", "MIT", Some("error[banned]")),
        ("harmless", "GPL-3.0-only", Some("error[rejected]")),
    ] {
        let sandbox = Sandbox::new();
        let package = |name, licence| {
            format!("[package]\nname = '{name}'\nversion = '1.0.0'\nlicense = '{licence}'\n")
        };
        let uses = format!("[dependencies]\n{name}.path = 'used'");
        sandbox.write("Cargo.toml", package("user", "MIT") + &uses);
        sandbox.write("used/Cargo.toml", package(name, licence));
        sandbox.write("src/lib.rs", "");
        sandbox.write("used/src/lib.rs", "");
        let output = deny(sandbox.root());
        assert_eq!(output.code != 0, complaint.is_some(), "{name}, {licence}: {output}");
        output.stderr_has(complaint.unwrap_or_default());
    }
}
