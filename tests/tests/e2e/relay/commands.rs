//! `init`, `check`, `ping` and the small commands.

use dispatch_tests::{Sandbox, TOKEN, Token};

use crate::relay::world::{World, assert_has, daily, job};

/// The lines and keys of what `check` finds in `text`.
fn problems(text: &str, severity: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("relay.toml", text);
    let output = sandbox
        .relay(["check", "--json"])
        .run()
        .exits(if severity == "error" { 2 } else { 0 })
        .json();
    let found = output["problems"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|problem| problem["severity"] == severity);
    found
        .map(|problem| format!("{} {}", problem["line"], problem["key"].as_str().unwrap()))
        .collect()
}

#[test]
fn init_writes_a_sound_file_that_follows_and_never_overwrites() {
    for flags in ["init", "init --repo acme/batch --timezone asia/tokyo --guard claim"] {
        let sandbox = Sandbox::new();
        sandbox.relay(flags.split(' ')).run().exits(0);
        sandbox.relay(["check"]).run().exits(0).stdout_has("1 job");
        assert_has(&sandbox.read("relay.toml"), &["\nfollow = {"]);
        sandbox.relay(["init"]).run().exits(2).stderr_has("exists already");
    }
}

#[test]
fn check_points_at_the_line_of_each_mistake() {
    let text = "\
timezone = 'Asia/Tokyo'
[github]
token = 'ghp_pasted'
[jobs.a]
repo = 'acme/batch'
event_type = 'e'
schedule = '*/10 * * * *'
gaurd = 'claim'
early = '5m'
alerts = ['nobody']
calendar = 'XX'
follow = { batch = 'a', start_within = '10' }
[jobs.b]
repo = 'batch'
schedule = '0 0 30 2 *'
timezone = 'Asia/Tokio'
";
    let lines = [
        "3 github.token",
        "8 jobs.a.gaurd",
        "9 jobs.a.early",
        "10 jobs.a.alerts",
        "11 jobs.a.calendar",
        "12 jobs.a.follow.start_within",
        "13 jobs.b",
    ];
    assert_eq!(
        problems(text, "error"),
        [&lines[..], &["14 jobs.b.repo", "15 jobs.b.schedule", "16 jobs.b.timezone"]].concat()
    );
}

#[test]
fn one_mistake_neither_hides_another_nor_makes_one_up() {
    let text = "\
timezone = 'Tokyo'
ledger = ''
[jobs.a]
event_type = ''
calendar = 'XX'
[jobs.b]
repo = 'acme/batch.git'
schedule = '0 0 * * *'
workflow = 'd.yml'
ref = 1
calendar = 1
offset = 1
";
    let a = ["3 jobs.a", "3 jobs.a", "4 jobs.a.event_type", "5 jobs.a.calendar"];
    let b = ["7 jobs.b.repo", "10 jobs.b.ref", "11 jobs.b.calendar"];
    assert_eq!(problems(text, "error"), [&["1 timezone", "2 ledger"][..], &a, &b].concat());
}

#[test]
fn check_warns_of_a_copied_job_and_of_an_unedited_one() {
    let job = daily("").replace("acme/batch", "OWNER/NAME");
    let world = World::new(&(job.replace("jobs.daily", "jobs.copy") + &job));
    let output = world.sandbox.relay(["check"]).run().exits(0);
    output.stderr_has("jobs.copy and jobs.daily send the same").stderr_has("still OWNER/NAME");
}

#[test]
fn githubs_payload_limits_count_the_relays_own_key() {
    let payload = |keys: usize, size: usize| {
        let keys: Vec<String> =
            (0..keys).map(|key| format!("k{key} = '{}'", "x".repeat(size))).collect();
        format!("timezone = 'UTC'\n{}", daily(&format!("payload = {{ {} }}", keys.join(", "))))
    };
    assert!(problems(&payload(9, 7000), "warning").is_empty());
    for over in [payload(10, 1), payload(1, 65_450), payload(1, 1).replace("k0", "relay")] {
        assert_eq!(problems(&over, "error"), ["6 jobs.daily.payload"]);
    }
}

