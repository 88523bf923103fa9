//! Alerting when the pass itself fails, and the outbox cannot be counted on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;

use chrono::TimeDelta;
use futures_util::FutureExt;
use relay_core::alerts::{relay_failed, relay_recovered};
use serde::{Deserialize, Serialize};
use shared::secret::redact;
use shared::time::{Clock, Timestamp};

use crate::config::Config;
use crate::ledger::SideFiles;

/// The same failure is told again after this long.
const QUIET: TimeDelta = TimeDelta::hours(4);

/// Runs `pass`. If it fails or panics, every channel hears of it directly.
pub(crate) async fn guarded<T>(
    config: &Config,
    clock: Clock,
    pass: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let outcome = catching_panic(pass).await;
    match &outcome {
        Ok(_) => {
            SideFiles::of(&config.ledger).clear_failure();
            let last_alert = LastAlertFile::of(config);
            if last_alert.read().is_some() && last_alert.clear() {
                config.channels.broadcast(&relay_recovered(), clock.now()).await;
            }
        }
        Err(error) => alert_failure(config, clock, error).await,
    }
    outcome
}

pub(crate) async fn catching_panic<T>(
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(anyhow::anyhow!("relay panicked, which is a bug: {}", message.unwrap_or("no message")))
    })
}

/// Tells every channel directly, and leaves word for `status`. Only a pass that gets through ends it.
pub(crate) async fn alert_failure(config: &Config, clock: Clock, error: &anyhow::Error) {
    let alert = LastAlert { error: redact(&format!("{error:#}")), at: clock.now() };
    // Otherwise the ledger's path is a guess, and `status` names the mistakes itself.
    if config.usable {
        SideFiles::of(&config.ledger).put_failure(&alert.error, alert.at);
    }
    let last_alert = LastAlertFile::of(config);
    let is_told = |last: LastAlert| last.error == alert.error && (alert.at - last.at).abs() < QUIET;
    if !last_alert.read().is_some_and(is_told) {
        let failures = config.channels.broadcast(&relay_failed(&alert.error), alert.at).await;
        if failures.len() < config.channels.iter().count() {
            last_alert.write(&alert);
        }
    }
}

#[derive(Serialize, Deserialize)]
struct LastAlert {
    error: String,
    at: Timestamp,
}

/// Remembers the last such alert in the temporary folder, as the ledger's disk may be what failed.
/// Without it the alert is merely repeated, so its own errors are passed over.
struct LastAlertFile {
    path: PathBuf,
    owner: u32,
}

impl LastAlertFile {
    fn of(config: &Config) -> Self {
        let (owner, mut hasher) = (nix::unistd::geteuid().as_raw(), DefaultHasher::new());
        std::path::absolute(&config.path).ok().hash(&mut hasher);
        Self {
            path: std::env::temp_dir()
                .join(format!("relay-{owner}-{:016x}.alerted", hasher.finish())),
            owner,
        }
    }

    fn read(&self) -> Option<LastAlert> {
        // Another user's file must not be able to silence an alert.
        std::fs::symlink_metadata(&self.path)
            .ok()
            .filter(|file| file.is_file() && file.uid() == self.owner)?;
        serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok()
    }

    fn write(&self, alert: &LastAlert) -> Option<()> {
        let mut file = tempfile::NamedTempFile::new().ok()?;
        file.write_all(&serde_json::to_vec(alert).ok()?).ok()?;
        file.persist(&self.path).ok().map(drop)
    }

    /// True for only one of several passes.
    fn clear(&self) -> bool {
        std::fs::remove_file(&self.path).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use axum::{Json, Router, routing::post};
    use serde_json::Value;

    use super::*;

    #[tokio::test]
    async fn a_panic_is_alerted_once_until_a_pass_succeeds() {
        let (heard, mut alerts) = tokio::sync::mpsc::unbounded_channel();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let hook = Router::new()
            .route("/", post(async move |Json(alert): Json<Value>| heard.send(alert).unwrap()));
        tokio::spawn(axum::serve(listener, hook).into_future());
        let text = format!("[alerts.hook]\nkind = 'webhook'\nurl = 'http://{address}/'");
        let config = Config::from_text(Path::new(&format!("{address}.toml")), &text);
        let pass = async |succeeds: bool| {
            let outcome = guarded(&config, Clock::System, async {
                assert!(succeeds, "out of bounds");
                Ok(())
            });
            outcome.await.is_ok()
        };

        assert_eq!([pass(false).await, pass(false).await, pass(true).await], [false, false, true]);
        let alert = alerts.try_recv().unwrap();
        assert_eq!(alert["kind"], "relay_failed");
        assert!(alert["detail"].as_str().unwrap().contains("out of bounds"));
        assert_eq!(alerts.try_recv().unwrap()["kind"], "recovered");
        assert!(alerts.is_empty());
        assert_eq!([pass(false).await, pass(true).await], [false, true]);
        assert_eq!(alerts.len(), 2);
    }
}
