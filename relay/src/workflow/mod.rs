//! What a workflow file listens for and does.
