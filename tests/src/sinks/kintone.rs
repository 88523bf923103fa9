//! One kintone app, with its records.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, Mutex};

use chrono::{DateTime, Utc};
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::net::Service;
use crate::{Options, Request, Response, Server};

pub const KINTONE_TOKEN: &str = "kintone-test-token";
const MAX_KEY_CHARS: usize = 64;
const MAX_RECORDS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// One line of text that prohibits duplicates.
    Key,
    Text,
    Number,
    DateTime,
}

/// Field codes and their values.
type Record = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct KintoneApp {
    pub id: u64,
    pub guest_space: Option<u64>,
    pub fields: BTreeMap<String, FieldKind>,
    pub token: String,
    /// What the token may do: `view`, `add`, `edit`.
    pub permissions: Vec<&'static str>,
    /// The `Authorization` header that a domain with Basic authentication wants.
    pub basic_auth: Option<String>,
    /// Each with its revision.
    records: Vec<(Record, u64)>,
}

/// Its log and faults are those of [`Server`].
pub struct Kintone {
    server: Server,
    app: Arc<Mutex<KintoneApp>>,
}

impl Kintone {
    /// App 12, with these fields, where [`KINTONE_TOKEN`] may view, add and edit.
    pub fn start(fields: &[(&str, FieldKind)]) -> Self {
        let app = Arc::new(Mutex::new(KintoneApp {
            id: 12,
            guest_space: None,
            fields: fields.iter().map(|&(code, kind)| (code.to_owned(), kind)).collect(),
            token: KINTONE_TOKEN.to_owned(),
            permissions: vec!["view", "add", "edit"],
            basic_auth: None,
            records: Vec::new(),
        }));
        Self { server: Server::start(Options::default(), app.clone()), app }
    }

    pub fn set(&self, change: impl FnOnce(&mut KintoneApp)) {
        change(&mut self.app.lock().unwrap());
    }

    /// Oldest first, each as field codes and values.
    pub fn records(&self) -> Vec<BTreeMap<String, String>> {
        self.app.lock().unwrap().records.iter().map(|(record, _)| record.clone()).collect()
    }
}

impl Deref for Kintone {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Service for Mutex<KintoneApp> {
    fn answer(&self, request: &Request, _stale: bool) -> Response {
        let mut app = self.lock().unwrap();
        // On a copy, since a request takes effect whole or not at all.
        let mut changed = app.clone();
        match changed.route(request) {
            Ok(body) => {
                *app = changed;
                Response::json(200, body)
            }
            Err(Refusal(status, code, message)) => {
                Response::json(status, json!({"code": code, "id": "test", "message": message}))
            }
        }
    }
}

struct Refusal(u16, &'static str, &'static str);

const INVALID: Refusal = Refusal(400, "CB_VA01", "Missing or invalid input.");

impl KintoneApp {
    fn route(&mut self, request: &Request) -> Result<Value, Refusal> {
        let body = parameters(request)?;
        let resource = self.admit(request, &body)?;
        let method = request.header("x-http-method-override").unwrap_or(&request.method);
        let records =
            body["records"].as_array().filter(|it| it.len() <= MAX_RECORDS).ok_or(INVALID);
        match (method, resource) {
            ("GET", "records.json") => self.select(&body),
            ("POST", "record.json") => {
                Ok(json!({"id": self.add(&body["record"])?.to_string(), "revision": "1"}))
            }
            ("POST", "records.json") => {
                let ids = records?.iter().map(|record| Ok(self.add(record)?.to_string()));
                let ids: Vec<_> = ids.collect::<Result<_, _>>()?;
                Ok(json!({"ids": ids, "revisions": vec!["1"; ids.len()]}))
            }
            ("PUT", "records.json") => {
                let done = records?.iter().map(|entry| self.update(entry, body["upsert"] == true));
                Ok(json!({"records": done.collect::<Result<Vec<_>, _>>()?}))
            }
            _ => Err(Refusal(404, "CB_NF01", "No such API.")),
        }
    }

