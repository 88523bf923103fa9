//! Telling people what is wrong with a source.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use relay_core::AlertThrottle;
use relay_core::alerts::SourceTrouble;
use shared::alert::Alert;
use shared::time::Timestamp;

use crate::engine::Relay;

impl Relay {
    /// Raises or ends each source's troubles, in the outboxes of its channels. Call it inside a
    /// transaction.
    pub(super) fn review_sources(
        &self,
        throttle: &mut AlertThrottle,
        now: Timestamp,
    ) -> anyhow::Result<Vec<Alert>> {
        let (config, mut alerts) = (&self.config, Vec::new());
        for source in &config.sources {
            for trouble in SourceTrouble::ALL {
                let (name, lines) = (&source.name, source.standing.lines(trouble));
                let alert = match lines.is_empty() {
                    true => throttle.resolve(&trouble.topic(name), || trouble.recovery(name), now),
                    false => {
                        throttle.raise(trouble.alert(name, &lines), &cause(trouble, &lines), now)
                    }
                };
                self.enqueue(Some(&source.template), alert.as_slice(), now)?;
                alerts.extend(alert);
            }
        }
        // A source that has left the file takes its troubles with it.
        let open = Vec::from_iter(throttle.open_topics().map(str::to_owned));
        for (name, trouble) in open.iter().filter_map(|topic| SourceTrouble::of_topic(topic)) {
            if !config.problems.has_errors() && config.sources.iter().all(|it| it.name != name) {
                let alert = throttle.resolve(&trouble.topic(name), || trouble.recovery(name), now);
                self.enqueue(None, alert.as_slice(), now)?;
                alerts.extend(alert);
            }
        }
        Ok(alerts)
    }
}

/// A mistake is news in another repository or batch, but not in other words. An outage is one
/// trouble, whichever repositories it hides.
fn cause(trouble: SourceTrouble, lines: &[String]) -> String {
    let places = lines.iter().filter(|_| matches!(trouble, SourceTrouble::Mistake));
    let places = Vec::from_iter(places.map(|line| line.split(": ").next()));
    format!("{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(places))
}
