//! How many requests each token has made in its current minute.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(super) struct Rate {
    limit: NonZeroU32,
    /// By token. Callers without one share `None`, so they can use up nobody's allowance, and the
    /// map is no larger than the list of tokens.
    windows: HashMap<Option<i64>, (Instant, u32)>,
}

impl Rate {
    pub(super) fn new(limit: NonZeroU32) -> Self {
        Self { limit, windows: HashMap::new() }
    }

    /// Counts a request, or says how long it must wait.
    pub(super) fn admit(&mut self, token: Option<i64>, now: Instant) -> Result<(), Duration> {
        let (start, count) = self.windows.entry(token).or_insert((now, 0));
        if now >= *start + WINDOW {
            (*start, *count) = (now, 0);
        }
        if *count == self.limit.get() {
            return Err(*start + WINDOW - now);
        }
        *count += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_token_has_an_allowance_that_comes_back() {
        let (mut rate, start) = (Rate::new(NonZeroU32::new(2).unwrap()), Instant::now());
        let mut admit = |token, second| rate.admit(token, start + Duration::from_secs(second));
        assert_eq!([admit(Some(1), 0), admit(Some(1), 10)], [Ok(()), Ok(())]);
        assert_eq!(admit(Some(1), 15), Err(Duration::from_secs(45)));
        assert_eq!([admit(Some(2), 15), admit(None, 15), admit(Some(1), 60)], [Ok(()); 3]);
    }
}
