//! Faults, as switches on a server.

use std::time::Duration;

use shared::time::Timestamp;

use super::{Request, Response};

/// It strikes every request until the server is healed, unless `on`, `after` or `times` narrow it.
#[derive(Clone, Debug)]
#[must_use = "give it to `Server::fail`"]
pub struct Fault {
    effect: Effect,
    method: String,
    path: String,
    spare: usize,
    times: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Effect {
    Refuse(Response),
    AcceptThen(Response),
    LoseReply,
    Drop,
    Slow(Duration),
    Hang,
    Stall,
    Stale,
}

impl Fault {
    fn new(effect: Effect) -> Self {
        Self { effect, method: "*".into(), path: String::new(), spare: 0, times: usize::MAX }
    }

    /// Does nothing, and answers `status` with GitHub's usual message.
    pub fn status(status: u16) -> Self {
        Self::reply(usual(status))
    }

    /// Does nothing, and gives this answer.
    pub fn reply(response: Response) -> Self {
        Self::new(Effect::Refuse(response))
    }

    /// Acts on the request, then answers `status` all the same.
    pub fn accepted_then(status: u16) -> Self {
        Self::new(Effect::AcceptThen(usual(status)))
    }

    /// Acts on the request, then drops the connection.
    pub fn reply_lost() -> Self {
        Self::new(Effect::LoseReply)
    }

    /// Drops the connection without acting.
    pub fn dropped() -> Self {
        Self::new(Effect::Drop)
    }

    /// Acts at once, and answers after `delay`.
    pub fn slow(delay: Duration) -> Self {
        Self::new(Effect::Slow(delay))
    }

    /// Acts at once, and answers when the server is healed.
    pub fn hang() -> Self {
        Self::new(Effect::Hang)
    }

    /// Neither acts nor answers until the server is healed.
    pub fn stall() -> Self {
        Self::new(Effect::Stall)
    }

    /// A file or ref is read as it was before its last change; a list lacks its newest run or Issue.
    pub fn stale_read() -> Self {
        Self::new(Effect::Stale).on("GET", "")
    }

    /// The 409 for a write that met another file's commit.
    pub fn branch_moved() -> Self {
        let message = format!("is at {} but expected {}", "1".repeat(40), "2".repeat(40));
        Self::reply(Response::error(409, message)).on("PUT", "/contents/")
    }

    /// A secondary rate limit.
    pub fn rate_limit(retry_after_seconds: u64) -> Self {
        let refusal = Response::error(403, "You have exceeded a secondary rate limit.");
        Self::reply(refusal.header("retry-after", retry_after_seconds))
    }

    /// The primary rate limit.
    pub fn rate_limit_until(reset: Timestamp) -> Self {
        let refusal = Response::error(403, "API rate limit exceeded");
        Self::reply(
            refusal
                .header("x-ratelimit-remaining", 0)
                .header("x-ratelimit-reset", reset.timestamp()),
        )
    }

    /// Only requests with this method (`*` for any) whose path holds `part`.
    pub fn on(self, method: &str, part: &str) -> Self {
        Self { method: method.to_owned(), path: part.to_owned(), ..self }
    }

    /// Lets this many matching requests pass first.
    pub fn after(self, spare: usize) -> Self {
        Self { spare, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn once(self) -> Self {
        self.times(1)
    }

    pub(super) fn strike(&mut self, request: &Request) -> Option<Effect> {
        if self.times == 0 || !request.is(&self.method, &self.path) {
            return None;
        }
        if self.spare > 0 {
            self.spare -= 1;
            return None;
        }
        self.times -= 1;
        Some(self.effect.clone())
    }
}

fn usual(status: u16) -> Response {
    let message = match status {
        204 | 304 => return Response::new(status),
        401 => "Bad credentials",
        403 => "Resource not accessible by personal access token",
        422 => "Validation Failed",
        500.. => "Server Error",
        _ => http::StatusCode::from_u16(status).unwrap().canonical_reason().unwrap_or("Unknown"),
    };
    Response::error(status, message)
}
