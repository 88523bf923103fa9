//! `runner derive`: the decision alone.

use shared::cli::{Exit, Stop, print, print_json};
use shared::time::Clock;

use super::report::Values;
use super::{Global, trigger};
use crate::{actions, rules};

pub(super) fn run(args: &trigger::Args, global: &Global) -> anyhow::Result<Exit> {
    let now = Clock::new(global.now).now();
    let is_asked_for = global.config.is_some() || args.batch.is_some();
    let request = if is_asked_for || global.config_path().exists() {
        args.request(&global.read_config()?, now).map_err(|refused| refused.stop)?.1
    } else {
        rules::derive(None, &args.event()?, actions::attempt()?, now).map_err(Stop::bad_input)?
    };
    let values = Values::of(&request);
    if args.is_from_job() {
        actions::append("GITHUB_OUTPUT", &values.lines())?;
    }
    if global.json {
        print_json(&values)?;
    } else {
        print(values.lines());
    }
    Ok(Exit::Done)
}
