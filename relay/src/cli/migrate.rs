//! `relay migrate`

use shared::cli::{Exit, Stop, print};
use shared::say;

use super::global::Global;
pub(super) use crate::tools::migrate::file::Args;
use crate::tools::migrate::file::{self, Report};
use crate::tools::migrate::{Migration, Objection, Stage};

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let report = file::run(&args)?;
    global.print(&report, || match (&report.refused, &report.migration.objection) {
        (None, _) => show(&report),
        (Some(_), Some(Objection::Unguarded)) => show_steps(&report.migration),
        (Some(_), _) => {}
    })?;
    match report.refused {
        Some(why) => Err(Stop::bad_input(format!("{} is unchanged: {why}", report.file)).into()),
        None => Ok(Exit::Done),
    }
}

fn show(report: &Report) {
    let Report { file, migration, .. } = report;
    print(&report.diff);
    match (report.changed, report.written) {
        (false, _) => say!("{file} needs no change."),
        (true, true) => say!("\nWrote {file}."),
        (true, false) => say!("\nNothing was written. Pass --write to make this change."),
    }
    if !migration.review.is_empty() {
        say!("\nTo look at yourself (line numbers are after the change):");
        for place in &migration.review {
            say!("  {file}:{}: {}", place.line, place.text);
        }
    }
    if let Some(job) = migration.job_toml.as_ref().filter(|_| report.stage == Stage::Add) {
        print(format_args!("\nFor relay.toml:\n\n{job}"));
    }
    if migration.steps_yaml.is_some() {
        say!();
        show_steps(migration);
    }
    if !migration.notes.is_empty() {
        say!("\nNotes:\n  - {}", migration.notes.join("\n  - "));
    }
    say!("\nNext:");
    for (index, step) in migration.next.iter().enumerate() {
        say!("  {}. {step}", index + 1);
    }
}

fn show_steps(migration: &Migration) {
    say!(
        "As it stands, any dispatch is a real run, a test included. These steps in its job prevent that,"
    );
    say!("with a batch in .github/runner.toml:\n");
    print(migration.steps_yaml.unwrap_or_default());
}
