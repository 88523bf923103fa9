//! Each way of installing gives programs that do the main job, away from the checkout.

use std::fs;
use std::path::Path;

use dispatch_tests::{GitHub, Options, REPO, Sandbox, TOKEN, relay_path};

use crate::packaging::support::{checkout, run, tool};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NOW: [&str; 2] = ["--now", "2026-07-13T12:15:00Z"];
const RELAY_TOML: &str = r#"
timezone = "Asia/Tokyo"
[jobs.daily]
repo = "acme/batch"
event_type = "daily-scheduled"
schedule = "15 21 * * *"
calendar = "JP"
"#;
const RUNNER_TOML: &str = r#"
timezone = "Asia/Tokyo"
[batches.daily]
event_type = "daily-scheduled"
schedule = "15 21 * * *"
calendar = "JP"
tasks = [{ name = "note", run = "echo $BATCH_DATE >>ran" }]
"#;

/// A tick dispatches over TLS, the batch runs once, and the record says so.
fn do_the_main_job(programs: &Path) {
    let github = GitHub::with(Options { tls: true, ..Default::default() });
    let sandbox = Sandbox::new().with_env("GITHUB_TOKEN", TOKEN);
    let program = |name: &str| sandbox.command(programs.join(name)).trust_test_ca();
    sandbox.write(".github/runner.toml", RUNNER_TOML);
    sandbox.write("relay.toml", format!("github.api_url = '{}'{RELAY_TOML}", github.url()));

    program("relay").arg("tick").args(NOW).run().exits(0).stdout_has("daily@2026-07-13T12:15:00Z");
    let (repo, dispatches) = (github.repo(REPO), github.dispatches());
    assert_eq!(dispatches.len(), 1);
    for (run_id, outcome) in [(1, "succeeded"), (2, "duplicate")] {
        let job = repo.job(&dispatches[0]).run_id(run_id);
        program("runner").arg("run").args(NOW).in_job(&job).run().exits(0);
        assert_eq!(job.outputs()["outcome"], outcome);
    }
    assert_eq!(sandbox.lines("ran"), ["2026-07-13"]);
    let record = repo.file("runner-state", "daily.prod.json").unwrap();
    let record: serde_json::Value = serde_json::from_str(&record).unwrap();
    assert_eq!(record["last_success"]["slot"], "daily@2026-07-13T12:15:00Z");
}

#[test]
#[ignore = "conformance: needs dpkg-dev"]
fn conformance_the_archive_and_the_deb_do_the_main_job() {
    let sandbox = Sandbox::new();
    let mut package = tool(checkout().join("scripts/package"), sandbox.root());
    run(package.args(["--fast", "--out", ".", "--binaries"]).arg(relay_path().parent().unwrap()))
        .exits(0);
    let checked = sandbox.command("sha256sum").args(["--check", "SHA256SUMS"]).run().exits(0);
    let named = |end: &str| checked.stdout.split([':', '\n']).find(|it| it.ends_with(end)).unwrap();

    // The name under which the action looks for it.
    let name = format!("relay-and-runner-{VERSION}-{}-unknown-linux-gnu", std::env::consts::ARCH);
    assert_eq!(named(".tar.gz"), format!("{name}.tar.gz"));
    sandbox.command("tar").args(["-xzf", named(".tar.gz")]).run().exits(0);
    for (file, text) in [
        ("LICENSE", "MIT License"),
        ("LICENSE-holidays", "Vacanza"),
        ("LICENSE-crates", "Tokio Contributors"),
        ("man/relay-tick.1", ".TH relay-tick"),
        ("completions/relay.bash", "backfill"),
        ("schemas/runner.schema.json", "batches"),
    ] {
        assert!(sandbox.read(format!("{name}/{file}")).contains(text), "{file} lacks {text}");
    }
    do_the_main_job(&sandbox.path(name));

    let dpkg = |args: &[&str]| sandbox.command("dpkg-deb").args(args).run().exits(0);
    let depends = dpkg(&["--field", named(".deb"), "Depends"]);
    depends.stdout_has("ca-certificates, libc6 (>= ").stdout_has("libgcc-s1");
    dpkg(&["--extract", named(".deb"), "root"]);
    assert!(sandbox.exists("root/usr/share/man/man1/relay.1.gz"));
    assert!(sandbox.exists("root/usr/share/bash-completion/completions/relay"));
    assert!(sandbox.read("root/usr/share/doc/relay-and-runner/copyright").contains("Vacanza"));
    do_the_main_job(&sandbox.path("root/usr/bin"));
}

#[test]
#[ignore = "conformance: needs Rust on PATH"]
fn conformance_packaging_refuses_a_folder_without_the_programs() {
    let sandbox = Sandbox::new();
    let mut package = tool(checkout().join("scripts/package"), sandbox.root());
    run(package.args(["--binaries", ".", "--out", "dist"])).exits(2).stderr_has("build it first");
    assert!(!sandbox.exists("dist"));
}

/// The files as they stand, committed or not. The same files give the same URL and commit, so
/// Cargo keeps one copy of them and builds it once.
fn snapshot() -> String {
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("snapshot.git");
    let _ = fs::remove_dir_all(&repository);
    let date = "2026-01-01T00:00:00Z";
    let sandbox = Sandbox::new()
        .with_env("GIT_DIR", repository.display().to_string())
        .with_env("GIT_WORK_TREE", checkout().display().to_string())
        .with_env("GIT_AUTHOR_DATE", date)
        .with_env("GIT_COMMITTER_DATE", date);
    fs::create_dir_all(&repository).unwrap();
    for step in ["init", "add --all", "-c user.name=test -c user.email= commit --message snapshot"]
    {
        sandbox.command("git").dir(checkout()).args(step.split(' ')).run().exits(0);
    }
    format!("file://{}", repository.display())
}

#[test]
#[ignore = "conformance: needs git, and minutes to build"]
fn conformance_cargo_install_from_git_does_the_main_job() {
    let (sandbox, url) = (Sandbox::new(), snapshot());
    let built = || fs::metadata(relay_path()).unwrap().modified().unwrap();
    let before = built();
    let install = || {
        let mut cargo = tool(env!("CARGO"), sandbox.root());
        // Compiled crates are shared with the workspace. The programs land elsewhere, so that they
        // never replace the ones that other tests are running.
        cargo
            .env("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
        cargo.args(["install", "--locked", "--debug", "--target-dir", "target", "--root", "."]);
        cargo.args(["--git", &url]);
        cargo
    };
    // Offline, Cargo will not read even a local URL. Asking for no such package fetches only that.
    let fetched = run(install().env("CARGO_NET_OFFLINE", "false").arg("absent"));
    fetched.exits(101).stderr_has("could not find `absent`");
    run(install().args(["--offline", "dispatch-relay", "dispatch-runner"])).exits(0);
    assert_eq!(built(), before);
    do_the_main_job(&sandbox.path("bin"));
}
