//! Who may look, and who may steer.

use std::net::{IpAddr, SocketAddr};

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::uri::Authority;
use http::{HeaderMap, header};
use shared::cli::Stop;
use shared::secret::{Secret, SecretSource};
use shared::time::Timestamp;

use super::session;
use crate::config::listen::{SteerFile, TOKEN_VARIABLE, read_token};

#[derive(Debug)]
pub(super) struct Access {
    /// Whether anyone on this host may look without a token.
    is_open_locally: bool,
    viewing: Option<SecretSource>,
    steering: Option<SteerFile>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Visitor {
    /// The owner of their steering token; `None` for one who may only look.
    pub(super) name: Option<String>,
    pub(super) has_session: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Denial {
    ForeignHost,
    NoToken,
    /// A token's file has been removed or spoilt.
    Unreadable(Stop),
}

impl Access {
    pub(super) fn new(
        address: SocketAddr,
        viewing: Option<SecretSource>,
        steering: Option<SteerFile>,
    ) -> Result<Self, Stop> {
        let token = viewing.as_ref().map(read_token).transpose()?;
        let is_loopback = address.ip().is_loopback();
        match &steering {
            Some(file) if file.read(token.as_ref())?.is_empty() => Err(Stop::bad_input(format!(
                "{} has no token; give each person a line name:token",
                file.0.display()
            ))),
            None if token.is_none() && !is_loopback => Err(Stop::bad_input(format!(
                "--listen {address} is open to other hosts, so it needs a token; set {TOKEN_VARIABLE}, or \
                 pass --listen-token-file FILE"
            ))),
            _ => Ok(Self { is_open_locally: is_loopback && token.is_none(), viewing, steering }),
        }
    }

    pub(super) fn offers_steering(&self) -> bool {
        self.steering.is_some()
    }

    pub(super) fn identify(&self, headers: &HeaderMap, now: Timestamp) -> Result<Visitor, Denial> {
        if self.viewing.is_none() && self.steering.is_none() {
            return is_local(headers).then(Visitor::default).ok_or(Denial::ForeignHost);
        }
        let (offered, sessions) = (offered(headers), session::offered(headers, now));
        let has_session = |token: &Secret| sessions.iter().any(|it| it.is_of(token));
        let found = match offered.is_none() && sessions.is_empty() {
            true => Err(Denial::NoToken),
            false => self.find(|token| {
                has_session(token) || offered.as_ref().is_some_and(|it| is_same(it, token))
            }),
        };
        match found {
            Ok((name, token)) => Ok(Visitor { name, has_session: has_session(&token) }),
            Err(_) if self.is_open_locally && is_local(headers) => Ok(Visitor::default()),
            Err(denial) => Err(denial),
        }
    }

    /// The token that a person has typed, or pasted with the rest of its line.
    pub(super) fn token_for(&self, typed: &str) -> Result<Secret, Denial> {
        let forms = [Some(typed), typed.split_once(':').map(|(_, token)| token)];
        let is_typed =
            |token: &Secret| forms.iter().flatten().any(|it| is_same(it.trim().as_bytes(), token));
        self.find(is_typed).map(|(_, token)| token)
    }

    /// The first token that fits, with its owner if it steers. A spoilt steering file leaves the
    /// viewing token working.
    fn find(&self, fits: impl Fn(&Secret) -> bool) -> Result<(Option<String>, Secret), Denial> {
        let viewing = self.viewing.as_ref().map(read_token).transpose();
        let viewing = viewing.map_err(Denial::Unreadable)?;
        let steering = self.steering.as_ref().map(|file| file.read(viewing.as_ref())).transpose();
        if let Some(found) = steering.iter().flatten().flatten().find(|it| fits(&it.token)) {
            return Ok((Some(found.owner.clone()), found.token.clone()));
        }
        match viewing.filter(fits) {
            Some(token) => Ok((None, token)),
            None => Err(steering.err().map_or(Denial::NoToken, Denial::Unreadable)),
        }
    }
}

/// Digests have one length, so not even the token's length shows in the timing.
fn is_same(offered: &[u8], token: &Secret) -> bool {
    let [offered, token] = [offered, token.expose().as_bytes()].map(|bytes| digest(&SHA256, bytes));
    verify_slices_are_equal(offered.as_ref(), token.as_ref()).is_ok()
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
            assert_eq!(
                Access::new(address.parse().unwrap(), None, None).is_ok(),
                allowed,
                "{address}"
            );
        }
    }

    #[test]
    fn a_host_is_local_only_by_its_whole_name() {
        let access = Access::new("127.0.0.1:1".parse().unwrap(), None, None).unwrap();
        let denial = |headers: HeaderMap| access.identify(&headers, Timestamp::UNIX_EPOCH).err();
        let check =
            |host: &str| denial(HeaderMap::from_iter([(header::HOST, host.parse().unwrap())]));
        for host in ["localhost", "LOCALHOST:9000", "127.0.0.1:8080", "[::1]:8080"] {
            assert_eq!(check(host), None, "{host}");
        }
        for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""] {
            assert_eq!(check(host), Some(Denial::ForeignHost), "{host}");
        }
        assert_eq!(denial(HeaderMap::new()), Some(Denial::ForeignHost));
    }
}
