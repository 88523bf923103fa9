//! The three calls that alerts and heartbeats make to a kintone app.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Method};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use crate::alert::web::{self, Reply, Request};
use crate::alert::{Id, Undelivered};
use crate::cli::Stop;
use crate::secret::{ReadSecret, Secret, SecretSource, UrlSource};
use crate::text::sanitize;

/// The most that a key field, a one-line text with duplicates prohibited, can hold.
pub const MAX_KEY_CHARS: usize = 64;

/// Values by field code. Write a date and time with [`crate::time::iso`]; kintone drops the seconds.
pub type Fields = BTreeMap<String, String>;

/// How to reach an app, as a configuration gives it.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// The domain, or any page of the app.
    pub url: &'a UrlSource,
    pub app: Id,
    pub token: &'a SecretSource,
    pub guest_space: Option<Id>,
    /// `user:password`, for a domain behind Basic authentication.
    pub basic_auth: Option<&'a SecretSource>,
}

/// One app. Each call is one try, bounded in time. Not `Debug`: it holds secrets.
pub struct Client {
    /// Ends in `/v1/`.
    api: Url,
    app: Id,
    login: HeaderMap,
}

impl Client {
    /// Reads the secrets, without the network. A relative file starts at `base`.
    pub fn new(access: Access<'_>, base: &Path) -> Result<Self, Stop> {
        let api = api_root(web::address(access.url, base)?, access.guest_space);
        let mut login = web::header("x-cybozu-api-token", web::token("", access.token, base)?);
        if let Some(source) = access.basic_auth {
            login.insert(AUTHORIZATION, basic_auth(source, base)?);
        }
        Ok(Self { api, app: access.app, login })
    }

    /// Adds a record and gives its number. kintone ignores a field code that it does not know.
    pub async fn add(&self, fields: &Fields) -> Result<Id, Undelivered> {
        #[derive(Deserialize)]
        struct Added {
            id: Id,
        }
        let body = json!({ "app": self.app, "record": record(fields.iter()) });
        let request = Request::json(&self.endpoint("record.json"), body.to_string());
        Ok(self.call::<Added>(request).await?.id)
    }

    /// Updates the record whose `key_field` is `key`, or adds it.
    pub async fn upsert(
        &self,
        key_field: &str,
        key: &str,
        fields: &Fields,
    ) -> Result<(), Undelivered> {
        let record = record(fields.iter().filter(|(code, _)| *code != key_field));
        let update = json!({ "updateKey": { "field": key_field, "value": key }, "record": record });
        let body = json!({ "app": self.app, "upsert": true, "records": [update] });
        let request = Request::json(&self.endpoint("records.json"), body.to_string());
        let reply: Records<IgnoredAny> =
            self.call(Request { method: Method::PUT, ..request }).await?;
        match reply.records.len() {
            0 => Err(Undelivered::transient("kintone answered that it wrote no record")),
            _ => Ok(()),
        }
    }

    /// The fields `codes` of the record whose `key_field` is `key`. A code that the app lacks is
    /// absent from the result, which is the only way to notice one.
    pub async fn read(
        &self,
        key_field: &str,
        key: &str,
        codes: &[&str],
    ) -> Result<Option<Fields>, Undelivered> {
        self.first(&query(key_field, key), codes).await
    }

    pub(super) async fn first(
        &self,
        query: &str,
        codes: &[&str],
    ) -> Result<Option<Fields>, Undelivered> {
        #[derive(Deserialize)]
        struct Field {
            value: Value,
        }
        let mut url = self.endpoint("records.json");
        url.query_pairs_mut()
            .append_pair("app", &self.app.to_string())
            .append_pair("query", query)
            .extend_pairs(
                codes.iter().enumerate().map(|(at, code)| (format!("fields[{at}]"), code)),
            );
        let request =
            Request { method: Method::GET, url, headers: HeaderMap::new(), body: String::new() };
        let reply: Records<BTreeMap<String, Field>> = self.call(request).await?;
        Ok(reply.records.into_iter().next().map(|record| {
            let text = |field: Field| field.value.as_str().unwrap_or_default().to_owned();
            record.into_iter().map(|(code, field)| (code, text(field))).collect()
        }))
    }

    fn endpoint(&self, name: &str) -> Url {
        let mut url = self.api.clone();
        url.set_path(&format!("{}{name}", self.api.path()));
        url
    }

    async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T, Undelivered> {
        let reply = request.with(&self.login).send().await?;
        reply.json().filter(|_| reply.status.is_success()).ok_or_else(|| refusal(&reply))
    }
}

