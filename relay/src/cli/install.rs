//! `relay install`

use serde::Serialize;
use shared::cli::{Exit, print_json};
use shared::say;

use super::global::Global;
use crate::config::Config;
pub(super) use crate::tools::install::Args;
use crate::tools::install::{self, Kind, Name, Plan, Scope, Timer};

#[derive(Serialize)]
struct Outcome<'a> {
    name: &'a Name,
    kind: Kind,
    scope: Scope,
    #[serde(flatten)]
    plan: &'a Plan,
    /// What was done: nothing with `--print`, or if all was in place.
    steps: &'a [String],
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let (plan, steps) = install::install(&args, &Config::for_checking(&global.config)?)?;
    let timer = &plan.timer;
    if global.json {
        let Timer { name, kind, scope, .. } = timer;
        print_json(&Outcome { name, kind: *kind, scope: *scope, plan: &plan, steps: &steps })?;
    } else if args.print {
        show(&plan);
    } else if steps.is_empty() {
        say!("Nothing to do: {timer} is in place.");
    } else {
        say!("{}\nInstalled {timer}. In a minute, check it with: relay doctor", steps.join("\n"));
    }
    if timer.stops_at_logout() && !args.print {
        tracing::warn!("it stops when you log out, unless you run: loginctl enable-linger");
    }
    Ok(Exit::Done)
}

fn show(plan: &Plan) {
    plan.units.iter().for_each(|unit| say!("# {}\n{}", unit.path.display(), unit.text));
    plan.crontab_line.iter().for_each(|line| say!("# crontab\n{line}\n"));
    say!("# {} (mode 600; the values come from this shell)", plan.secrets_file.display());
    plan.variables.iter().for_each(|name| say!("# {name}=…"));
}
