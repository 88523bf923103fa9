//! `runner add` and `runner sync`.

use std::collections::BTreeMap;
use std::fs;

use dispatch_tests::{Output, Sandbox};
use serde_json::{Value, json};

const CONFIG: &str = ".github/runner.toml";
const DAILY: &str = ".github/workflows/daily.yml";
const TOKEN_LINE: &str = "          GITHUB_TOKEN: ${{ github.token }}\n";
const RUN_STEP: &str = "      - name: Run the batch\n";

struct Repository(Sandbox);

impl Repository {
    fn new() -> Self {
        let repository = Self(Sandbox::new());
        repository.runner(&["init", "--timezone=Asia/Tokyo", "--action=./runner"]).exits(0);
        repository
    }

    /// As the first release's `runner init` left it.
    fn of_first_release() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(CONFIG, include_str!("first-release/runner.toml"));
        sandbox.write(DAILY, include_str!("first-release/daily.yml"));
        sandbox.write(
            ".github/workflows/daily-check.yml",
            include_str!("first-release/daily-check.yml"),
        );
        sandbox.write(
            ".github/workflows/daily-watchdog.yml",
            include_str!("first-release/daily-watchdog.yml"),
        );
        Self(sandbox)
    }

    fn runner(&self, args: &[&str]) -> Output {
        self.0.runner(args).run()
    }

    fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.0.read(path);
        assert!(text.contains(from), "{path} has no {from}");
        self.0.write(path, text.replacen(from, to, 1));
    }

    fn set_keys(&self, keys: &str) {
        self.edit(CONFIG, "[batches.daily]\n", &format!("[batches.daily]\n{keys}\n"));
    }

    fn add_a_step_and_a_secret(&self) {
        self.edit(DAILY, TOKEN_LINE, &format!("{TOKEN_LINE}          DB: ${{{{ secrets.DB }}}}\n"));
        self.edit(DAILY, RUN_STEP, &format!("      - run: ./set-up\n\n{RUN_STEP}"));
    }

    fn assert_has_the_step_and_the_secret(&self) {
        let steps = &self.workflow("daily")["jobs"]["batch"]["steps"];
        assert_eq!(steps[2], json!({"run": "./set-up"}));
        assert_eq!(steps[3]["env"]["DB"], "${{ secrets.DB }}");
    }

    fn workflow(&self, name: &str) -> Value {
        yaml_serde::from_str(&self.0.read(format!(".github/workflows/{name}.yml"))).unwrap()
    }

    fn files(&self) -> BTreeMap<String, String> {
        let entries = fs::read_dir(self.0.path(".github/workflows")).unwrap().map(Result::unwrap);
        let paths = entries.map(|entry| entry.path()).chain([self.0.path(CONFIG)]);
        let name = |path: &std::path::Path| path.file_name().unwrap().display().to_string();
        paths.map(|path| (name(&path), fs::read_to_string(&path).unwrap())).collect()
    }

    fn names(&self) -> String {
        Vec::from_iter(self.files().into_keys()).join(" ")
    }

    #[track_caller]
    fn refuses(&self, args: &[&str], words: &str) {
        let before = self.files();
        self.runner(args).exits(2).stderr_has(words);
        assert_eq!(self.files(), before);
    }

    #[track_caller]
    fn sync(&self, flags: &[&str]) -> Output {
        let output = self.runner(&[&["sync"], flags].concat()).exits(0);
        self.runner(&["sync", "--check"]).exits(0);
        output
    }
}

#[test]
fn three_batches_make_five_workflows_that_install_the_runner_alike() {
    let repository = Repository::new();
    repository.edit(".github/workflows/runner-watchdog.yml", "ubuntu-latest", "[self-hosted, x64]");
    repository.runner(&["add", "report", "--after=daily"]).exits(0);
    let payroll = "add payroll --json --schedule=@weekly --schedule=@monthly --every=2w \
                   --starting=2026-01-09 --calendar=us --on-day-off=previous --timezone=UTC";
    let added = repository.runner(&Vec::from_iter(payroll.split(' '))).exits(0).json();
    assert_eq!(
        added["written"],
        json!([CONFIG, ".github/workflows/payroll.yml", ".github/workflows/runner-check.yml"])
    );
    assert_eq!(
        repository.names(),
        "daily.yml payroll.yml report.yml runner-check.yml runner-watchdog.yml runner.toml"
    );
    let job = &repository.workflow("payroll")["jobs"]["batch"];
    assert_eq!(job["runs-on"], json!(["self-hosted", "x64"]));
    assert_eq!(job["steps"][1]["uses"], "./runner");
    repository.runner(&["sync", "--check"]).exits(0);

    let tables = |text: &str| text.parse::<toml::Table>().unwrap();
    let (job, batch) =
        (tables(added["job_toml"].as_str().unwrap()), tables(&repository.0.read(CONFIG)));
    for key in ["event_type", "schedule", "every", "starting", "calendar", "on_day_off", "timezone"]
    {
        assert_eq!(job["jobs"]["payroll"][key], batch["batches"]["payroll"][key]);
    }
}

