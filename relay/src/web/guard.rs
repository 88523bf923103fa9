//! What every request passes through: admission on the way in, and on the way out the headers that
//! confine a browser, and a page for each refusal.

use std::sync::{Arc, LazyLock};

use aws_lc_rs::digest::{SHA256, digest};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue, header};

use super::access::Denial;
use super::page::{self, Frame, STYLE};
use super::refusal::Refusal;
use super::site::Site;

pub(super) const HEALTHZ: &str = "/healthz";
pub(super) const SIGN_IN: &str = "/sign-in";
/// These answer in plain text, also when they fail.
const FOR_PROGRAMS: [&str; 3] = [HEALTHZ, "/api/status", "/metrics"];

const ALWAYS: [(HeaderName, &str); 3] = [
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // With none at all, a browser would hide the `Origin` of this site's own forms.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// The hash lets a page carry its style within it, for one who may not fetch anything yet.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(digest(&SHA256, STYLE.as_bytes()));
    format!(
        "default-src 'none'; style-src 'self' 'sha256-{style}'; script-src 'self'; connect-src 'self'; \
         img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
});

pub(super) async fn guard(
    State(site): State<Arc<Site>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (path, headers) = (request.uri().path(), request.headers());
    let visitor = site.access.identify(headers, site.clock.now());
    let can_steer = site.access.offers_steering();
    let frame = Frame::new(
        request.uri(),
        site.config().channels.language(),
        can_steer,
        visitor.as_ref().ok().cloned(),
    );
    // A probe carries no token, and learns only that the relay is alive.
    let is_public = path == HEALTHZ || (path == SIGN_IN && can_steer);
    let is_for_programs = FOR_PROGRAMS.contains(&path);
    let has_form = can_steer && !is_for_programs && is_from_browser(headers);

    let mut response = match visitor {
        Err(denial) if !is_public || denial == Denial::ForeignHost => {
            Refusal::Denied(denial).into_response()
        }
        _ if !request.method().is_safe() && !is_from_this_site(headers) => {
            Refusal::OtherSite.into_response()
        }
        _ => {
            request.extensions_mut().insert(frame.clone());
            next.run(request).await
        }
    };
    if let Some(refusal) = refusal_in(&mut response) {
        let body = explain(&refusal, &frame, is_for_programs, has_form).into_parts();
        *response.body_mut() = body.1;
        response.headers_mut().remove(header::CONTENT_LENGTH);
        response.headers_mut().extend(body.0.headers);
    }
    (ALWAYS, [(header::CONTENT_SECURITY_POLICY, POLICY.as_str())], response).into_response()
}

/// Ours, or one that axum made of a request that it could not read.
fn refusal_in(response: &mut Response) -> Option<Refusal> {
    let (status, kind) = (response.status(), response.headers().get(header::CONTENT_TYPE));
    let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    let unread = (status.is_client_error() && !is_page).then_some(Refusal::Malformed(status, None));
    response.extensions_mut().remove().or(unread)
}

fn explain(refusal: &Refusal, frame: &Frame, is_for_programs: bool, has_form: bool) -> Response {
    match refusal {
        Refusal::Denied(Denial::Unreadable(stop)) => tracing::error!("the page is closed: {stop}"),
        Refusal::Fault(why) => tracing::error!("cannot show the status: {why}"),
        _ => {}
    }
    let is_stranger = matches!(refusal, Refusal::Denied(Denial::NoToken));
    let page = match refusal {
        _ if is_for_programs => None,
        Refusal::CannotSteer => {
            page::sign_in(frame, &frame.here, Some(&refusal.explanation())).ok()
        }
        _ if is_stranger && has_form => page::sign_in(frame, &frame.here, None).ok(),
        _ => page::message(frame, &refusal.title(), &refusal.explanation()).ok(),
    };
    let mut response = match page {
        Some(page) => Html(page).into_response(),
        None => (refusal.explanation().en + "\n").into_response(),
    };
    if is_stranger {
        // Asked for `Basic`, a browser would put its own prompt in front of the form.
        let challenge = match has_form {
            true => r#"Bearer realm="relay""#,
            false => r#"Basic realm="relay", charset="UTF-8""#,
        };
        response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static(challenge));
    }
    response
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn is_from_browser(headers: &HeaderMap) -> bool {
    text(headers, "accept").is_some_and(|accept| accept.contains("text/html"))
}

/// A browser says where a form came from: in so many words over HTTPS, and else by its origin.
fn is_from_this_site(headers: &HeaderMap) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, origin)| {
            ["host", "x-forwarded-host"].iter().any(|name| text(headers, name) == Some(origin))
        }),
        (None, None) => true,
    }
}
