//! `runner init`.

use shared::cli::{Exit, print_json};
use shared::say;
use shared::time::Clock;

use crate::options::Global;
use crate::templates::{self, Args};

pub(super) fn run(args: &Args, global: &Global) -> anyhow::Result<Exit> {
    let outcome = templates::write(args, global.config_path(), Clock::new(global.now).now())?;
    if global.json {
        print_json(&outcome)?;
    } else {
        outcome.written.iter().for_each(|path| say!("Wrote {path}"));
        say!("\nThe matching job, for relay.toml:\n\n{}", outcome.job_toml);
        outcome.notes.iter().for_each(|note| say!("{note}"));
        say!(
            "Next: put your tasks in {}, run `runner check`, and merge the files.",
            global.config_path().display()
        );
    }
    Ok(Exit::Done)
}
