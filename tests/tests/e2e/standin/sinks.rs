//! The sinks for webhooks, mail and kintone.

use dispatch_tests::{
    Fault, FieldKind, KINTONE_TOKEN, Kintone, Response, Security, Sink, Smtp, block_on, ca_pem,
};
use lettre::transport::smtp::client::{Certificate, CertificateStore, Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use serde_json::json;

use crate::standin::client::Client;

const SUBJECT: &str = "夜間バッチが失敗しました。至急、実行の記録を確認してください";

#[test]
fn a_sink_counts_only_what_it_took_as_a_message() {
    let sink = Sink::start();
    let client = Client::at(sink.url());
    sink.fail(Fault::status(503).once());
    client.post("/hook", json!(1)).is(503);
    sink.reply(Response::new(202).body("queued"));
    assert_eq!(client.post("/hook?a=b+c", json!(2)).is(202).body, "queued");
    assert_eq!(sink.messages(), [2]);
    assert_eq!(sink.requests()[1].param("a").unwrap(), "b c");
}

/// Gives the code of a refusal.
fn mail(smtp: &Smtp, security: Security, password: &str, text: &str) -> Result<(), u16> {
    let tls = TlsParameters::builder("localhost".into())
        .certificate_store(CertificateStore::None)
        .add_root_certificate(Certificate::from_pem(ca_pem().as_bytes()).unwrap())
        .build_rustls()
        .unwrap();
    let tls = match security {
        Security::Plain => Tls::None,
        Security::StartTls => Tls::Required(tls),
        Security::Tls => Tls::Wrapper(tls),
    };
    let message = Message::builder().subject(SUBJECT).from("a@example.com".parse().unwrap());
    let message = message.to("b@example.com".parse().unwrap()).body(text.to_owned()).unwrap();
    let transport = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous("127.0.0.1")
        .port(smtp.address().port())
        .tls(tls)
        .credentials(("ops", password).into());
    let sent = block_on(async { transport.build::<Tokio1Executor>().send(message).await });
    sent.map(drop).map_err(|error| error.status().unwrap_or_else(|| panic!("{error}")).into())
}

#[test]
fn mail_arrives_whole_under_each_kind_of_security() {
    for (security, text) in [
        (Security::Plain, ".a leading dot"),
        (Security::StartTls, "100% = a long line of plain text, and then a café"),
        (Security::Tls, "失敗しました"),
    ] {
        let smtp = Smtp::start(security);
        smtp.require_login("ops", "right");
        assert_eq!(mail(&smtp, security, "wrong", text), Err(535));
        smtp.fail(".", 451);
        assert_eq!(mail(&smtp, security, "right", text), Err(451));
        smtp.heal();
        assert_eq!(mail(&smtp, security, "right", text), Ok(()));

        let [mail] = &smtp.mails()[..] else { panic!("{:?}", smtp.mails()) };
        assert_eq!((mail.text().trim_end(), &*mail.header("subject").unwrap()), (text, SUBJECT));
        assert_eq!(mail.to, ["b@example.com"]);
        assert_eq!(mail.encrypted, security != Security::Plain);
    }
}

#[test]
fn kintone_upserts_drops_seconds_and_ignores_unknown_fields() {
    let kintone = Kintone::start(&[("job", FieldKind::Key), ("at", FieldKind::DateTime)]);
    let client = Client::at(kintone.url()).header("x-cybozu-api-token", KINTONE_TOKEN);
    let upsert = |client: &Client, base: &str, at: &str| {
        let record = json!({"at": {"value": at}, "typo": {"value": "x"}});
        let entry = json!({"updateKey": {"field": "job", "value": "a\"b"}, "record": record});
        let body = json!({"app": 12, "upsert": true, "records": [entry]});
        client.send("PUT", &format!("{base}/v1/records.json"), body)
    };
    let at = "2026-03-22T12:59:59+09:00";
    assert_eq!(upsert(&client, "/k", "soon").is(400).body["code"], "CB_VA01");
    assert_eq!(upsert(&client, "/k", at).body["records"][0]["operation"], "INSERT");
    assert_eq!(upsert(&client, "/k", at).body["records"][0]["revision"], "2");
    let query = "app=12&query=job+%3D+%22a%5C%22b%22+limit+1&fields[0]=at&fields[1]=typo";
    assert_eq!(
        client.get(&format!("/k/v1/records.json?{query}")).body["records"],
        json!([{"at": {"type": "DATETIME", "value": "2026-03-22T03:59:00Z"}}])
    );
    client.post("/k/v1/record.json", json!({"app": 12, "record": {"job": {"value": "c"}}})).is(200);
    assert_eq!(kintone.records().len(), 2);

    let stranger = client.header("x-cybozu-api-token", "other");
    assert_eq!(upsert(&stranger, "/k", at).is(520).body["code"], "GAIA_IA02");
    kintone.set(|app| app.guest_space = Some(5));
    assert_eq!(upsert(&client, "/k", at).is(520).body["code"], "GAIA_IL23");
    upsert(&client, "/k/guest/5", at).is(200);
    kintone.set(|app| app.permissions = vec!["edit"]);
    assert_eq!(upsert(&client, "/k/guest/5", at).is(403).body["code"], "GAIA_NO01");
}
