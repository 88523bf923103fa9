//! The pages that only show.

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::Html;
use serde::Deserialize;
use shared::slot::Slot;
use shared::time::Timestamp;

use super::page::{self, Frame, HistoryFilter, JobFilter, Notice};
use super::refusal::Refusal;
use super::site::Site;

type Shared = State<Arc<Site>>;
type Page = Result<Html<String>, Refusal>;

#[derive(Deserialize)]
pub(super) struct Paging {
    page: Option<NonZeroUsize>,
}

impl Paging {
    fn number(&self) -> usize {
        self.page.map_or(1, usize::from)
    }
}

#[derive(Deserialize)]
pub(super) struct Chosen {
    at: Option<Timestamp>,
    /// The ticket of an act that led here.
    done: Option<String>,
}

pub(super) async fn overview(
    State(site): Shared,
    Extension(frame): Extension<Frame>,
    Query(filter): Query<JobFilter>,
    Query(paging): Query<Paging>,
) -> Page {
    site.with_report(frame.locale.0, move |report, ledger| {
        found(page::overview(frame, report, ledger, &filter, paging.number())?)
    })
    .await
}

pub(super) async fn problems(
    State(site): Shared,
    Extension(frame): Extension<Frame>,
    Query(filter): Query<JobFilter>,
    Query(paging): Query<Paging>,
) -> Page {
    site.with_report(frame.locale.0, move |report, ledger| {
        found(page::problems(frame, &report, ledger, &filter, paging.number())?)
    })
    .await
}

pub(super) async fn history(
    State(site): Shared,
    Extension(frame): Extension<Frame>,
    Query(filter): Query<HistoryFilter>,
    Query(paging): Query<Paging>,
) -> Page {
    let now = site.clock.now();
    site.read(move |config, _| found(page::history(frame, config, &filter, paging.number(), now)?))
        .await
}

pub(super) async fn job(
    State(site): Shared,
    Extension(frame): Extension<Frame>,
    Path(name): Path<String>,
    Query(Chosen { at, done }): Query<Chosen>,
) -> Page {
    let frame = with_outcome(frame, &site, done);
    site.with_report(frame.locale.0, move |report, ledger| {
        found(page::job(frame, report, ledger, &name, at)?)
    })
    .await
}

pub(super) async fn slot(
    State(site): Shared,
    Extension(frame): Extension<Frame>,
    Path((name, slot)): Path<(String, String)>,
    Query(Chosen { done, .. }): Query<Chosen>,
) -> Page {
    let frame = with_outcome(frame, &site, done);
    let slot = slot.parse().ok().filter(|slot: &Slot| slot.job == name).ok_or(Refusal::NotFound)?;
    let wanted = slot.clone();
    let row = site.read(move |_, ledger| Ok(ledger.slot(&wanted).map_err(anyhow::Error::from)?));
    let row = row.await?;
    let detail = match site.detail(&slot, &row).await {
        Err(Refusal::Malformed(..)) if row.is_none() => return Err(Refusal::NotFound),
        Err(_) if row.is_some() => None,
        detail => detail?,
    };
    site.with_report(frame.locale.0, move |report, ledger| {
        found(page::slot(frame, report, ledger, &slot, row.as_ref(), detail.as_deref())?)
    })
    .await
}

fn with_outcome(mut frame: Frame, site: &Site, ticket: Option<String>) -> Frame {
    let outcome = ticket.and_then(|id| site.tickets.outcome(&id));
    frame.notice = outcome.map(|it| it.borrow().clone().unwrap_or_else(Notice::under_way));
    frame
}

fn found(page: Option<String>) -> Page {
    page.map(Html).ok_or(Refusal::NotFound)
}
