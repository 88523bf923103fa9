//! An App's installation token: how long it serves, and what to do when GitHub turns it down.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use relay_core::{Cause, Failure};
use serde::{Deserialize, Serialize};
use shared::github::Reply;
use shared::secret::Secret;
use shared::time::Timestamp;

/// A token is not used this close to its end.
const MARGIN: TimeDelta = TimeDelta::minutes(5);
/// A new token can be refused until all of GitHub's servers know it. GitHub's support is said to
/// advise waiting 43 seconds in all.
const NEW_FOR: TimeDelta = TimeDelta::seconds(45);
const SHORTEST_WAIT: TimeDelta = TimeDelta::milliseconds(500);
const LONGEST_WAIT: TimeDelta = TimeDelta::seconds(8);

/// `contents` to `write`, and so on.
pub(super) type Permissions = BTreeMap<String, String>;

/// Its times are by this host's clock.
#[derive(Serialize, Deserialize)]
pub(super) struct AppToken {
    value: String,
    permissions: Option<Permissions>,
    pub(super) minted_at: Timestamp,
    good_until: Timestamp,
}

/// What to do about a request that was turned down for its token, and so was not carried out.
#[derive(Debug, PartialEq)]
pub(super) enum Remedy {
    /// Then try the same token. Another would be just as new.
    Wait(TimeDelta),
    /// It may have been revoked, or minted before the App was given a permission.
    Renew,
}

impl AppToken {
    pub(super) fn new(
        value: String,
        permissions: Option<Permissions>,
        now: Timestamp,
        life: TimeDelta,
    ) -> Self {
        Self { value, permissions, minted_at: now, good_until: now + life - MARGIN }
    }

    pub(super) fn secret(&self, origin: &str) -> Secret {
        Secret::renewed(origin, &self.value)
    }

    pub(super) fn is_good_at(&self, at: Timestamp) -> bool {
        (self.minted_at..self.good_until).contains(&at)
    }

    /// For a request that began at `began`. `None` if `reply` is its answer.
    pub(super) fn remedy(&self, reply: &Reply, began: Timestamp, now: Timestamp) -> Option<Remedy> {
        let cause = reply.status.is_client_error().then(|| Failure::of(reply, now).cause);
        if !matches!(cause, Some(Cause::BadToken | Cause::Permission)) {
            return None;
        }
        if began - self.minted_at >= NEW_FOR {
            return Some(Remedy::Renew);
        }
        let age = now - self.minted_at;
        let may_pass = (TimeDelta::zero()..NEW_FOR).contains(&age) && !self.lacks_permission(reply);
        may_pass.then(|| Remedy::Wait(age.clamp(SHORTEST_WAIT, LONGEST_WAIT).min(NEW_FOR - age)))
    }

    /// Whether the reply asks for what the token was never given. In its header, `;` is or and `,`
    /// is and.
    fn lacks_permission(&self, reply: &Reply) -> bool {
        let accepted = reply.header("x-accepted-github-permissions");
        let Some((accepted, given)) = accepted.zip(self.permissions.as_ref()) else { return false };
        let has = |wanted: &str| {
            wanted.trim().split_once('=').is_none_or(|(name, level)| {
                given.get(name).is_some_and(|held| held == level || level == "read")
            })
        };
        !accepted.split(';').any(|set| set.split(',').all(has))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINTED: Timestamp = Timestamp::UNIX_EPOCH;

    fn remedy(status: u16, header: (&'static str, &str), began: i64, now: i64) -> Option<Remedy> {
        let given = Permissions::from([("contents".into(), "write".into())]);
        let token = AppToken::new(String::new(), Some(given), MINTED, TimeDelta::hours(1));
        let headers =
            [(header.0.parse().unwrap(), header.1.parse().unwrap())].into_iter().collect();
        let reply = Reply { status: status.try_into().unwrap(), headers, body: Vec::new() };
        let at = |seconds| MINTED + TimeDelta::seconds(seconds);
        token.remedy(&reply, at(began), at(now))
    }

    #[test]
    fn a_new_token_is_waited_for_and_an_old_one_renewed() {
        let wait = |seconds| Some(Remedy::Wait(TimeDelta::seconds(seconds)));
        let after = |began, now| remedy(401, ("server", "github.com"), began, now);
        assert_eq!([2, 20, 42, 45].map(|now| after(0, now)), [wait(2), wait(8), wait(3), None]);
        assert_eq!(after(45, 45), Some(Remedy::Renew));
    }

    #[test]
    fn a_refusal_that_time_cannot_mend_is_not_waited_out() {
        let waits = |status, header| remedy(status, header, 0, 1).is_some();
        let needs = |accepted| ("x-accepted-github-permissions", accepted);
        assert!(waits(403, needs("contents=read")));
        assert!(waits(403, needs("actions=read; contents=write")));
        assert!(!waits(403, needs("actions=read,contents=write")));
        assert!(!waits(403, ("retry-after", "60")));
        assert!(!waits(422, needs("contents=write")));
    }
}
