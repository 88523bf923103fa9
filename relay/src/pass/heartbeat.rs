//! The relay's own heartbeat, which tells a monitor that a sound pass has ended.

use super::Relay;
use crate::decide::notice::Condition;

/// Enough for any monitor's "OK".
const MAX_REPLY_BYTES: usize = 64 * 1024;

enum Beat {
    Taken,
    /// The monitor will notice by itself, if it lasts.
    Unsure(String),
    /// The monitor may not know of this relay at all, and so would never miss it.
    Refused(String),
}

impl Relay {
    pub(super) async fn beat(&self) -> anyhow::Result<()> {
        let Some(source) = &self.config.heartbeat else { return Ok(()) };
        let beat = match source.read(&self.config.base) {
            Ok(url) => {
                ping(url).await.unwrap_or_else(|no_reply| Beat::Unsure(no_reply.to_string()))
            }
            Err(stop) => Beat::Refused(stop.message),
        };
        match beat {
            Beat::Taken => self.report(Condition::Heartbeat, &[]).await,
            Beat::Refused(why) => {
                self.report(Condition::Heartbeat, &[format!("heartbeat: {why}")]).await
            }
            Beat::Unsure(why) => {
                tracing::warn!("the heartbeat did not get through: {why}");
                Ok(())
            }
        }
    }
}

async fn ping(url: url::Url) -> Result<Beat, shared::http::NoReply> {
    let response = shared::http::client()?.get(url).send().await?;
    let status = response.status();
    let body = shared::http::body(response, MAX_REPLY_BYTES).await.unwrap_or_default();
    Ok(match status.as_u16() {
        // Hosted Healthchecks says this with a 200.
        200..300 if body.starts_with(b"OK (not found)") => {
            Beat::Refused("the monitor does not know this URL".to_owned())
        }
        200..300 => Beat::Taken,
        408 | 429 | 500.. => Beat::Unsure(status.to_string()),
        _ => Beat::Refused(status.to_string()),
    })
}
