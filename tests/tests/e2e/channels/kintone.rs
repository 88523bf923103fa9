//! Failure records, and the client that heartbeats share.

use std::collections::BTreeMap;

use dispatch_tests::FieldKind::{DateTime, Key, Text};
use dispatch_tests::{Fault, Kintone, Sandbox, block_on};
use shared::alert::kintone::{Access, Client, Fields};
use shared::alert::{Alert, Id};
use shared::secret::{Secret, SecretSource, UrlSource};

use crate::channels::support::{FailingRelay, NOW, SLOT, Setup, TOKEN, alert, table};

const APP: &str = "app = 12\ntoken = { file = 'token' }";

fn fields<const N: usize>(pairs: [(&str, &str); N]) -> Fields {
    BTreeMap::from(pairs.map(|(code, value)| (code.to_owned(), value.to_owned())))
}

fn titles(app: &Kintone, keys: &str) -> Setup {
    Setup::ops("kintone", &app.url(), &format!("{APP}\nfields = {{ summary = 'title' }}\n{keys}"))
}

#[test]
fn a_failure_becomes_a_record_under_the_apps_own_codes() {
    let app = Kintone::start(&[("件名", Text), ("slot", Text), ("when", DateTime)]);
    app.set(|app| app.permissions = vec!["add"]);
    let keys = format!("{APP}\nfields = {{ summary = '件名', slots = 'slot', at = 'when' }}");
    let setup = Setup::ops("kintone", &app.url(), &keys);
    setup.deliver(&alert()).unwrap();
    assert_eq!(app.records(), [fields([("件名", "daily failed"), ("slot", SLOT), ("when", NOW)])]);
    assert!(!setup.channels.get("ops").unwrap().folds_topics());
}

#[test]
fn a_recovery_is_recorded_only_where_a_field_tells_it_apart() {
    let app = Kintone::start(&[("state", Text)]);
    let recovery = Alert { resolved: true, ..alert() };
    titles(&app, "").deliver(&recovery).unwrap();
    Setup::ops("kintone", &app.url(), &format!("{APP}\nfields = {{ status = 'state' }}"))
        .deliver(&recovery)
        .unwrap();
    assert_eq!(app.records(), [fields([("state", "resolved")])]);
}

#[test]
fn a_guest_space_behind_basic_authentication_is_reached() {
    let app = Kintone::start(&[("title", Text)]);
    app.set(|app| app.guest_space = Some(3));
    let failure = titles(&app, "").deliver(&alert()).unwrap_err();
    assert!(failure.permanent && failure.reason.contains("set `guest_space`"), "{failure}");

    app.set(|app| app.basic_auth = Some("Basic bWU6b3Blbi1zZXNhbWU=".into()));
    let failure = titles(&app, "guest_space = 3").deliver(&alert()).unwrap_err();
    assert!(failure.permanent && failure.reason.contains("`basic_auth`"), "{failure}");

    let setup = titles(&app, "guest_space = 3\nbasic_auth = { file = 'basic' }");
    setup.sandbox.write("basic", "me:open-sesame\n");
    setup.deliver(&alert()).unwrap();
    assert_eq!(app.records().len(), 1);
}

#[test]
fn a_wrong_token_is_told_from_an_outage() {
    let app = Kintone::start(&[("title", Text)]);
    app.set(|app| app.token = "another".into());
    app.fail(Fault::status(503).once());
    assert!(!titles(&app, "").deliver(&alert()).unwrap_err().permanent);
    let failure = titles(&app, "").deliver(&alert()).unwrap_err();
    assert!(failure.permanent && failure.reason.contains("520 GAIA_IA02"), "{failure}");
}

#[test]
fn a_mistyped_field_code_is_warned_of() {
    let app = Kintone::start(&[("title", Text)]);
    let keys = format!("{APP}\nfields = {{ summary = 'title', detail = 'bdoy' }}");
    let relay = FailingRelay::new(&table("ops", "kintone", &app.url(), &keys));
    relay.tick().run().stderr_has(r#"no field with the code "bdoy""#).never_says(TOKEN);
    assert!(app.records()[0]["title"].contains("daily"));
}

#[test]
fn an_upsert_keeps_one_record_for_a_key_and_reads_back() {
    let app = Kintone::start(&[("job", Key), ("last", DateTime)]);
    let sandbox = Sandbox::new();
    let (url, token) = (
        UrlSource::Written(Secret::new(app.url())),
        SecretSource::File(sandbox.write("token", TOKEN)),
    );
    let access =
        Access { url: &url, app: Id(12), token: &token, guest_space: None, basic_auth: None };
    let client = Client::new(access, sandbox.root()).unwrap();
    let key = r#"日次 "a" \ & b"#;

    assert_eq!(block_on(client.read("job", key, &["last"])), Ok(None));
    for last in ["2026-07-12T12:15:00Z", "2026-07-13T12:15:59Z"] {
        block_on(client.upsert("job", key, &fields([("job", key), ("last", last)]))).unwrap();
    }
    assert_eq!(app.records().len(), 1);
    assert_eq!(
        block_on(client.read("job", key, &["last", "typo"])),
        Ok(Some(fields([("last", NOW)])))
    );
}