#[test]
fn a_workflow_dispatch_job_is_checked_against_the_runners_needs() {
    let text = |keys: &str| {
        format!(
            "timezone = 'UTC'\n{}",
            daily(keys).replace("event_type = 'daily'", "workflow = 'd.yml'")
        )
    };
    assert_eq!(problems(&text("ref = 'main'\nguard = 'claim'"), "error"), ["7 jobs.daily.guard"]);
    assert_eq!(
        problems(&text("payload = {}"), "error"),
        ["4 jobs.daily.workflow", "6 jobs.daily.payload"]
    );
    assert_eq!(
        problems(
            &text("ref = 'main'\nguard = 'derive'\ninputs = { environment = 'prod' }"),
            "warning"
        ),
        ["8 jobs.daily.inputs"]
    );
}

#[test]
fn check_warns_of_more_writes_than_github_allows_in_an_hour() {
    let world = World::new(
        &(0..9).map(|number| job(&format!("j{number}"), "* * * * *", "")).collect::<String>(),
    );
    world.sandbox.relay(["check"]).run().exits(0).stderr_has("500 an hour), 9 will be MISSED");
}

#[test]
fn a_file_saved_by_windows_reads_the_same() {
    let world = World::new(&daily(""));
    let text = format!("\u{feff}{}", world.sandbox.read("relay.toml").replace('\n', "\r\n"));
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        world.sandbox.write("relay.toml", bytes);
        world.relay("tick --dry-run", "13 12:15").run().exits(0).stdout_has("would be sent");
    }
}

#[test]
fn a_made_up_time_never_reaches_a_real_github() {
    let sandbox = Sandbox::new();
    sandbox.write("relay.toml", format!("timezone = 'UTC'\n{}", daily("")));
    sandbox.relay(["tick", "--now", "2026-07-13T00:00:00Z"]).run().exits(2).stderr_has("--dry-run");
    assert!(!sandbox.exists("relay.db"));
}

#[test]
fn ping_passes_with_the_smallest_token_and_says_what_that_proves() {
    let world = World::new(&(daily("") + &job("same-repo", "0 0 * * *", "")));
    world.github.add_token(Token::new(TOKEN));
    world.sandbox.relay(["ping"]).run().exits(0).stdout_has("does not prove write access");
    assert_eq!(
        world.github.requests().iter().map(|request| &request.path).collect::<Vec<_>>(),
        ["/repos/acme/batch"]
    );
    world.repo().rename("acme/new");
    world.sandbox.relay(["ping"]).run().exits(1).stdout_has("renamed");
    world.github.revoke_token(TOKEN);
    world.sandbox.relay(["ping"]).run().exits(3).stdout_has("401");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let sandbox = Sandbox::new();
    sandbox.relay(["completions", "bash"]).run().exits(0).stdout_has("backfill");
    sandbox.relay(["man", "pages"]).run().exits(0);
    assert_has(&sandbox.read("pages/relay-tick.1"), &["dry\\-run"]);
}

#[test]
fn a_syntax_error_is_told_once_with_the_character_that_cannot_be_seen() {
    let text = format!("timezone\u{a0}= 'UTC'\n{}", daily("guard = “claim”"));
    assert_eq!(problems(&text, "error"), ["1 ", "6 "]);
    let sandbox = Sandbox::new();
    sandbox.write("relay.toml", text);
    sandbox.relay(["check"]).run().exits(2).stderr_has("U+00A0").stderr_has("U+201C");
    sandbox.write("relay.toml", "[[jobs]]");
    sandbox.relay(["check"]).run().exits(2).stderr_has("[jobs.NAME]");
    sandbox.write("relay.toml", "");
    sandbox.relay(["check"]).run().exits(0).stderr_has("there is no job");
}
