//! Running `crontab` and `systemctl`. A command is the program, then its arguments.

use std::io::{Seek, Write};
use std::process::{Command, Output};

use anyhow::{Context, ensure};
use shared::text::sanitize;

/// Any exit status is an answer.
pub(super) fn ask(command: &[&str], input: &[u8]) -> anyhow::Result<Output> {
    let (program, arguments) = (command[0], &command[1..]);
    let run = || {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        // Its messages are read, so they must not be translated.
        Command::new(program).args(arguments).env("LC_ALL", "C").stdin(stdin).output()
    };
    run().with_context(|| format!("cannot run `{program}` (is it installed?)"))
}

pub(super) fn run(command: &[&str], input: &[u8]) -> anyhow::Result<Vec<u8>> {
    succeeded(command, ask(command, input)?)
}

/// Its standard output, or its complaint as the error.
pub(super) fn succeeded(command: &[&str], output: Output) -> anyhow::Result<Vec<u8>> {
    let complaint = sanitize(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "`{}` failed: {complaint}", command.join(" "));
    Ok(output.stdout)
}
