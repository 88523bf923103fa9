//! Through the real `relay`, since the certificates to trust are chosen for a whole process.

use dispatch_tests::{Options, Response, Security, Sink, Smtp};

use crate::channels::support::{ADDRESSES, FailingRelay, SLOT, TOKEN, table};
use crate::channels::web::{KINDS, PATH};

const PASSWORD: &str = "open-sesame";
const WAYS: [(&str, Security); 2] = [("smtp", Security::StartTls), ("smtps", Security::Tls)];

fn mailing(scheme: &str, security: Security) -> (Smtp, FailingRelay) {
    let smtp = Smtp::start(security);
    smtp.require_login("relay", PASSWORD);
    let url = format!("{scheme}://relay:{PASSWORD}@{}", smtp.address());
    (smtp, FailingRelay::new(&table("ops", "email", &url, ADDRESSES)))
}

#[test]
fn mail_and_its_login_go_encrypted() {
    for (scheme, security) in WAYS {
        let (smtp, relay) = mailing(scheme, security);
        let output = relay.tick().trust_test_ca().run().never_says(PASSWORD);
        let [mail] = &smtp.mails()[..] else { panic!("{scheme}: {}", output.both()) };
        assert!(mail.encrypted && mail.user.is_some() && mail.text().contains(SLOT), "{mail:?}");
    }
}

#[test]
fn a_mail_server_that_is_not_trusted_gets_nothing() {
    for (scheme, security) in WAYS {
        let (smtp, relay) = mailing(scheme, security);
        relay.tick().run().stderr_has("certificate").never_says(PASSWORD);
        assert!(smtp.mails().is_empty(), "{scheme}");
    }
}

#[test]
fn every_web_channel_hears_of_a_refused_dispatch_over_https() {
    let mut tables = String::new();
    let sinks = KINDS.map(|(kind, keys, status, body)| {
        let sink = Sink::with(Options { tls: true, ..Options::default() });
        sink.reply(Response::new(status).body(body));
        tables += &table(kind, kind, &format!("{}{PATH}", sink.url()), keys);
        (kind, sink)
    });
    FailingRelay::new(&tables)
        .tick()
        .trust_test_ca()
        .run()
        .never_says("very-secret")
        .never_says(TOKEN);
    for (kind, sink) in sinks {
        let [request] = &sink.requests()[..] else { panic!("{kind}: not one request") };
        let text = request.form("body").unwrap_or_else(|| request.body.clone());
        assert!(text.contains(SLOT) && text.contains("401"), "{kind}: {text}");
    }
}
