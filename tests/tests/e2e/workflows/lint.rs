//! actionlint and zizmor.

use dispatch_tests::Sandbox;

use crate::workflows::support::{copy, with_action};

/// Lints every workflow and action in the sandbox.
pub(crate) fn lint(sandbox: &Sandbox, persona: &str) {
    sandbox.command("git").args(["init", "--quiet"]).run().exits(0);
    sandbox.command("actionlint").run().exits(0);
    let zizmor = sandbox.command("zizmor").args(["--offline", "--strict-collection"]);
    zizmor.args(["--persona", persona, "."]).run().exits(0);
}

#[test]
#[ignore = "conformance: needs actionlint and zizmor"]
fn conformance_every_workflow_and_the_action_pass_the_linters() {
    let sandbox = with_action();
    copy(&sandbox, &[".github"]);
    lint(&sandbox, "regular");
}
