//! `relay status`

use relay_core::alerts::step_for_needs;
use shared::cli::{Exit, table};
use shared::say;
use shared::text;
use shared::text::{Language, sanitize};
use shared::time::{Timestamp, iso};

use super::global::Global;
use super::time::Now;
use crate::config::{Config, Selector};
use crate::engine::status::{Contents, JobReport, Report, words};
use crate::ledger::Ledger;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A job, or a glob in quotes, such as 'acme.billing-*'. What concerns the relay as a whole is shown too
    job: Option<String>,
    #[command(flatten)]
    now: Now,
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let config = Config::load_usable(&global.config)?;
    let contents = Contents::read(&Ledger::open_to_read(&config.ledger)?, &config)?;
    let language = if global.json { Language::En } else { config.channels.language() };
    let mut report = Report::new(&config, &contents, args.now.for_reading().now(), language);
    if let Some(name) = &args.job {
        let selector = Selector::parse(name)?;
        config.check_declares(&selector)?;
        report.narrow(|job| selector.matches(job));
    }
    global.print(&report, || print(&report))?;
    Ok(report.exit())
}

fn print(report: &Report) {
    let language = report.language;
    if !report.jobs.is_empty() {
        let header = match language {
            Language::En => ["JOB", "STATE", "LAST SLOT", "OUTCOME", "LATE", "NEXT SLOT"],
            Language::Ja => ["ジョブ", "状態", "前回のスロット", "結果", "遅れ", "次のスロット"],
        };
        say!("{}\n", table(header, report.jobs.iter().map(|job| row(job, language))));
        let described =
            report.jobs.iter().filter_map(|it| Some((it.name, it.job?.description.as_ref()?)));
        let lines: String = described.map(|(name, text)| format!("{name}: {text}\n")).collect();
        if !lines.is_empty() {
            say!("{lines}");
        }
    }
    say!("{}{}{}", report.headline(), text!(". ", "。").get(language), report.summary());
    for problem in &report.problems {
        let about = sanitize(problem.job.unwrap_or("relay"));
        say!("\n{about}: {}\n  {}", problem.message, problem.hint.replace('\n', "\n  "));
    }
    for job in &report.jobs {
        for row in &job.blocked {
            say!("\n{}: {}", job.name, words::blocked(row, |at| show(job, at), language));
            let step = step_for_needs(row.needs()).pick(language);
            if !step.is_empty() {
                say!("  {step}");
            }
        }
        if let Some(pause) = job.pause {
            let (name, until) = (job.name, words::pause(pause, |at| show(job, at), language));
            say!(
                "\n{}",
                text!("{name}: paused {until}", "{name}: 一時停止中、{until}").get(language)
            );
        }
    }
}

fn row(job: &JobReport, language: Language) -> [String; 6] {
    let cells = [
        Some(sanitize(job.name)),
        Some(job.state.word(language).to_owned()),
        job.last.map(|row| show(job, row.slot.at)),
        job.last.map(|row| words::status(row.status(), language)),
        job.last.map(words::lateness),
        job.next.map(|at| show(job, at)),
    ];
    cells.map(|cell| cell.filter(|text| !text.is_empty()).unwrap_or_else(|| "-".to_owned()))
}

fn show(job: &JobReport, at: Timestamp) -> String {
    job.job.map_or_else(|| iso(at), |job| job.zone().show(at))
}
