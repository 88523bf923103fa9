//! GitHub's names and answers, as data.

mod bodies;
mod names;
mod reply;

pub use bodies::{Contents, ListedWorkflow, WorkflowPage};
pub use names::{ApiUrl, Repo, encode, is_loopback};
pub use reply::{NoReply, Reply};
