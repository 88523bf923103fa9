//! Everything that is known of one slot.

use super::Control;
use crate::engine::status::detail::Detail;
use crate::github::Clients;
use crate::ledger::{Ledger, SlotFilter};

impl Control<'_> {
    /// Of the slot that `date` gives, or else the latest. It writes nothing, and where GitHub
    /// cannot be read, it goes by the ledger.
    pub(crate) async fn show(&self, date: Option<&str>) -> anyhow::Result<Detail> {
        let look = self.look(&Clients::new(self.config, self.clock), date).await?;
        let ledger = Ledger::open_to_read(&self.config.ledger)?;
        let acts = ledger.steering(&SlotFilter::job(&self.job.name))?;
        let unread = look.require_record().and(look.require_runs()).err();
        Ok(Detail { unread: unread.map(|it| it.message), ..Detail::new(&look.facts(None), &acts) })
    }
}
