//! What users install: packages, `cargo install`, the schemas, and the crates that go into them.

mod crates;
mod install;
mod schemas;
pub(crate) mod support;
