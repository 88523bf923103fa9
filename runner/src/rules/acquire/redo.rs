//! A redo opens tasks of a slot that has succeeded. From then on it is a recovery like any other: if
//! it fails, the record shows what is left, and `target = failed` finishes it.

use shared::batch::Redo;
use shared::record::{Entry, EntryState, Redone, TaskRow, TaskState};

use super::{ClaimResult, Decision, duplicate, not_found, refused};

impl Decision<'_> {
    /// The re-run button replays the form, but nobody has confirmed anything anew.
    fn redo(&self) -> Option<Redo> {
        Redo::parse(self.request.target.as_deref()?).filter(|_| !self.run.is_rerun())
    }

    /// `entry` as this run is to take it up.
    pub(super) fn reopen(&self, entry: &Entry) -> Result<Entry, ClaimResult> {
        let mut entry = entry.clone();
        let Some(redo) = self.redo() else { return Ok(entry) };
        let Entry { slot, holder, state, .. } = &entry;
        if self.batch.is_steps {
            let message = "`target`: a redo needs `runner run` and tasks; name the steps instead";
            return Err(refused("target_blocked", message.to_owned()));
        } else if entry.redone.as_ref().is_some_and(|last| last.redo == redo) {
            return Err(duplicate(&entry));
        } else if redo.of_run != holder.run_id().unwrap_or_default() {
            let run = redo.of_run;
            return Err(not_found(&format!(
                "this is a redo of run {run}, but {slot} was last run by {holder}; look again"
            )));
        } else if *state != EntryState::Succeeded {
            let message = format!("`target`: {slot} is {state}; recover it before a redo");
            return Err(refused("target_blocked", message));
        }
        if std::mem::take(&mut entry.trimmed) {
            for task in self.batch.tasks.iter() {
                entry.tasks.entry(task.name.clone()).or_insert(TaskState::Succeeded.into());
            }
        }
        for task in entry.redone_tasks(&redo, &self.batch.tasks) {
            let row = entry.tasks.entry(task.name.clone()).or_insert(TaskState::Skipped.into());
            let keeps_window = row.keeps_window || (task.incremental && row.state.is_done());
            *row = TaskRow { state: TaskState::Skipped, since: row.since, keeps_window };
        }
        Ok(Entry { redone: Some(Redone::new(redo, self.now, entry.redone.as_ref())), ..entry })
    }
}
