//! What a pass does besides, after the dispatches: pruning and the self-check, once a day.

use chrono::TimeDelta;

use super::Relay;

/// Under a day, so that a daily timer that wanders still gets them each time.
const EVERY: TimeDelta = TimeDelta::hours(23);

impl Relay {
    pub(super) async fn chores(&self) -> anyhow::Result<()> {
        let is_due = || {
            let now = self.clock.now();
            anyhow::Ok(
                self.ledger.relay_state()?.chores_at.is_none_or(|last| (now - last).abs() >= EVERY),
            )
        };
        // Asked twice, so that an idle pass takes no lock, and of two passes only one goes on.
        let is_ours = is_due()?
            && self.ledger.write(|| {
                let is_ours = is_due()?;
                if is_ours {
                    let (mut state, now) = (self.ledger.relay_state()?, self.clock.now());
                    state.chores_at = Some(now);
                    self.ledger.put_relay_state(&state)?;
                    self.ledger.prune(now)?;
                }
                Ok(is_ours)
            })?;
        // GitHub's view of tokens and clocks has nothing to say about a made-up time.
        if is_ours && !self.clock.is_set() {
            self.self_check().await?;
        }
        Ok(())
    }
}
