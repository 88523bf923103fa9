//! A stand-in for GitHub, sinks for alerts and heartbeats, and a harness for the real binaries.
//!
//! Everything blocks, so a test is a plain `#[test]`. Servers listen on loopback and stop on drop.
//!
//! ```no_run
//! use dispatch_tests::{Fault, GitHub, Job, REPO, Sandbox, Sink, TOKEN};
//!
//! let (github, hook) = (GitHub::start(), Sink::start()); // REPO exists; TOKEN may do anything
//! let sandbox = Sandbox::new().with_env("GITHUB_TOKEN", TOKEN);
//! sandbox.write("relay.toml", format!("… api_url = '{}' … url = '{}'", github.url(), hook.url()));
//!
//! github.fail(Fault::accepted_then(502).on("POST", "/dispatches").once());
//! sandbox.relay(["tick", "--now", "2026-07-13T12:15:00Z"]).run().exits(1).stderr_has("502");
//! assert_eq!(github.dispatches()[0].payload["relay"]["date"], "2026-07-13");
//! assert_eq!(hook.messages().len(), 1);
//!
//! // The job that GitHub would start for that dispatch; or `Job::schedule(cron).api(&github.url())`.
//! let repo = github.repo(REPO);
//! let job: Job = repo.job(&github.dispatches()[0]);
//! sandbox.runner(["run"]).in_job(&job).run().exits(0);
//! assert_eq!(job.outputs()["real_run"], "true");
//! assert_eq!(repo.paths("runner-state").len(), 3);
//! ```
//!
//! | for | see |
//! |---|---|
//! | files, commands, signals | [`Sandbox`], [`Cmd`], [`Process`], [`Output`], [`Job`], [`wait_until`] |
//! | tokens, the App, the clock, dispatches | [`GitHub`], [`Token`], [`Dispatch`] |
//! | branches, workflows, runs, Issues | [`Repo`], [`Run`], [`Issue`] |
//! | the request log, faults and outages of any HTTP server | [`Server`], [`Fault`], [`refused_url`] |
//! | webhooks, heartbeats, mail, kintone | [`Sink`], [`Smtp`], [`Kintone`] |
//! | TLS and proxies | [`Options`], [`Cmd::trust_test_ca`], [`Proxy`] |
//!
//! Shell scripts get the stand-in as a program: see `standin --help`. With `STANDIN_LOG_DIR` set,
//! every stand-in writes its exchanges there, for `scripts/lib/openapi_check.py`.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

pub mod act;
mod github;
mod harness;
mod net;
mod sinks;

pub use github::{
    APP_CLIENT_ID, APP_ID, Dispatch, GitHub, Issue, REPO, Repo, Rules, Run, Settings, TOKEN, Token,
    app_private_key,
};
pub use harness::{
    Cmd, Job, Log, Output, Process, Sandbox, relay_path, runner_path, wait_for, wait_until,
};
pub use net::{
    Fault, Options, PROXIED_HOST, Proxy, Request, Response, Server, block_on, ca_pem,
    refused_address, refused_url,
};
pub use nix::sys::signal::Signal;
pub use sinks::{FieldKind, KINTONE_TOKEN, Kintone, KintoneApp, Mail, Security, Sink, Smtp};
