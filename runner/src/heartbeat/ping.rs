//! The services that take a ping: how each is told, and how each says yes.

use http::{Method, StatusCode};
use serde::Deserialize;
use shared::alert::Undelivered;
use shared::record::Entry;
use shared::text::sanitize;
use url::Url;
use uuid::Uuid;

use super::beat::{Pulse, refused};

/// An answer that means anything is a word or two.
const MAX_REPLY_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Service {
    Url,
    Healthchecks,
    Kuma,
    Cronitor,
}

impl Service {
    /// One try. A pulse that the service has no word for is not sent.
    pub(crate) async fn ping(
        self,
        url: &Url,
        pulse: Pulse,
        entry: Option<&Entry>,
    ) -> Result<(), Undelivered> {
        let Some(url) = self.address(url.clone(), pulse, entry) else { return Ok(()) };
        let client = shared::http::client()?;
        let request = match self {
            // A check that takes only POST answers `OK` to a GET, and ignores it.
            Self::Healthchecks => client.post(url).body(entry.map_or("in time".into(), describe)),
            _ => client.request(Method::GET, url),
        };
        let response = request.send().await.map_err(shared::http::no_reply)?;
        let status = response.status();
        let body = shared::http::body(response, MAX_REPLY_BYTES).await.unwrap_or_default();
        let body = String::from_utf8_lossy(&body);
        if status.is_success() && self.took(body.trim()) {
            return Ok(());
        }
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(refused(format!("it answered {status}: {}", sanitize(&body)), !may_pass))
    }

    fn address(self, mut url: Url, pulse: Pulse, entry: Option<&Entry>) -> Option<Url> {
        // The same for the start and the finish of one holder, even across `begin` and `finish`.
        let run = entry.map(|it| Uuid::new_v5(&Uuid::NAMESPACE_OID, it.holder.token.as_bytes()));
        let run = run.map(|id| id.to_string());
        let word = |start: &str, success: &str, failure: &str| match pulse {
            Pulse::Start => start.to_owned(),
            Pulse::Success => success.to_owned(),
            Pulse::Failure => failure.to_owned(),
        };
        let pairs = match (self, pulse) {
            (Self::Url, Pulse::Success) => return Some(url),
            (Self::Url, _) | (Self::Kuma, Pulse::Start) => return None,
            (Self::Healthchecks, _) => {
                let path = url.path().trim_end_matches('/').to_owned();
                url.set_path(&(path + &word("/start", "", "/fail")));
                vec![("rid", run)]
            }
            (Self::Kuma, _) => {
                vec![("status", Some(word("", "up", "down"))), ("msg", entry.map(describe))]
            }
            (Self::Cronitor, _) => vec![
                ("state", Some(word("run", "complete", "fail"))),
                ("series", run),
                ("message", entry.map(describe)),
            ],
        };
        // Kuma hands out its address with `status=up` already in it.
        let given = url.query_pairs().into_owned();
        let mut query: Vec<_> = given.filter(|it| pairs.iter().all(|our| our.0 != it.0)).collect();
        query.extend(pairs.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        url.set_query(None);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Some(url)
    }

    fn took(self, body: &str) -> bool {
        #[derive(Deserialize)]
        struct Kuma {
            ok: bool,
        }
        match self {
            // The hosted service also answers 200 with `OK (not found)` and `OK (rate limited)`.
            Self::Healthchecks => matches!(body, "OK" | "Created"),
            Self::Kuma => serde_json::from_str(body).is_ok_and(|reply: Kuma| reply.ok),
            Self::Url | Self::Cronitor => !body.starts_with("OK ("),
        }
    }
}

fn describe(entry: &Entry) -> String {
    format!("{} {}: {}", entry.slot, entry.state, entry.holder)
}
