//! Real mailpit and ntfy servers, from `PATH`, on loopback.

use std::net::{SocketAddr, TcpListener};

use dispatch_tests::{Process, Sandbox, block_on, wait_until};
use serde_json::{Value, json};
use shared::alert::Alert;
use shared::text::Text;

use crate::channels::support::{ADDRESSES, FailingRelay, SLOT, Setup, alert, table};

fn free_addresses<const N: usize>() -> [SocketAddr; N] {
    [(); N]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|port| port.local_addr().unwrap())
}

fn get(url: &str) -> Option<String> {
    block_on(async {
        let response = shared::http::client().unwrap().get(url).send().await.ok()?;
        response.error_for_status().ok()?.text().await.ok()
    })
}

struct Mailpit {
    _process: Process,
    folder: Sandbox,
    api: String,
    smtp: SocketAddr,
}

impl Mailpit {
    /// Its folder has `cert.pem`, `key.pem`, and `users` with the login `relay:open-sesame`.
    fn start(flags: &str) -> Self {
        let folder = Sandbox::new();
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        folder.write("cert.pem", own.cert.pem());
        folder.write("key.pem", own.signing_key.serialize_pem());
        folder.write("users", "relay:open-sesame\n");
        let [web, smtp] = free_addresses();
        let flags = format!(
            "--listen {web} --smtp {smtp} --disable-version-check --smtp-disable-rdns {flags}"
        );
        let process =
            folder.command("mailpit").env("TMPDIR", folder.root()).args(flags.split(' ')).spawn();
        wait_until("mailpit is ready", || {
            get(&format!("http://{web}/readyz")).is_some()
                && std::net::TcpStream::connect(smtp).is_ok()
        });
        Self { _process: process, folder, api: format!("http://{web}/api/v1"), smtp }
    }

    fn latest(&self) -> Option<Value> {
        Some(serde_json::from_str(&get(&format!("{}/message/latest", self.api))?).unwrap())
    }
}

#[test]
#[ignore = "conformance: needs mailpit"]
fn conformance_mailpit_reads_a_japanese_letter_back_though_it_refused_one_recipient() {
    let mailpit = Mailpit::start("--smtp-allowed-recipients ^b@");
    let summary = "日次バッチが失敗しました 😀 ".repeat(8) + "end";
    let detail = format!(".\n{}\n.dot", "x".repeat(2000));
    let alert =
        Alert { summary: Text::verbatim(&summary), detail: Text::verbatim(&detail), ..alert() };
    Setup::ops("email", &format!("smtp://{}", mailpit.smtp), ADDRESSES).deliver(&alert).unwrap();

    let mail = mailpit.latest().unwrap();
    assert_eq!(mail["Subject"], summary);
    assert_eq!(mail["From"], json!({ "Name": "Relay", "Address": "relay@example.com" }));
    assert_eq!(mail["Date"], "2026-07-13T12:15:00Z");
    let text = mail["Text"].as_str().unwrap().replace("\r\n", "\n");
    assert!(text.contains(&detail) && text.contains(SLOT), "{text}");

    let only_refused = "from = 'relay@example.com'\nto = 'a@example.com'";
    let setup = Setup::ops("email", &format!("smtp://{}", mailpit.smtp), only_refused);
    assert!(setup.deliver(&alert).unwrap_err().permanent);
}

#[test]
#[ignore = "conformance: needs mailpit"]
fn conformance_a_refused_dispatch_reaches_mailpit_by_starttls_and_tls_with_a_login() {
    for (scheme, flag) in [("smtp", "--smtp-require-starttls"), ("smtps", "--smtp-require-tls")] {
        let mailpit = Mailpit::start(&format!(
            "--smtp-tls-cert cert.pem --smtp-tls-key key.pem --smtp-auth-file users {flag}"
        ));
        let tick = |password: &str| {
            let url = format!("{scheme}://relay:{password}@{}", mailpit.smtp);
            let relay = FailingRelay::new(&table("ops", "email", &url, ADDRESSES));
            relay
                .tick()
                .env("SSL_CERT_FILE", mailpit.folder.path("cert.pem"))
                .run()
                .never_says(password)
        };
        tick("mistaken-word").stderr_has("refused the login with 535");
        assert_eq!(mailpit.latest(), None);

        let output = tick("open-sesame");
        let mail = mailpit.latest().unwrap_or_else(|| panic!("{scheme}: {}", output.both()));
        assert_eq!(mail["Username"], "relay");
        assert!(mail["Text"].as_str().unwrap().contains(SLOT), "{mail}");
    }
}

fn start_ntfy(folder: &Sandbox, flags: &[&str]) -> (Process, String) {
    folder.write("empty.yml", "");
    let [address] = free_addresses();
    let usual = ["serve", "--config", "empty.yml", "--listen-http", &address.to_string()];
    let process = folder.command("ntfy").args(usual).args(flags).spawn();
    wait_until("ntfy is ready", || get(&format!("http://{address}/v1/health")).is_some());
    (process, format!("http://{address}"))
}

#[test]
#[ignore = "conformance: needs ntfy"]
fn conformance_ntfy_keeps_the_longest_messages_as_text() {
    let folder = Sandbox::new();
    let (_ntfy, url) = start_ntfy(&folder, &[]);
    let slots: Vec<_> = (0..40).map(|job| format!("job{job}@2026-07-13T12:15:00Z")).collect();
    // The first fills the message to its last byte; quotes fill the JSON body before that.
    for (topic, filler) in [("ascii", "x"), ("wide", "障😀"), ("quotes", "\"")] {
        let (summary, detail) =
            (Text::verbatim("😀".repeat(200)), Text::verbatim(filler.repeat(9000)));
        let alert = Alert { summary, detail, slots: slots.clone(), ..alert() };
        Setup::ops("ntfy", &format!("{url}/{topic}"), "").deliver(&alert).unwrap();

        let kept: Value =
            serde_json::from_str(&get(&format!("{url}/{topic}/json?poll=1")).unwrap()).unwrap();
        assert_eq!((&kept["title"], &kept["priority"]), (&json!(alert.summary.en), &json!(4)));
        let text = kept["message"].as_str().unwrap();
        assert!(slots.iter().all(|slot| text.contains(slot)) && text.contains("Renew the token."));
        assert!(topic != "ascii" || text.len() == 4095, "{}", text.len());
    }
}

#[test]
#[ignore = "conformance: needs ntfy"]
fn conformance_ntfys_rate_limit_may_pass() {
    let folder = Sandbox::new();
    let flags = ["--visitor-request-limit-burst", "2", "--visitor-request-limit-replenish", "1h"];
    let (_ntfy, url) = start_ntfy(&folder, &flags);
    let setup = Setup::ops("ntfy", &url, "topic = 'ops'");
    setup.deliver(&alert()).unwrap();
    let failure = (0..5).find_map(|_| setup.deliver(&alert()).err()).unwrap();
    assert!(!failure.permanent && failure.reason.starts_with("429"), "{failure}");
}
