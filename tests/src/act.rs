//! Running a workflow's real steps with [act](https://github.com/nektos/act), on this machine.
//!
//! act opens a socket towards the internet whenever it starts, so it is started only in a network
//! namespace that has nothing but loopback. The stand-in has to be in the same one:
//!
//! ```sh
//! unshare -rn sh -c 'ip link set lo up; cargo test --offline --workspace -- --ignored'
//! ```

use std::env;
use std::fs;

use shared::time::{Timestamp, iso};

use crate::{Job, Output, Sandbox, runner_path};

/// What act would otherwise make up, or point at the real GitHub.
const PASSED_ON: [&str; 5] = [
    "GITHUB_API_URL",
    "GITHUB_SERVER_URL",
    "GITHUB_REPOSITORY",
    "GITHUB_RUN_ID",
    "GITHUB_RUN_ATTEMPT",
];

/// A sandbox as a repository whose workflows can be run. `relay` and `runner` are on the steps'
/// `PATH`, and the steps see the sandbox's own variables.
pub struct Act<'a> {
    sandbox: &'a Sandbox,
    /// Outside the sandbox, because act copies the whole repository into its cache.
    home: Sandbox,
    options: Vec<String>,
}

impl<'a> Act<'a> {
    /// Panics unless the network is loopback alone.
    #[track_caller]
    pub fn new(sandbox: &'a Sandbox) -> Self {
        let table = fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
        assert!(
            is_loopback_only(&table),
            "act may run only where there is no interface but loopback; run the tests with \
             `unshare -rn sh -c 'ip link set lo up; cargo test --offline …'`"
        );
        let git = || {
            sandbox.command("git").args([
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.com",
            ])
        };
        git().args(["init", "--quiet", "--initial-branch=main"]).run().exits(0);
        git().args(["commit", "--quiet", "--allow-empty", "--message=Start"]).run().exits(0);
        Self { sandbox, home: Sandbox::new(), options: Vec::new() }
    }

    /// More of act's own options, for every run: `["--secret", "NAME=value"]`.
    pub fn with(mut self, options: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.extend(options.into_iter().map(Into::into));
        self
    }

    /// Puts an `sh` script on the steps' `PATH`.
    pub fn add_program(&self, name: &str, script: &str) {
        self.home.script(format!("bin/{name}"), script);
    }

    /// From here on, a step that finds `runner` on its `PATH` gets it with `--now`.
    pub fn set_now(&self, now: Timestamp) {
        let (runner, now) = (runner_path(), iso(now));
        self.add_program("runner", &format!("exec '{}' \"$@\" --now {now}", runner.display()));
    }

    /// Runs `.github/workflows/FILE` as it is in the sandbox now, for the job's event, run id,
    /// API and token. act ignores `types:`, and exits 1 for any step that fails. What the
    /// steps printed follows act's own standard output.
    #[track_caller]
    pub fn run(&self, file: &str, job: &Job) -> Output {
        let variables = job.variables();
        let passed_on = PASSED_ON.iter().map(|name| format!("--env={name}={}", variables[*name]));
        let mut path = vec![self.home.path("bin"), runner_path().parent().unwrap().to_owned()];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        // act can lose what a failing step printed last, so each step's shell writes to a file.
        let log = self.home.write("steps.log", "");
        let prelude = format!("unset BASH_ENV; exec >>'{}' 2>&1", log.display());
        // Only bash reads that variable by itself.
        self.home.script("bin/sh", r#"[ -z "$BASH_ENV" ] || . "$BASH_ENV"; exec /bin/sh "$@""#);
        let mut output = self
            .sandbox
            .command("act")
            .env("BASH_ENV", self.home.write("prelude.sh", prelude))
            .env("HOME", self.home.root())
            .env("PATH", env::join_paths(path).unwrap())
            .env("ACT_DISABLE_VERSION_CHECK", "1")
            .arg(&variables["GITHUB_EVENT_NAME"])
            .arg(format!("--workflows=.github/workflows/{file}"))
            .arg(format!("--eventpath={}", variables["GITHUB_EVENT_PATH"]))
            .arg(format!("--secret=GITHUB_TOKEN={}", variables["GITHUB_TOKEN"]))
            .args([
                "--platform=ubuntu-latest=-self-hosted",
                "--no-cache-server",
                "--use-gitignore=false",
            ])
            .args(passed_on)
            .args(&self.options)
            .run();
        output.stdout += &self.home.read("steps.log");
        output
    }
}

/// `table` is `/proc/self/net/dev`: two lines of headings, then a line for each interface.
fn is_loopback_only(table: &str) -> bool {
    table.lines().skip(2).map(|line| line.split(':').next().unwrap_or(line).trim()).eq(["lo"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_other_interface_or_no_table_is_refused() {
        let headings = "Inter-| Receive\n face |bytes\n";
        assert!(is_loopback_only(&format!("{headings}    lo: 0 0\n")));
        assert!(!is_loopback_only(&format!("{headings}    lo: 0 0\n  eth0: 0 0\n")));
        assert!(!is_loopback_only(""));
    }
}
