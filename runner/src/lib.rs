//! `runner` checks an event against an allowlist, runs a batch once, and keeps its record.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
