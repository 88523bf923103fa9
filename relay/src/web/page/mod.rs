//! The pages. All is worked out here, so that the templates only lay out text, which they escape.

mod act;
mod card;
mod chain;
mod confirm;
mod frame;
mod history;
mod job;
mod locale;
mod markup;
mod message;
mod month;
mod overview;
mod pager;
mod plot;
mod problem;
mod slot;
mod timeline;
mod tone;
mod waits;

pub(super) use self::act::Act;
pub(super) use self::confirm::{Confirmation, Dates};
pub(super) use self::frame::{Frame, Notice};
pub(super) use self::history::{HistoryFilter, history};
pub(super) use self::job::job;
pub(super) use self::markup::{ICON, SCRIPT, STYLE, job_path, slot_path};
pub(super) use self::message::{message, sign_in};
pub(super) use self::overview::{JobFilter, overview, problems};
pub(super) use self::slot::slot;
