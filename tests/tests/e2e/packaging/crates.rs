//! `deny.toml`: the licences of what is built, and one TLS stack.

use std::path::Path;

use dispatch_tests::{Output, Sandbox};

use crate::packaging::support::{checkout, run, tool};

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
