//! The secondary limits on requests that create content. GitHub does not say which those are, so
//! every write counts here.

use chrono::TimeDelta;

use crate::Response;
use crate::github::Token;
use crate::github::state::World;

const LIMITS: [(usize, TimeDelta); 2] = [(80, TimeDelta::minutes(1)), (500, TimeDelta::hours(1))];

/// Counts a write, or gives its refusal.
pub(super) fn refusal(world: &mut World, token: Option<&Token>) -> Option<Response> {
    let (now, token) = (world.clock.now(), token?);
    // An installation's tokens share its limits.
    let account = if token.installation { "" } else { &token.value };
    let writes = world.recent_writes.as_mut()?.entry(account.to_owned()).or_default();
    let wait = |(limit, window): (usize, TimeDelta)| {
        let wait = *writes.iter().nth_back(limit - 1)? + window - now;
        (wait > TimeDelta::zero()).then_some(wait)
    };
    let Some(wait) = LIMITS.into_iter().filter_map(wait).max() else {
        writes.push(now);
        return None;
    };
    let refusal = Response::error(403, "You have exceeded a secondary rate limit.");
    Some(refusal.header("retry-after", wait.num_seconds() + 1))
}
