//! Reading and replacing small files, such as a configuration.

use std::fs::Permissions;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub use model::config::*;

use crate::cli::Stop;

/// Ten thousand usual jobs take under 2 MB.
const MAX_BYTES: u64 = 4 * 1024 * 1024;

/// Reads a file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    if bytes.len() as u64 > limit {
        return Err(format!(
            "{} is over the limit of {} KiB; is it the right file?",
            path.display(),
            limit / 1024
        ));
    }
    Ok(bytes)
}

/// Reads a text file of at most `limit` bytes: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String, String> {
    decode_text(&read_bytes(path, limit)?, path)
}

/// The same, of a file's bytes.
pub fn decode_text(bytes: &[u8], path: &Path) -> Result<String, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(format!("{} is not UTF-8 text; save it as UTF-8", path.display())),
    }
}

pub fn read_document(path: &Path) -> Result<Document, Stop> {
    Ok(Document::new(path, read_text(path, MAX_BYTES).map_err(Stop::bad_input)?))
}

/// Writes beside the file and renames, so that a reader, a crash or a full disk never meets half
/// of it. No one else can read it before it has its `mode`.
pub fn replace_file(path: &Path, bytes: &[u8], mode: u32) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
