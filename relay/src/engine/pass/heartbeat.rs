//! The relay's own heartbeat, which tells a monitor that a pass has ended without errors.

use chrono::TimeDelta;
use http::Method;
use http::header::CONTENT_LENGTH;
use relay_core::alerts::Condition;
use shared::http::NoReply;
use shared::secret::ReadSecret;
use url::Url;

use crate::engine::Relay;

/// Enough for any monitor's "OK".
const MAX_REPLY_BYTES: usize = 64 * 1024;
/// A monitor that has never had a ping, as with a mistyped host, will never miss one either.
const UNSURE_LIMIT: TimeDelta = TimeDelta::hours(1);

enum Reply {
    Taken,
    /// It may pass by itself.
    Unsure(String),
    /// The monitor may not know of this relay at all, and so would never miss it.
    Refused(String),
}

impl Relay {
    pub(super) async fn ping_heartbeat(&self) -> anyhow::Result<()> {
        let Some(source) = &self.config.heartbeat else { return Ok(()) };
        let reply = match source.read(&self.config.base) {
            Ok(url) => {
                ping(url).await.unwrap_or_else(|no_reply| Reply::Unsure(no_reply.to_string()))
            }
            Err(stop) => Reply::Refused(stop.message),
        };
        let why = match reply {
            Reply::Taken => return self.report(Condition::Heartbeat, &[]).await,
            Reply::Unsure(why) if !self.is_unsure_for_long().await? => {
                tracing::warn!("the heartbeat did not get through: {why}");
                return Ok(());
            }
            Reply::Unsure(why) | Reply::Refused(why) => why,
        };
        self.report(Condition::Heartbeat, &[format!("heartbeat: {why}")]).await
    }

    async fn is_unsure_for_long(&self) -> anyhow::Result<bool> {
        let mut has_lasted = false;
        self.announce(|state, now| {
            has_lasted =
                state.throttle.has_lasted(&Condition::Heartbeat.topic(), UNSURE_LIMIT, now);
            None
        })
        .await?;
        Ok(has_lasted)
    }
}

/// A Healthchecks check that is set to POST answers `OK` to a GET, and ignores it. A monitor that
/// takes only GET says so.
async fn ping(url: Url) -> Result<Reply, NoReply> {
    match send(Method::POST, url.clone()).await? {
        Reply::Refused(_) => send(Method::GET, url).await,
        reply => Ok(reply),
    }
}

async fn send(method: Method, url: Url) -> Result<Reply, NoReply> {
    let mut request = shared::http::client()?.request(method.clone(), url);
    if method == Method::POST {
        // Some servers refuse a POST that does not give its length.
        request = request.header(CONTENT_LENGTH, 0);
    }
    let response = request.send().await.map_err(shared::http::no_reply)?;
    let status = response.status();
    let body = shared::http::body(response, MAX_REPLY_BYTES).await.unwrap_or_default();
    Ok(match status.as_u16() {
        // Hosted Healthchecks says this with a 200.
        200..300 if body.starts_with(b"OK (not found)") => {
            Reply::Refused("the monitor does not know this URL".to_owned())
        }
        200..300 => Reply::Taken,
        408 | 429 | 500 | 502.. => Reply::Unsure(status.to_string()),
        _ => Reply::Refused(status.to_string()),
    })
}
