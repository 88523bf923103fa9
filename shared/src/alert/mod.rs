//! Telling a person: what an alert says, and the channels that carry it.
//!
//! An [`Alert`] becomes a `Message` in one language, which each kind of channel, in a file of its
//! own, turns into requests without any I/O. To add a kind that speaks HTTP, implement
//! `web::Service` and list it in [`ChannelConfig`].

mod channel;
mod channels;
mod chatwork;
mod discord;
mod email;
mod fit;
mod google_chat;
mod id;
pub mod kintone;
mod log;
mod message;
mod ntfy;
mod pagerduty;
mod slack;
mod teams;
#[cfg(test)]
mod testing;
mod undelivered;
mod web;
mod webhook;

pub use channel::{Channel, ChannelConfig};
pub use channels::Channels;
pub use id::Id;
pub use log::log;
pub use model::alert::{Alert, AlertKind, Heard};
pub use undelivered::Undelivered;
