//! The address and the tokens of the status page, which the daemon and `install` both read.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use shared::cli::Stop;
use shared::secret::ReadSecret;
use shared::secret::{Secret, SecretSource};
use shared::text::sanitize;

pub(crate) const TOKEN_VARIABLE: &str = "RELAY_LISTEN_TOKEN";
/// Guesses are not rationed, so the token itself must be beyond guessing.
const MIN_TOKEN_BYTES: usize = 16;
/// Room for some hundred people.
const MAX_STEER_FILE_BYTES: u64 = 64 * 1024;
const MAX_NAME_CHARS: usize = 64;

/// No name is looked up, so whether it is loopback cannot change behind the user's back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address(pub(crate) SocketAddr);

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(&text);
        let loopback = port.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
        loopback.or_else(|_| text.parse()).map(Self).map_err(|_| {
            format!(
                "`{}` is not an address; write a port (8080), or an IP address and a port (0.0.0.0:8080, [::1]:8080)",
                sanitize(&text)
            )
        })
    }
}

pub(crate) fn token_source(file: Option<&Path>) -> Option<SecretSource> {
    let variable =
        || std::env::var_os(TOKEN_VARIABLE).map(|_| SecretSource::Env(TOKEN_VARIABLE.to_owned()));
    file.map(|path| SecretSource::File(path.to_owned())).or_else(variable)
}

/// Whether the environment has a token. One that the daemon would refuse is an error.
pub(crate) fn has_token_variable() -> Result<bool, Stop> {
    Ok(token_source(None).as_ref().map(read_token).transpose()?.is_some())
}

pub(crate) fn read_token(source: &SecretSource) -> Result<Secret, Stop> {
    let token = source.read(Path::new(""))?;
    if token.expose().len() < MIN_TOKEN_BYTES {
        return Err(Stop::bad_input(format!(
            "the token in {source} is under {MIN_TOKEN_BYTES} characters; make one with `openssl rand -hex 32`"
        )));
    }
    Ok(token)
}

/// The file of `--steer-token-file`.
#[derive(Debug)]
pub(crate) struct SteerFile(pub(crate) PathBuf);

pub(crate) struct SteerToken {
    /// Who the history names.
    pub(crate) owner: String,
    pub(crate) token: Secret,
}

impl SteerFile {
    /// One bad line refuses them all. No message quotes a line, since any part may be a token.
    pub(crate) fn read(&self, viewing: Option<&Secret>) -> Result<Vec<SteerToken>, Stop> {
        let text = shared::config::read_text(&self.0, MAX_STEER_FILE_BYTES);
        let mut tokens: Vec<SteerToken> = Vec::new();
        for (line, number) in text.map_err(Stop::credential)?.lines().map(str::trim).zip(1..) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let place = format!("{}:{number}", self.0.display());
            let refuse = |why: &str| Stop::bad_input(format!("{place}: {why}"));
            let (owner, token) = steer_line(line).map_err(|why| refuse(&why))?;
            if viewing.is_some_and(|viewing| viewing.expose() == token) {
                return Err(refuse("this is the viewing token, which never steers; make another"));
            }
            if tokens.iter().any(|other| other.token.expose() == token) {
                return Err(refuse("an earlier line has this token; give each person their own"));
            }
            tokens.push(SteerToken { owner: owner.into(), token: Secret::renewed(&place, token) });
        }
        Ok(tokens)
    }
}

fn steer_line(line: &str) -> Result<(&str, &str), String> {
    match line.split_once(':').map(|(owner, token)| (owner.trim(), token.trim())) {
        None | Some(("", _)) => Err("write each line as name:token".to_owned()),
        Some((owner, _)) if owner.chars().count() > MAX_NAME_CHARS => {
            Err(format!("the name is over {MAX_NAME_CHARS} characters; shorten it"))
        }
        Some((_, token)) if token.len() < MIN_TOKEN_BYTES => Err(format!(
            "the token is under {MIN_TOKEN_BYTES} characters; make one with `openssl rand -hex 32`"
        )),
        Some(pair) => Ok(pair),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_host_means_loopback() {
        let read = |text: &str| text.parse().map(|Address(address)| address.to_string());
        for text in ["8080", ":8080", "Localhost:8080", " 127.0.0.1:8080"] {
            assert_eq!(read(text).unwrap(), "127.0.0.1:8080");
        }
        assert_eq!(read("[::]:0").unwrap(), "[::]:0");
        for text in ["", "65536", "127.0.0.1", "example.com:80", "http://localhost:80"] {
            assert!(read(text).unwrap_err().contains("write a port"), "{text}");
        }
    }
}
