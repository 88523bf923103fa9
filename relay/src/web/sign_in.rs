//! Signing in with a token, and out again.

use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::response::{Html, IntoResponse, Redirect, Response};
use http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use shared::text;

use super::access::Denial;
use super::page::{self, Frame};
use super::refusal::Refusal;
use super::session;
use super::site::Site;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    token: String,
    /// The page to go on to, from the site's top.
    next: String,
}

pub(super) async fn form(
    Extension(frame): Extension<Frame>,
    Query(Fields { next, .. }): Query<Fields>,
) -> Result<Html<String>, Refusal> {
    Ok(Html(page::sign_in(&frame, &next, None)?))
}

pub(super) async fn begin(
    State(site): State<Arc<Site>>,
    Extension(frame): Extension<Frame>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Refusal> {
    let Fields { token, next } = serde_urlencoded::from_bytes(&body).unwrap_or_default();
    let token = match site.access.token_for(&token) {
        Ok(token) => token,
        Err(Denial::NoToken) => {
            let why = text!(
                "That token is not known here. See that all of it was pasted.",
                "このトークンは登録されていません。全体を貼り付けたか確認してください。"
            );
            let page = Html(page::sign_in(&frame, &next, Some(&why))?);
            return Ok((StatusCode::FORBIDDEN, page).into_response());
        }
        Err(denial) => return Err(Refusal::Denied(denial)),
    };
    let is_https =
        headers.get(header::ORIGIN).is_some_and(|it| it.as_bytes().starts_with(b"https:"));
    let cookie = [(header::SET_COOKIE, session::begin(&token, site.clock.now(), is_https))];
    // After `./`, no text can name another site.
    let next = Some(&*next).filter(|next| next.bytes().all(|byte| byte.is_ascii_graphic()));
    Ok((cookie, Redirect::to(&format!("./{}", next.unwrap_or_default()))).into_response())
}

pub(super) async fn end() -> impl IntoResponse {
    ([(header::SET_COOKIE, session::end())], Redirect::to("./"))
}
