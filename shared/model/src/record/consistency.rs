//! Whether a record can be one that the runner wrote.
//!
//! A slot with no claim is taken for one that has not run. So a record that has lost claims, to an
//! edit or a bad merge, would let their slots run again.

use super::Record;
use crate::slot::Slot;

impl Record {
    /// Fails if its other fields show that a claim is missing or out of place.
    pub fn check_consistency(&self) -> Result<(), String> {
        self.contradiction().map_or(Ok(()), |what| {
            Err(format!(
                "the record contradicts itself ({what}), so a slot could run twice; restore its \
                 last valid version"
            ))
        })
    }

    fn contradiction(&self) -> Option<String> {
        let is_lost = |slot: &Slot| {
            self.pruned.is_none_or(|pruned| slot.at > pruned.through)
                && self.claims.iter().all(|claim| claim.slot.at != slot.at)
        };
        let succeeded = self.last_success.iter().map(|it| ("last_success", &it.slot));
        let failures = self.failures.values().flat_map(|failures| &failures.recent);
        let mut named = succeeded
            .chain(failures.map(|it| ("failures", &it.slot)))
            .chain(self.skipped.iter().map(|it| ("skipped", &it.behind)));
        if let Some((field, slot)) = named.find(|(_, slot)| is_lost(slot)) {
            return Some(format!("`{field}` names {slot}, which is not in `claims`"));
        }
        // The first write is a claim, and pruning always leaves one.
        if self.claims.is_empty() && self.revision > 0 {
            return Some("it has been written to, yet `claims` is empty".to_owned());
        }
        let pair = self.claims.windows(2).find(|pair| pair[0].slot.at >= pair[1].slot.at)?;
        Some(format!("`claims` has {} twice, or out of order", pair[1].slot))
    }
}
