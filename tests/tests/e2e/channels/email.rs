//! Mail in plain text. What needs a trusted certificate is in `tls`.

use std::io::Write;
use std::net::TcpListener;

use dispatch_tests::{Security, Smtp, refused_address};
use shared::alert::Alert;
use shared::text::Text;

use crate::channels::support::{ADDRESSES, SLOT, Setup, alert};

fn to(url: &str) -> Setup {
    Setup::ops("email", url, ADDRESSES)
}

fn plain() -> (Smtp, Setup) {
    let smtp = Smtp::start(Security::Plain);
    let setup = to(&format!("smtp://{}", smtp.address()));
    (smtp, setup)
}

#[test]
fn a_letter_arrives_whole_in_japanese() {
    let smtp = Smtp::start(Security::Plain);
    let keys = format!("{ADDRESSES}\nlanguage = 'ja'");
    Setup::ops("email", &format!("smtp://{}", smtp.address()), &keys).deliver(&alert()).unwrap();
    let [mail] = &smtp.mails()[..] else { panic!("not one letter") };
    assert_eq!(mail.from, "relay@example.com");
    assert_eq!(mail.to, ["a@example.com", "b@example.com"]);
    assert_eq!(mail.header("subject").unwrap(), "daily が失敗しました");
    assert_eq!(mail.header("date").unwrap(), "Mon, 13 Jul 2026 12:15:00 +0000");
    assert_eq!(mail.header("content-type").unwrap(), "text/plain; charset=utf-8");
    assert!(mail.header("message-id").unwrap().ends_with("@example.com>"));
    assert!(mail.text().contains(&format!(
        "スロット: {SLOT}\n\n対応手順: dispatch_failed\n\n次の対応: トークンを更新してください。"
    )));
}

#[test]
fn text_neither_adds_a_header_nor_ends_the_letter() {
    let (smtp, setup) = plain();
    let (summary, detail) =
        (Text::verbatim("a\r\nBcc: c@example.com"), Text::verbatim("b\r\n.\r\nQUIT"));
    setup.deliver(&Alert { summary, detail, ..alert() }).unwrap();
    let mail = &smtp.mails()[0];
    assert_eq!((mail.header("bcc"), mail.to.len()), (None, 2));
    assert!(mail.text().contains("b\n.\nQUIT\n\nSlots:"));
}

#[test]
fn a_refused_recipient_does_not_silence_the_rest() {
    let (smtp, setup) = plain();
    smtp.fail("RCPT TO:<a@example.com>", 550);
    setup.deliver(&alert()).unwrap();
    assert_eq!(smtp.mails()[0].to, ["b@example.com"]);

    smtp.fail("RCPT TO:<b@example.com>", 451);
    let failure = setup.deliver(&alert()).unwrap_err();
    assert!(!failure.permanent && failure.reason.contains("b@example.com"), "{failure}");
}

#[test]
fn a_4xx_may_pass_and_a_5xx_will_not() {
    let (smtp, setup) = plain();
    for command in ["MAIL", "RCPT", "DATA", "."] {
        for code in [451, 554] {
            smtp.fail(command, code);
            let failure = setup.deliver(&alert()).unwrap_err();
            assert_eq!(failure.permanent, code == 554, "{command}: {failure}");
            assert!(failure.reason.contains(&code.to_string()), "{failure}");
            smtp.heal();
        }
    }
    assert!(smtp.mails().is_empty());
    assert!(!to(&format!("smtp://{}", refused_address())).deliver(&alert()).unwrap_err().permanent);
}

#[test]
fn the_login_comes_from_the_url_and_is_never_repeated() {
    let smtp = Smtp::start(Security::Plain);
    smtp.require_login("me@example.com", "p/ss word");
    to(&format!("smtp://me%40example.com:p%2Fss%20word@{}", smtp.address()))
        .deliver(&alert())
        .unwrap();
    assert_eq!(smtp.mails()[0].user.as_deref(), Some("me@example.com"));

    let failure =
        to(&format!("smtp://me:mistaken@{}", smtp.address())).deliver(&alert()).unwrap_err();
    assert!(failure.permanent);
    assert_eq!(
        failure.reason,
        "the mail server refused the login with 535; check the user and password"
    );
}

#[test]
fn nothing_is_sent_where_starttls_is_required_and_missing() {
    let smtp = Smtp::start(Security::Plain);
    let failure =
        to(&format!("smtp://{}?tls=required", smtp.address())).deliver(&alert()).unwrap_err();
    assert!(failure.permanent && failure.reason.contains("does not offer STARTTLS"), "{failure}");
    assert!(smtp.mails().is_empty());
}

#[test]
fn an_endless_greeting_is_cut_off() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let setup = to(&format!("smtp://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        while stream.write_all(&[b'2'; 4096]).is_ok() {}
    });
    let failure = setup.deliver(&alert()).unwrap_err();
    assert!(failure.reason.contains("the server said over"), "{failure}");
}
