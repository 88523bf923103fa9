//! The edge that both programs share: the runtime, exit codes, standard output and logs.

mod exit;
mod log;
mod output;

pub use exit::{Exit, Stop, conclude};
pub use log::LogArgs;
pub use output::{print, print_json, table};

/// Runs a command on one thread: the work is waiting on sockets and children, and a short run should
/// not pay for a pool.
pub fn block_on(command: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // A name lookup that hangs must not keep a finished command alive.
    runtime.shutdown_background();
    result
}
