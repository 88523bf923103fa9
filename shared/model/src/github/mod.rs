//! GitHub's names and answers, as data.

mod names;
mod reply;

pub use names::{ApiUrl, Repo, encode, is_loopback};
pub use reply::{NoReply, Reply};
