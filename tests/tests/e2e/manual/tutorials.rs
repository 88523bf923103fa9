//! Replays the tutorials and the guides to repair against the stand-in, and compares what its commands print.
//!
//! In a `console` block, a line that starts with `$ ` is run, and `…` stands for any text. What a
//! reader does outside the terminal is given in comments:
//!
//! - `<!-- file PATH -->`: the next block is saved there;
//! - `<!-- merge OWNER/REPO -->`: `.github` reaches that repository's default branch;
//! - `<!-- scheduled TIME… -->`: `schedule` started `daily.yml` of `acme/batch` at these times;
//! - `<!-- alert -->`: the next block is the first message in Slack;
//! - `<!-- at TIME -->`: it is that time;
//! - `<!-- $ COMMAND -->`: the command is run, and must succeed;
//! - `<!-- job COMMAND -->`: what a dispatch runs from now on, in place of `runner run BATCH`.

use std::fs;
use std::sync::Arc;

use dispatch_tests::{
    Cmd, GitHub, Output, REPO, Response, Run, Sandbox, Sink, TOKEN, Token, relay_path, runner_path,
};
use regex::Regex;

use super::{blocks, checkout};

struct Reader {
    github: GitHub,
    sandbox: Arc<Sandbox>,
    slack: Sink,
}

fn shell(sandbox: &Sandbox, line: &str) -> Cmd {
    let programs = format!(
        "relay() {{ '{}' \"$@\" $(clock \"$1\"); }}\nrunner() {{ '{}' \"$@\" $(clock \"$1\"); }}",
        relay_path().display(),
        runner_path().display()
    );
    let clock = "clock() { case $1 in init) ;; *) echo --now $(cat .now) ;; esac; }";
    sandbox.command("sh").args(["-c", &format!("{clock}\n{programs}\n{line}")])
}

