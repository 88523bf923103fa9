//! `runner/action.yml`, under act.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::{env, fs};

use dispatch_tests::act::Act;
use dispatch_tests::{GitHub, Job, Output, REPO, Response, Sandbox, Sink, runner_path};
use serde_json::{Value, json};

use crate::workflows::support::{RECORD, checkout, on, with_action};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CACHE: &str = "cdf6c1fa76f9f475f3d7449005a359c84ca0f306";
const CONFIG: &str = r#"timezone = "UTC"
[batches.daily]
schedule = "15 21 * * *"
tasks = [{ name = "work", run = 'echo "task for $BATCH_DATE" >>"$REPORT"' }]"#;

struct Team {
    github: GitHub,
    sandbox: Sandbox,
    /// A stand-in for `actions/cache`, and what it has saved.
    cache: Option<Sandbox>,
}

impl Team {
    fn new() -> Self {
        let sandbox = with_action();
        sandbox.write(".github/runner.toml", CONFIG);
        Self { github: GitHub::start(), sandbox, cache: None }
    }

    fn with_cache(self) -> Self {
        let cache = Sandbox::new();
        let entry = format!("'{}'/\"$KEY\"", cache.path("saved").display());
        let restore = format!("if [ -d {entry} ]; then cp -R {entry} \"$FOLDER\"; fi");
        let save = format!("test ! -e {entry}; cp -R \"$FOLDER\" {entry}");
        fs::create_dir(cache.path("saved")).unwrap();
        for (verb, run) in [("restore", restore), ("save", save)] {
            let env = json!({"KEY": "${{ inputs.key }}", "FOLDER": "${{ inputs.path }}"});
            let steps = [json!({"shell": "bash", "run": run, "env": env})];
            let runs = json!({"using": "composite", "steps": steps});
            let action = json!({"name": verb, "inputs": {"key": {}, "path": {}}, "runs": runs});
            cache.write(format!("action/{verb}/action.yml"), action.to_string());
        }
        Self { cache: Some(cache), ..self }
    }

    /// Runs a job of these steps, after the checkout, for a dispatch from the relay.
    fn run(&self, run_id: u64, mut payload: Value, steps: &[Value]) -> Output {
        let steps = [&[json!({"uses": "actions/checkout@v6"})], steps].concat();
        let job = json!({"runs-on": "ubuntu-latest", "steps": steps});
        let workflow = json!({"on": "repository_dispatch", "jobs": {"batch": job}});
        self.sandbox.write(".github/workflows/batch.yml", workflow.to_string());
        payload["relay"] = json!({"slot": "daily@2025-07-14T21:15:00Z"});
        let job = on(&self.github, run_id, Job::repository_dispatch("daily-scheduled", payload));
        let cache = self.cache.iter().map(|it| {
            format!("--local-repository=actions/cache@{CACHE}={}", it.path("action").display())
        });
        Act::new(&self.sandbox).with(cache).run("batch.yml", &job)
    }

    /// The action as the one step, and then its outputs into the report.
    fn run_action(&self, with: Value) -> Output {
        self.run(1, json!({}), &[action(with), note("source", "always()"), note("date", "true")])
    }

    fn report(&self) -> Vec<String> {
        self.sandbox.lines("report.csv")
    }

    /// Serves a release whose `runner` notes that it ran. Gives the archive's line of SHA256SUMS.
    fn publish(&self, host: &Sink) -> String {
        let name = format!("relay-and-runner-{VERSION}-{}-unknown-linux-gnu", env::consts::ARCH);
        let (archive, real) = (format!("{name}.tar.gz"), runner_path());
        let program = format!("touch \"$REPORT.ran\"\nexec '{}' \"$@\"", real.display());
        self.sandbox.script(format!("{name}/runner"), &program);
        self.sandbox.command("tar").args(["-czf", &archive, &name]).run().exits(0);
        let bytes = fs::read(self.sandbox.path(&archive)).unwrap();
        let path = format!("/v{VERSION}/{archive}");
        host.reply_with(move |request| match &*request.path {
            // As GitHub does, for every asset.
            it if it == path => Response::new(302).header("location", "/asset"),
            "/asset" => Response::new(200).body(bytes.clone()),
            _ => Response::new(404),
        });
        self.sandbox.command("sha256sum").arg(archive).run().exits(0).stdout
    }
}

fn action(with: Value) -> Value {
    json!({"id": "it", "uses": "./runner", "with": with})
}

