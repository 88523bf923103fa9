//! Reading `[alerts.*]`.

use dispatch_tests::Sink;
use shared::cli::Exit;
use shared::secret::SecretSource;
use shared::text::Language;

use crate::channels::support::{Setup, alert, table};

const HTTP: &str = "http://127.0.0.1:9";
const SMTP: &str = "smtp://127.0.0.1:9";

#[test]
fn a_mistake_has_its_line_and_leaves_the_other_channels_working() {
    let app = "app = 12\ntoken = { file = 'token' }";
    for (kind, url, keys, said) in [
        ("slak", HTTP, "", "2: alerts.ops.kind: unknown value `slak`; did you mean `slack`?"),
        (
            "webhook",
            HTTP,
            "tokn = { env = 'A' }",
            "4: alerts.ops.tokn: unknown key `tokn`; did you mean `token`?",
        ),
        ("webhook", HTTP, "token = 'pasted-secret'", "4: alerts.ops.token: a secret stays out"),
        ("webhook", "hooks/pasted-secret", "", "3: alerts.ops.url: write a whole URL"),
        ("slack", SMTP, "", "1: alerts.ops: the configured URL must start with https://"),
        ("slack", HTTP, "language = 'jp'", "4: alerts.ops.language: unknown value `jp`"),
        ("email", SMTP, "to = ['a@example.com']", "1: alerts.ops: `from` is missing"),
        ("email", SMTP, "from = 'a@example.com'\nto = []", "5: alerts.ops.to: nobody would hear"),
        (
            "email",
            SMTP,
            "from = 'a@example.com'\nto = 'a@b.c, d@e.f'",
            "5: alerts.ops.to: `a@b.c, d@e.f` is not one",
        ),
        (
            "email",
            SMTP,
            "from = 'relay'\nto = 'a@example.com'",
            "4: alerts.ops.from: `relay` is not one address",
        ),
        (
            "email",
            HTTP,
            "from = 'a@example.com'\nto = 'a@example.com'",
            "1: alerts.ops: the configured URL must start with smtp://",
        ),
        ("ntfy", HTTP, "", "1: alerts.ops: a topic is 1 to 64"),
        (
            "ntfy",
            HTTP,
            "topic = 'ops'\npriority = 6",
            "5: alerts.ops.priority: write a number from 1 to 5",
        ),
        ("chatwork", HTTP, "token = { env = 'A' }", "1: alerts.ops: `room` is missing"),
        ("pagerduty", HTTP, "", "1: alerts.ops: `routing_key` is missing"),
        (
            "chatwork",
            HTTP,
            "room = 'ops'\ntoken = { env = 'A' }",
            "4: alerts.ops.room: write the number",
        ),
        ("kintone", HTTP, &format!("{app}\nfields = {{}}"), "6: alerts.ops.fields: give each part"),
        (
            "kintone",
            HTTP,
            &format!("{app}\nfields = {{ sumary = 'a' }}"),
            "6: alerts.ops.fields: unknown value `sumary`; did you mean `summary`?",
        ),
    ] {
        let setup =
            Setup::read(&(table("ops", kind, url, keys) + &table("sound", "slack", HTTP, "")));
        let message = setup.problems.check().unwrap_err().message;
        assert!(message.starts_with(&format!("f.toml:{said}")), "{said}\n{message}");
        assert!(!message.contains("pasted-secret"), "{message}");
        let names: Vec<_> = setup.channels.iter().map(|channel| channel.name()).collect();
        assert_eq!(names, ["sound"]);
        assert!(setup.channels.declares("ops") && !setup.channels.declares("other"));
    }
}

#[test]
fn a_channels_language_wins_over_the_files() {
    let sink = Sink::start();
    for keys in ["", "language = 'en'"] {
        let setup = Setup::read(&format!(
            "language = 'ja'\n{}",
            table("ops", "webhook", &sink.url(), keys)
        ));
        assert_eq!(setup.channels.language(), Language::Ja);
        setup.deliver(&alert()).unwrap();
    }
    let summaries: Vec<_> = sink.messages().iter().map(|body| body["summary"].clone()).collect();
    assert_eq!(summaries, ["daily が失敗しました", "daily failed"]);
}

#[test]
fn an_unknown_language_is_a_mistake_and_alerts_go_in_english() {
    let setup = Setup::read(&format!("language = 'jp'\n{}", table("ops", "slack", HTTP, "")));
    assert_eq!(
        setup.problems.check().unwrap_err().message,
        "f.toml:1: language: unknown value `jp`; did you mean `ja`?"
    );
    assert_eq!((setup.channels.language(), setup.channels.is_empty()), (Language::En, false));
}

#[test]
fn a_missing_secret_is_no_mistake_in_the_file() {
    let setup = Setup::read(
        "[alerts.ops]\nkind = 'webhook'\nurl = { file = 'url' }\nsecret = { env = 'UNSET_KEY' }",
    );
    setup.problems.check().unwrap();
    let channel = setup.channels.get("ops").unwrap();
    assert_eq!(
        channel.secret_sources(),
        [&SecretSource::File("url".into()), &SecretSource::Env("UNSET_KEY".into())]
    );

    setup.sandbox.write("url", format!("\u{feff}{HTTP}\r\n"));
    let stop = channel.check_secrets().unwrap_err();
    assert_eq!(stop.exit, Exit::Credential);
    assert!(stop.message.starts_with("alerts.ops: the environment variable UNSET_KEY is missing"));
    assert!(setup.deliver(&alert()).unwrap_err().permanent);
}
