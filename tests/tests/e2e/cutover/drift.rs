//! `relay drift`

use dispatch_tests::{Cmd, Fault, REPO, Run, TOKEN, Token};
use serde_json::{Value, json};
use shared::time::{Timestamp, iso};

use crate::cutover::team::{FILE, PATH, PLAIN, Team, night};

fn command(team: &Team, now: Timestamp) -> Cmd {
    team.sandbox.relay(["drift", REPO, "--now", &iso(now)]).env("GITHUB_API_URL", team.github.url())
}

fn drift(team: &Team, now: Timestamp, args: &[&str]) -> Value {
    command(team, now).env("GH_TOKEN", TOKEN).arg("--json").args(args).run().exits(0).json()["workflows"][0].take()
}

fn counts(report: &Value) -> Value {
    json!(["due", "started", "missing", "pending", "uncertain"].map(|key| &report[key]))
}

#[test]
fn lateness_and_dropped_runs_are_counted_across_pages() {
    let team = Team::with(PLAIN);
    for day in 1..=203 {
        team.repo.add_run(Run::new(FILE, "workflow_dispatch", night(day, -1)));
        if day <= 200 || day == 203 {
            team.schedule_fires(night(day, day));
        }
    }
    let report = drift(&team, night(204, 30), &[PATH]);
    assert_eq!(counts(&report), json!([204, 201, 2, 1, 0]));
    let expected = json!({"count": 201, "median_seconds": 101 * 60, "p95_seconds": 191 * 60, "worst_seconds": 203 * 60});
    assert_eq!(report["lateness"], expected);
    assert_eq!(report["slots"][200]["at"], iso(night(201, 0)));
    assert_eq!(report["slots"][200]["state"], "missing");
    assert_eq!(team.github.writes(), 0);

    team.github.take_requests();
    assert_eq!(counts(&drift(&team, night(204, 30), &["--days", "5"])), json!([5, 2, 2, 1, 0]));
    assert_eq!(team.github.requests_to("GET", "/runs").len(), 1);
}

#[test]
fn a_public_repository_needs_no_token_and_gets_a_plot() {
    let team = Team::with(PLAIN);
    team.repo.set(|settings| settings.private = false);
    team.repo.add_workflow("ci.yml", "on: push");
    for (day, late) in [(1, 20), (2, 25), (4, 150)] {
        team.schedule_fires(night(day, late));
    }
    let output = command(&team, night(4, 200)).run().exits(0).never_says("ci.yml");
    let words = output.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("schedule: started 3 25m 2h 30m 2h 30m 1"), "{output}");
    assert!(words.contains(&format!("15m to 30m {} 2", "█".repeat(24))), "{output}");
    output.stdout_has("Never came, newest first: 2026-07-03T12:15:00Z");
}

#[test]
fn several_lines_are_read_in_their_own_zones() {
    let team = Team::with(
        "on: {schedule: [{cron: 15 21 * * *, timezone: Asia/Tokyo}, {cron: 15 0 * * *}]}",
    );
    for at in [night(1, 7), night(1, 720 + 9), night(2, 11)] {
        team.schedule_fires(at);
    }
    let report = drift(&team, night(2, 60), &[]);
    assert_eq!(counts(&report), json!([3, 3, 0, 0, 0]));
    assert_eq!(report["lateness"]["median_seconds"], 9 * 60);
}

#[test]
fn a_delay_longer_than_the_period_is_measured_and_called_uncertain() {
    let team = Team::with("on: {schedule: [{cron: 15 * * * *}]}");
    for minutes in [5, 60 + 75, 120 + 30, 180 + 5] {
        team.schedule_fires(night(1, minutes));
    }
    let report = drift(&team, night(1, 200), &[]);
    assert_eq!(counts(&report), json!([4, 4, 0, 0, 2]));
    assert_eq!(report["lateness"]["worst_seconds"], 75 * 60);
    assert!(report["notes"][0].as_str().unwrap().starts_with("Uncertain"));
}

#[test]
fn runs_are_held_against_the_lines_that_started_them() {
    let team = Team::with(PLAIN);
    // The stand-in gives a run the newest commit of its branch.
    team.repo.put_file("earlier", PATH, PLAIN.replace("15 12", "15 2"));
    team.repo.put_file("later", PATH, PLAIN);
    for day in 1..=9 {
        let (branch, at) =
            if day <= 6 { ("earlier", night(day, -590)) } else { ("later", night(day, 10)) };
        team.repo.add_run(Run { branch: branch.to_owned(), ..Run::new(FILE, "schedule", at) });
    }
    let report = drift(&team, night(12, 0), &[]);
    assert_eq!(
        (counts(&report), &report["lateness"]["worst_seconds"]),
        (json!([6, 3, 2, 1, 0]), &json!(600))
    );
    assert!(report["notes"].to_string().contains("disabled?"));

    team.merge_text("on: repository_dispatch");
    assert_eq!(counts(&drift(&team, night(12, 0), &[FILE])), json!([3, 3, 0, 0, 0]));
}

