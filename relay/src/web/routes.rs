//! The routes, and the answers of those that programs read.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::{StatusCode, header};
use shared::text::Language;

use super::guard::{HEALTHZ, SIGN_IN, guard};
use super::page::{ICON, SCRIPT, STYLE};
use super::refusal::Refusal;
use super::site::{LONGEST_SILENCE, Site};
use super::{sign_in, steer, view};
use crate::engine::status::metrics::{self, Metrics};
use crate::engine::status::words;
use crate::ledger::SideFiles;

/// The largest form holds a reason of a few hundred characters.
const MAX_FORM_BYTES: usize = 16 * 1024;

/// All routes, and those that are answered however busy the server is.
pub(super) fn routers(site: Arc<Site>) -> (Router, Router) {
    let file = |kind: &'static str, text: &'static str| {
        get(async move || ([(header::CONTENT_TYPE, kind)], text))
    };
    let probes = Router::new().route(HEALTHZ, get(healthz));
    let mut all = probes
        .clone()
        .route("/", get(view::overview))
        .route("/problems", get(view::problems))
        .route("/history", get(view::history))
        .route("/jobs/{name}", get(view::job))
        .route("/jobs/{name}/slots/{slot}", get(view::slot))
        .route("/api/status", get(json))
        .route("/metrics", get(prometheus))
        .route("/style.css", file("text/css; charset=utf-8", STYLE))
        .route("/refresh.js", file("text/javascript; charset=utf-8", SCRIPT))
        .route("/icon.svg", file("image/svg+xml", ICON))
        .fallback(async || Refusal::NotFound);
    if site.access.offers_steering() {
        all = all
            .route("/jobs/{name}/{act}", get(steer::confirm).post(steer::perform))
            .route(SIGN_IN, get(sign_in::form).post(sign_in::begin))
            .route("/sign-out", post(sign_in::end));
    }
    let guarded = |routes: Router<Arc<Site>>| {
        routes
            .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
            .layer(from_fn_with_state(Arc::clone(&site), guard))
            .with_state(Arc::clone(&site))
    };
    (guarded(all), guarded(probes))
}

async fn json(State(site): State<Arc<Site>>) -> Result<Response, Refusal> {
    site.with_report(Language::En, |report, _| Ok(Json(report).into_response())).await
}

async fn prometheus(State(site): State<Arc<Site>>) -> Result<Response, Refusal> {
    let kind = [(header::CONTENT_TYPE, metrics::CONTENT_TYPE)];
    site.with_report(Language::En, move |report, _| {
        Ok((kind, Metrics(&report).to_string()).into_response())
    })
    .await
}

/// Whether passes are being made. A failed batch does not count: a restart would not fix it.
async fn healthz(State(site): State<Arc<Site>>) -> (StatusCode, String) {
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
