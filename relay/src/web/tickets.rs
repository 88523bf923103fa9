//! A confirmation is a ticket, good for one act by one person.
//!
//! Another site cannot read its id. A second tap or a replay finds it used, and gets the outcome of
//! the first. Tickets live in memory, so none outlasts a restart.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use shared::slot::Slot;
use tokio::sync::watch;

use super::page::Notice;

/// Time to read a log first. After that, what it showed is too old to agree to.
const LIFETIME: Duration = Duration::from_secs(30 * 60);
/// Far more than a team has open. The oldest makes way.
const MAX_TICKETS: usize = 500;

/// What a person has been shown.
#[derive(Clone, Debug)]
pub(super) enum Order {
    Recover { slot: Slot, stamp: String },
    Skip { dates: String, undo: bool },
    Ack { slot: Slot },
    Pause,
    Resume,
}

#[derive(Clone, Debug)]
pub(super) struct Ticket {
    pub(super) user: String,
    pub(super) job: String,
    pub(super) order: Order,
    /// The page that shows the outcome, from the site's top.
    pub(super) back: String,
}

/// `None` while the act is under way.
pub(super) type Outcome = watch::Receiver<Option<Notice>>;

pub(super) struct Redeemed {
    pub(super) ticket: Ticket,
    pub(super) outcome: Outcome,
    /// Only the first to redeem it gets this, and with it the duty to act.
    pub(super) first: Option<watch::Sender<Option<Notice>>>,
}

struct Issued {
    id: String,
    at: Instant,
    ticket: Ticket,
    outcome: Option<Outcome>,
}

#[derive(Default)]
pub(super) struct Tickets(Mutex<VecDeque<Issued>>);

impl Tickets {
    pub(super) fn issue(&self, ticket: Ticket) -> anyhow::Result<String> {
        let mut bytes = [0; 18];
        aws_lc_rs::rand::fill(&mut bytes).map_err(|_| anyhow!("there are no random numbers"))?;
        let (id, mut all) = (BASE64.encode(bytes), self.all());
        all.truncate(MAX_TICKETS - 1);
        all.push_front(Issued { id: id.clone(), at: Instant::now(), ticket, outcome: None });
        Ok(id)
    }

    /// `None` unless it was issued to this person for this job, and is still good.
    pub(super) fn redeem(&self, id: &str, user: &str, job: &str) -> Option<Redeemed> {
        let mut all = self.all();
        let issued = all
            .iter_mut()
            .find(|it| it.id == id && it.ticket.user == user && it.ticket.job == job)
            .filter(|it| it.at.elapsed() < LIFETIME)?;
        let (sender, receiver) = watch::channel(None);
        let first = issued.outcome.is_none().then_some(sender);
        let outcome = issued.outcome.get_or_insert(receiver).clone();
        Some(Redeemed { ticket: issued.ticket.clone(), outcome, first })
    }

    /// Of a ticket that has been redeemed.
    pub(super) fn outcome(&self, id: &str) -> Option<Outcome> {
        self.all().iter().find(|it| it.id == id)?.outcome.clone()
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<Issued>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
