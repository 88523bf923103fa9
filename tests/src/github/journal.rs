//! The log of exchanges that `scripts/lib/openapi_check.py` reads.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use http::HeaderMap;
use serde_json::{Map, Value, json};

use crate::{Request, Response};

pub(super) struct Journal(File);

impl Journal {
    pub(super) fn from_environment() -> Option<Self> {
        let folder = std::env::var_os("STANDIN_LOG_DIR")?;
        fs::create_dir_all(&folder).unwrap();
        let name = format!("{}-{:016x}.jsonl", std::process::id(), fastrand::u64(..));
        Some(Self::open(&Path::new(&folder).join(name)))
    }

    pub(super) fn open(path: &Path) -> Self {
        let file = File::options().create(true).append(true).open(path);
        Self(file.unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    pub(super) fn append(
        &mut self,
        prefix: &str,
        request: &Request,
        response: Option<&Response>,
        forged: bool,
    ) {
        let line = json!({
            "at": request.at,
            "method": request.method,
            "path": request.path.strip_prefix(prefix).unwrap_or(&request.path),
            "query": request.query,
            "headers": headers(&request.headers),
            "body": request.body,
            "fault": forged,
            "response": response.map(|response| json!({
                "status": response.status,
                "headers": headers(&response.headers),
                "body": String::from_utf8_lossy(&response.body),
            })),
        });
        self.0.write_all(format!("{line}\n").as_bytes()).unwrap();
    }
}

fn headers(headers: &HeaderMap) -> Map<String, Value> {
    let shown = headers.iter().map(|(name, value)| {
        let value = if name == "authorization" { "(hidden)" } else { value.to_str().unwrap_or("") };
        (name.to_string(), value.into())
    });
    shown.collect()
}
