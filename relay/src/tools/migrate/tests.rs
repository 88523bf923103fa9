//! The edits, byte for byte, in each form of YAML.

use shared::time::Timestamp;

use super::*;

const NAME: &str = "run-name: ${{ github.event.client_payload.relay.slot }}\n";
const CRON: &str = "on:\n  schedule:\n    - cron: 0 1 * * *\n";
const WIDE: &str =
    "(github.event_name == 'schedule' || github.event_name == 'repository_dispatch')";

fn run(stage: Stage, text: &str) -> Result<Migration, String> {
    let alone = Context::new("d.yml".as_ref(), text, Timestamp::UNIX_EPOCH)?;
    migrate(stage, text, &Context { event_type: Some("d".to_owned()), ..alone })
}

/// Also with CRLF and a byte order mark, without the last line end, and a second time.
#[track_caller]
fn assert_edit(stage: Stage, before: &str, after: &str) {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let unended = |text: &str| format!("{text}env: {{}}");
    for saved in [str::to_owned, windows, unended] {
        let (before, after) = (saved(before), saved(after));
        if before.ends_with("}\nenv: {}") && before.starts_with('{') {
            continue;
        }
        assert_eq!(run(stage, &before).unwrap().text, after);
        assert_eq!(run(stage, &after).unwrap().text, after);
    }
}

#[test]
fn the_listener_goes_beside_schedule_in_every_form() {
    for (before, after) in [
        (
            "'on': # a\n    schedule:\n    - cron: '0 1 * * *' # b\n      # c\n\n    # d\n    push:\n",
            "'on': # a\n    schedule:\n    - cron: '0 1 * * *' # b\n      # c\n    repository_dispatch:\n        types: [d]\n\n    # d\n    push:\n",
        ),
        (
            "on: { schedule: [{cron: \"0 1 * * *\"}], push: } # a\n",
            "on: { schedule: [{cron: \"0 1 * * *\"}], repository_dispatch: {types: [d]}, push: } # a\n",
        ),
        ("on: push # a\n", "on: {push: {}, repository_dispatch: {types: [d]}} # a\n"),
        ("on: [push, 'fork']\n", "on: {push: {}, 'fork': {}, repository_dispatch: {types: [d]}}\n"),
        (
            "on:\n- push # a\n- fork\n",
            "on:\n  push: # a\n  fork:\n  repository_dispatch:\n    types: [d]\n",
        ),
    ] {
        assert_edit(Stage::Add, before, &format!("{NAME}{after}"));
    }
}

#[test]
fn a_file_may_end_on_its_cron_line() {
    let text = run(Stage::Add, CRON.trim_end()).unwrap().text;
    assert_eq!(text, format!("{NAME}{CRON}  repository_dispatch:\n    types: [d]"));
}

#[test]
fn a_workflow_written_as_json_stays_so() {
    let on = r#""on": {"schedule": [{"cron": "0 1 * * *"}]"#;
    let name = r#""run-name": "${{ github.event.client_payload.relay.slot }}""#;
    assert_edit(
        Stage::Add,
        &format!("{{{on}}}}}\n"),
        &format!("{{{name}, {on}, repository_dispatch: {{types: [d]}}}}}}\n"),
    );
}

#[test]
fn other_types_are_kept() {
    for (before, after) in [
        (" [a] # b", " [a, d] # b"),
        (" a", " [a, d]"),
        ("\n    - a # b", "\n    - a # b\n    - d"),
        (" []", " []"),
    ] {
        let file = |types| format!("{NAME}{CRON}  repository_dispatch:\n    types:{types}\n");
        assert_edit(Stage::Add, &file(before), &file(after));
    }
}

#[test]
fn a_run_name_keeps_its_words_and_quoting() {
    let slot = "${{ github.event.client_payload.relay.slot }}";
    for (before, after) in [
        ("日次 # a", format!("日次 {slot} # a")),
        ("'It''s'", format!("'It''s {slot}'")),
        ("\"a\\\"\"", format!("\"a\\\" {slot}\"")),
        (">-\n  a\n  b\n", format!(">-\n  a\n  b {slot}\n")),
        ("${{ github.event_name == 'schedule' }}", format!("${{{{ {WIDE} }}}} {slot}")),
    ] {
        let file =
            |name: &str| format!("run-name: {name}\non: {{repository_dispatch: {{types: [d]}}}}\n");
        assert_edit(Stage::Add, &file(before), &file(&after));
    }
    let on = "on: repository_dispatch\n";
    assert_edit(
        Stage::Add,
        &format!("name: a # b\n\n# c\n{on}"),
        &format!("name: a # b\n{NAME}\n# c\n{on}"),
    );
}

