//! Keeping a task's output from being read as workflow commands, all but `add-mask`.

use shared::secret::Secret;

use crate::actions::{Console, escape, in_actions, random_token};

/// A longer line is passed on in pieces.
const LINE_BYTES: usize = 256 * 1024;
/// Counts at the start of a line, after blanks.
const MASK: &[u8] = b"::add-mask::";
/// Counts anywhere in a line.
const OLD_MASK: &[u8] = b"##[add-mask]";

/// One task's way into the log. Outside Actions, the output passes as it comes.
pub(super) struct Fence {
    console: Console,
    /// What makes Actions read commands again.
    token: Option<String>,
    /// The line that has not ended yet. It may turn out to hold a secret.
    line: Vec<u8>,
    /// Whether `line` goes on with a value that was too long for one mask.
    in_mask: bool,
    /// Gathered, so that a chunk of output is one write.
    ready: Vec<u8>,
    mid_line: bool,
}

impl Fence {
    pub(super) fn open(console: Console) -> Self {
        let (line, ready) = Default::default();
        let mut fence = Self { console, token: None, line, in_mask: false, ready, mid_line: false };
        if in_actions() {
            fence.stop_commands();
            fence.flush();
        }
        fence
    }

    /// Waits until the log's reader is not far behind.
    pub(super) async fn room(&self) {
        self.console.room().await;
    }

    pub(super) fn pass(&mut self, bytes: &[u8]) {
        if self.token.is_none() {
            self.push(bytes);
            return self.flush();
        }
        for piece in bytes.split_inclusive(is_line_end) {
            self.line.extend_from_slice(piece);
            if piece.last().is_some_and(is_line_end) || self.line.len() >= LINE_BYTES {
                self.pass_line();
            }
        }
        self.flush();
    }

    fn pass_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let value = if self.in_mask { Some(as_text(&line)) } else { masked_value(&line) };
        self.in_mask = value.is_some() && !line.last().is_some_and(is_line_end);
        match value.filter(|value| !value.trim().is_empty()) {
            Some(value) => self.mask(&value),
            None => self.push(&line),
        }
    }

    fn mask(&mut self, written: &str) {
        let value = written.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%");
        // Actions masks only its log. The output's tail also goes into alerts and the record.
        for secret in value.split(['\r', '\n']).chain([written]).map(str::trim) {
            if !secret.is_empty() {
                Secret::new(secret);
            }
        }
        self.resume_commands();
        self.push(format!("::add-mask::{}\n", escape(&value)).as_bytes());
        self.stop_commands();
    }

    fn stop_commands(&mut self) {
        let token = random_token();
        self.push(format!("::stop-commands::{token}\n").as_bytes());
        self.token = Some(token);
    }

    fn resume_commands(&mut self) {
        if self.mid_line {
            self.push(b"\n");
        }
        if let Some(token) = self.token.take() {
            self.push(format!("::{token}::\n").as_bytes());
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.mid_line = bytes.last().map_or(self.mid_line, |last| *last != b'\n');
        self.ready.extend_from_slice(bytes);
    }

    fn flush(&mut self) {
        self.console.write(&self.ready);
        self.ready.clear();
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        self.pass_line();
        self.resume_commands();
        self.flush();
    }
}

/// To Actions, a bare CR ends a line too.
fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The value of the line's `add-mask`, still escaped, if Actions would take the line for one.
fn masked_value(line: &[u8]) -> Option<String> {
    if let Some((start, value)) = line.trim_ascii_start().split_at_checked(MASK.len())
        && start.eq_ignore_ascii_case(MASK)
    {
        return Some(as_text(value));
    }
    if !line.contains(&b'#') {
        return None;
    }
    let at = line.windows(OLD_MASK.len()).position(|it| it.eq_ignore_ascii_case(OLD_MASK))?;
    Some(as_text(&line[at + OLD_MASK.len()..]).replace("%3B", ";").replace("%5D", "]"))
}

fn as_text(line: &[u8]) -> String {
    String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']).to_owned()
}
