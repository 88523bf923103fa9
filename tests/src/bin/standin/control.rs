//! The routes by which a script steers and inspects the stand-in.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use dispatch_tests::{Dispatch, Fault, GitHub, Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use shared::time::parse_instant;

pub(crate) const HELP: &str = r#"Control routes, under URL/_standin/ and with no token:
  POST   faults      {"effect": "status", "status": 401, "method": "POST", "path": "/dispatches", "times": 1}
                     Effects: status, accepted-then (both with `status`); slow, rate-limit (both with
                     `seconds`); reply-lost, dropped, hang, stall, stale-read, branch-moved.
                     `method`, `path` (a part of it), `after` and `times` are optional.
  DELETE faults      clear them all
  GET    dispatches  those accepted; `at` and `epoch` give the time of arrival
  DELETE requests?token=T          count that token's requests, as {"rest", "graphql"}, and forget all
  POST   settle      wait until no --on-dispatch command is running
  PUT    now         set the clock to the instant in the body
  GET    runs, issues, files?branch=B, file?branch=B&path=P
  PUT    file?branch=B&path=P      commit the body
                     These take `repo=OWNER/NAME`; the default is the first --repo.
  any    hook, hook/...            a sink for webhooks and heartbeats, which answers OK
  GET    messages    what the sink has received: method, path, query, body"#;

struct Control {
    github: &'static GitHub,
    default_repo: String,
    messages: Mutex<Vec<Value>>,
}

pub(crate) fn attach(github: &'static GitHub, default_repo: String) {
    let control = Control { github, default_repo, messages: Mutex::default() };
    github.control(move |request| {
        let route = request.path.trim_start_matches("/api/v3").strip_prefix("/_standin/")?;
        let answer = control.answer(request, route);
        Some(answer.unwrap_or_else(|error| Response::error(400, format!("{error:#}"))))
    });
}

impl Control {
    fn answer(&self, request: &Request, route: &str) -> Result<Response> {
        let github = self.github;
        let repo = || github.repo(request.param("repo").as_ref().unwrap_or(&self.default_repo));
        let param = |name| request.param(name).with_context(|| format!("`{name}` is missing"));
        let show = |value| Ok(Response::json(200, value));
        let messages = || self.messages.lock().expect("nothing panics under this lock");
        match (&*request.method, route.split('/').next().unwrap_or_default()) {
            ("POST", "faults") => {
                github.fail(serde_json::from_str::<Switch>(&request.body)?.into())
            }
            ("DELETE", "faults") => github.heal(),
            // The commands call this server, so its other work must move to another thread.
            ("POST", "settle") => tokio::task::block_in_place(|| github.settle()),
            ("PUT", "now") => {
                github.set_now(parse_instant(request.body.trim()).map_err(anyhow::Error::msg)?);
            }
            ("PUT", "file") => repo().put_file(&param("branch")?, &param("path")?, &*request.body),
            ("GET", "file") => {
                let file = repo().file(&param("branch")?, &param("path")?);
                return Ok(file.map_or(Response::new(404), |file| Response::new(200).body(file)));
            }
            ("GET", "files") => return show(repo().paths(&param("branch")?).into()),
            ("GET", "runs") => return show(json!(repo().runs())),
            ("GET", "issues") => return show(json!(repo().issues())),
            ("GET", "dispatches") => return show(github.dispatches().iter().map(timed).collect()),
            ("DELETE", "requests") => {
                let (token, mut all) = (param("token")?, github.take_requests());
                all.retain(|it| it.header("authorization").is_some_and(|it| it.ends_with(&token)));
                let graphql = all.iter().filter(|it| it.is("POST", "/graphql")).count();
                return show(json!({"rest": all.len() - graphql, "graphql": graphql}));
            }
            ("GET", "messages") => return show(messages().clone().into()),
            (method, "hook") => {
                let Request { path, query, body, .. } = request;
                let body = serde_json::from_str(body).unwrap_or_else(|_| json!(body));
                messages()
                    .push(json!({"method": method, "path": path, "query": query, "body": body}));
                return Ok(Response::new(200).body("OK"));
            }
            (method, _) => bail!("there is no {method} {route}; see `standin --help`"),
        }
        Ok(Response::new(204))
    }
}

fn timed(dispatch: &Dispatch) -> Value {
    let mut shown = json!(dispatch);
    shown["epoch"] = (dispatch.at.timestamp_micros() as f64 / 1e6).into();
    shown
}

#[derive(Deserialize)]
struct Switch {
    #[serde(flatten)]
    effect: Effect,
    method: Option<String>,
    path: Option<String>,
    after: Option<usize>,
    times: Option<usize>,
}

#[derive(Deserialize)]
#[serde(tag = "effect", rename_all = "kebab-case")]
enum Effect {
    Status { status: u16 },
    AcceptedThen { status: u16 },
    Slow { seconds: u64 },
    RateLimit { seconds: u64 },
    ReplyLost,
    Dropped,
    Hang,
    Stall,
    StaleRead,
    BranchMoved,
}

impl From<Switch> for Fault {
    fn from(Switch { effect, method, path, after, times }: Switch) -> Self {
        let mut fault = match effect {
            Effect::Status { status } => Self::status(status),
            Effect::AcceptedThen { status } => Self::accepted_then(status),
            Effect::Slow { seconds } => Self::slow(Duration::from_secs(seconds)),
            Effect::RateLimit { seconds } => Self::rate_limit(seconds),
            Effect::ReplyLost => Self::reply_lost(),
            Effect::Dropped => Self::dropped(),
            Effect::Hang => Self::hang(),
            Effect::Stall => Self::stall(),
            Effect::StaleRead => Self::stale_read(),
            Effect::BranchMoved => Self::branch_moved(),
        };
        if method.is_some() || path.is_some() {
            fault = fault.on(method.as_deref().unwrap_or("*"), &path.unwrap_or_default());
        }
        fault.after(after.unwrap_or(0)).times(times.unwrap_or(usize::MAX))
    }
}
