//! One try of one task, in a process group of its own.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use shared::batch::Task;
use shared::text::sanitize;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until};

use super::fence::Fence;
use super::output::Watch;
use crate::actions::Console;
use crate::cancellation;
use crate::rules::{Outcome, Trouble};

/// From SIGTERM to SIGKILL. GitHub gives a cancelled step ten seconds, and the alert is next.
const TIME_TO_STOP: Duration = Duration::from_secs(3);
/// How long a task's helpers, such as a `tee`, may outlast it.
const TIME_TO_LINGER: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(10);
/// A shell's status for a command that a signal ended is this plus the signal's number.
const SHELL_SIGNAL_BASE: i32 = 128;

enum End {
    Exited(io::Result<ExitStatus>),
    TimedOut,
    Cancelled,
}

pub(super) async fn run(
    command: Command,
    task: &Task,
    batch_deadline: Instant,
    console: Console,
) -> Outcome {
    let (mut group, output) = match Group::spawn(command) {
        Ok(started) => started,
        Err(error) => {
            let fix = if task.dir.is_some() { "the command and `dir`" } else { "the command" };
            let why = sanitize(&error.to_string());
            return Outcome::Failed(Trouble::new(format!("cannot start: {why}; check {fix}")));
        }
    };
    let own_limit = task.timeout.filter(|it| Instant::now() + it.to_std() < batch_deadline);
    let deadline = own_limit.map_or(batch_deadline, |limit| Instant::now() + limit.to_std());
    let mut watch = Watch::new(task.expect_output.as_ref().map(|expected| &expected.0));
    let (ended, hear_of_end) = oneshot::channel::<()>();
    let supervise = async {
        let end = tokio::select! {
            biased;
            status = group.leader.wait() => End::Exited(status),
            () = cancellation::wait() => End::Cancelled,
            () = sleep_until(deadline) => End::TimedOut,
        };
        if !matches!(end, End::Exited(_)) {
            group.end().await;
        } else if !group.empties_within(TIME_TO_LINGER).await {
            tracing::warn!(task = task.name, "ending the processes that it left behind");
            group.end().await;
        }
        drop(ended);
        end
    };
    let (end, ()) = tokio::join!(supervise, watch.relay(output, Fence::open(console), hear_of_end));

    let output = task.include_output.unwrap_or_default().then(|| watch.tail()).flatten();
    let trouble = |reason: String, exit_code| Trouble { reason, exit_code, output };
    match end {
        End::Cancelled => Outcome::Interrupted(trouble("the run was cancelled".to_owned(), None)),
        End::TimedOut => Outcome::TimedOut(match own_limit {
            Some(limit) => trouble(format!("timed out after {limit}"), None),
            None => trouble("timed out with the batch".to_owned(), None),
        }),
        End::Exited(Err(error)) => Outcome::Interrupted(trouble(error.to_string(), None)),
        End::Exited(Ok(status)) => match status.code() {
            Some(0) if watch.saw_expected() => Outcome::Succeeded,
            Some(0) => Outcome::Failed(trouble(
                "exit code 0, but without what `expect_output` asks for".to_owned(),
                Some(0),
            )),
            Some(code) if task.empty_exit.map(i32::from) == Some(code) => Outcome::Empty,
            // Under a shell, this is all that shows of a kill.
            Some(code) if Signal::try_from(code - SHELL_SIGNAL_BASE).is_ok() => {
                let signal = code - SHELL_SIGNAL_BASE;
                let reason = format!("exit code {code}, as when killed by signal {signal}");
                Outcome::Interrupted(trouble(reason, Some(code)))
            }
            Some(code) => Outcome::Failed(trouble(format!("exit code {code}"), Some(code))),
            // Killed from outside, as for memory: it never got to say how far it had come.
            None => {
                let signal = status.signal().unwrap_or_default();
                Outcome::Interrupted(trouble(format!("killed by signal {signal}"), None))
            }
        },
    }
}

struct Group {
    leader: Child,
    id: Pid,
}

impl Group {
    /// Both of its streams go down one pipe, which keeps their order.
    fn spawn(mut command: Command) -> io::Result<(Self, pipe::Receiver)> {
        let (reader, writer) = io::pipe()?;
        let output = pipe::Receiver::from_owned_fd(reader.into())?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        let leader = command.spawn()?;
        let id = leader.id().and_then(|id| i32::try_from(id).ok());
        let id = id.map(Pid::from_raw).ok_or_else(|| io::Error::other("it has no process id"))?;
        Ok((Self { leader, id }, output))
    }

    async fn end(&mut self) {
        // An error here means that the group is gone already.
        let _ = killpg(self.id, Signal::SIGTERM);
        if !self.empties_within(TIME_TO_STOP).await {
            let _ = killpg(self.id, Signal::SIGKILL);
            self.empties_within(TIME_TO_LINGER).await;
        }
    }

    async fn empties_within(&mut self, limit: Duration) -> bool {
        let deadline = Instant::now() + limit;
        loop {
            // Until it is reaped, a leader that has died still counts as a member.
            let _ = self.leader.try_wait();
            if killpg(self.id, None).is_err() {
                return true;
            }
            if Instant::now() >= deadline {
                return false;
            }
            sleep(POLL).await;
        }
    }
}
