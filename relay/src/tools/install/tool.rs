//! Running `crontab` and `systemctl`.

use std::io::{Seek, Write};
use std::process::{Command, Output};

use anyhow::{Context, ensure};
use shared::text::sanitize;

/// Any exit status is an answer.
pub(super) fn ask(program: &str, arguments: &[&str], input: &[u8]) -> anyhow::Result<Output> {
    let run = || {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        // Its messages are read, so they must not be translated.
        Command::new(program).args(arguments).env("LC_ALL", "C").stdin(stdin).output()
    };
    run().with_context(|| format!("cannot run `{program}` (is it installed?)"))
}

pub(super) fn run(program: &str, arguments: &[&str], input: &[u8]) -> anyhow::Result<Vec<u8>> {
    succeeded(program, arguments, ask(program, arguments, input)?)
}

/// Its standard output, or its complaint as the error.
pub(super) fn succeeded(
    program: &str,
    arguments: &[&str],
    output: Output,
) -> anyhow::Result<Vec<u8>> {
    let complaint = sanitize(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "`{program} {}` failed: {complaint}", arguments.join(" "));
    Ok(output.stdout)
}
