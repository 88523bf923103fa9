//! The example workflows, the action, `runner init` and the demo.

mod action;
mod demo;
mod example;
mod init;
mod lint;
mod support;
