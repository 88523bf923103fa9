//! The words of every alert, in English and Japanese, with times in the job's zone.

mod chain;
mod dispatch;
mod fold;
mod next_step;
mod outage;
mod relay;
mod repair;
mod run;
mod slot_list;
mod slots;
mod source;

pub(crate) use chain::{gave_way, left_blocked, never_run, wait_ran_out, with_downstream};
pub use dispatch::likely_cause;
pub(crate) use dispatch::{Next, dispatch_failed, dispatch_recovered, gave_up};
pub use fold::fold;
pub(crate) use fold::with_repeats;
pub use next_step::{next_step, next_step_or_ack, step_for_needs};
pub use outage::{MANY_JOBS, Outages};
pub(crate) use relay::job_removed;
pub use relay::{Condition, ledger_lost, relay_failed, relay_recovered};
pub(crate) use repair::repair_failed;
pub(crate) use run::{
    polls_failed, polls_recovered, run_by_another, run_recovered, run_trouble, skip_ignored,
};
pub(crate) use slot_list::SlotList;
pub(crate) use slots::{
    clock_recovered, left_behind, mark_ahead, missed, moved, schedule_unknown, skip_undone,
    uncovered,
};
pub use source::SourceTrouble;
pub(crate) use source::{removed_because, taken_for_renamed};

use model::alert::{Alert, AlertKind};
use model::text;
use model::text::Text;

use crate::job::Job;
use crate::slot::SlotRow;

/// The parts of a job that fail and recover apart from each other.
#[derive(Clone, Copy, Debug)]
pub enum About {
    Dispatch,
    Run,
    /// Whether polls get through.
    Polls,
    Clock,
    /// Slots that were not sent. Nothing recovers them but a person.
    Unsent,
    /// Slots that ran although they were skipped, or whose skip was undone.
    Skip,
}

impl About {
    pub fn topic(self, job: &Job) -> String {
        format!("relay/{}{}", job.name, self.suffix())
    }

    /// The job and the suffix, if the topic is a job's.
    fn split(topic: &str) -> Option<(&str, &str)> {
        let rest = topic.strip_prefix("relay/")?;
        Some(rest.split_at(rest.find('/').unwrap_or(rest.len())))
    }

    /// Whether a recovery ends the troubles of the topics with this suffix.
    fn recovers(suffix: &str) -> bool {
        [Self::Dispatch, Self::Run, Self::Polls, Self::Clock].iter().any(|it| it.suffix() == suffix)
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Dispatch => "",
            Self::Run => "/run",
            Self::Polls => "/follow",
            Self::Clock => "/clock",
            Self::Unsent => "/unsent",
            Self::Skip => "/skip",
        }
    }
}

/// An alert about a job, which its summary then begins with.
fn about_job(job: &Job, about: About, kind: AlertKind, summary: Text) -> Alert {
    Alert {
        kind,
        topic: about.topic(job),
        resolved: kind == AlertKind::Recovered,
        summary: Text::join([&Text::verbatim(&job.name), &summary], ": "),
        detail: Text::verbatim(job.description.as_deref().unwrap_or_default()),
        link: Some(job.runs_page()),
        ..Alert::default()
    }
}

/// An alert about one slot, whose detail begins with which that is.
fn about_slot(
    job: &Job,
    row: &SlotRow,
    about: About,
    kind: AlertKind,
    summary: Text,
    detail: &[&Text],
) -> Alert {
    let (slot, due, repo) = (&row.slot, job.zone().show(row.slot.at), &job.repo);
    let which = text!(
        "Slot {slot}, due {due}, in {repo}.",
        "スロット {slot}（予定 {due}、リポジトリ {repo}）。"
    );
    let alert = about_job(job, about, kind, summary);
    Alert {
        detail: Text::join([&alert.detail, &which].into_iter().chain(detail.iter().copied()), "\n"),
        slots: vec![slot.to_string()],
        link: row.run().url.clone().or(alert.link),
        ..alert
    }
}
