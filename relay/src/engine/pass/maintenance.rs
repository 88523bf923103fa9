//! What a pass does besides, after the dispatches: fresh calendars, pruning and the self-check.

use chrono::TimeDelta;
use futures_util::future::LocalBoxFuture;
use relay_core::alerts::Condition;

use crate::engine::Relay;

/// Under a day, so that a daily timer that wanders still gets them each time.
const EVERY: TimeDelta = TimeDelta::hours(23);

/// The daily self-check. It is one of the tools, which the engine does not import.
pub(crate) type SelfCheck = fn(&Relay) -> LocalBoxFuture<'_, anyhow::Result<()>>;

impl Relay {
    pub(super) async fn maintenance(&self, self_check: SelfCheck) -> anyhow::Result<()> {
        self.refresh_calendars().await?;
        self.daily(self_check).await
    }

    /// Downloads what is still due, which counts from the next pass, and alerts a failure that lasts.
    async fn refresh_calendars(&self) -> anyhow::Result<()> {
        let sources = self.config.calendars.refresh(self.clock.now()).await;
        let lasting = sources
            .iter()
            .filter(|source| source.failure.as_ref().is_some_and(|failure| failure.lasting));
        let findings: Vec<String> =
            lasting.filter_map(|source| Some(source.trouble()?.en)).collect();
        self.report(Condition::CalendarSource, &findings).await
    }

    async fn daily(&self, self_check: SelfCheck) -> anyhow::Result<()> {
        let is_due = || {
            let now = self.clock.now();
            anyhow::Ok(
                self.ledger
                    .relay_state()?
                    .maintained_at
                    .is_none_or(|last| (now - last).abs() >= EVERY),
            )
        };
        // Asked twice, so that an idle pass takes no lock, and of two passes only one goes on.
        let is_ours = is_due()?
            && self.ledger.write(|| {
                let is_ours = is_due()?;
                if is_ours {
                    let (mut state, now) = (self.ledger.relay_state()?, self.clock.now());
                    // By the earlier of two readings, so that a clock that leaps erases no history.
                    if let Some(last) = state.maintained_at.replace(now) {
                        self.ledger.prune(now.min(last))?;
                    }
                    self.ledger.put_relay_state(&state)?;
                }
                Ok(is_ours)
            })?;
        // GitHub's view of tokens and clocks has nothing to say about a made-up time.
        if is_ours
            && !self.clock.is_set()
            && let Err(error) = self_check(self).await
        {
            // Only logged: the dispatches are done, and the exit code is theirs.
            tracing::warn!("the daily self-check failed: {error:#}");
        }
        Ok(())
    }
}
