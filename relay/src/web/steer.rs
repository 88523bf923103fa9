//! The buttons. A `GET` says what an act would do and issues a ticket; a `POST` redeems it.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::response::{Html, Redirect};
use serde::Deserialize;
use shared::cli::{Exit, Stop};
use shared::slot::Slot;
use shared::text;
use shared::text::Text;

use super::page::{self, Act, Confirmation, Dates, Frame, Notice};
use super::refusal::Refusal;
use super::site::Site;
use super::tickets::{Order, Redeemed, Ticket};
use crate::engine::control::pause::Until;
use crate::engine::control::skip::SkipRequest;
use crate::engine::control::{Control, recover};

/// Well inside a connection's time. A slower act goes on, and its page says so.
const ACT_TIME: Duration = Duration::from_secs(15);

/// What an act is about.
#[derive(Deserialize)]
pub(super) struct Subject {
    slot: Option<Slot>,
    #[serde(flatten)]
    dates: Dates,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    ticket: String,
    reason: String,
    until: String,
}

pub(super) async fn confirm(
    State(site): State<Arc<Site>>,
    Extension(frame): Extension<Frame>,
    Path((job, act)): Path<(String, String)>,
    Query(subject): Query<Subject>,
) -> Result<Html<String>, Refusal> {
    let act = Act::named(&act).ok_or(Refusal::NotFound)?;
    let user = frame.user().ok_or(Refusal::CannotSteer)?.to_owned();
    if subject.slot.as_ref().is_some_and(|slot| slot.job != job) {
        return Err(Refusal::NotFound);
    }
    let shared = Arc::clone(&site);
    site.control(&job, None, async move |control| {
        // A slot has no page before its time.
        let past = subject.slot.as_ref().filter(|slot| slot.at <= control.clock.now());
        let back = past.map_or_else(|| page::job_path(&control.job.name), page::slot_path);
        let (confirmation, order) = plan(&control, &frame, act, subject).await?;
        let job = control.job.name.clone();
        let ticket = order.map(|order| Ticket { user, job, order, back: back.clone() });
        let ticket = ticket.map(|ticket| shared.tickets.issue(ticket)).transpose()?;
        Ok(Html(confirmation.page(&frame, ticket.as_deref(), &back)?))
    })
    .await
}

/// There is no order where there is nothing to agree to.
async fn plan<'a>(
    control: &Control<'a>,
    frame: &Frame,
    act: Act,
    Subject { slot, dates }: Subject,
) -> Result<(Confirmation<'a>, Option<Order>), Refusal> {
    let (job, now) = (control.job, control.clock.now());
    let asking = Confirmation::new(frame.locale, act, job, slot.as_ref());
    Ok(match (act, slot) {
        (Act::Recover, Some(slot)) => {
            let recovery = control.plan_recovery(&slot.to_string(), None).await?;
            let stamp = recovery.stamp.clone();
            let order = recovery.plan.is_some().then_some(Order::Recover { slot, stamp });
            (asking.recovery(&recovery), order)
        }
        (Act::Skip | Act::Unskip, slot) => {
            let Some(named) = slot.map(|slot| slot.to_string()).or(dates.range()) else {
                return Ok((asking.choice_of_dates(now), None));
            };
            let undo = act == Act::Unskip;
            // The reason is typed below the plan, and changes nothing in it.
            let request = SkipRequest { dates: &named, reason: Some("to be given"), undo };
            let plan = control.plan_skip(request).await?;
            let order = plan.obstacle.is_none().then_some(Order::Skip { dates: named, undo });
            (asking.skip(&plan), order)
        }
        (Act::Ack, Some(slot)) => (asking.ack(), Some(Order::Ack { slot })),
        (Act::Pause, None) => (asking.pause(now), Some(Order::Pause)),
        (Act::Resume, None) => (asking.resume(now), Some(Order::Resume)),
        _ => return Err(Refusal::NotFound),
    })
}

pub(super) async fn perform(
    State(site): State<Arc<Site>>,
    Extension(frame): Extension<Frame>,
    Path((job, _)): Path<(String, String)>,
    body: Bytes,
) -> Result<Redirect, Refusal> {
    let user = frame.user().ok_or(Refusal::CannotSteer)?;
    let fields: Fields = serde_urlencoded::from_bytes(&body).unwrap_or_default();
    let Redeemed { ticket, mut outcome, first } =
        site.tickets.redeem(&fields.ticket, user, &job).ok_or(Refusal::NoTicket)?;
    let back = format!("{}{}?done={}", frame.root, ticket.back, fields.ticket);
    if let Some(sender) = first {
        tokio::spawn(async move {
            let Ticket { user, job, order, .. } = ticket;
            let acting = site.control(&job, Some(&user), async move |control| {
                Ok(act(&control, order, &fields).await?)
            });
            let notice = acting.await.unwrap_or_else(|why| Notice::failed(why.explanation()));
            sender.send_replace(Some(notice));
        });
    }
    let _ = tokio::time::timeout(ACT_TIME, outcome.wait_for(Option::is_some)).await;
    Ok(Redirect::to(&back))
}

async fn act(control: &Control<'_>, order: Order, fields: &Fields) -> anyhow::Result<Notice> {
    let [reason, until] =
        [&fields.reason, &fields.until].map(|it| Some(it.trim()).filter(|it| !it.is_empty()));
    Ok(Notice::done(match order {
        Order::Recover { slot, stamp } => {
            let date = &slot.to_string();
            let request = recover::Request { date, task: None, reason, stamp: &stamp };
            return Ok(recovery_notice(control, &control.recover(request).await?));
        }
        Order::Skip { dates, undo } => {
            let plan = control.plan_skip(SkipRequest { dates: &dates, reason, undo }).await?;
            control.skip(&plan).await?;
            let dates = plan.dates(control.job);
            match undo {
                false => text!("Skipped for {dates}.", "{dates} をスキップしました。"),
                true => {
                    text!("The skip of {dates} is undone.", "{dates} のスキップを取り消しました。")
                }
            }
        }
        Order::Ack { slot } => {
            control.ack(Some(&slot.to_string()), reason)?;
            text!("Acknowledged. Nothing was run.", "確認済みにしました。何も実行していません。")
        }
        Order::Pause => {
            let until = until.map(str::parse).transpose().map_err(Stop::bad_input)?;
            control.pause(until.map(Until::At), reason)?;
            text!("Paused.", "一時停止しました。")
        }
        Order::Resume => {
            control.resume(false)?;
            text!("Resumed.", "再開しました。")
        }
    }))
}

fn recovery_notice(control: &Control, outcome: &recover::Outcome) -> Notice {
    match (outcome.sent, &outcome.recovery.obstacle) {
        (true, _) => Notice::begun(text!(
            "GitHub has taken the request. This page follows it.",
            "GitHub が要求を受け付けました。経過はこのページに表示されます。"
        )),
        (false, Some(_)) if outcome.exit == Exit::Done => {
            Notice::done(outcome.recovery.describe(control.job))
        }
        (false, Some(_)) => Notice::failed(outcome.recovery.describe(control.job)),
        (false, None) => Notice::failed(Text::of_note(&outcome.note)),
    }
}
