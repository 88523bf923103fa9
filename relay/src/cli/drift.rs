//! `relay drift`

use shared::cli::{Exit, print};

use super::global::Global;
use crate::tools::drift;
pub(super) use crate::tools::drift::Args;

const FORMER: &str = "For one that used to, give its file's name.";

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    if let Some(org) = &args.org {
        let (ranking, exit) = drift::rank(&args, org, &global.config).await?;
        global.print(&ranking, || print(&ranking))?;
        return Ok(exit);
    }
    let repo = args.repo.as_ref().expect("clap requires it without --org");
    let reports = drift::reports(&args, repo, &global.config).await?;
    let text = match reports.is_empty() {
        true => format!("No workflow of {repo} has a `schedule`. {FORMER}\n"),
        false => reports.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
    };
    global.print(&serde_json::json!({ "repo": repo, "workflows": reports }), || print(text))?;
    Ok(Exit::Done)
}
