//! Where alerts and heartbeats go.

mod http;
mod kintone;
mod smtp;

pub use self::http::Sink;
pub use kintone::{FieldKind, KINTONE_TOKEN, Kintone, KintoneApp};
pub use smtp::{Mail, Security, Smtp};
