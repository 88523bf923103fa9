//! Checking the whole path, from the timer to the runner.
