//! Every way in which the server says no: a status, a code for programs, a message for people.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use shared::cli::Exit;

use crate::Scope;

/// Hundreds of pages of a feed.
pub(super) const MAX_BODY_BYTES: usize = 8 << 20;
pub(super) const BODY_TIME: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(super) enum Refusal {
    BadRequest(String),
    NoToken,
    Needs(Scope),
    NoRoute,
    WrongMethod,
    TooSlow,
    TooLarge,
    TooOften(Duration),
    Fault,
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        match shared::cli::exit_of(&error) {
            Exit::BadInput => Self::BadRequest(format!("{error:#}")),
            Exit::Credential => Self::NoToken,
            Exit::Done | Exit::Failed => {
                tracing::error!("cannot use the inbox: {error:#}");
                Self::Fault
            }
        }
    }
}

impl Refusal {
    pub(super) fn code(&self) -> &'static str {
        self.describe().1
    }

    fn describe(&self) -> (StatusCode, &'static str, String) {
        const ROUTES: &str = "the routes are POST /inbox and GET /inbox/rows?after=CURSOR";
        match self {
            Self::BadRequest(why) => (StatusCode::BAD_REQUEST, "bad_request", why.clone()),
            Self::NoToken => (
                StatusCode::UNAUTHORIZED,
                "unauthorized",
                "the token is missing, unknown or revoked; send `Authorization: Bearer TOKEN` with \
                 one from `relay inbox token issue`"
                    .to_owned(),
            ),
            Self::Needs(scope) => (
                StatusCode::FORBIDDEN,
                "forbidden",
                format!("this takes a token issued with `--scope {scope}`"),
            ),
            Self::NoRoute => (StatusCode::NOT_FOUND, "not_found", ROUTES.to_owned()),
            Self::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, "wrong_method", ROUTES.to_owned()),
            Self::TooSlow => (
                StatusCode::REQUEST_TIMEOUT,
                "too_slow",
                format!("the body did not arrive within {BODY_TIME:?}; send it again"),
            ),
            Self::TooLarge => (
                StatusCode::PAYLOAD_TOO_LARGE,
                "too_large",
                format!(
                    "the body is over the limit of {} MiB; send fewer fetches at once, the earliest first",
                    MAX_BODY_BYTES >> 20
                ),
            ),
            Self::TooOften(wait) => (
                StatusCode::TOO_MANY_REQUESTS,
                "rate_limited",
                format!("over the limit of `requests_per_minute`; try again in {}s", seconds(*wait)),
            ),
            Self::Fault => (
                StatusCode::SERVICE_UNAVAILABLE,
                "unavailable",
                "the inbox cannot be used just now, and its log says why; send this again".to_owned(),
            ),
        }
    }
}

fn seconds(wait: Duration) -> u64 {
    wait.as_secs() + u64::from(wait.subsec_nanos() > 0)
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, error, message) = self.describe();
        let body = Json(serde_json::json!({ "error": error, "message": message }));
        let mut response = (status, body).into_response();
        response.headers_mut().extend(match self {
            Self::NoToken => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            Self::TooOften(wait) => Some((header::RETRY_AFTER, seconds(wait).into())),
            _ => None,
        });
        response
    }
}
