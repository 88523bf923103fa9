//! The real `relay` against the stand-in for GitHub.

mod answers;
mod app_tokens;
mod by_hand;
mod chain;
mod commands;
mod credentials;
mod daemon;
mod due;
mod follow;
mod globs;
mod hints;
mod ledger;
mod limits;
mod losses;
mod many_jobs;
mod one_message;
mod outbox;
mod repair;
mod schedules;
mod shared_calendar;
mod skip;
mod unread;
mod verdict;
mod with_runner;
mod wording;
mod world;