/// A step that adds one of the action's outputs to the report.
fn note(output: &str, condition: &str) -> Value {
    let value = format!("${{{{ steps.it.outputs.{output} }}}}");
    let run = format!(r#"echo "{output}=$VALUE" >>"$REPORT""#);
    json!({"if": condition, "run": run, "env": {"VALUE": value}})
}

fn ran_from(source: &str) -> [String; 3] {
    ["task for 2025-07-14".into(), format!("source={source}"), "date=2025-07-14".into()]
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_a_given_binary_gets_its_inputs_as_text() {
    let team = Team::new();
    let (binary, config) = ("my tools/batch runner", "it's $(not) \"code\".toml");
    let parent = r#"cat /proc/$PPID/comm >"$REPORT.parent""#;
    team.sandbox.script(binary, &format!("{parent}\nexec '{}' \"$@\"", runner_path().display()));
    fs::rename(team.sandbox.path(".github/runner.toml"), team.sandbox.path(config)).unwrap();
    let args = "--json\r\n\n  --log-format\njson\n";
    team.run_action(json!({"binary": binary, "batch": "daily", "config": config, "args": args}))
        .exits(0)
        .stdout_has(r#""outcome": "succeeded""#);
    assert_eq!(team.report(), ran_from("binary"));
    // No shell stands between, to swallow a cancellation.
    assert_eq!(team.sandbox.lines("report.csv.parent"), ["act"]);

    let batch = json!({"config": config, "batch": "--help"});
    team.run_action(batch).exits(1).stdout_has("there is no batch `--help`");
    team.run_action(json!({"binary": "absent"})).exits(1).stdout_has("there is no file absent");
}

#[test]
#[ignore = "conformance: needs act and curl"]
fn conformance_a_release_runs_only_with_its_pinned_checksum() {
    let (team, host) = (Team::new(), Sink::start());
    let sums = format!("{}  another.tar.gz\n{}", "0".repeat(64), team.publish(&host));
    let with = |sha256: &str| json!({"download-url": host.url(), "sha256": sha256});

    team.run_action(with(&"f".repeat(64))).exits(1).stdout_has("is not pinned");
    assert!(!team.sandbox.exists("report.csv.ran"));
    fs::remove_file(team.sandbox.path("report.csv")).unwrap();

    team.run_action(with(&sums)).exits(0);
    assert_eq!(team.report(), ran_from("release"));
    assert!(team.sandbox.exists("report.csv.ran"));
    assert!(host.requests().iter().all(|request| request.header("authorization").is_none()));

    host.reply(Response::new(403));
    team.run_action(with(&sums)).exits(1).stdout_has("gave 403");
}

#[test]
#[ignore = "conformance: needs act and curl"]
fn conformance_with_no_release_it_builds_its_own_source() {
    let (team, host) = (Team::new(), Sink::start());
    host.reply(Response::new(404));
    // Through the link the source is this checkout, whose build cargo finds finished.
    let script = "runner/action-install.sh";
    fs::remove_file(team.sandbox.path(script)).unwrap();
    symlink(checkout().join(script), team.sandbox.path(script)).unwrap();
    let older = team.sandbox.script("older/runner", "echo runner 0.0.1");

    let built = runner_path().parent().unwrap().to_owned();
    let profile = built.file_name().unwrap().to_str().unwrap().replace("debug", "dev");
    let folder = |variable, name| {
        env::var_os(variable).map_or_else(|| env::home_dir().unwrap().join(name), PathBuf::from)
    };
    let with =
        json!({"download-url": host.url(), "sha256": "0".repeat(64), "cargo-profile": profile});
    let mut step = action(with);
    step["env"] = json!({
        "CARGO_TARGET_DIR": built.parent().unwrap(),
        "CARGO_HOME": folder("CARGO_HOME", ".cargo"),
        "RUSTUP_HOME": folder("RUSTUP_HOME", ".rustup"),
        "CARGO_NET_OFFLINE": "true",
    });
    if let Ok(incremental) = env::var("CARGO_INCREMENTAL") {
        step["env"]["CARGO_INCREMENTAL"] = json!(incremental);
    }
    let shadow = format!(r#"echo '{}' >>"$GITHUB_PATH""#, older.parent().unwrap().display());
    let clean = json!({"run": "test ! -e .runner-cache"});
    let steps = [json!({"run": shadow}), step, note("source", "true"), note("date", "true"), clean];
    team.sandbox.write("rust-toolchain.toml", "[toolchain]\nchannel = '1.60.0'\n");

    // Here `actions/cache` cannot be fetched, as under a policy that forbids it.
    let output = team.run(1, json!({}), &steps).exits(0).stdout_has("There is no release");
    assert_eq!(team.report(), ran_from("source"));
    // Without the checkout's own settings, this crate would be built again, and differently.
    assert!(!output.stdout.contains("Compiling aws-lc-sys"), "{}", output.stdout);

    let team = team.with_cache();
    team.run(2, json!({}), &steps).exits(0).stdout_has("Building runner");
    team.run(3, json!({}), &steps).exits(0).never_says("Building runner");
    let sources: Vec<_> = team.report().into_iter().filter(|it| it.starts_with("source")).collect();
    assert_eq!(sources, ["source=source", "source=source", "source=cache"]);
}

#[test]
#[ignore = "conformance: needs act"]
fn conformance_begin_and_finish_guard_a_workflows_own_steps() {
    let team = Team::new();
    let steps = |then: &str| {
        let finish = json!({"command": "finish", "outcome": "${{ job.status }}"});
        [
            action(json!({"command": "begin"})),
            note("slot", "steps.it.outputs.real_run == 'true'"),
            json!({"run": then}),
            json!({"if": "always()", "uses": "./runner", "with": finish}),
        ]
    };
    let repo = team.github.repo(REPO);
    team.run(1, json!({"mode": "test"}), &steps("true")).exits(0);
    assert_eq!((team.report().len(), repo.paths(RECORD.0).len()), (0, 0));

    team.run(2, json!({}), &steps("true")).exits(0);
    team.run(3, json!({}), &steps("false")).exits(1);
    assert_eq!(team.report(), ["slot=daily@2025-07-14T21:15:00Z"]);
    let record = repo.json(RECORD.0, RECORD.1);
    assert_eq!(record["last_success"]["run_id"], "2");
    assert_eq!(record["claims"][0]["state"], "succeeded");

    let failing = Team::new();
    failing.run(1, json!({}), &steps("false")).exits(1);
    assert_eq!(failing.github.repo(REPO).json(RECORD.0, RECORD.1)["claims"][0]["state"], "failed");
}
