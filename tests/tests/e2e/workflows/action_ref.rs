//! The ref of the action that holds its programs, from packaging to a job in a bare container.

use std::env;
use std::os::unix::fs::symlink;

use dispatch_tests::{Cmd, GitHub, Job, Output, REPO, Sandbox, runner_path, wait_until};
use serde_json::json;

use crate::packaging::support::{run, tool};
use crate::workflows::support::{RECORD, checkout, copy, on};

const TAG: &str = concat!("action-v", env!("CARGO_PKG_VERSION"));

/// A copy of this project, with `acme/tools.git` as its origin.
fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    for role in ["AUTHOR", "COMMITTER"] {
        sandbox = sandbox.with_env(&format!("GIT_{role}_NAME"), "test");
        sandbox = sandbox.with_env(&format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    copy(&sandbox, &["Cargo.toml", "runner/action.yml", "runner/action-install.sh"]);
    copy(&sandbox, &["scripts/publish-action", ".github/workflows"]);
    let steps = "git init -b main && git add . && git commit -m Start && git init --bare acme/tools.git \
                 && git remote add origin \"$PWD/acme/tools.git\" && git push origin main";
    sh(&sandbox, steps).exits(0);
    sandbox
}

fn sh(sandbox: &Sandbox, script: &str) -> Output {
    sandbox.command("sh").args(["-ec", script]).run()
}

/// A step of the action in the folder `action`, where BusyBox is all that there is.
fn step(sandbox: &Sandbox, name: &str, job: &Job) -> Cmd {
    let action: serde_json::Value =
        yaml_serde::from_str(&sandbox.read("action/runner/action.yml")).unwrap();
    let step = action["runs"]["steps"].as_array().unwrap().iter().find(|it| it["name"] == name);
    let step = step.unwrap();
    assert_eq!(step["shell"], "sh");
    let path = sandbox.lines("path").into_iter().map(Into::into).chain([sandbox.path("busybox")]);
    let command = sandbox.command(sandbox.path("busybox/sh")).in_job(job);
    command
        .args(["-ec", step["run"].as_str().unwrap()])
        .env("PATH", env::join_paths(path).unwrap())
        .env("GITHUB_PATH", sandbox.path("path"))
        .env("RUNNER_TEMP", sandbox.path("temp"))
        .env("GITHUB_ACTION_PATH", sandbox.path("action/runner"))
        .env("INPUT_COMMAND", "run")
        .env("INPUT_ARGS", "--now\r\n\n  2025-07-14T21:15:20Z\n")
}

fn install_busybox(sandbox: &Sandbox) {
    let busybox = sh(sandbox, "mkdir busybox; command -v busybox").exits(0).stdout;
    for name in sh(sandbox, "busybox --list").exits(0).stdout.lines() {
        symlink(busybox.trim(), sandbox.path("busybox").join(name)).unwrap();
    }
}

#[test]
#[ignore = "conformance: needs git and busybox"]
fn conformance_the_published_ref_runs_a_batch_with_busybox_alone_and_passes_a_cancellation_on() {
    let (sandbox, github) = (project(), GitHub::start());
    let mut package = tool(checkout().join("scripts/package"), sandbox.root());
    package
        .args(["--action", "--out", "programs", "--binaries"])
        .arg(runner_path().parent().unwrap());
    // The static build needs Rust's musl target, which CI does not count on.
    run(&mut package).exits(0).stderr_has("is not static");
    let publish = "chmod -x programs/*/runner; scripts/publish-action --programs programs";
    let published = sh(&sandbox, publish).exits(0);
    let remote =
        |words: &str| sh(&sandbox, &format!("git -C acme/tools.git {words}")).exits(0).stdout;
    let commit = remote(&format!("rev-parse {TAG}"));
    published.stdout_has(&format!("uses: acme/tools/runner@{} # {TAG}", commit.trim()));
    assert_eq!(remote("for-each-ref --format='%(refname:short)'"), format!("main\n{TAG}\n"));
    assert!(!remote("ls-tree -r main").contains("runner/bin"));
    let files = remote(&format!("ls-tree -r {TAG}"));
    assert!(files.contains("LICENSE-crates") && !files.contains(".github"), "{files}");
    sh(&sandbox, "git diff --quiet HEAD").exits(0);

    // GitHub hands an action over as an archive.
    sh(&sandbox, &format!("git -C acme/tools.git archive --prefix=action/ {TAG} | tar -x"))
        .exits(0);
    install_busybox(&sandbox);
    let task = "{ name = 'work', run = 'touch held; exec sleep 60' }";
    let batch =
        format!("timezone = 'UTC'\n[batches.daily]\nschedule = '15 21 * * *'\ntasks = [{task}]");
    sandbox.write(".github/runner.toml", batch);
    let payload = json!({"relay": {"slot": "daily@2025-07-14T21:15:00Z"}});
    let job = on(&github, 1, Job::repository_dispatch("daily-scheduled", payload));
    step(&sandbox, "Install runner", &job).run().exits(0);
    assert_eq!(job.outputs()["source"], "ref");

    let started = step(&sandbox, "Start runner", &job).spawn();
    wait_until("the task to start", || sandbox.exists("held"));
    let passing_on = step(&sandbox, "Pass the cancellation on", &job).spawn();
    started.wait().exits(1);
    passing_on.wait().exits(0);
    assert_eq!(github.repo(REPO).json(RECORD.0, RECORD.1)["claims"][0]["state"], "cancelled");
}

#[test]
#[ignore = "conformance: needs git"]
fn conformance_publishing_moves_no_tag_and_takes_only_committed_source() {
    let sandbox = project();
    let publish =
        |more: &str| sh(&sandbox, &format!("scripts/publish-action --programs programs {more}"));
    publish("").exits(2).stderr_has("holds no program");
    sandbox.write("programs/Linux-x86_64/runner", "one");
    publish("--remote nowhere").exits(2).stderr_has("cannot reach nowhere");
    publish("").exits(0);
    publish("").exits(2).stderr_has("name another with --tag");
    publish("--tag second").exits(0).stdout_has("# second");
    sandbox.write("runner/action.yml", "changed");
    publish("--tag third").exits(2).stderr_has("commit or stash");
}