fn with_step(types: &str, step: &str) -> String {
    format!(
        "{NAME}on: {{repository_dispatch: {{types: [{types}]}}}}\njobs:\n  a:\n    steps:\n    - name: a\n      {step}\n      run: b\n"
    )
}

#[test]
fn comparisons_are_widened_in_every_quoting() {
    let plain = "github.event_name == 'schedule'";
    for form in [
        "if: @ # github.event_name == 'schedule'",
        "if: \"a &&\\n @\"",
        "if: >- # github.event_name\n        a &&\n        @",
        "env: {A: \"é ${{ @ && 1 }} ${{ @ }}\"}",
        "if: &same ${{ @ }}\n      env: {A: *same}",
    ] {
        assert_edit(
            Stage::Add,
            &with_step("d", &form.replace('@', plain)),
            &with_step("d", &form.replace('@', WIDE)),
        );
    }
    assert_edit(
        Stage::Add,
        &with_step("d", "if: 'a || github.event_name != ''schedule'''"),
        &with_step(
            "d",
            "if: 'a || (github.event_name != ''schedule'' && github.event_name != ''repository_dispatch'')'",
        ),
    );
}

#[test]
fn other_dispatches_do_not_become_the_schedule() {
    let after = "if: (github.event_name == 'schedule' || (github.event_name == 'repository_dispatch' && github.event.action == 'd'))";
    assert_edit(
        Stage::Add,
        &with_step("a", "if: github.event_name == 'schedule'"),
        &with_step("a, d", after),
    );
}

#[test]
fn the_rest_is_listed_and_left_alone() {
    for (step, kind) in [
        ("if: contains(fromJSON('[\"schedule\"]'), github.event_name)", Some(Kind::EventName)),
        ("shell: test $GITHUB_EVENT_NAME = schedule", Some(Kind::EventName)),
        ("with: {if: \"github.event_name == 'schedule'\"}", Some(Kind::EventName)),
        ("with: {script: context.eventName}", Some(Kind::EventName)),
        ("if: github.event.schedule == '0 1 * * *'", Some(Kind::CronLine)),
        ("if: github['event']['schedule']", Some(Kind::CronLine)),
        ("if: github.event_name == 'repository_dispatch'", Some(Kind::OtherDispatch)),
        ("if: github.event_name == 'push'", None),
    ] {
        let text = with_step("d", step);
        let migration = run(Stage::Add, &text).unwrap();
        assert_eq!(migration.text, text);
        let listed: Vec<_> =
            migration.review.iter().map(|place| (place.line, place.kind)).collect();
        assert_eq!(listed, Vec::from_iter(kind.map(|kind| (7, kind))), "{step}");
    }
}

#[test]
fn schedule_is_removed_in_every_form() {
    for (before, after) in [
        (
            "on:\n  # a\n  schedule:\n    # b\n    - cron: 0 1 * * * # c\n      timezone: UTC\n\n  # d\n  push:\n",
            "on:\n  # a\n    # b\n    # c\n\n  # d\n  push:\n",
        ),
        ("on:\n  push:\n  schedule: [{cron: 0 1 * * *}]\n\n# a\n", "on:\n  push:\n\n# a\n"),
        ("on:\n  schedule:\n  push:\n", "on:\n  push:\n"),
        ("on: {schedule: [{cron: 0 1 * * *}], push: {}}\n", "on: {push: {}}\n"),
        ("on: { push: {}, schedule: [{cron: 0 1 * * *}] }\n", "on: { push: {} }\n"),
        (
            "on: {\n  schedule: [{cron: 0 1 * * *}],\n  push: {} # a\n  }\n",
            "on: {\n  push: {} # a\n  }\n",
        ),
        ("on: [push, schedule]\n", "on: [push]\n"),
        ("on:\n- schedule\n- push\n", "on:\n- push\n"),
        (CRON, "on:\n  workflow_dispatch: {}\n"),
        (
            "on:\n  schedule: # a\n  - cron: 0 1 * * 1#2 # b\n",
            "on:\n  workflow_dispatch: {} # a\n  # b\n",
        ),
    ] {
        assert_edit(Stage::Switch, before, after);
    }
}

#[test]
fn an_edit_that_would_reach_further_is_refused() {
    let anchored = "on:\n  push:\n  schedule:\n    - cron: &when 0 1 * * *\nenv:\n  WHEN: *when\n";
    assert_eq!(run(Stage::Switch, anchored).unwrap_err(), UNUSUAL);
    let aliased = format!("name: &name a\nrun-name: *name\n{CRON}");
    assert_eq!(run(Stage::Add, &aliased).unwrap_err(), UNUSUAL);
}
