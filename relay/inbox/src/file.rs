//! Taking in a request from a file or standard input.

use std::io::{self, Read};
use std::path::Path;

use shared::cli::Stop;
use shared::time::Timestamp;

use crate::report::Answer;
use crate::request::{MAX_FILE_BYTES, Request};
use crate::{Config, Store};

/// `-` stands for standard input.
pub fn add_file(file: &Path, config: &Config, now: Timestamp) -> anyhow::Result<Answer> {
    let (source, bytes) = if file == Path::new("-") {
        ("standard input".to_owned(), read_standard_input())
    } else {
        let text = shared::config::read_text(file, MAX_FILE_BYTES);
        (file.display().to_string(), text.map(String::into_bytes))
    };

    let request = Request::parse(&bytes.map_err(Stop::bad_input)?, config, now)
        .map_err(|why| Stop::bad_input(format!("{source}: {why}")))?;
    let answer = Store::open(config)?.add(&request, None, now)?;
    if answer.unreadable > 0 {
        let id = &answer.request;
        tracing::warn!(
            "rows whose time cannot be read were kept aside; see `relay inbox explain {id}`"
        );
    }
    answer.warning.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(answer)
}

fn read_standard_input() -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 <= MAX_FILE_BYTES => Ok(bytes),
        Ok(_) => Err(format!(
            "standard input is over the limit of {} MiB; send several requests, the earliest first",
            MAX_FILE_BYTES >> 20
        )),
        Err(error) => Err(format!("cannot read standard input: {error}")),
    }
}
