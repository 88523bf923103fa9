//! Commands and the environment of a job.

use dispatch_tests::{Job, Sandbox, Signal, wait_until};

#[test]
fn the_real_binaries_are_built() {
    let sandbox = Sandbox::new();
    sandbox.relay(["--help"]).run().exits(0).stdout_has("relay");
    assert!(dispatch_tests::runner_path().is_file());
}

#[test]
fn a_command_sees_only_what_the_test_gives_it() {
    let output = Sandbox::new().with_env("A", "1").command("env").env("B", "2").run().exits(0);
    let mut names: Vec<_> = output.stdout.lines().filter_map(|it| it.split('=').next()).collect();
    names.sort_unstable();
    assert_eq!(names, ["A", "B", "HOME", "PATH"]);
}

#[test]
#[should_panic(expected = "exit 3\n--- stdout\nout\n--- stderr\nerr")]
fn a_wrong_exit_code_shows_both_streams() {
    Sandbox::new().command("sh").args(["-c", "echo out; echo err >&2; exit 3"]).run().exits(0);
}

#[test]
fn a_process_can_be_watched_and_signalled() {
    let sandbox = Sandbox::new();
    let process = sandbox.command(sandbox.script("bin/wait", "echo ready; exec sleep 600")).spawn();
    wait_until("the first line", || process.stdout() == "ready\n");
    process.stop(Signal::SIGTERM).exits(143);
}

#[test]
fn outputs_are_read_as_github_reads_them() {
    let job = Job::schedule("0 0 * * *").attempt(2);
    let step = r#"printf 'a=0\na=%s\nb<<E\nx=1\ny\nE\n' "$GITHUB_RUN_ATTEMPT" >>"$GITHUB_OUTPUT""#;
    Sandbox::new().command("sh").args(["-c", step]).in_job(&job).run().exits(0);
    assert_eq!(job.outputs().into_values().collect::<Vec<_>>(), ["2", "x=1\ny"]);
}