    /// Checks the credentials and the address, and gives the last part of the path.
    fn admit<'a>(&self, request: &'a Request, body: &Value) -> Result<&'a str, Refusal> {
        if self.basic_auth.as_deref().is_some_and(|it| request.header("authorization") != Some(it))
        {
            return Err(Refusal(401, "CB_WA01", "Password authentication failed."));
        }
        let tokens = request.header("x-cybozu-api-token").unwrap_or_default();
        match tokens.split(',').filter(|token| token.trim() == self.token).count() {
            0 => return Err(Refusal(520, "GAIA_IA02", "The API token does not match the app.")),
            1 => {}
            _ => return Err(Refusal(400, "GAIA_DA03", "Two API tokens are for the same app.")),
        }
        if text(&body["app"]) != self.id.to_string() {
            return Err(Refusal(403, "GAIA_AP15", "The API token is for another app."));
        }
        let base = self.guest_space.map_or("/k/v1/".into(), |id| format!("/k/guest/{id}/v1/"));
        request.path.strip_prefix(&base).ok_or(match self.guest_space {
            Some(_) => Refusal(520, "GAIA_IL23", "The app is in a guest space."),
            None => Refusal(404, "CB_NF01", "No such API."),
        })
    }

    fn may(&self, permission: &str) -> Result<(), Refusal> {
        let refusal = Refusal(403, "GAIA_NO01", "This API token cannot run that API.");
        self.permissions.contains(&permission).then_some(()).ok_or(refusal)
    }

    fn add(&mut self, values: &Value) -> Result<usize, Refusal> {
        self.may("add")?;
        self.records
            .push((self.fields.keys().map(|code| (code.clone(), String::new())).collect(), 0));
        self.write(self.records.len() - 1, values)?;
        Ok(self.records.len())
    }

    fn update(&mut self, entry: &Value, upsert: bool) -> Result<Value, Refusal> {
        self.may("edit")?;
        if upsert {
            self.may("add")?;
        }
        let (code, key) = (text(&entry["updateKey"]["field"]), text(&entry["updateKey"]["value"]));
        if self.fields.get(&code) != Some(&FieldKind::Key) || !entry["record"][&code].is_null() {
            return Err(INVALID);
        }
        let (index, operation) = match self.records.iter().position(|(it, _)| it[&code] == key) {
            Some(index) => {
                self.write(index, &entry["record"])?;
                (index, "UPDATE")
            }
            None if upsert => {
                let mut values = entry["record"].as_object().cloned().unwrap_or_default();
                values.insert(code, json!({"value": key}));
                (self.add(&values.into())? - 1, "INSERT")
            }
            None => return Err(Refusal(404, "GAIA_RE20", "No record has that key.")),
        };
        let (id, revision) = ((index + 1).to_string(), self.records[index].1.to_string());
        Ok(json!({"id": id, "revision": revision, "operation": operation}))
    }

    /// Unknown field codes are ignored, as kintone ignores them.
    fn write(&mut self, index: usize, values: &Value) -> Result<(), Refusal> {
        for (code, kind) in self.fields.iter().filter(|(code, _)| !values[code].is_null()) {
            let value = stored(*kind, text(&values[code]["value"])).ok_or(INVALID)?;
            let taken = |(other, (record, _)): (usize, &(Record, u64))| {
                other != index && record.get(code) == Some(&value)
            };
            if *kind == FieldKind::Key && self.records.iter().enumerate().any(taken) {
                return Err(INVALID);
            }
            self.records[index].0.insert(code.clone(), value);
        }
        self.records[index].1 += 1;
        Ok(())
    }

    fn select(&self, body: &Value) -> Result<Value, Refusal> {
        static QUERY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^(?:(\S+) ?= ?"((?:[^"\\]|\\["\\])*)")? ?(?:limit (\d{1,3}))?$"#).unwrap()
        });
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(.)").unwrap());
        self.may("view")?;
        let query = text(&body["query"]);
        let query = QUERY.captures(&query).ok_or(INVALID)?;
        let filter = query.get(1).map(|code| (code.as_str(), ESCAPE.replace_all(&query[2], "$1")));
        if filter.as_ref().is_some_and(|(code, _)| !self.fields.contains_key(*code)) {
            return Err(Refusal(400, "GAIA_IQ11", "The query names a field that does not exist."));
        }
        let records = self.records.iter().rev().map(|(record, _)| record);
        let records: Vec<_> = records
            .filter(|record| filter.as_ref().is_none_or(|(code, value)| record[*code] == *value))
            .take(query.get(3).map_or(MAX_RECORDS, |limit| limit.as_str().parse().unwrap()))
            .map(|record| self.show(record, body["fields"].as_array()))
            .collect();
        Ok(json!({"records": records, "totalCount": null}))
    }

    fn show(&self, record: &Record, only: Option<&Vec<Value>>) -> Map<String, Value> {
        let wanted = |code: &str| only.is_none_or(|only| only.iter().any(|it| it == code));
        let fields = self.fields.iter().filter(|(code, _)| wanted(code)).map(|(code, kind)| {
            let kind = match kind {
                FieldKind::Key | FieldKind::Text => "SINGLE_LINE_TEXT",
                FieldKind::Number => "NUMBER",
                FieldKind::DateTime => "DATETIME",
            };
            (code.clone(), json!({"type": kind, "value": record.get(code)}))
        });
        fields.collect()
    }
}

/// The JSON body, or the query string in the same shape.
fn parameters(request: &Request) -> Result<Value, Refusal> {
    let is_json = request.header("content-type").is_some_and(|it| it.contains("application/json"));
    if is_json == request.body.is_empty() {
        return Err(Refusal(400, "CB_IL02", "Invalid request."));
    }
    if is_json {
        return serde_json::from_str(&request.body).or(Err(Refusal(
            400,
            "CB_IJ01",
            "Invalid JSON.",
        )));
    }
    let fields: Vec<_> = (0..).map_while(|n| request.param(&format!("fields[{n}]"))).collect();
    let fields = (!fields.is_empty()).then_some(fields);
    Ok(json!({"app": request.param("app"), "query": request.param("query"), "fields": fields}))
}

fn stored(kind: FieldKind, value: String) -> Option<String> {
    match kind {
        _ if value.is_empty() => Some(value),
        FieldKind::Key => (value.chars().count() <= MAX_KEY_CHARS).then_some(value),
        FieldKind::Text => Some(value),
        FieldKind::Number => value.parse::<f64>().is_ok().then_some(value),
        FieldKind::DateTime => {
            Some(value.parse::<DateTime<Utc>>().ok()?.format("%Y-%m-%dT%H:%M:00Z").to_string())
        }
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