impl Reader {
    fn new() -> Self {
        let (github, slack) = (GitHub::start(), Sink::start());
        slack.reply(Response::new(200).body("ok"));
        github.add_token(Token::all(TOKEN));
        let sandbox = Sandbox::new()
            .with_env("GITHUB_TOKEN", TOKEN)
            .with_env("GITHUB_API_URL", github.url())
            .with_env("USER", "ops")
            .with_env("SLACK_URL", slack.url());
        let sandbox = Arc::new(sandbox);
        sandbox.write(".job", r#"runner run "$(basename "$WORKFLOW" .yml)""#);
        let folder = Arc::clone(&sandbox);
        github.on_dispatch(move |repo, dispatch| {
            let Some(&run) = dispatch.runs.first() else { return };
            repo.start_run(run);
            let file = repo.runs().into_iter().find(|it| it.id == run).unwrap().workflow;
            let job = shell(&folder, &folder.read(".job")).env("WORKFLOW", file);
            let output = job.in_job(&repo.job(dispatch)).run();
            repo.finish_run(run, if output.code == 0 { "success" } else { "failure" });
        });
        let reader = Self { github, sandbox, slack };
        reader.set_clock("2026-07-13T10:00:00+09:00");
        reader
    }

    fn set_clock(&self, time: &str) {
        self.github.set_now(time.parse().unwrap());
        self.sandbox.write(".now", time);
    }

    fn merge(&self, name: &str) {
        let repo = self.github.repo(name);
        if self.sandbox.exists(".github/runner.toml") {
            repo.put_file("main", ".github/runner.toml", self.sandbox.read(".github/runner.toml"));
        }
        for file in fs::read_dir(self.sandbox.path(".github/workflows")).unwrap() {
            let file = file.unwrap();
            let yaml = fs::read_to_string(file.path()).unwrap();
            repo.add_workflow(file.file_name().to_str().unwrap(), &yaml);
        }
    }

    fn run(&self, line: &str) -> Output {
        self.point_relay_at_standin();
        let output = shell(&self.sandbox, line).run();
        self.github.settle();
        output
    }

    fn point_relay_at_standin(&self) {
        let Ok(text) = fs::read_to_string(self.sandbox.path("relay.toml")) else { return };
        let mut file: toml::Table = text.parse().unwrap();
        let github = file.entry("github").or_insert(toml::Table::new().into());
        github.as_table_mut().unwrap().insert("api_url".into(), self.github.url().into());
        self.sandbox.write("relay.toml", file.to_string());
    }

    /// Gives the commands whose output differs.
    fn compare(&self, block: &str) -> Vec<String> {
        let block = format!("\n{block}");
        let differences = block.split("\n$ ").skip(1).filter_map(|step| {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let output = self.run(line);
            let printed = output.stdout.replace(&self.github.url(), "https://github.com");
            // Exit 1 is how a command shows a failed night.
            (!fits(shown, &printed) || output.code > 1).then(|| format!("$ {line}\n{output}"))
        });
        differences.collect()
    }
}

fn fits(shown: &str, printed: &str) -> bool {
    let pattern = regex::escape(shown.trim_end()).replace('…', "(?s:.*)");
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(printed.trim_end())
}

fn read(page: &str) -> String {
    fs::read_to_string(checkout().join("docs").join(page)).unwrap()
}

/// Each page goes on from where the one before it ends.
fn replay(pages: &[&str]) {
    let (page, text) = (pages.join(" + "), String::from_iter(pages.iter().map(|page| read(page))));
    let part = Regex::new(r"(?ms)^<!-- (\S+) ?([^\n]*?) -->$|^```([^\n]*)\n(.*?)^```$").unwrap();
    let (reader, mut file, mut differences) = (Reader::new(), None, Vec::new());
    for (_, parts) in part.captures_iter(&text).map(|it| it.extract()) {
        match (parts, file.take()) {
            ([_, shown], Some("")) => {
                let said = reader.slack.messages()[0]["text"].as_str().unwrap().to_owned();
                differences.extend((!fits(shown, &said)).then_some(said));
            }
            ([_, content], Some(path)) => drop(reader.sandbox.write(path, content)),
            (["file" | "alert", path], _) => file = Some(path),
            (["merge", repo], _) => reader.merge(repo),
            (["scheduled", times], _) => times.split(' ').for_each(|time| {
                let run = Run::new("daily.yml", "schedule", time.parse().unwrap());
                reader.github.repo(REPO).add_run(run);
            }),
            (["at", time], _) => reader.set_clock(time),
            (["$", line], _) => drop(reader.run(line).exits(0)),
            (["job", line], _) => drop(reader.sandbox.write(".job", line)),
            (["console", block], _) => differences.extend(reader.compare(block)),
            _ => {}
        }
    }
    assert!(differences.is_empty(), "{page} shows other output:\n{}", differences.join("\n"));
    assert!(!reader.github.dispatches().is_empty(), "{page} never gets as far as a dispatch");
}

#[test]
fn a_new_batch_and_its_repairs() {
    replay(&[
        "tutorials/new-batch.md",
        "guides/repair-a-failed-night.md",
        "guides/redo-a-week.md",
        "guides/skip-a-closure.md",
    ]);
}

#[test]
fn a_new_batch_in_japanese() {
    replay(&["ja/new-batch.md"]);
}

#[test]
fn an_existing_workflow() {
    replay(&["tutorials/existing-workflow.md"]);
}

#[test]
fn an_organisation_and_a_chain() {
    replay(&["tutorials/organisation.md", "guides/chain-batches.md"]);
}

#[test]
fn the_readmes_show_the_tutorials_repair() {
    for readme in ["../README.md", "../README.ja.md"].map(read) {
        let shown = blocks(&readme).into_iter().find(|(label, _)| *label == "console").unwrap().1;
        assert!(read("tutorials/new-batch.md").contains(shown), "{shown}");
    }
}
