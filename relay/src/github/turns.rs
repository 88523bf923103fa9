//! How many requests may be under way at once, so that one repository cannot take every turn.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use shared::github::Repo;
use tokio::sync::Semaphore;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// Open to any request.
    pub(super) common: usize,
    /// Further turns, of which one repository may hold only `reserved_each`.
    pub(super) reserved: usize,
    pub(super) reserved_each: usize,
}

pub(super) struct Turns {
    common: Semaphore,
    reserved: Semaphore,
    reserved_each: usize,
    shares: RefCell<HashMap<Repo, Arc<Semaphore>>>,
}

impl Turns {
    pub(super) fn new(Limits { common, reserved, reserved_each }: Limits) -> Self {
        let (common, reserved) = (Semaphore::new(common), Semaphore::new(reserved));
        Self { common, reserved, reserved_each, shares: RefCell::default() }
    }

    /// Waits for a turn, which lasts until it is dropped.
    pub(super) async fn take(&self, repo: &Repo) -> impl Sized {
        let reserved = async {
            let new = || Arc::new(Semaphore::new(self.reserved_each));
            let share =
                Arc::clone(self.shares.borrow_mut().entry(repo.clone()).or_insert_with(new));
            (Some(share.acquire_owned().await), self.reserved.acquire().await)
        };
        tokio::select! {
            biased;
            turn = self.common.acquire() => (None, turn),
            turn = reserved => turn,
        }
    }
}
