//! Requests and responses, whole and in memory.

use http::HeaderMap;
use serde_json::{Value, json};
use shared::time::Timestamp;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As it was sent: still percent-encoded, without the query.
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: String,
    /// When it arrived, by the machine's clock.
    pub at: Timestamp,
    /// What it was answered; `None` if a fault dropped or stalled it.
    pub status: Option<u16>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// A decoded parameter of the query.
    pub fn param(&self, name: &str) -> Option<String> {
        field(&self.query, name)
    }

    /// A decoded field of a form-encoded body.
    pub fn form(&self, name: &str) -> Option<String> {
        field(&self.body, name)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.body))
    }

    /// Whether the method is `method` (or that is `*`), and the path holds `part`.
    pub fn is(&self, method: &str, part: &str) -> bool {
        (method == "*" || self.method == method) && self.path.contains(part)
    }
}

fn field(encoded: &str, name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(encoded.as_bytes());
    pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16) -> Self {
        Self { status, headers: HeaderMap::new(), body: Vec::new() }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status)
            .header("content-type", "application/json; charset=utf-8")
            .body(body.to_string())
    }

    /// An error in GitHub's form.
    pub fn error(status: u16, message: impl AsRef<str>) -> Self {
        let body = json!({
            "message": message.as_ref(),
            "documentation_url": "https://docs.github.com/rest",
            "status": status.to_string(),
        });
        Self::json(status, body)
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        let name: http::HeaderName = name.parse().unwrap();
        self.headers.insert(name, value.to_string().parse().unwrap());
        self
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }
}
