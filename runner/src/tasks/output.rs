//! A task's output on its way to the log. However much there is, only a window of it is held.

use regex::bytes::Regex;
use shared::secret::redact_quoted;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::sync::oneshot;

use super::fence::Fence;

/// What a pipe holds by default.
const CHUNK_BYTES: usize = 64 * 1024;
/// Once the task is over, its pipe holds at most 1 MiB. More comes from a process that left the
/// group, and which may never stop.
const LAST_CHUNKS: usize = 16;
/// The window is searched and moved on when it is this long.
const WINDOW_BYTES: usize = 256 * 1024;
/// What stays of it, so that no match is lost at a seam.
const OVERLAP_BYTES: usize = 16 * 1024;
/// Enough for an error message, and little enough for every task to keep in the record.
const TAIL_BYTES: usize = 1000;

pub(super) struct Watch<'a> {
    /// `None` once it has been seen.
    awaited: Option<&'a Regex>,
    window: Vec<u8>,
    /// 1 once the window has moved: its first byte is then only there to say what came before.
    start: usize,
}

impl<'a> Watch<'a> {
    pub(super) fn new(expected: Option<&'a Regex>) -> Self {
        Self { awaited: expected, window: Vec::new(), start: 0 }
    }

    /// Passes `output` on until it ends, or has been emptied after `ended`.
    pub(super) async fn relay(
        &mut self,
        mut output: pipe::Receiver,
        mut fence: Fence,
        mut ended: oneshot::Receiver<()>,
    ) {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let read = tokio::select! {
                biased;
                _ = &mut ended => break,
                // A log that is not read holds up the task's output, and nothing else.
                read = async { fence.room().await; output.read(&mut chunk).await } => read,
            };
            let Ok(length @ 1..) = read else { return };
            self.note(&chunk[..length]);
            fence.pass(&chunk[..length]);
        }
        for _ in 0..LAST_CHUNKS {
            let Ok(length @ 1..) = nix::unistd::read(&output, &mut chunk) else { return };
            self.note(&chunk[..length]);
            fence.pass(&chunk[..length]);
        }
    }

    fn note(&mut self, bytes: &[u8]) {
        self.window.extend_from_slice(bytes);
        if self.window.len() >= WINDOW_BYTES {
            // A match that ends at the seam may be `$` taking it for the end; it will come again.
            if self.match_end().is_some_and(|end| end < self.window.len()) {
                self.awaited = None;
            }
            self.window.drain(..self.window.len() - OVERLAP_BYTES);
            self.start = 1;
        }
    }

    fn match_end(&self) -> Option<usize> {
        self.awaited?.shortest_match_at(&self.window, self.start)
    }

    pub(super) fn saw_expected(&self) -> bool {
        self.awaited.is_none() || self.match_end().is_some()
    }

    /// The end of the output. It is cut after secrets are masked, so that no half of one is left.
    pub(super) fn tail(&self) -> Option<String> {
        let mut text = redact_quoted(&String::from_utf8_lossy(&self.window));
        text.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));
        let tail = text[text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES))..].trim();
        (!tail.is_empty()).then(|| tail.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sees(pattern: &str, chunks: &[&[u8]]) -> bool {
        let regex = Regex::new(pattern).unwrap();
        let mut watch = Watch::new(Some(&regex));
        chunks.iter().for_each(|chunk| watch.note(chunk));
        watch.saw_expected()
    }

    #[test]
    fn a_seam_neither_hides_a_match_nor_makes_one() {
        let filler = vec![b'x'; WINDOW_BYTES - 2];
        assert!(sees("done", &[&filler, b"do", b"ne", &filler, &filler]));
        assert!(!sees("(?m)ok$", &[&filler, b"ok", b"ay"]));
        assert!(!sees("(?m)^x", &[b"yy", &filler, &filler]));
    }
}
