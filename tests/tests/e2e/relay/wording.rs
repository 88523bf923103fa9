//! What alerts and `status` link to, and what they say in Japanese.

use std::path::Path;

use dispatch_tests::Fault;
use regex::Regex;
use relay_core::Status;
use shared::text::Text;

use crate::relay::hints::sources;
use crate::relay::with_runner::FOLLOW;
use crate::relay::world::{SLOT, World, assert_has, daily};

#[test]
fn alerts_link_to_the_page_and_keep_the_runs_link() {
    let world = World::of_daily_batch("");
    world.configure("public_url = 'https://relay.example.com/ops/'", &daily(FOLLOW));
    world.run_day(13, false);
    world.tick("16 00:00");
    let alerts = world.hook.messages();
    assert_eq!(alerts[0]["link"], format!("https://relay.example.com/ops/jobs/daily/slots/{SLOT}"));
    assert_has(alerts[0]["detail"].as_str().unwrap(), &["Run: ", "/actions/runs/"]);
    assert_eq!(alerts[1]["link"], "https://relay.example.com/ops/jobs/daily");

    for (url, why) in [("relay.example.com", "whole address"), ("https://a:hunter2@x", "leave out")]
    {
        world.configure(&format!("public_url = '{url}'"), &daily(FOLLOW));
        let output = world.sandbox.relay(["check"]).run().exits(2);
        let said = output.stdout + &output.stderr;
        assert!(said.contains(why) && !said.contains("hunter2"), "{said}");
    }
    // A link is not worth a slot.
    world.tick("16 12:15");
    assert_eq!(world.sent().len(), 2);
}

#[test]
fn status_and_alerts_are_japanese_and_json_is_not() {
    let world = World::of_daily_batch("");
    world.configure("language = 'ja'", &daily(FOLLOW));
    world.run_day(13, false);
    world.tick("14 15:00");
    world.github.fail(Fault::status(401).on("POST", "/dispatches"));
    world.tick("15 12:15");
    world.relay("pause daily", "15 12:20").run().exits(0);
    let status = world.relay("status", "15 12:20").run().exits(1).stdout;
    assert_has(
        &status,
        &["要対応", "失敗: タスク `load`: 失敗", "以内に relay が起動しませんでした"],
    );
    assert_has(&world.said(2), &["環境変数 GITHUB_TOKEN"]);
    let english = Regex::new(r"(?i)\b(the|to|is|no|was|ago|task|failed|paused|until)\b").unwrap();
    for text in (0..3).map(|nth| world.said(nth)).chain([status]) {
        assert!(!english.is_match(&text), "{text}");
    }
    assert!(world.relay("status --json", "15 12:20").run().stdout.is_ascii());
}

#[test]
fn what_a_slot_waits_for_is_japanese_in_its_note_too() {
    for Text { en, .. } in Status::all().map(Status::words) {
        let needs = format!("x (the job has a mistake), {SLOT} ({en}), {SLOT} ({en}), and 3 more");
        for note in
            [format!("waits for {needs}"), format!("`wait` (1h) ran out; it still needed {needs}")]
        {
            let japanese = Text::of_note(&note).ja;
            let is_english =
                [&en, "mistake", "more", "needed"].iter().any(|it| japanese.contains(it));
            assert!(!is_english, "{japanese}");
        }
    }
}

/// A note is found by its English, so rewording one must not lose its translation unnoticed.
#[test]
fn each_translated_note_is_still_written_somewhere() {
    let (root, mut text) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(""), String::new());
    ["relay", "runner", "shared"].into_iter().for_each(|part| sources(&root.join(part), &mut text));
    let text =
        Regex::new(r#"\\\n\s*|(?m)^    \(".*\p{Hiragana}.*"\),$"#).unwrap().replace_all(&text, "");
    let statuses = Vec::from_iter(Status::all().map(|status| status.words().en));
    let is_made_up = |note: &str| note == "{} (weekend)" || statuses.iter().any(|it| it == note);
    let is_written = |part: &str| text.contains(part.trim_matches([' ', ',', ';', ':', '.', '`']));
    let notes = shared::notes::NOTES.iter().map(|(english, _)| *english);
    let lost = notes.filter(|it| !is_made_up(it) && !it.split("{}").all(is_written));
    assert_eq!(Vec::from_iter(lost), [""; 0]);
}
