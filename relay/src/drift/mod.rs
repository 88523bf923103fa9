//! How late GitHub's `schedule` has been.
