//! Business calendars, through the real binaries and against real servers.

#![allow(clippy::unwrap_used)]

mod downloads;
