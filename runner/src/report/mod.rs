//! What the commands tell: of one run, and of the records.

pub(crate) mod digest;
pub(crate) mod health;
pub(crate) mod history;
pub(crate) mod run;
