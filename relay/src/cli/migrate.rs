//! `relay migrate`

use std::path::Path;

use shared::cli::{Exit, Stop, print, table};
use shared::say;

use super::global::Global;
pub(super) use crate::tools::migrate::file::Args;
use crate::tools::migrate::file::{self, Outcome, Report, Row};
use crate::tools::migrate::{Migration, Objection, Stage};

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    match file::run(&args, &global.config).await? {
        Outcome::One(report) => one(&report, global),
        Outcome::Several(rows) => several(&rows, global),
    }
}

fn one(report: &Report, global: &Global) -> anyhow::Result<Exit> {
    global.print(report, || match (&report.refused, &report.migration.objection) {
        (None, _) => show(report),
        (Some(_), Some(Objection::Unguarded)) => show_steps(&report.migration),
        (Some(_), _) => {}
    })?;
    match &report.refused {
        Some(why) => Err(Stop::bad_input(format!("{} is unchanged: {why}", report.file)).into()),
        None => Ok(Exit::Done),
    }
}

fn several(rows: &[Row], global: &Global) -> anyhow::Result<Exit> {
    global.print(&serde_json::json!({ "files": rows }), || show_table(rows))?;
    let refused: Vec<String> = rows.iter().filter_map(Row::refusal).collect();
    if refused.is_empty() {
        return Ok(Exit::Done);
    }
    Err(Stop::bad_input(format!("these are unchanged:\n  {}", refused.join("\n  "))).into())
}

fn show_table(rows: &[Row]) {
    let cells = |row: &Row| {
        let (file, result, jobs) = match row {
            Row::LeftAlone { file, left_alone } => {
                (file, format!("left alone: {left_alone}"), None)
            }
            Row::Refused { file, .. } => (file, "refused".to_owned(), None),
            Row::Planned(it) if it.refused.is_some() => (&it.file, "refused".to_owned(), None),
            Row::Planned(it) => {
                let result = match (it.changed, it.written) {
                    (false, _) => "needs no change",
                    (true, true) => "written",
                    (true, false) => "would change",
                };
                (&it.file, result.to_owned(), Some(it.migration.jobs.join(", ")))
            }
        };
        [file.clone(), result, jobs.unwrap_or_default()]
    };
    say!("{}", table(["WORKFLOW", "RESULT", "JOB"], rows.iter().map(cells)));
    let reports = rows.iter().filter_map(|row| match row {
        Row::Planned(report) if report.refused.is_none() => Some(report),
        _ => None,
    });
    for report in reports.clone() {
        let Migration { review, notes, .. } = &report.migration;
        if !(review.is_empty() && notes.is_empty()) {
            say!("\n{}:", report.file);
            show_places(report);
            notes.iter().for_each(|note| say!("  - {note}"));
        }
    }
    let jobs = reports.clone().filter(|it| it.stage == Stage::Add);
    let jobs: Vec<&str> = jobs.filter_map(|it| it.migration.job_toml.as_deref()).collect();
    if !jobs.is_empty() {
        print(format_args!("\nFor relay.toml:\n\n{}", jobs.join("\n")));
    }
    if reports.clone().any(|report| report.changed && !report.written) {
        say!(
            "\nNothing was written. Pass --write, or give one file to see its diff and the next steps."
        );
    }
}

fn show_places(Report { file, migration, .. }: &Report) {
    for place in &migration.review {
        let other = place.file.as_ref().map(|name| Path::new(file).with_file_name(name));
        let path = other.as_deref().unwrap_or(Path::new(file));
        say!("  {}:{}: {}", path.display(), place.line, place.text);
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
        show_places(report);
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
    say!(
        "with a batch in .github/runner.toml. For any other workflow than one job, pass --guard.\n"
    );
    print(migration.steps_yaml.unwrap_or_default());
}
