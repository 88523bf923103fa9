//! What could change unseen under `migrate --guard`: later edits, and tests of the event elsewhere.

use dispatch_tests::{Output, Sandbox};

use crate::cutover::guard::{FOLDER, checkout, guard};

const PATH: &str = ".github/workflows/job.yml";

fn with_steps(steps: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let head =
        "on:\n  schedule:\n    - cron: '0 2 * * *'\njobs:\n  work:\n    runs-on: ubuntu-latest";
    sandbox.write(PATH, format!("{head}\n    steps:\n      - {steps}\n"));
    sandbox
}

fn switch(sandbox: &Sandbox, path: &str) -> Output {
    sandbox.relay(["migrate", path, "--stage", "switch", "--write"]).run()
}

#[test]
fn a_cron_line_that_the_batch_lacks_stops_both_stages() {
    for lines in ["'0 2 * * *'\n    - cron: '0 14 * * *'", "'0 3 * * *'"] {
        let sandbox = with_steps("run: ./work");
        guard(&sandbox, PATH, &["--write"]).exits(0);
        sandbox.write(PATH, sandbox.read(PATH).replace("'0 2 * * *'", lines));
        guard(&sandbox, PATH, &["--write"]).exits(2).stderr_has("make them agree");
        switch(&sandbox, PATH).exits(2).stderr_has("make them agree");
    }
}

#[test]
fn a_job_that_is_added_after_the_switch_reads_the_dispatch_as_the_schedule() {
    let sandbox = with_steps("run: ./work");
    guard(&sandbox, PATH, &["--write"]).exits(0);
    switch(&sandbox, PATH).exits(0);
    let late = "  late:\n    if: contains('schedule push', github.event_name)\n    runs-on: x\n    steps:\n      - run: x\n";
    sandbox.write(PATH, sandbox.read(PATH) + late);
    guard(&sandbox, PATH, &["--write"]).exits(0);
    assert!(sandbox.read(PATH).contains("'job-scheduled' && 'schedule' || github.event_name"));
}

#[test]
fn the_repositorys_own_actions_are_edited_too() {
    let sandbox = with_steps("uses: ./.github/actions/outer");
    let composite = |step| format!("runs:\n  using: composite\n  steps:\n    - {step}\n");
    sandbox.write(".github/actions/outer/action.yml", composite("uses: ./tools/inner/"));
    let step = "if: github.event_name == 'schedule'\n      uses: ./.github/actions/outer";
    sandbox.write("tools/inner/action.yaml", composite(step));
    guard(&sandbox, PATH, &["--write"]).exits(0);
    assert!(sandbox.read("tools/inner/action.yaml").contains("'job-scheduled' && 'schedule'"));
}

#[test]
fn a_step_that_would_do_other_work_is_refused_and_one_that_only_logs_is_not() {
    for (step, why) in [
        ("uses: docker/metadata-action@v5", "type=raw"),
        ("{ uses: x/y@v1, with: { script: 'if (eventName === \"schedule\") go()' } }", "`env`"),
        ("{ if: github.event.client_payload == null, run: x }", "github.event.action"),
    ] {
        guard(&with_steps(step), PATH, &["--write"]).exits(2).stderr_has(why);
    }
    let logs = "run: echo a scheduled $GITHUB_EVENT_NAME ${{ github.event.client_payload.x }}";
    guard(&with_steps(logs), PATH, &["--write"]).exits(0);
}

#[test]
fn the_switch_waits_for_a_listener_that_it_would_stop() {
    let (sandbox, path) = (checkout(), format!("{FOLDER}/listened-to.yml"));
    guard(&sandbox, &path, &["--write"]).exits(0);
    switch(&sandbox, &path).exits(2).stderr_has("listener.yml would never be true again");
}
