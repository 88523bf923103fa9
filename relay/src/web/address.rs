//! The value of `--listen`.

use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use shared::text::sanitize;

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
