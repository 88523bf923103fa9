//! Reading many repositories, with a count on the terminal.

use std::io::{IsTerminal, stderr};

use futures_util::{StreamExt, stream};
use shared::cli::Stream;

/// Erases the line. The cursor then goes back to its start, so that a log line replaces the count.
const ERASE: &str = "\x1b[K";

#[derive(Clone, Copy)]
pub(super) enum Progress {
    OnTerminal,
    Hidden,
}

impl Progress {
    /// Runs the reads, `at_once` at a time, and gives their results in the same order.
    pub(super) async fn read_all<T>(
        self,
        reads: impl ExactSizeIterator<Item = impl Future<Output = T>>,
        at_once: usize,
    ) -> Vec<T> {
        let (total, is_shown) =
            (reads.len(), matches!(self, Self::OnTerminal) && stderr().is_terminal());
        let show = |text: &str| {
            if is_shown && total > 1 {
                Stream::Err.write(format!("{ERASE}{text}\r").as_bytes());
            }
        };
        let numbered = reads.enumerate().map(|(place, read)| async move { (place, read.await) });
        let (mut reading, mut done) =
            (stream::iter(numbered).buffer_unordered(at_once), Vec::new());
        loop {
            show(&format!("Read {} of {total} repositories", done.len()));
            let Some(result) = reading.next().await else { break };
            done.push(result);
        }
        show("");
        done.sort_by_key(|(place, _)| *place);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