#[test]
fn the_relays_own_lateness_stands_beside_it() {
    let team = Team::with_claims();
    team.add(&[]);
    for (day, late) in [(1, 1), (2, 3), (3, 2)] {
        team.tick(night(day, late)).exits(0);
        team.schedule_fires(night(day, 40));
    }
    // The API's address comes from the configuration here.
    let now = iso(night(3, 60));
    let report = team.relay(&["drift", REPO, "--now", &now, "--json"]).exits(0).json()["workflows"]
        [0]
    .take();
    assert_eq!(report["lateness"]["median_seconds"], 2400);
    assert_eq!(
        (&report["relay"]["jobs"], &report["relay"]["sent"]["count"]),
        (&json!(["daily"]), &json!(3))
    );
    assert_eq!(report["relay"]["sent"]["median_seconds"].as_i64().unwrap() / 60, 2);
    team.relay(&["drift", REPO, "--now", &now]).exits(0).stdout_has("relay: sent");

    team.switch();
    assert_eq!(counts(&drift(&team, night(9, 0), &[])), json!([3, 3, 0, 0, 0]));
}

#[test]
fn a_configuration_with_no_ledger_yet_gets_none() {
    let team = Team::with(PLAIN);
    team.configure(&team.job_toml());
    assert_eq!(drift(&team, night(1, 0), &[])["relay"], Value::Null);
    assert!(!team.sandbox.exists("relay.db"));
}

#[test]
fn each_refusal_has_its_code_and_its_fix() {
    let team = Team::with(PLAIN);
    team.github.add_token(Token::new("contents_only").read("contents"));
    let with = |token| command(&team, night(1, 0)).env("GITHUB_TOKEN", token);
    with("").run().exits(2).stderr_has("set GITHUB_TOKEN");
    with("revoked_token").run().exits(3).never_says("revoked_token");
    with("contents_only").run().exits(3).stderr_has("Actions");
    with(TOKEN).arg("dialy.yml").run().exits(2).stderr_has("did you mean `daily.yml`?");
    with(TOKEN).run().exits(0).stdout_has("no `schedule` run");
    team.github.fail(Fault::rate_limit(90).once());
    with(TOKEN).run().exits(1).stderr_has("try again in 1m 30s");
    team.github.fail(Fault::status(502).on("GET", "/runs").once());
    with(TOKEN).run().exits(1).stderr_has("502");
    team.merge_text("on: push");
    with(TOKEN).arg(FILE).run().exits(2).stderr_has("no `schedule`");
}

#[test]
fn an_organisation_is_ranked_in_one_table_whatever_one_repository_does() {
    let team = Team::with(PLAIN);
    team.schedule_fires(night(1, 20));
    for (name, late) in [("slow", 90), ("quick", 5), ("old", 200), ("broken", 1)] {
        let repo = team.github.repo(&format!("acme/{name}"));
        repo.add_workflow(FILE, PLAIN);
        repo.add_workflow("ci.yml", "on: push");
        repo.add_run(Run::new(FILE, "schedule", night(1, late)));
        repo.set(|settings| settings.archived = name == "old");
    }
    let org = |owner: &str| {
        let drift = team.sandbox.relay(["drift", "--org", owner, "--now", &iso(night(1, 300))]);
        drift.env("GITHUB_API_URL", team.github.url()).env("GH_TOKEN", TOKEN)
    };
    team.github.fail(Fault::status(502).on("GET", "/broken/"));
    let text = org("acme").run().exits(1).stdout_has("Left out: acme/broken").stdout;
    let first_words = text.lines().take(4).map(|line| line.split(' ').next().unwrap());
    assert_eq!(Vec::from_iter(first_words), ["repository", "slow", "batch", "quick"]);
    let json = org("acme").arg("--json").run().json();
    assert_eq!(
        (&json["repositories"], &json["workflows"][0]["repo"]),
        (&json!(3), &json!("acme/slow"))
    );
    assert_eq!(json["workflows"][0]["lateness"]["median_seconds"], 5400);

    org("acme/batch").run().exits(2).stderr_has("organisation or a user");
    org("nobody").run().exits(2).stderr_has("check the spelling");

    (0..30).for_each(|nth| drop(team.github.repo(&format!("acme/more-{nth}"))));
    team.github.take_requests();
    team.github.fail(Fault::rate_limit(60).on("GET", "/actions/"));
    org("acme").run().exits(1).stdout_has("rate limit is used up");
    assert!(team.github.requests_to("GET", "/actions/").len() < 10);
}
