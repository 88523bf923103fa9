//! One conversation with a mail server.
//!
//! It uses lettre's connection and not its transport, which gives up at the first refused
//! recipient, reads a line of any length, and withholds a success until QUIT is answered.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lettre::Address;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, AsyncTokioStream, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, MailBodyParameter, MailParameter};
use percent_encoding::percent_decode_str;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use url::Url;

use super::capped::Capped;
use crate::alert::Undelivered;
use crate::cli::Stop;
use crate::secret::{ReadSecret, Secret, UrlSource};
use crate::text::sanitize;

const QUIT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Security {
    /// TLS from the first byte.
    Tls,
    /// STARTTLS, or nothing is sent.
    StartTls,
    /// STARTTLS if the server offers it. For loopback, where nobody can strip the offer.
    IfOffered,
    Plain,
}

#[derive(Debug, PartialEq)]
pub(super) struct Server {
    host: String,
    port: u16,
    security: Security,
    login: Option<(String, Secret)>,
}

impl Server {
    pub(super) fn read(source: &UrlSource, base: &Path) -> Result<Self, Stop> {
        Self::parse(&source.read(base)?).map_err(|why| Stop::bad_input(format!("{source} {why}")))
    }

    fn parse(url: &Url) -> Result<Self, &'static str> {
        if !matches!(url.scheme(), "smtp" | "smtps") {
            return Err("must start with smtp:// or smtps://");
        }
        // What follows an unescaped `/` or `#` in a password ends up here.
        if !matches!(url.path(), "" | "/") || url.fragment().is_some() {
            return Err("has text after the host; in a password, write / as %2F and # as %23");
        }
        let host = url.host_str().ok_or("names no host")?.trim_matches(['[', ']']).to_lowercase();
        let is_loopback =
            host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let (security, usual_port) = match (url.scheme(), url.query()) {
            ("smtps", None | Some("tls=required")) => (Security::Tls, 465),
            ("smtp", None) if is_loopback => (Security::IfOffered, 25),
            ("smtp", None | Some("tls=required")) => (Security::StartTls, 587),
            ("smtp", Some("tls=none")) => (Security::Plain, 25),
            _ => return Err("may only have the query tls=required or, with smtp://, tls=none"),
        };
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login = match (url.username(), url.password()) {
            ("", None) => None,
            ("", Some(_)) | (_, None) => return Err("has half a login; write user:password@host"),
            (user, Some(password)) => Some((decode(user), Secret::new(decode(password)))),
        };
        Ok(Self { host, port: url.port().unwrap_or(usual_port), security, login })
    }

    /// Succeeds if any recipient gets the letter: sending it again for the sake of one mailbox
    /// would flood the others.
    pub(super) async fn send(&self, letter: &lettre::Message) -> Result<(), Undelivered> {
        let mut connection = self.connect().await?;
        let outcome = transmit(&mut connection, letter).await;
        // The outcome is known; a server that is slow to answer QUIT must not change it.
        let _ = tokio::time::timeout(QUIT_TIMEOUT, connection.quit()).await;
        outcome
    }

    async fn open(&self) -> io::Result<Box<dyn AsyncTokioStream>> {
        let stream = TcpStream::connect((self.host.as_str(), self.port)).await?;
        let peer = stream.peer_addr()?;
        if self.security != Security::Tls {
            return Ok(Box::new(Capped::new(stream, peer)));
        }
        let config = ClientConfig::with_platform_verifier().map_err(io::Error::other)?;
        let name = self.host.clone().try_into().map_err(io::Error::other)?;
        let stream = TlsConnector::from(Arc::new(config)).connect(name, stream).await?;
        Ok(Box::new(Capped::new(stream, peer)))
    }

    async fn connect(&self) -> Result<AsyncSmtpConnection, Undelivered> {
        let stream = self.open().await.map_err(|error| failed_at("connecting", &error))?;
        let name = ClientId::default();
        let mut connection = AsyncSmtpConnection::connect_with_transport(stream, &name)
            .await
            .map_err(failed("the greeting"))?;

        match (self.security, connection.can_starttls()) {
            (Security::StartTls | Security::IfOffered, true) => {
                let tls = TlsParameters::new(self.host.clone())
                    .map_err(failed("loading the CA store"))?;
                connection.starttls(tls, &name).await.map_err(failed("STARTTLS"))?;
            }
            (Security::StartTls, false) => {
                return Err(Undelivered::permanent(
                    "the mail server does not offer STARTTLS, so nothing was sent; use smtps://, \
                     or allow plain text with the query tls=none",
                ));
            }
            _ => {}
        }
        if let Some((user, password)) = &self.login {
            let credentials = Credentials::new(user.clone(), password.expose().to_owned());
            let login = connection.auth(&[Mechanism::Plain, Mechanism::Login], &credentials).await;
            // Only the code is kept: a server may quote the login back, in base64.
            login.map_err(|error| match error.status() {
                Some(code) => Undelivered {
                    reason: format!(
                        "the mail server refused the login with {code}; check the user and password"
                    ),
                    ..failed("the login")(error)
                },
                None => failed("the login")(error),
            })?;
        }
        Ok(connection)
    }
}