#[test]
fn a_change_of_the_batch_is_followed_and_additions_stay() {
    let repository = Repository::new();
    repository.add_a_step_and_a_secret();
    repository.edit(
        DAILY,
        "      slot:\n",
        "      region: { type: choice, options: [east] }\n      slot:\n",
    );
    repository.runner(&["sync", "--check"]).exits(0);

    repository.edit(CONFIG, "daily-scheduled", "night: \\\"1\\\"");
    repository.edit(CONFIG, "\"1h\"", "\"2h\"\nparams = { region = ['east'], size = [1, 2] }");
    let before = repository.files();
    repository.runner(&["sync", "--check"]).exits(1).stderr_has("daily.yml is out of date");
    assert_eq!(repository.files(), before);

    repository.sync(&[]);
    repository.assert_has_the_step_and_the_secret();
    let daily = repository.workflow("daily");
    assert_eq!(daily["on"]["repository_dispatch"]["types"], json!(["night: \"1\""]));
    assert_eq!(daily["jobs"]["batch"]["timeout-minutes"], 150);
    let form = &daily["on"]["workflow_dispatch"]["inputs"];
    assert_eq!([&form["region"]["type"], &form["size"]["type"]], ["choice", "string"]);
}

#[test]
fn a_change_inside_the_marks_is_lost_only_by_force() {
    let repository = Repository::new();
    repository.edit(DAILY, "timeout-minutes: 90", "timeout-minutes: 200");
    repository.refuses(&["sync"], "the part `timeout` was changed by hand");
    repository.refuses(&["add", "report"], "the part `timeout` was changed by hand");
    repository.runner(&["sync", "--check"]).exits(1).stderr_has("changed by hand");
    repository.sync(&["--force"]);
    assert_eq!(repository.workflow("daily")["jobs"]["batch"]["timeout-minutes"], 90);

    repository.edit(DAILY, "  # runner sync: end\n", "");
    repository.refuses(&["sync", "--force"], "has lost its pair");
}

#[test]
fn files_saved_on_windows_are_up_to_date_and_keep_their_line_ends() {
    let repository = Repository::new();
    for path in [CONFIG, DAILY] {
        repository
            .0
            .write(path, format!("\u{feff}{}", repository.0.read(path)).replace('\n', "\r\n"));
    }
    repository.runner(&["sync", "--check"]).exits(0);
    repository.edit(CONFIG, "\"1h\"", "\"2h\"");
    repository.runner(&["add", "report"]).exits(0).stdout_has("daily.yml");
    for path in [CONFIG, DAILY] {
        assert!(!repository.0.read(path).replace("\r\n", "").contains('\n'), "{path}");
    }
}

#[test]
fn the_fallback_is_asked_for_and_in_githubs_dialect() {
    let repository = Repository::new();
    let schedule = || repository.workflow("daily")["on"]["schedule"].take();
    assert_eq!(schedule(), Value::Null);

    repository.set_keys("fallback = true");
    repository.edit(CONFIG, "\"15 21 * * *\"", "['0 9 * * SAT-SUN', '0 /2 L * *']");
    repository.sync(&[]);
    let line = |cron| json!({"cron": cron, "timezone": "Asia/Tokyo"});
    assert_eq!(schedule(), json!([line("0 9 * * 0,6"), line("0 */2 28-31 * *")]));

    let config = repository.0.read(CONFIG);
    for (from, to, why) in [
        ("fallback", "after = ['other.extract']\nfallback", "would not wait for `after`"),
        ("fallback", "calendar = 'relay:office'\nfallback", "only the relay knows its days off"),
        ("0 9 *", "*/2 9 *", "at most every five minutes"),
    ] {
        repository.0.write(CONFIG, config.replacen(from, to, 1));
        repository.sync(&[]).stdout_has(why);
        assert_eq!(schedule(), Value::Null);
    }
}

