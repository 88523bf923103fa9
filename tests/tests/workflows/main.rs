//! The example workflows, the action, `runner init` and the demo.

#![allow(clippy::unwrap_used)]

mod action;
mod demo;
mod example;
mod init;
mod lint;
mod support;
