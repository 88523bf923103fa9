//! The stand-in for GitHub as a program, for the demo, conformance and benchmarks.

mod control;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::Parser;
use dispatch_tests::{Dispatch, GitHub, Options, REPO, Repo, Token, ca_pem};
use shared::time::{Timestamp, parse_instant};

/// Serves a stand-in for GitHub's API on loopback, until it is killed.
#[derive(Parser)]
#[command(name = "standin", after_help = control::HELP)]
struct Args {
    /// 0 takes a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Write the API's URL, with its port, to this file once all is ready
    #[arg(long, value_name = "FILE")]
    url_file: Option<PathBuf>,
    /// A private repository; may be repeated
    #[arg(long, value_name = "OWNER/NAME", default_value = REPO)]
    repo: Vec<String>,
    /// A token that may do anything; may be repeated
    #[arg(long, default_value = "test-token")]
    token: Vec<String>,
    /// A folder of workflow files, for each repository's default branch
    #[arg(long, value_name = "FOLDER")]
    workflows: Option<PathBuf>,
    /// Serve HTTPS, and write the CA's certificate to this file
    #[arg(long, value_name = "CA_FILE")]
    tls: Option<PathBuf>,
    /// Serve under /api/v3, as Enterprise Server does
    #[arg(long)]
    enterprise: bool,
    /// Lift the limit of 5,000 requests an hour
    #[arg(long)]
    no_rate_limit: bool,
    /// Refuse a token's writes past 80 a minute or 500 an hour
    #[arg(long)]
    limit_writes: bool,
    /// Start the clock at this instant
    #[arg(long, value_name = "T", value_parser = parse_instant)]
    now: Option<Timestamp>,
    /// Run this with `sh -c` and the variables of an Actions job for each dispatch (with
    /// --workflows, each that starts a run). Its exit code concludes the run
    #[arg(long, value_name = "COMMAND")]
    on_dispatch: Option<String>,
    /// Append each exchange to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let options = Options { port: args.port, tls: args.tls.is_some(), enterprise: args.enterprise };
    let github: &GitHub = Box::leak(Box::new(GitHub::with(options)));
    arrange(github, &args)?;
    control::attach(github, args.repo[0].clone());
    if let Some(file) = &args.tls {
        publish(file, ca_pem())?;
    }
    match &args.url_file {
        Some(file) => publish(file, &format!("{}\n", github.url()))?,
        None => shared::say!("{}", github.url()),
    }
    loop {
        std::thread::park();
    }
}

fn arrange(github: &GitHub, args: &Args) -> Result<()> {
    if let Some(now) = args.now {
        github.set_now(now);
    }
    if let Some(file) = &args.log {
        github.log_to(file);
    }
    if args.limit_writes {
        github.limit_writes();
    }
    if args.no_rate_limit {
        github.set_rate_limit(None);
    }
    for token in &args.token {
        github.add_token(Token::all(token));
    }
    for name in &args.repo {
        anyhow::ensure!(name.contains('/'), "--repo {name}: write it as OWNER/NAME");
        let repo = github.repo(name);
        if let Some(folder) = &args.workflows {
            add_workflows(&repo, folder).with_context(|| folder.display().to_string())?;
        }
    }
    if let Some(command) = args.on_dispatch.clone() {
        let needs_listener = args.workflows.is_some();
        github.on_dispatch(move |repo, dispatch| {
            if !(needs_listener && dispatch.runs.is_empty()) {
                run_job(&command, repo, dispatch);
            }
        });
    }
    Ok(())
}

fn add_workflows(repo: &Repo, folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path().is_file() {
            let yaml = fs::read_to_string(entry.path())?;
            repo.add_workflow(&entry.file_name().to_string_lossy(), &yaml);
        }
    }
    Ok(())
}

fn run_job(command: &str, repo: &Repo, dispatch: &Dispatch) {
    let job = repo.job(dispatch);
    dispatch.runs.iter().for_each(|&run| repo.start_run(run));
    let status = Command::new("sh").args(["-c", command]).envs(job.variables()).status();
    let conclusion = match status {
        Ok(status) if status.success() => "success",
        Ok(_) => "failure",
        Err(_) => "startup_failure",
    };
    dispatch.runs.iter().for_each(|&run| repo.finish_run(run, conclusion));
}

/// Whole or not at all, since a script is waiting for the file to appear.
fn publish(file: &Path, text: &str) -> Result<()> {
    let draft = file.with_added_extension("new");
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, file))
        .with_context(|| file.display().to_string())
}
