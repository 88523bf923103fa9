//! The example workflows, the action, `runner init` and the demo.

mod action;
mod action_ref;
mod demo;
mod example;
mod init;
mod lint;
mod support;
