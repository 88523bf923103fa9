//! Who may look.

use std::net::{IpAddr, SocketAddr};

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::uri::Authority;
use http::{HeaderMap, header};
use shared::cli::Stop;
use shared::secret::SecretSource;

use crate::config::listen::{TOKEN_VARIABLE, read_token};

#[derive(Debug)]
pub(super) enum Access {
    /// Anyone on this host.
    Local,
    Token(SecretSource),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Denial {
    ForeignHost,
    NoToken,
    /// The token's file has been emptied or removed.
    Unreadable(Stop),
}

impl Access {
    pub(super) fn new(address: SocketAddr, token: Option<SecretSource>) -> Result<Self, Stop> {
        match token {
            Some(source) => read_token(&source).map(|_| Self::Token(source)),
            None if address.ip().is_loopback() => Ok(Self::Local),
            None => Err(Stop::bad_input(format!(
                "--listen {address} is open to other hosts, so it needs a token; set {TOKEN_VARIABLE}, or \
                 pass --listen-token-file FILE"
            ))),
        }
    }

    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Denial> {
        match self {
            Self::Local => is_local(headers).then_some(()).ok_or(Denial::ForeignHost),
            Self::Token(source) => {
                let offered = offered(headers).ok_or(Denial::NoToken)?;
                let token = read_token(source).map_err(Denial::Unreadable)?;
                // Digests have one length, so not even the token's length shows in the timing.
                let [offered, token] =
                    [&offered, token.expose().as_bytes()].map(|bytes| digest(&SHA256, bytes));
                verify_slices_are_equal(offered.as_ref(), token.as_ref())
                    .map_err(|_| Denial::NoToken)
            }
        }
    }
}

/// A site that points its own name at 127.0.0.1 could read the page through a visitor's browser,
/// but its name then stands in `Host`. Any port will do, since a tunnel changes it.
fn is_local(headers: &HeaderMap) -> bool {
    let authority =
        headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    authority.is_some_and(|authority| {
        let host = authority.host();
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

/// A bearer token, or the password that a browser's own prompt asks for.
fn offered(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.trim().into()),
        "basic" => {
            let login = BASE64_STANDARD.decode(value.trim()).ok()?;
            login.splitn(2, |byte| *byte == b':').nth(1).map(Vec::from)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_goes_without_a_token() {
        for (address, allowed) in [
            ("127.0.0.1:1", true),
            ("[::1]:1", true),
            ("0.0.0.0:1", false),
            ("[::]:1", false),
            ("192.0.2.1:1", false),
        ] {
            assert_eq!(Access::new(address.parse().unwrap(), None).is_ok(), allowed, "{address}");
        }
    }

    #[test]
    fn a_host_is_local_only_by_its_whole_name() {
        let check = |host: &str| {
            Access::Local.check(&HeaderMap::from_iter([(header::HOST, host.parse().unwrap())]))
        };
        for host in ["localhost", "LOCALHOST:9000", "127.0.0.1:8080", "[::1]:8080"] {
            assert_eq!(check(host), Ok(()), "{host}");
        }
        for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""] {
            assert_eq!(check(host), Err(Denial::ForeignHost), "{host}");
        }
        assert_eq!(Access::Local.check(&HeaderMap::new()), Err(Denial::ForeignHost));
    }
}
