//! A plain blocking client, which shares no code with the programs under test.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use dispatch_tests::{GitHub, TOKEN, app_private_key, block_on, ca_pem};
use rcgen::{KeyPair, SigningKey};
use reqwest::header::HeaderMap;
use reqwest::{Certificate, ClientBuilder};
use serde_json::{Value, json};
use shared::time::Clock;

pub(crate) const BATCH: &str = "/repos/acme/batch";

#[derive(Clone)]
pub(crate) struct Client {
    http: reqwest::Client,
    base: String,
    headers: HeaderMap,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    /// A string if the body is not JSON.
    pub(crate) body: Value,
}

pub(crate) fn builder() -> ClientBuilder {
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only([Certificate::from_pem(ca_pem().as_bytes()).unwrap()])
}

impl Client {
    pub(crate) fn at(base: impl Into<String>) -> Self {
        Self { http: builder().build().unwrap(), base: base.into(), headers: HeaderMap::new() }
    }

    /// For paths from the API's root.
    pub(crate) fn root(github: &GitHub) -> Self {
        Self::at(github.url()).header("user-agent", "test").token(TOKEN)
    }

    /// For paths in the first repository.
    pub(crate) fn repo(github: &GitHub) -> Self {
        Self { base: github.url() + BATCH, ..Self::root(github) }
    }

    pub(crate) fn header(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    pub(crate) fn token(&self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    /// Tells the check against GitHub's description that a request breaks it on purpose.
    pub(crate) fn meant_to_fail(&self) -> Self {
        self.header("x-meant-to-fail", "1")
    }

    pub(crate) fn try_send(&self, method: &str, path: &str, body: Value) -> reqwest::Result<Reply> {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.base));
        let request = if body.is_null() { request } else { request.json(&body) };
        block_on(async {
            let response = request.headers(self.headers.clone()).send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let text = response.text().await?;
            Ok(Reply { status, headers, body: serde_json::from_str(&text).unwrap_or(text.into()) })
        })
    }

    pub(crate) fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        self.try_send(method, path, body).unwrap()
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.send("GET", path, Value::Null)
    }

    pub(crate) fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body)
    }

    pub(crate) fn dispatch(&self) -> reqwest::Result<Reply> {
        self.try_send("POST", "/dispatches", json!({"event_type": "daily"}))
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    #[track_caller]
    pub(crate) fn refuses(self, status: u16, words: &str) -> Self {
        assert!(self.body["message"].as_str().is_some_and(|it| it.contains(words)), "{self:?}");
        self.is(status)
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

/// A JWT signed with the App's key, which expires in `life` seconds.
pub(crate) fn jwt(app_id: u64, life: i64) -> String {
    let now = Clock::System.now().timestamp();
    let parts =
        [json!({"alg": "RS256"}), json!({"iss": app_id, "iat": now - 60, "exp": now + life})];
    let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = KeyPair::from_pem(&app_private_key()).unwrap().sign(signed.as_bytes()).unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}