async fn transmit(
    connection: &mut AsyncSmtpConnection,
    letter: &lettre::Message,
) -> Result<(), Undelivered> {
    let (envelope, bytes) = (letter.envelope(), letter.formatted());
    // The subject and the text are encoded, so only an address can be other than ASCII.
    let international =
        [MailParameter::SmtpUtfEight, MailParameter::Body(MailBodyParameter::EightBitMime)];
    let options = if bytes.is_ascii() { Vec::new() } else { international.to_vec() };
    let sender = Mail::new(envelope.from().cloned(), options);
    connection.command(sender).await.map_err(failed("naming the sender"))?;

    let mut refusals = Vec::new();
    for to in envelope.to() {
        refusals.extend(name_recipient(connection, to).await.err());
    }
    if refusals.len() == envelope.to().len() {
        // If any may pass, another try is worth it.
        return refusals.into_iter().min_by_key(|refusal| refusal.permanent).map_or(Ok(()), Err);
    }
    connection.command(Data).await.map_err(failed("sending the text"))?;
    connection.message(&bytes).await.map_err(failed("sending the text"))?;
    for refusal in refusals {
        tracing::warn!("an alert was mailed to the other recipients, but {refusal}");
    }
    Ok(())
}

async fn name_recipient(
    connection: &mut AsyncSmtpConnection,
    to: &Address,
) -> Result<(), Undelivered> {
    let reply = connection.command(Rcpt::new(to.clone(), Vec::new())).await;
    reply.map(drop).map_err(failed(&format!("naming the recipient {to}")))
}

/// A 5xx is permanent; a 4xx or a broken connection may pass.
fn failed(step: &str) -> impl Fn(Error) -> Undelivered {
    move |error| Undelivered {
        permanent: error.is_permanent() || error.is_client(),
        ..failed_at(step, &error)
    }
}

fn failed_at(step: &str, error: &impl ToString) -> Undelivered {
    Undelivered::transient(format!("SMTP failed at {step}: {}", sanitize(&error.to_string())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Result<Server, &'static str> {
        Server::parse(&url.parse().unwrap())
    }

    #[test]
    fn plain_text_is_only_for_loopback_or_on_request() {
        for (url, security, port) in [
            ("smtp://mail.example", Security::StartTls, 587),
            ("smtp://mail.example:25", Security::StartTls, 25),
            ("smtp://localhost.example", Security::StartTls, 587),
            ("smtp://192.0.2.1", Security::StartTls, 587),
            ("smtps://mail.example/", Security::Tls, 465),
            ("smtp://mail.example?tls=none", Security::Plain, 25),
            ("smtp://LOCALHOST", Security::IfOffered, 25),
            ("smtp://127.0.0.1:1025", Security::IfOffered, 1025),
            ("smtp://[::1]", Security::IfOffered, 25),
            ("smtp://localhost?tls=required", Security::StartTls, 587),
        ] {
            let server = parse(url).unwrap();
            assert_eq!((server.security, server.port), (security, port), "{url}");
        }
    }

    #[test]
    fn a_login_is_read_escaped_or_as_typed() {
        for url in [
            "smtp://me%40a.example:p%40ss:1@mail.example",
            "smtp://me@a.example:p@ss:1@mail.example",
        ] {
            assert_eq!(
                parse(url).unwrap().login,
                Some(("me@a.example".into(), Secret::new("p@ss:1")))
            );
        }
    }

    #[test]
    fn a_doubtful_url_is_refused() {
        for (url, why) in [
            ("https://mail.example", "smtp://"),
            ("smtp://me:12/34@mail.example", "%2F"),
            ("smtp://me@mail.example", "half a login"),
            ("smtp://mail.example?tls=opportunistic", "tls=required"),
            ("smtps://mail.example?tls=none", "with smtp://"),
        ] {
            assert!(parse(url).unwrap_err().contains(why), "{url}");
        }
    }
}
