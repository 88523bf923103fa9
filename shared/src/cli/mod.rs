//! What both programs' commands share: the runtime, exit codes, standard output and logs.

mod exit;
mod log;
mod output;
mod stream;

pub use exit::{Exit, Stop, conclude, exit_of};
pub use log::LogArgs;
pub use output::{print, print_json, table};
pub use stream::{Stream, exit_within};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// What every command does first. It ends with [`conclude`].
pub fn start(log: &LogArgs) {
    stream::open();
    log.init();
    crate::zone::look_for_rules_with(crate::zone::newer_rules_of_host);
}

/// Parses an argument as one of `values`, each with its line of help: the pure crates lack clap.
pub fn one_of<T>(values: &'static [(T, &'static str)]) -> impl TypedValueParser<Value = T>
where
    T: Copy + std::fmt::Display + Send + Sync + 'static,
{
    let named = values
        .iter()
        .map(|(value, help)| PossibleValue::new(&*value.to_string().leak()).help(*help));
    PossibleValuesParser::new(named).try_map(|name| {
        let found = values.iter().find(|(value, _)| value.to_string().eq_ignore_ascii_case(&name));
        found.map(|(value, _)| *value).ok_or("it is not one of the possible values")
    })
}

/// Runs a command on one thread: the work is waiting on sockets and children, and a short run should
/// not pay for a pool.
pub fn block_on(command: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // A name lookup that hangs must not keep a finished command alive.
    runtime.shutdown_background();
    result
}
