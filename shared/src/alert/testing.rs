//! Alerts and checks for the tests of every kind of channel.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fit::MAX_PARTS;
use super::message::Message;
use super::web::{Reply, Request, Service};
use super::{Alert, AlertKind};
use crate::text::{Language, Text};
use crate::time::Timestamp;

pub(super) const URL: &str = r#"url = "http://127.0.0.1:9/hook""#;
pub(super) const SLOT: &str = "daily@2026-07-13T12:15:00Z";
pub(super) const LINK: &str = "https://github.example/acme/my_batch/actions";
/// What every file in the folder of [`requests`] holds. As base64, it is a valid signing key.
pub(super) const TOKEN: &str = "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

/// Every service's mentions and markup, and characters of each width.
#[rustfmt::skip]
const HOSTILE: &[&str] = &[
    "<!channel>", "<@U1>", "<users/all>", "@everyone", "<at>x</at>", "[toall]", "[To:1]",
    "[a](http://b)", "*b*", " _i_ ", "~~s~~", "`c`", "||", "# h", "> q", "\n- ", "\n1. ", "&amp;",
    "&", "\\", "\"", "\r\n", "\n\n", "\n.\n", "\u{1b}[0m", "\0", "=?utf-8?b?", "障害", "😀", "é", "word ",
];

pub(super) fn now() -> Timestamp {
    Timestamp::from_timestamp(1_614_265_330, 0).unwrap()
}

pub(super) fn alert() -> Alert {
    Alert {
        kind: AlertKind::DispatchFailed,
        topic: "relay/daily".into(),
        resolved: false,
        summary: crate::text!("daily failed", "daily が失敗"),
        detail: Text::verbatim("401"),
        hint: crate::text!("Renew it.", "更新してください。"),
        slots: vec![SLOT.into()],
        link: Some(LINK.into()),
        held_back: None,
        heard: super::Heard::default(),
    }
}

pub(super) fn message() -> Message {
    Message::new(&alert(), Language::En)
}

/// A message of `text` alone.
pub(super) fn saying(text: &str) -> Message {
    Message { summary: text.into(), ..Message::default() }
}

pub(super) fn slots(count: usize) -> Vec<String> {
    (0..count).map(|job| format!("job_{job}@2026-07-13T12:15:00Z")).collect()
}

pub(super) fn config<T: DeserializeOwned>(lines: &[&str]) -> T {
    toml::from_str(&lines.join("\n")).unwrap()
}

/// What `service` would send, given a file `token` that holds [`TOKEN`].
pub(super) fn requests(service: &dyn Service, message: &Message) -> Vec<Request> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("token"), TOKEN).unwrap();
    service.requests(folder.path(), message, now()).unwrap()
}

pub(super) fn only_request(service: &dyn Service, message: &Message) -> Request {
    let mut requests = requests(service, message);
    assert_eq!(requests.len(), 1);
    requests.remove(0)
}

pub(super) fn body(request: &Request) -> Value {
    serde_json::from_str(&request.body).unwrap()
}

pub(super) fn string(request: &Request, key: &str) -> String {
    body(request)[key].as_str().unwrap().to_owned()
}

pub(super) fn reply(status: u16, headers: &[(&str, &str)], body: &str) -> Reply {
    let headers =
        headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    Reply {
        url: "http://127.0.0.1:9/hooks/pathsecret?sig=querysecret".parse().unwrap(),
        status: status.try_into().unwrap(),
        headers: headers.collect(),
        body: body.into(),
    }
}

/// Runs `check` on seeded hostile messages with details of up to about `scale` bytes.
pub(super) fn for_any_message(scale: usize, check: impl Fn(&Message)) {
    let text = |bytes: usize| {
        let pattern = prop::collection::vec(select(HOSTILE), 1..8).prop_map(|parts| parts.concat());
        (pattern, prop_oneof![1..40usize, 1..bytes]).prop_map(
            |(pattern, bytes): (String, usize)| {
                Text::verbatim(pattern.repeat(bytes.div_ceil(pattern.len())))
            },
        )
    };
    let alerts =
        (text(3000), text(scale), text(3000), prop_oneof![0..3usize, 0..300usize], any::<bool>());
    let config = Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&alerts, |(summary, detail, hint, count, ja)| {
        let alert = Alert { summary, detail, hint, slots: slots(count), ..alert() };
        check(&Message::new(&alert, if ja { Language::Ja } else { Language::En }));
        Ok(())
    });
    outcome.unwrap();
}

/// For any message: `shown` holds for each request, and what it gives names every slot.
pub(super) fn always(service: &dyn Service, limit: usize, shown: impl Fn(&Request) -> String) {
    for_any_message(limit * 2, |message| {
        let texts: Vec<String> = requests(service, message).iter().map(&shown).collect();
        assert!((1..=MAX_PARTS).contains(&texts.len()));
        let all = texts.concat();
        let lost: Vec<_> = message.slots.iter().filter(|slot| !all.contains(*slot)).collect();
        assert!(lost.is_empty(), "{lost:?}");
    });
}