#[derive(Deserialize)]
struct Records<T> {
    records: Vec<T>,
}

/// An app's own address, `/k/12/` or `/k/guest/3/12/`, is taken for its domain and its space.
fn api_root(mut url: Url, guest_space: Option<Id>) -> Url {
    let path = format!("{}/", url.path().trim_end_matches('/'));
    let (prefix, page) = path.split_once("/k/").unwrap_or((path.trim_end_matches('/'), ""));
    let in_url = || page.strip_prefix("guest/")?.split('/').next()?.parse().ok().map(Id);
    url.set_path(&match guest_space.or_else(in_url) {
        Some(space) => format!("{prefix}/k/guest/{space}/v1/"),
        None => format!("{prefix}/k/v1/"),
    });
    url.set_query(None);
    url.set_fragment(None);
    url
}

fn basic_auth(source: &SecretSource, base: &Path) -> Result<HeaderValue, Stop> {
    let login = source.read(base)?;
    let malformed = || Stop::credential(format!("{source} must hold user:password"));
    let (_, password) = login.expose().split_once(':').ok_or_else(malformed)?;
    // Known in both forms, so that an error page cannot echo either.
    Secret::new(password);
    let encoded = Secret::new(BASE64.encode(login.expose()));
    HeaderValue::try_from(format!("Basic {}", encoded.expose())).map_err(|_| malformed())
}

fn record<'a>(fields: impl Iterator<Item = (&'a String, &'a String)>) -> Value {
    fields.map(|(code, value)| (code.clone(), json!({ "value": value }))).collect()
}

fn query(field: &str, value: &str) -> String {
    format!(r#"{field} = "{}" limit 1"#, value.replace('\\', r"\\").replace('"', r#"\""#))
}

/// Goes by kintone's code where it is a known one: some lasting faults come as a 520.
fn refusal(reply: &Reply) -> Undelivered {
    #[derive(Deserialize)]
    struct Error {
        code: String,
        message: String,
        #[serde(default)]
        errors: BTreeMap<String, IgnoredAny>,
    }
    // A wrong token has a code of its own, so this is the Basic authentication in front of kintone.
    if reply.status == http::StatusCode::UNAUTHORIZED {
        return Undelivered::permanent(reply.status)
            .advise("if the domain uses Basic authentication, set or correct `basic_auth`");
    }
    let Some(Error { code, message, errors }) = reply.json() else { return reply.refusal() };
    let places: String = errors.keys().map(|place| format!(" [{place}]")).collect();
    let said =
        format!("{} {}", reply.status.as_u16(), sanitize(&format!("{code}: {message}{places}")));
    let advice = match code.as_str() {
        "GAIA_IA02" => "check the token, and press Update App after making one",
        "GAIA_DA03" => "give one token for each app",
        "CB_NO02" | "GAIA_NO01" => "let the token view, add and edit records, then update the app",
        "GAIA_IL23" => "the app is in a guest space, so set `guest_space`",
        "CB_VA01" => "check the app's required fields and the types of those in `fields`",
        _ => return Undelivered { reason: said, ..reply.refusal() },
    };
    Undelivered::permanent(said).advise(advice)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::reply;

    #[test]
    fn any_page_of_the_app_leads_to_its_api() {
        for (page, space, api) in [
            ("", None, "/k/v1/"),
            ("/k/12/show?view=1#record=3", None, "/k/v1/"),
            ("/k", Some(Id(3)), "/k/guest/3/v1/"),
            ("/k/guest/5/12/", None, "/k/guest/5/v1/"),
            ("/proxy/", None, "/proxy/k/v1/"),
        ] {
            let url = format!("https://kintone.example{page}").parse().unwrap();
            assert_eq!(api_root(url, space).as_str(), format!("https://kintone.example{api}"));
        }
    }

    #[test]
    fn a_key_cannot_leave_its_quotes() {
        assert_eq!(query("job", r#"a\" or x"#), r#"job = "a\\\" or x" limit 1"#);
    }

    #[test]
    fn a_known_code_is_permanent_whatever_its_status() {
        let permanent = |status, code| {
            refusal(&reply(status, &[], &json!({ "code": code, "message": "誤り" }).to_string()))
                .permanent
        };
        assert!(
            permanent(520, "GAIA_IA02") && permanent(520, "GAIA_IL23") && permanent(400, "NEW")
        );
        assert!(!permanent(520, "NEW") && !permanent(429, "NEW"));
        assert!(!refusal(&reply(503, &[], "<html>")).permanent);
    }
}
