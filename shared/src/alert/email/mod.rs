//! Email: the letter here, the way to the server in [`smtp`].

mod capped;
mod smtp;

use std::path::Path;

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use uuid::Uuid;

use super::Undelivered;
use super::message::{Message, cut};
use crate::cli::Stop;
use crate::secret::UrlSource;
use crate::text::{Language, sanitize};
use crate::time::Timestamp;

/// Of the text before it is encoded. Far under any provider's limit.
const MAX_BYTES: usize = 256 * 1024;
/// Even if it is one word, which cannot be folded, it stays inside a line of 998 bytes.
const SUBJECT_CHARS: usize = 200;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Email {
    /// The server and the login: `smtp://user:password@host:587` or `smtps://…`.
    pub(super) url: UrlSource,
    /// The sender: `relay@example.com` or `Relay <relay@example.com>`.
    #[schemars(with = "String")]
    #[serde(deserialize_with = "sender")]
    from: Mailbox,
    /// The recipients.
    #[schemars(with = "Recipients")]
    #[serde(deserialize_with = "recipients")]
    to: Vec<Mailbox>,
    /// The language of this channel, if not that of the file.
    pub(super) language: Option<Language>,
}

impl Email {
    /// The recipients, in no order of the file's.
    pub(super) fn addresses(&self) -> Vec<String> {
        let mut addresses: Vec<_> = self.to.iter().map(|to| to.email.to_string()).collect();
        addresses.sort();
        addresses
    }

    pub(super) fn check(&self, base: &Path) -> Result<(), Stop> {
        smtp::Server::read(&self.url, base).map(drop)
    }

    pub(super) async fn deliver(
        &self,
        base: &Path,
        message: &Message,
        now: Timestamp,
    ) -> Result<(), Undelivered> {
        let server = smtp::Server::read(&self.url, base)?;
        for part in message.fit(|part| part.text().len() <= MAX_BYTES) {
            server.send(&self.letter(&part, now, Uuid::new_v4())?).await?;
        }
        Ok(())
    }

    fn letter(
        &self,
        message: &Message,
        now: Timestamp,
        id: Uuid,
    ) -> Result<lettre::Message, Undelivered> {
        // A mail reader would decode `=?…?=`, and show what the summary does not say.
        let subject = cut(&message.summary.replace("=?", "= ?"), SUBJECT_CHARS);
        let letter = lettre::Message::builder()
            .from(self.from.clone())
            .subject(subject)
            .date(now.into())
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())))
            .header(ContentType::TEXT_PLAIN);
        let letter = self.to.iter().cloned().fold(letter, lettre::message::MessageBuilder::to);
        letter.body(message.text()).map_err(Undelivered::permanent)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = r#"write a list of addresses, as in ["ops@example.com"]"#)]
#[schemars(inline)]
enum Recipients {
    List(Vec<String>),
    One(String),
}

fn sender<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mailbox, D::Error> {
    mailbox(&String::deserialize(deserializer)?)
}

fn recipients<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Mailbox>, D::Error> {
    match Recipients::deserialize(deserializer)? {
        Recipients::List(list) if list.is_empty() => {
            Err(de::Error::custom("nobody would hear; list at least one address"))
        }
        Recipients::List(list) => list.iter().map(|text| mailbox(text)).collect(),
        Recipients::One(text) => Ok(vec![mailbox(&text)?]),
    }
}

fn mailbox<E: de::Error>(text: &str) -> Result<Mailbox, E> {
    let mailbox = text.trim().parse().ok().filter(|_| !text.trim().contains(char::is_control));
    mailbox.ok_or_else(|| {
        E::custom(format!(
            "`{}` is not one address; write \"ops@example.com\" or \"Ops <ops@example.com>\", \
             and several as a list",
            sanitize(text)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{config, for_any_message, now};

    #[test]
    fn any_letter_has_only_our_headers_and_short_ascii_lines() {
        let email: Email = config(&[
            "url = 'smtp://127.0.0.1:9'",
            "from = '中継 <a@example.com>'",
            "to = 'b@example.com'",
        ]);
        for_any_message(4000, |message| {
            let letter = email.letter(message, now(), Uuid::nil()).unwrap().formatted();
            let letter = String::from_utf8(letter).unwrap();
            assert!(letter.is_ascii() && letter.split("\r\n").all(|line| line.len() <= 998));
            let head = letter
                .split("\r\n\r\n")
                .next()
                .unwrap()
                .lines()
                .filter(|line| !line.starts_with(' '));
            let names: Vec<_> = head.map(|line| line.split(':').next().unwrap()).collect();
            assert_eq!(
                names,
                [
                    "From",
                    "Subject",
                    "Date",
                    "Message-ID",
                    "Content-Type",
                    "To",
                    "Content-Transfer-Encoding"
                ]
            );
            assert!(letter.contains("Date: Thu, 25 Feb 2021 15:02:10 +0000"));
        });
    }
}
