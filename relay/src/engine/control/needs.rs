//! A slot that is sent by hand waits for `after` like any other, unless the person says `--force`.

use relay_core::{Needs, Obstacle, Source};
use shared::text;
use shared::text::Text;

use super::Control;
use super::known::{Eligibility, KnownSlot};
use crate::engine::upstreams::LedgerUpstreams;
use crate::github::{Clients, Observer};
use crate::ledger::Ledger;

impl<'a> Control<'a> {
    /// The jobs in `after`, with their records as they are now: no pass may have seen a repair yet.
    /// Where a record cannot be read, the ledger alone decides.
    pub(super) async fn upstreams(
        &self,
        clients: &Clients,
        ledger: &'a Ledger,
    ) -> LedgerUpstreams<'a> {
        let mut upstreams = LedgerUpstreams::new(self.config, ledger);
        for name in &self.job.after {
            let Some(job) = upstreams.find(name) else { continue };
            match Observer::new(clients, None).record(job).await {
                Source::Seen(record) => drop(upstreams.records.insert(&job.name, record)),
                Source::Failed(it) => {
                    tracing::warn!("cannot read the record of {name}: {}", it.what)
                }
                Source::Unused => {}
            }
        }
        upstreams
    }

    /// Adds what the slot lacks, if it could otherwise be sent.
    pub(super) fn with_needs(
        &self,
        mut known: KnownSlot,
        upstreams: &LedgerUpstreams,
    ) -> anyhow::Result<KnownSlot> {
        if matches!(known.eligibility, Eligibility::Sendable | Eligibility::Doubtful) {
            known.needs = relay_core::needs(self.job, known.due.at, upstreams)?.needs;
        }
        if !known.needs.is_empty() && !self.force {
            known.eligibility = Eligibility::Blocked;
        }
        Ok(known)
    }
}

impl KnownSlot {
    pub(super) fn blocked(&self) -> Obstacle {
        Obstacle::Blocked { needs: self.needs.clone() }
    }
}

/// The warning that goes with `--force`; empty if nothing is missing.
pub(super) fn goes_without(needs: &Needs) -> Text {
    if needs.is_empty() {
        return Text::default();
    }
    text!(
        "It goes without {needs}.",
        "先行スロット {needs} を待たずに送信します。",
        needs = needs.describe()
    )
}
