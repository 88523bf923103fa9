//! The address and the token of the status page, which the daemon and `install` both read.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::str::FromStr;

use shared::cli::Stop;
use shared::secret::ReadSecret;
use shared::secret::{Secret, SecretSource};
use shared::text::sanitize;

pub(crate) const TOKEN_VARIABLE: &str = "RELAY_LISTEN_TOKEN";
/// Guesses are not rationed, so the token itself must be beyond guessing.
const MIN_TOKEN_BYTES: usize = 16;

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
