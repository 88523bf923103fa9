//! The two routes. The token is checked before the body is read, and only its name is logged.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use axum::body::{Body, HttpBody};
use axum::extract::{Query, State};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::TryStreamExt;
use http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use serde::{Deserialize, Serialize};
use shared::time::Clock;

use super::rate::Rate;
use super::refusal::{BODY_TIME, MAX_BODY_BYTES, Refusal};
use crate::report::Answer;
use crate::store::{Entry, Holder};
use crate::{Config, Cursor, List, Request, Scope, Store};

/// A page of rows ends at whichever of these comes first.
const PAGE_ROWS: usize = 1000;
const PAGE_BYTES: usize = 4 << 20;

/// Web pages are not on the list: a token in one would be public.
const EXTENSION_ORIGINS: [&str; 3] =
    ["chrome-extension://", "moz-extension://", "safari-web-extension://"];

#[derive(Debug)]
struct Inbox {
    config: Config,
    writer: Mutex<Store>,
    /// A connection of its own, so that a long write does not hold up a refusal or a read.
    reader: Mutex<Store>,
    rate: Mutex<Rate>,
}

pub(super) fn router(config: Config) -> anyhow::Result<Router> {
    let inbox = Inbox {
        writer: Mutex::new(Store::open(&config)?),
        reader: Mutex::new(Store::open(&config)?),
        rate: Mutex::new(Rate::new(config.settings.requests_per_minute)),
        config,
    };
    let preflight = async || StatusCode::NO_CONTENT;
    Ok(Router::new()
        .route("/inbox", post(add).options(preflight).layer(middleware::from_fn(allow_extensions)))
        .route("/inbox/rows", get(rows))
        .fallback(async || Refusal::NoRoute)
        .method_not_allowed_fallback(async || Refusal::WrongMethod)
        .with_state(Arc::new(inbox)))
}

async fn add(
    State(inbox): State<Arc<Inbox>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Answer>, Refusal> {
    let holder = admit(&inbox, &headers, Scope::Send).await?;
    let sender = holder.name.clone();
    let taken = async {
        let bytes = tokio::time::timeout(BODY_TIME, read_body(body)).await;
        let bytes = bytes.map_err(|_| Refusal::TooSlow)??;
        blocking(&inbox, move |inbox| {
            // Parsed under the lock, so that memory holds one parsed request at a time.
            let mut store = lock(&inbox.writer);
            let now = Clock::System.now();
            store.add(&Request::parse(&bytes, &inbox.config, now)?, Some(&holder), now)
        })
        .await
    };
    // A refusal's message quotes the request, so it goes to the sender alone.
    let answer = taken.await.inspect_err(|refusal| {
        tracing::warn!(sender, "a request was refused: {}", refusal.code());
    })?;
    tracing::info!(sender, "{answer}");
    answer.warning.iter().for_each(|warning| tracing::warn!(sender, "{warning}"));
    Ok(Json(answer))
}

async fn read_body(body: Body) -> Result<Vec<u8>, Refusal> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(Refusal::TooLarge);
    }
    let broken = |_| Refusal::BadRequest("the body broke off; send it again".to_owned());
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().await.map_err(broken)? {
        if bytes.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(Refusal::TooLarge);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// A misspelt `after` would hand over every row a second time, so it is refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RowsQuery {
    after: Option<String>,
}

#[derive(Serialize)]
struct Page {
    rows: Vec<Entry>,
    /// The `after` of the next request.
    next: Cursor,
    more: bool,
}

async fn rows(
    State(inbox): State<Arc<Inbox>>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<([(header::HeaderName, &'static str); 1], Json<Page>), Refusal> {
    admit(&inbox, &headers, Scope::Read).await?;
    let Query(RowsQuery { after }) = Query::try_from_uri(&uri)
        .map_err(|_| Refusal::BadRequest("the only parameter is one `after=CURSOR`".to_owned()))?;
    let after = after.map_or(Ok(Cursor::default()), |after| after.parse());
    let after = after.map_err(|why| Refusal::BadRequest(format!("after: {why}")))?;
    let page = blocking(&inbox, move |inbox| page(&lock(&inbox.reader), after)).await?;
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(page)))
}

fn page(store: &Store, after: Cursor) -> anyhow::Result<Page> {
    store.entries(List::Rows, after, |entries| {
        let (mut rows, mut next, mut bytes) = (Vec::new(), after, 0);
        while rows.len() < PAGE_ROWS && bytes < PAGE_BYTES {
            let Some(row) = entries.next().transpose()? else {
                return Ok(Page { rows, next, more: false });
            };
            bytes += row.values.as_ref().map_or(0, |values| values.get().len());
            next = row.cursor;
            rows.push(row);
        }
        Ok(Page { rows, next, more: entries.next().is_some() })
    })
}

/// Looks the token up afresh each time, so that revoking it needs no word to the server.
async fn admit(inbox: &Arc<Inbox>, headers: &HeaderMap, scope: Scope) -> Result<Holder, Refusal> {
    let holder = match bearer(headers).map(str::to_owned) {
        Some(token) => blocking(inbox, move |inbox| lock(&inbox.reader).holder_of(&token)).await?,
        None => None,
    };
    let id = holder.as_ref().map(|holder| holder.id);
    lock(&inbox.rate).admit(id, Instant::now()).map_err(Refusal::TooOften)?;
    let Some(holder) = holder else {
        tracing::warn!("a request had no live token");
        return Err(Refusal::NoToken);
    };
    if holder.scope != scope {
        tracing::warn!("the token `{}` may not {scope}", holder.name);
        return Err(Refusal::Needs(scope));
    }
    Ok(holder)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// CORS, for a browser extension that has no host permission for this server.
async fn allow_extensions(request: axum::extract::Request, next: Next) -> Response {
    let origin = request.headers().get(header::ORIGIN).cloned().filter(|origin| {
        EXTENSION_ORIGINS.iter().any(|scheme| origin.as_bytes().starts_with(scheme.as_bytes()))
    });
    let mut response = next.run(request).await;
    if let Some(origin) = origin {
        let fixed = HeaderValue::from_static;
        response.headers_mut().extend([
            (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
            (header::ACCESS_CONTROL_ALLOW_METHODS, fixed("POST")),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, fixed("authorization, content-type")),
            (header::ACCESS_CONTROL_EXPOSE_HEADERS, fixed("retry-after")),
        ]);
    }
    response
}

/// Keeps SQLite off the thread that serves connections.
async fn blocking<T: Send + 'static>(
    inbox: &Arc<Inbox>,
    work: impl FnOnce(&Inbox) -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    let inbox = Arc::clone(inbox);
    Ok(tokio::task::spawn_blocking(move || work(&inbox)).await.map_err(anyhow::Error::from)??)
}

/// A panic rolls its transaction back, so what the lock guards is still valid.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
