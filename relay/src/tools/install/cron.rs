//! One line in the user's crontab. The others are kept byte for byte, whatever their encoding.

use shared::cli::Stop;

use super::timer::plain;
use super::{Name, Timer, tool};

fn mark(name: &Name) -> String {
    format!(" # relay install: {name}")
}

/// Without its secrets the relay still starts, and alerts if it can.
pub(super) fn line(timer: &Timer) -> Result<String, Stop> {
    let (secrets, program) = (quote(plain(&timer.secrets_path())?), quote(plain(&timer.program)?));
    let arguments: Vec<String> = timer.arguments()?.iter().map(|word| quote(word)).collect();
    let (arguments, mark) = (arguments.join(" "), mark(&timer.name));
    Ok(format!(
        "* * * * * set -a; test -r {secrets} && . {secrets}; exec {program} {arguments}{mark}"
    ))
}

/// One word for the shell. Before the shell sees it, cron takes a bare `%` for a line break.
pub(super) fn quote(word: &str) -> String {
    match word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r#"'"'"'"#).replace('%', r"\%")),
    }
}

/// A crontab that cannot be read is an error: taken for empty, it would be overwritten.
pub(super) fn read() -> anyhow::Result<Vec<u8>> {
    const LIST: &[&str] = &["crontab", "-l"];
    let output = tool::ask(LIST, &[])?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    // The second is BusyBox's way to say it.
    let is_absent = ["no crontab for", "No such file"].iter().any(|it| complaint.contains(it));
    match is_absent && output.stdout.is_empty() {
        true => Ok(Vec::new()),
        false => tool::succeeded(LIST, output),
    }
}

/// The lines that cron acts on.
pub(super) fn live_lines(table: &[u8]) -> impl Iterator<Item = &str> {
    let lines = table.split(|byte| *byte == b'\n').filter_map(|line| str::from_utf8(line).ok());
    lines.map(str::trim).filter(|line| !line.starts_with('#'))
}

pub(super) fn has_line(name: &Name) -> anyhow::Result<bool> {
    Ok(live_lines(&read()?).any(|line| line.ends_with(&mark(name))))
}

/// Makes `line` the only one of this name; with `None`, leaves none.
pub(super) fn put(name: &Name, line: Option<&str>) -> anyhow::Result<Option<String>> {
    let old = read()?;
    let new = edit(&old, &mark(name), line);
    if new == old {
        return Ok(None);
    }
    tool::run(&["crontab", "-"], &new)?;
    let verb = if line.is_some() { "wrote" } else { "removed" };
    Ok(Some(format!("{verb} the crontab line `{name}`")))
}

/// The line keeps its place, since the variables above it apply to it.
fn edit(table: &[u8], mark: &str, line: Option<&str>) -> Vec<u8> {
    let (mut edited, mut line) = (Vec::new(), line.map(|line| format!("{line}\n")));
    for old in table.split_inclusive(|byte| *byte == b'\n') {
        match old.trim_ascii_end().ends_with(mark.as_bytes()) {
            true => edited.extend(line.take().unwrap_or_default().bytes()),
            false => edited.extend(old),
        }
    }
    if let Some(line) = line {
        if edited.last().is_some_and(|byte| *byte != b'\n') {
            edited.push(b'\n');
        }
        edited.extend(line.bytes());
    }
    edited
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_lines_change() {
        let put = |table: &[u8], line| edit(table, " # ours", line);
        assert_eq!(put(b"# caf\xe9\r\na", Some("new # ours")), b"# caf\xe9\r\na\nnew # ours\n");
        let doubled = b"#old # ours\na # ours-2\nold # ours \n";
        assert_eq!(put(doubled, Some("new # ours")), b"new # ours\na # ours-2\n");
        assert_eq!(put(doubled, None), b"a # ours-2\n");
    }
}
