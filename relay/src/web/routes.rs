//! The routes. Each only reads, and opens the ledger afresh, so a server at rest holds no memory.

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::extract::{Path, Query, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use chrono::TimeDelta;
use http::{HeaderName, HeaderValue, StatusCode, header};
use serde::Deserialize;
use shared::secret::redact;
use shared::text::Language;
use shared::time::{Clock, Timestamp};
use tokio::sync::{Mutex, watch};

use super::access::{Access, Denial};
use super::page;
use crate::config::Config;
use crate::engine::status::metrics::{self, Metrics};
use crate::engine::status::{Contents, Report, words};
use crate::ledger::{Ledger, SideFiles};

const HEALTHZ: &str = "/healthz";
/// The daemon makes a pass every half minute; four lost in a row mean that it is stuck.
const LONGEST_SILENCE: TimeDelta = TimeDelta::minutes(2);

const STYLE: &str = include_str!("../../templates/web/style.css");
const ICON: &str = include_str!("../../templates/web/icon.svg");
const ALWAYS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

struct Site {
    access: Access,
    config: watch::Receiver<Arc<Config>>,
    clock: Clock,
    /// Held while a report is made. A request that times out in its queue costs nothing.
    reporting: Arc<Mutex<()>>,
}

type Shared = State<Arc<Site>>;
type Answer = Result<Response, Refusal>;

/// All routes, and those that are answered however busy the server is.
pub(super) fn routers(
    access: Access,
    config: watch::Receiver<Arc<Config>>,
    clock: Clock,
) -> (Router, Router) {
    let site = Arc::new(Site { access, config, clock, reporting: Arc::default() });
    let probes = Router::new().route(HEALTHZ, get(healthz));
    let all = probes
        .clone()
        .route("/", get(overview))
        .route("/jobs/{name}", get(job))
        .route("/api/status", get(json))
        .route("/metrics", get(prometheus))
        .route(
            "/style.css",
            get(async || ([(header::CONTENT_TYPE, "text/css; charset=utf-8")], STYLE)),
        )
        .route("/icon.svg", get(async || ([(header::CONTENT_TYPE, "image/svg+xml")], ICON)))
        .fallback(async || Refusal::NotFound);
    let guarded = |routes: Router<Arc<Site>>| {
        routes.layer(from_fn_with_state(Arc::clone(&site), guard)).with_state(Arc::clone(&site))
    };
    (guarded(all), guarded(probes))
}

async fn guard(State(site): Shared, request: Request, next: Next) -> Response {
    let mut response = match site.access.check(request.headers()) {
        Ok(()) => next.run(request).await,
        // A probe carries no token, and learns only that the relay is alive.
        Err(Denial::NoToken) if request.uri().path() == HEALTHZ => next.run(request).await,
        Err(denial) => Refusal::Denied(denial).into_response(),
    };
    response
        .headers_mut()
        .extend(ALWAYS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

impl Site {
    /// A clone, since a borrow would hold up a reload.
    fn config(&self) -> Arc<Config> {
        Arc::clone(&self.config.borrow())
    }

    async fn with_report(
        self: Arc<Self>,
        answer: impl FnOnce(Report, &Ledger) -> Answer + Send + 'static,
    ) -> Answer {
        let turn = Arc::clone(&self.reporting).lock_owned().await;
        let report = tokio::task::spawn_blocking(move || {
            let (_turn, config) = (turn, self.config());
            let ledger = Ledger::open_to_read(&config.ledger)?;
            let contents = Contents::read(&ledger, &config)?.expecting_passes(LONGEST_SILENCE);
            answer(Report::new(&config, &contents, self.clock.now(), Language::En), &ledger)
        });
        report.await.map_err(anyhow::Error::from)?
    }
}

#[derive(Deserialize)]
struct Paging {
    page: Option<NonZeroUsize>,
}

async fn overview(State(site): Shared, Query(Paging { page }): Query<Paging>) -> Answer {
    site.with_report(move |report, ledger| {
        html(page::overview(report, ledger, page.map_or(1, usize::from))?)
    })
    .await
}

#[derive(Deserialize)]
struct Chosen {
    at: Option<Timestamp>,
}

async fn job(
    State(site): Shared,
    Path(name): Path<String>,
    Query(Chosen { at }): Query<Chosen>,
) -> Answer {
    site.with_report(move |report, ledger| html(page::job(report, ledger, &name, at)?)).await
}

fn html(page: Option<String>) -> Answer {
    Ok(Html(page.ok_or(Refusal::NotFound)?).into_response())
}

async fn json(State(site): Shared) -> Answer {
    site.with_report(|report, _| Ok(Json(report).into_response())).await
}

async fn prometheus(State(site): Shared) -> Answer {
    let kind = [(header::CONTENT_TYPE, metrics::CONTENT_TYPE)];
    site.with_report(move |report, _| Ok((kind, Metrics(&report).to_string()).into_response()))
        .await
}

/// Whether passes are being made. A failed batch does not count: a restart would not fix it.
async fn healthz(State(site): Shared) -> (StatusCode, String) {
    let (files, now) = (SideFiles::of(&site.config().ledger), site.clock.now());
    if let Some(failure) = files.failure().filter(|it| now - it.since > LONGEST_SILENCE) {
        let since = words::relative(failure.since, now, Language::En);
        return (StatusCode::SERVICE_UNAVAILABLE, format!("passes began to fail {since}\n"));
    }
    match files.last_pass() {
        Some(at) if (now - at).abs() <= LONGEST_SILENCE => (StatusCode::OK, "ok\n".to_owned()),
        Some(at) => (
            StatusCode::SERVICE_UNAVAILABLE,
            format!("last pass {}\n", words::relative(at, now, Language::En)),
        ),
        None => (StatusCode::SERVICE_UNAVAILABLE, "no pass yet\n".to_owned()),
    }
}

enum Refusal {
    Denied(Denial),
    NotFound,
    Fault(anyhow::Error),
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self::Fault(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Denied(Denial::ForeignHost) => {
                let text = "Without a token this page answers only to localhost. To reach it by another name, \
                            start the daemon with --listen-token-file.\n";
                (StatusCode::FORBIDDEN, text).into_response()
            }
            Self::Denied(Denial::NoToken) => {
                let prompt =
                    [(header::WWW_AUTHENTICATE, r#"Basic realm="relay", charset="UTF-8""#)];
                let text =
                    "Give the token as a bearer token, or as the password with any user name.\n";
                (StatusCode::UNAUTHORIZED, prompt, text).into_response()
            }
            Self::Denied(Denial::Unreadable(stop)) => {
                tracing::error!("the status page is closed: {stop}");
                (StatusCode::SERVICE_UNAVAILABLE, "The page's token cannot be read; see the log.\n")
                    .into_response()
            }
            Self::NotFound => {
                (StatusCode::NOT_FOUND, "There is no such page, job or slot.\n").into_response()
            }
            Self::Fault(error) => {
                let text = redact(&format!("{error:#}"));
                tracing::error!("cannot show the status: {text}");
                (StatusCode::INTERNAL_SERVER_ERROR, text + "\n").into_response()
            }
        }
    }
}