#[test]
fn a_workflow_of_the_users_is_never_touched_or_doubled() {
    let repository = Repository::new();
    repository.0.write(".github/workflows/report.yml", "on: push");
    repository
        .0
        .write(".github/workflows/old.yaml", "on:\n  repository_dispatch:\n    types: [sums]\n");
    repository.refuses(&["add", "report"], "report.yml: `runner sync` did not write it");
    repository.refuses(&["add", "totals", "--event-type=sums"], "old.yaml seems to run this batch");
    repository.refuses(&["add", "again", "--event-type=daily-scheduled"], "would start both");
    repository.refuses(&["add", "daily"], "has a batch `daily` already");
    repository.refuses(&["add", "Daily"], "two workflows would have this name");
    repository.refuses(&["add", "late", "--after=dialy"], "no batch `dialy`");

    repository.0.write(DAILY, "mine");
    repository.refuses(&["sync", "--force", "--adopt"], "own_workflow = true");
    repository.set_keys("own_workflow = true");
    repository
        .0
        .write(CONFIG, repository.0.read(CONFIG) + "[batches.guarded]\nevent_type = 'go'\n");
    repository.sync(&[]);
    assert_eq!(repository.0.read(DAILY), "mine");
    assert!(!repository.0.exists(".github/workflows/guarded.yml"));
}

#[test]
fn the_workflow_of_a_removed_batch_goes_unless_it_has_additions() {
    let repository = Repository::new();
    let config = repository.0.read(CONFIG);
    repository.runner(&["add", "report"]).exits(0);
    repository.0.write(CONFIG, &config);
    repository.runner(&["sync", "--check"]).exits(1).stderr_has("report.yml");
    repository.sync(&[]).stdout_has("Removed .github/workflows/report.yml");

    repository.add_a_step_and_a_secret();
    repository.0.write(CONFIG, config.replace("daily", "nightly"));
    repository.refuses(&["sync"], "daily.yml: no batch with tasks has this name");
}

#[test]
fn a_second_configuration_has_its_own_files() {
    let repository = Repository::new();
    repository.runner(&["add", "other", "--config=./ci/second.toml"]).exits(0);
    repository.runner(&["sync", "--check", "--config=ci/second.toml"]).exits(0);
    repository.runner(&["sync", "--check"]).exits(0);
    assert!(repository.names().ends_with("second-check.yml second-watchdog.yml"));
}

#[test]
fn the_first_releases_files_are_adopted_with_their_additions() {
    let repository = Repository::of_first_release();
    repository.add_a_step_and_a_secret();
    repository.refuses(&["sync"], "runner sync --adopt");
    repository.refuses(&["sync", "--adopt"], "write `fallback = true` to keep one");
    repository.set_keys("fallback = true");
    let before = repository.workflow("daily");
    repository.sync(&["--adopt"]);
    assert_eq!(repository.workflow("daily"), before);
    assert_eq!(repository.names(), "daily.yml runner-check.yml runner-watchdog.yml runner.toml");
    assert_eq!(
        repository.workflow("runner-check")["jobs"]["derive"]["steps"][1]["uses"],
        "./runner"
    );

    repository.edit(CONFIG, "15 21", "0 22");
    repository.sync(&[]);
    assert_eq!(repository.workflow("daily")["on"]["schedule"][0]["cron"], "0 22 * * *");
    repository.assert_has_the_step_and_the_secret();
}

#[test]
fn an_old_watchdog_with_a_secret_in_it_outlives_the_adoption() {
    let repository = Repository::of_first_release();
    let watchdog = ".github/workflows/daily-watchdog.yml";
    repository.edit(watchdog, TOKEN_LINE, &format!("{TOKEN_LINE}          SLACK: x\n"));
    repository.set_keys("fallback = false");
    repository.sync(&["--adopt"]).stdout_has("daily-watchdog.yml has changes of yours");
    assert!(repository.0.exists(watchdog));
    assert_eq!(repository.workflow("daily")["on"]["schedule"], Value::Null);
}

#[test]
fn triggers_that_the_user_took_over_must_still_start_the_batch() {
    let repository = Repository::new();
    let text = repository.0.read(DAILY);
    let unmarked = text.split_inclusive('\n').filter(|line| !line.contains("# runner sync: "));
    repository.0.write(DAILY, String::from_iter(unmarked));
    repository.sync(&[]);
    repository.edit(CONFIG, "daily-scheduled", "nightly");
    repository.runner(&["sync", "--check"]).exits(1).stderr_has("lack `nightly`");
    repository.edit(DAILY, "daily-scheduled", "nightly");
    repository.sync(&[]);
}

#[test]
fn nothing_is_written_from_a_folder_below_the_root() {
    let repository = Repository::new();
    repository.0.write(".git/HEAD", "");
    repository.0.write("src/main.py", "");
    for args in [["add", "report"], ["sync", "--config=../.github/runner.toml"]] {
        let command = repository.0.runner(args).dir(repository.0.path("src"));
        command.run().exits(2).stderr_has("not the repository's root");
    }
    assert!(!repository.0.exists("src/.github"));
}
