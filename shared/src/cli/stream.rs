//! Standard output and standard error, each behind a queue and a thread of its own.
//!
//! A write to a pipe that nobody reads never returns. On the runtime's one thread it would stop
//! every dispatch, time-out and signal, so only these threads ever make one.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

/// With this much unread, [`Stream::room`] waits. It is the lowest of the three limits, so that a
/// task's output crowds out neither logs nor results.
const ROOM_BYTES: usize = 256 * 1024;
/// With this much unread, log lines are dropped.
const LOG_BYTES: usize = 1024 * 1024;
/// With this much unread, a result waits for its reader.
const RESULT_BYTES: usize = 4 * 1024 * 1024;
/// One page of a pipe, so that a slow reader is seen to make progress.
const CHUNK_BYTES: usize = 4096;
/// The two streams keep their common order for a reader that is no further behind than this.
const ORDER_WAIT: Duration = Duration::from_millis(100);
/// At exit, standard error is given up once its reader has taken nothing for this long.
const STALL: Duration = Duration::from_secs(3);

static OUT: Queue = Queue::new();
static ERR: Queue = Queue::new();
/// Set by [`open`]. A program that never calls it never flushes, so it writes directly.
static IS_OPEN: OnceLock<()> = OnceLock::new();
static EXIT_BY: OnceLock<Instant> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

struct Queue {
    state: Mutex<State>,
    /// Signalled at each change of the state, as `written` is for futures.
    changed: Condvar,
    written: Notify,
    has_thread: OnceLock<bool>,
}

struct State {
    chunks: VecDeque<Vec<u8>>,
    /// Queued, or being written.
    unread: usize,
    /// When `unread` last rose from zero.
    behind_since: Option<Instant>,
    dropped_lines: u64,
}

impl Stream {
    /// Queues `bytes`, whatever the reader does. Before each piece of a long output, await [`Self::room`].
    pub fn write(self, bytes: &[u8]) {
        let queue = self.queue();
        let spawn = || std::thread::Builder::new().spawn(move || self.drain()).is_ok();
        if IS_OPEN.get().is_none() || !*queue.has_thread.get_or_init(spawn) {
            return self.write_directly(bytes);
        }
        self.other().queue().let_catch_up();
        let mut state = queue.lock();
        if state.unread == 0 {
            state.behind_since = Some(Instant::now());
        }
        state.unread += bytes.len();
        state.chunks.extend(bytes.chunks(CHUNK_BYTES).map(Vec::from));
        queue.changed.notify_all();
    }

    /// Waits until the reader is not far behind. It may be cancelled.
    pub async fn room(self) {
        let queue = self.queue();
        loop {
            let written = queue.written.notified();
            if queue.lock().unread < ROOM_BYTES {
                return;
            }
            written.await;
        }
    }

    fn queue(self) -> &'static Queue {
        match self {
            Self::Out => &OUT,
            Self::Err => &ERR,
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Out => Self::Err,
            Self::Err => Self::Out,
        }
    }

    fn drain(self) {
        let queue = self.queue();
        loop {
            let waited = queue.changed.wait_while(queue.lock(), |state| state.chunks.is_empty());
            let chunk = waited.unwrap_or_else(PoisonError::into_inner).chunks.pop_front();
            let chunk = chunk.unwrap_or_default();
            self.write_directly(&chunk);
            let dropped = {
                let mut state = queue.lock();
                if state.chunks.is_empty() { std::mem::take(&mut state.dropped_lines) } else { 0 }
            };
            // Before the chunk counts as read, so that an exit waits for this line too.
            if dropped > 0 {
                tracing::warn!("{dropped} log lines were dropped while nobody read standard error");
            }
            queue.lock().unread -= chunk.len();
            queue.changed.notify_all();
            queue.written.notify_waiters();
        }
    }

    /// A reader that has gone must not abort work that is halfway done.
    fn write_directly(self, bytes: &[u8]) {
        match self {
            Self::Err => drop(io::stderr().write_all(bytes)),
            Self::Out => {
                if let Err(error) =
                    io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
                    && error.kind() != io::ErrorKind::BrokenPipe
                {
                    tracing::error!("cannot write to standard output: {error}");
                }
            }
        }
    }
}

impl Queue {
    const fn new() -> Self {
        let state =
            State { chunks: VecDeque::new(), unread: 0, behind_since: None, dropped_lines: 0 };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            written: Notify::const_new(),
            has_thread: OnceLock::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until fewer than `bytes` are unread. False if `deadline` comes first.
    fn wait_below(&self, bytes: usize, deadline: Option<Instant>) -> bool {
        let left =
            deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        let waited = self.changed.wait_timeout_while(self.lock(), left, |it| it.unread >= bytes);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    fn let_catch_up(&self) {
        let since = self.lock().behind_since;
        if let Some(since) = since {
            self.wait_below(1, Some(since + ORDER_WAIT));
        }
    }

    /// Waits for the reader, until it has taken nothing for `patience`, or the time to exit has come.
    fn flush(&self, patience: Option<Duration>) {
        loop {
            let unread = self.lock().unread;
            let limits = [patience.map(|it| Instant::now() + it), EXIT_BY.get().copied()];
            if unread == 0 || !self.wait_below(unread, limits.into_iter().flatten().min()) {
                return;
            }
        }
    }
}

/// From here on writes are queued, so the program must end with [`flush`].
pub(super) fn open() {
    IS_OPEN.get_or_init(|| {
        std::panic::set_hook(Box::new(|panic| {
            let trace = std::backtrace::Backtrace::capture();
            let is_asked = trace.status() == std::backtrace::BacktraceStatus::Captured;
            let trace = if is_asked { trace.to_string() } else { String::new() };
            Stream::Err.write(crate::secret::redact(&format!("{panic}\n{trace}")).as_bytes());
            // It may end the process without a flush.
            ERR.let_catch_up();
        }));
    });
}

/// A result is never dropped, so a command that has much more to say waits for its reader.
pub(super) fn write_result(bytes: &[u8]) {
    OUT.wait_below(RESULT_BYTES, EXIT_BY.get().copied());
    Stream::Out.write(bytes);
}

/// Standard error, for logs: each write is one line, which is dropped if the reader is far behind.
pub(super) struct LogLines;

impl Write for LogLines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut state = ERR.lock();
        if state.unread >= LOG_BYTES {
            state.dropped_lines += 1;
        } else {
            drop(state);
            Stream::Err.write(line);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The exit waits for no reader past `limit` from now, as when a signal has asked the program to
/// stop. The first call counts.
pub fn exit_within(limit: Duration) {
    EXIT_BY.get_or_init(|| Instant::now() + limit);
}

/// Waits for the readers. That of the results may take as long as it likes, as a pager does.
pub(super) fn flush() {
    OUT.flush(None);
    ERR.flush(Some(STALL));
}
