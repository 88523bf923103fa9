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

fn composite(step: &str) -> String {
    format!("runs:\n  using: composite\n  steps:\n    - {step}\n")
}

const TWO_LINES: &str = "'0 2 * * *'\n    - cron: '0 14 * * *'";
const AT_TWO: &str = "if: github.event.schedule == '0 2 * * *'\n        run: ./early";

fn replace(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{text}");
    sandbox.write(path, text.replace(old, new));
}

fn switch(sandbox: &Sandbox, path: &str) -> Output {
    sandbox.relay(["migrate", path, "--stage", "switch", "--write"]).run()
}

#[test]
fn a_cron_line_that_the_batch_lacks_stops_both_stages() {
    for lines in [TWO_LINES, "'0 3 * * *'"] {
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
        ("uses: rustsec/audit-check@v2", "opens Issues only"),
        (
            "{ uses: docker/metadata-action@v5, env: { T: type=schedule }, with: { tags: '${{ env.T }}' } }",
            "type=ref,event=branch",
        ),
        ("{ if: github.event.client_payload == null, run: x }", "github.event.action"),
    ] {
        guard(&with_steps(step), PATH, &["--write"]).exits(2).stderr_has(why);
    }
    let logs = "run: echo a scheduled $GITHUB_EVENT_NAME ${{ github.event.client_payload.x }}";
    guard(&with_steps(logs), PATH, &["--write"]).exits(0);
    let own =
        "{ env: { eventName: '${{ github.event_name }}' }, run: 'test $eventName = schedule' }";
    guard(&with_steps(own), PATH, &["--write"]).exits(0);
}

#[test]
fn the_switch_waits_for_a_listener_that_it_would_stop() {
    let (sandbox, path) = (checkout(), format!("{FOLDER}/listened-to.yml"));
    guard(&sandbox, &path, &["--write"]).exits(0);
    switch(&sandbox, &path).exits(2).stderr_has("listener.yml would never be true again");
}

#[test]
fn a_time_that_is_changed_in_some_places_only_stops_both_stages() {
    let sandbox = with_steps(AT_TWO);
    replace(&sandbox, PATH, "cron: '0 2 * * *'", &format!("cron: {TWO_LINES}"));
    guard(&sandbox, PATH, &["--write"]).exits(0);
    let both_say = |why: &str| {
        guard(&sandbox, PATH, &["--write"]).exits(2).stderr_has(why);
        switch(&sandbox, PATH).exits(2).stderr_has(why);
    };
    replace(&sandbox, PATH, "cron: '0 14", "cron: '0 15");
    both_say("make them agree");
    replace(&sandbox, ".github/runner.toml", "0 14", "0 15");
    both_say("still names `0 14 * * *`");
    replace(&sandbox, PATH, "&& '0 14", "&& '0 15");
    both_say("still names `0 14 * * *`");
    replace(&sandbox, PATH, "0 14", "0 15");
    guard(&sandbox, PATH, &["--write"]).exits(0);
    switch(&sandbox, PATH).exits(0);
}

#[test]
fn no_batch_of_several_lines_is_read_as_its_first() {
    let in_action = with_steps("uses: ./a");
    in_action.write("a/action.yml", composite(&AT_TWO.replace("\n  ", "\n")));
    let added_later = with_steps("run: ./work");
    for sandbox in [&in_action, &added_later] {
        replace(sandbox, PATH, "'0 2 * * *'", TWO_LINES);
        guard(sandbox, PATH, &["--write"]).exits(0);
    }
    assert!(in_action.read("a/action.yml").contains("'job-2-scheduled' && '0 14 * * *'"));

    switch(&added_later, PATH).exits(0);
    replace(&added_later, PATH, "run: ./work", AT_TWO);
    guard(&added_later, PATH, &["--write"]).exits(2).stderr_has("a batch of its own");
}

#[test]
fn an_own_action_is_held_to_the_same_rules_or_named_as_unread() {
    let sandbox = with_steps("uses: ./a");
    guard(&sandbox, PATH, &[]).exits(0).stdout_has("`./a` is called but could not be read");
    sandbox.write("a/action.yml", composite("uses: docker/metadata-action@v5"));
    guard(&sandbox, PATH, &["--write"]).exits(2).stderr_has("type=raw");
}

#[test]
fn a_listener_is_judged_by_its_whole_value() {
    const EVENT: &str = "github.event.workflow_run.event";
    for (step, exit) in [
        (format!("if: contains(fromJSON('[\"schedule\"]'), {EVENT})\n        run: x"), 2),
        (format!("run: test \"${{{{ {EVENT} }}}}\" = schedule"), 2),
        (
            format!(
                "if: {EVENT} == 'schedule' ||\n          {EVENT} == 'repository_dispatch'\n        run: x"
            ),
            0,
        ),
    ] {
        let sandbox = with_steps("run: ./work");
        let head = format!(
            "on:\n  workflow_run:\n    workflows: [{PATH}]\njobs:\n  after:\n    runs-on: x"
        );
        sandbox
            .write(".github/workflows/after.yml", format!("{head}\n    steps:\n      - {step}\n"));
        guard(&sandbox, PATH, &["--write"]).exits(0);
        switch(&sandbox, PATH).exits(exit);
    }
}
