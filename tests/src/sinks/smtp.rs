//! An SMTP server that keeps what it is sent.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::net::{Listener, acceptor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Security {
    /// Does not offer STARTTLS.
    Plain,
    /// Takes no mail before STARTTLS.
    StartTls,
    Tls,
}

#[derive(Clone, Debug, Default)]
pub struct Mail {
    pub from: String,
    pub to: Vec<String>,
    /// Headers and body as sent, with leading dots undoubled.
    pub data: String,
    pub encrypted: bool,
    /// Who logged in.
    pub user: Option<String>,
}

impl Mail {
    /// Unfolded, with base64 words (RFC 2047) decoded.
    pub fn header(&self, name: &str) -> Option<String> {
        let head = self.data.split("\r\n\r\n").next()?.replace("\r\n ", " ").replace("\r\n\t", " ");
        let mut fields = head.lines().filter_map(|line| line.split_once(':'));
        let (_, value) = fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        let word = regex::Regex::new(r"(?i)=\?utf-8\?b\?([^?]*)\?=").unwrap();
        let value = value.trim().replace("?= =?", "?==?");
        Some(word.replace_all(&value, |word: &regex::Captures| decode(&word[1])).into_owned())
    }

    /// The body, with its transfer encoding undone and LF for line ends.
    pub fn text(&self) -> String {
        let (_, body) = self.data.split_once("\r\n\r\n").unwrap_or_default();
        let text = match self.header("content-transfer-encoding").as_deref() {
            Some("base64") => decode(&body.replace("\r\n", "")),
            Some("quoted-printable") => {
                let escaped = body.replace("=\r\n", "").replace('%', "%25").replace('=', "%");
                percent_encoding::percent_decode_str(&escaped).decode_utf8_lossy().into_owned()
            }
            _ => body.to_owned(),
        };
        text.replace("\r\n", "\n")
    }
}

fn decode(base64: &str) -> String {
    String::from_utf8_lossy(&BASE64_STANDARD.decode(base64).unwrap_or_default()).into_owned()
}

pub struct Smtp {
    listener: Listener,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    mails: Vec<Mail>,
    login: Option<(String, String)>,
    /// The start of a command, and the code that it gets.
    refusals: Vec<(String, u16)>,
}

impl Smtp {
    pub fn start(security: Security) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let listener = Listener::start(0, move |stream| {
            let session = Session { state: shared.clone(), security, mail: Mail::default() };
            async move {
                let _ = session.serve(stream).await;
            }
        });
        Self { listener, state }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    pub fn require_login(&self, user: &str, password: &str) {
        self.state.lock().unwrap().login = Some((user.to_owned(), password.to_owned()));
    }

    /// Answers `code` to commands that start so: `MAIL`, `RCPT TO:<a@example.com>`, or `.` for the
    /// end of the message.
    pub fn fail(&self, command: &str, code: u16) {
        self.state.lock().unwrap().refusals.push((command.to_owned(), code));
    }

    pub fn heal(&self) {
        self.state.lock().unwrap().refusals.clear();
    }

    /// The messages that were accepted.
    pub fn mails(&self) -> Vec<Mail> {
        self.state.lock().unwrap().mails.clone()
    }
}

struct Session {
    state: Arc<Mutex<State>>,
    security: Security,
    mail: Mail,
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

struct Wire(BufReader<Box<dyn Stream>>);

impl Wire {
    async fn say(&mut self, line: &str) -> io::Result<()> {
        self.0.write_all(format!("{line}\r\n").as_bytes()).await?;
        self.0.flush().await
    }

    async fn ask(&mut self, line: &str) -> io::Result<String> {
        self.say(line).await?;
        self.hear().await
    }

    async fn hear(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).await?;
        Ok(line.strip_suffix("\r\n").ok_or(io::ErrorKind::UnexpectedEof)?.to_owned())
    }

    async fn encrypt(self) -> io::Result<Self> {
        Ok(Self(BufReader::new(Box::new(acceptor().accept(self.0.into_inner()).await?))))
    }
}

impl Session {
    async fn serve(mut self, stream: TcpStream) -> io::Result<()> {
        let mut wire = Wire(BufReader::new(Box::new(stream)));
        if self.security == Security::Tls {
            (wire, self.mail.encrypted) = (wire.encrypt().await?, true);
        }
        let mut line = wire.ask("220 localhost ESMTP").await?;
        while line != "QUIT" {
            line = if line == "STARTTLS" && self.awaits_tls() {
                wire.say("220 Go ahead").await?;
                (wire, self.mail.encrypted) = (wire.encrypt().await?, true);
                wire.hear().await?
            } else {
                let reply = match self.refusal(&line) {
                    Some(refusal) => refusal,
                    None => self.obey(&line, &mut wire).await?,
                };
                wire.ask(&reply).await?
            };
        }
        wire.say("221 Bye").await
    }

    fn awaits_tls(&self) -> bool {
        self.security == Security::StartTls && !self.mail.encrypted
    }

    fn refusal(&self, line: &str) -> Option<String> {
        let state = self.state.lock().unwrap();
        let (_, code) = state.refusals.iter().find(|(start, _)| line.starts_with(start))?;
        Some(format!("{code} Refused"))
    }

    async fn obey(&mut self, line: &str, wire: &mut Wire) -> io::Result<String> {
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        let address = rest.split(['<', '>']).nth(1).unwrap_or_default().to_owned();
        let needs_login = self.mail.user.is_none() && self.state.lock().unwrap().login.is_some();
        let reply = match verb {
            "EHLO" if self.awaits_tls() => "250-localhost\r\n250 STARTTLS",
            "EHLO" => "250-localhost\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250 AUTH PLAIN",
            "NOOP" | "RSET" => "250 OK",
            _ if self.awaits_tls() => "530 Must issue a STARTTLS command first",
            "AUTH" => self.log_in(rest),
            _ if needs_login => "530 Authentication required",
            "MAIL" => {
                (self.mail.from, self.mail.to) = (address, Vec::new());
                "250 OK"
            }
            "RCPT" => {
                self.mail.to.push(address);
                "250 OK"
            }
            "DATA" if self.mail.to.is_empty() => "503 No recipient",
            "DATA" => return self.receive(wire).await,
            _ => "502 Not implemented",
        };
        Ok(reply.to_owned())
    }

    fn log_in(&mut self, argument: &str) -> &'static str {
        let given = decode(argument.trim_start_matches("PLAIN "));
        let login = given.split_once('\0').and_then(|(_, login)| login.split_once('\0'));
        let state = self.state.lock().unwrap();
        let wanted = state.login.as_ref().map(|(user, password)| (&**user, &**password));
        match login {
            Some(login) if wanted.is_none_or(|wanted| wanted == login) => {
                self.mail.user = Some(login.0.to_owned());
                "235 Authenticated"
            }
            _ => "535 Authentication credentials invalid",
        }
    }

    async fn receive(&mut self, wire: &mut Wire) -> io::Result<String> {
        let mut data = String::new();
        let mut line = wire.ask("354 End with a dot").await?;
        while line != "." {
            data.extend([line.strip_prefix('.').unwrap_or(&line), "\r\n"]);
            line = wire.hear().await?;
        }
        Ok(self.refusal(".").unwrap_or_else(|| {
            self.state.lock().unwrap().mails.push(Mail { data, ..self.mail.clone() });
            "250 Queued".to_owned()
        }))
    }
}
