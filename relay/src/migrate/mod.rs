//! The cutover from `schedule` to the relay, as edits of a workflow file.
