//! The example workflows, the action, the generated workflows and the demo.

mod action;
mod action_ref;
mod demo;
mod example;
mod init;
mod lint;
pub(crate) mod support;
mod sync;
