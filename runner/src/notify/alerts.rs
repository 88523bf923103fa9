//! What the runner's alerts say.

use shared::alert::{Alert, AlertKind};
use shared::batch::Batch;
use shared::record::{Entry, EntryState, Environment, Failure, Record, TaskState};
use shared::text;
use shared::text::Text;
use shared::time::Timestamp;

use super::next_step;
use crate::heartbeat::Beat;
use crate::rules::{Claim, telling};

/// A batch, as alerts name it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) batch: &'a Batch,
    pub(crate) environment: Environment,
}

fn label(batch: &str, environment: Environment) -> String {
    match environment {
        Environment::Prod => batch.to_owned(),
        Environment::Dev => format!("{batch} (dev)"),
    }
}

fn blank(kind: AlertKind, batch: &str, environment: Environment) -> Alert {
    let topic = match environment {
        Environment::Prod => format!("runner/{batch}"),
        Environment::Dev => format!("runner/{batch}/dev"),
    };
    Alert { kind, topic, ..Alert::default() }
}

/// An alert that no channel takes goes to the job's log, so it must hold no workflow command.
pub(super) fn inert(alert: &Alert) -> Alert {
    let Text { en, ja } = &alert.detail;
    let detail = Text { en: crate::actions::inert(en), ja: crate::actions::inert(ja) };
    Alert { detail, ..alert.clone() }
}

impl Subject<'_> {
    /// An alert about `entry`, with the batch's name and the slot's local time.
    fn about(self, kind: AlertKind, entry: &Entry) -> (Alert, String, String) {
        let alert = Alert {
            slots: vec![entry.slot.to_string()],
            link: entry.holder.run_url.clone(),
            ..blank(kind, &self.batch.name, self.environment)
        };
        (alert, label(&self.batch.name, self.environment), self.batch.zone.show(entry.slot.at))
    }

    pub(crate) fn failed(self, claim: &Claim) -> Alert {
        let entry = claim.entry();
        let cancelled = entry.state == EntryState::Cancelled;
        let (alert, name, when) = self
            .about(if cancelled { AlertKind::RunCancelled } else { AlertKind::RunFailed }, entry);
        let summary = if cancelled {
            text!("{name} was cancelled for {when}", "{name} の {when} 分がキャンセルされました")
        } else {
            text!("{name} failed for {when}", "{name} の {when} 分が失敗しました")
        };
        let named = entry.holder.target.as_deref();
        let is_needed = |name| self.batch.tasks.iter().any(|task| task.needs.contains(name));
        let tasks = self.batch.tasks.iter();
        let tasks =
            tasks.filter(|it| !it.optional || named == Some(&it.name) || is_needed(&it.name));
        let lines = tasks.filter_map(|task| {
            task_line(&task.name, entry.task(&task.name)?, claim.failure(&task.name))
        });
        let detail = Text::join(&lines.collect::<Vec<_>>(), "\n");
        Alert { summary, detail, hint: next_step::after_failure(entry, self.environment), ..alert }
    }

    pub(crate) fn abandoned(self, entry: &Entry) -> Alert {
        let (alert, name, when) = self.about(AlertKind::RunAbandoned, entry);
        let lines = entry.tasks.iter().filter_map(|(name, row)| task_line(name, row.state, None));
        Alert {
            topic: format!("{}/{}", alert.topic, entry.slot),
            summary: text!(
                "{name} never finished for {when}",
                "{name} の {when} 分は終了を記録しないまま途絶えました"
            ),
            detail: Text::join(&lines.collect::<Vec<_>>(), "\n"),
            hint: next_step::after_failure(entry, self.environment),
            ..alert
        }
    }

    pub(crate) fn unrecorded(self, entry: &Entry, record: Option<&Record>, why: &str) -> Alert {
        let (alert, name, when) = self.about(AlertKind::RecordFailed, entry);
        let rows = entry.tasks.iter().map(|(name, row)| state_line(name, row.state));
        Alert {
            summary: text!(
                "{name} ran for {when}, but the record does not show how it ended",
                "{name} の {when} 分を実行しましたが、結果を記録できませんでした"
            ),
            detail: Text::join(&Vec::from_iter([Text::of_note(why)].into_iter().chain(rows)), "\n"),
            hint: next_step::after_unrecorded(self.batch, entry, record, self.environment),
            ..alert
        }
    }

    /// From `finish`, which cannot find the claim and so does not know the slot.
    pub(crate) fn steps_unrecorded(self, state: TaskState, why: &str) -> Alert {
        let name = label(&self.batch.name, self.environment);
        Alert {
            summary: text!(
                "{name} ran, but the record does not show how it ended",
                "{name} を実行しましたが、結果を記録できませんでした"
            ),
            detail: Text::join([&Text::of_note(why), &state_line("steps", state)], "\n"),
            hint: match state {
                TaskState::Succeeded => next_step::all_done(),
                _ => next_step::after_unrecorded_steps(self.environment),
            },
            ..blank(AlertKind::RecordFailed, &self.batch.name, self.environment)
        }
    }

    pub(crate) fn recovered(self, entry: &Entry) -> Alert {
        let (alert, name, when) = self.about(AlertKind::RunRecovered, entry);
        let summary = text!("{name} succeeded for {when}", "{name} の {when} 分が成功しました");
        Alert { summary, resolved: true, ..alert }
    }

    /// Adds the other slots that are not done, whose own alerts may have been held back.
    pub(crate) fn with_unfinished(self, mut alert: Alert, entries: &[&Entry]) -> Alert {
        let others: Vec<&Entry> = entries
            .iter()
            .copied()
            .filter(|it| !alert.slots.contains(&it.slot.to_string()))
            .collect();
        let Some(first) = others.first() else { return alert };
        let ids: Vec<String> = others.iter().map(|entry| entry.slot.to_string()).collect();
        let list = ids.join(", ");
        let line = text!("Still not done: {list}", "未完了のスロット: {list}");
        alert.detail = Text::join([&alert.detail, &line], "\n");
        alert.slots.splice(..0, ids);
        if alert.resolved {
            alert.hint = next_step::after_failure(first, self.environment);
        }
        alert
    }

    pub(crate) fn overdue(
        self,
        record: Option<&Record>,
        deadline: Option<Timestamp>,
        now: Timestamp,
    ) -> Alert {
        let (name, zone) = (label(&self.batch.name, self.environment), &self.batch.zone);
        let last = record.and_then(|it| it.last_success.as_ref()).zip(deadline);
        let (kind, summary, detail) = match last {
            Some((last, deadline)) => {
                let (deadline, finished) = (zone.show(deadline), zone.show(last.finished_at));
                let summary = text!(
                    "{name} is overdue since {deadline}",
                    "{name} が期限 {deadline} を過ぎても成功していません"
                );
                let detail = text!("Last success: {finished}.", "最後の成功: {finished}");
                (AlertKind::Overdue, summary, detail)
            }
            None => {
                let summary =
                    text!("{name} has no success on record", "{name} には成功の記録がありません");
                let detail = text!(
                    "It has never succeeded, its record was deleted, or the token cannot see it.",
                    "一度も成功していないか、記録が削除されたか、トークンで記録を読めません。"
                );
                (AlertKind::NoSuccess, summary, detail)
            }
        };
        let link = record.and_then(|record| record.claims.last()?.holder.run_url.clone());
        let alert = Alert { summary, link, ..blank(kind, &self.batch.name, self.environment) };
        let Some(entry) = record.and_then(|it| telling::explaining_failure(it, self.batch, now))
        else {
            let look = text!(
                "See `runner history`. If no run started, check the relay and the workflow.",
                "`runner history` を確認してください。実行がなければ relay とワークフローを点検してください。"
            );
            let hint = Text::join([&look, &next_step::run_latest(self.environment)], " ");
            return Alert { detail, hint, ..alert };
        };
        let tasks = entry.tasks.iter().filter_map(|(name, row)| task_line(name, row.state, None));
        Alert {
            detail: Text::join(&[detail].into_iter().chain(tasks).collect::<Vec<_>>(), "\n"),
            hint: next_step::after_failure(entry, self.environment),
            heard: entry.holder.heard.clone(),
            ..alert
        }
    }

    pub(crate) fn unreadable(self, why: &str) -> Alert {
        let name = label(&self.batch.name, self.environment);
        Alert {
            summary: text!("The record of {name} cannot be read", "{name} の記録を読めません"),
            detail: Text::of_note(why),
            hint: text!(
                "Until this is fixed, nobody is watching the batch.",
                "直るまで、このバッチは監視されません。"
            ),
            ..blank(AlertKind::RecordUnreadable, &self.batch.name, self.environment)
        }
    }
}

/// A real run that ended before its first task.
pub(crate) fn not_run(
    kind: AlertKind,
    batch: &str,
    environment: Environment,
    why: &str,
    step: &Text,
) -> Alert {
    let name = label(batch, environment);
    let lead = text!("No task was started.", "タスクは開始されていません。");
    Alert {
        summary: text!("{name} did not run", "{name} は実行されませんでした"),
        detail: Text::of_note(why),
        hint: Text::join([&lead, step], " "),
        ..blank(kind, batch, environment)
    }
}

pub(super) fn heartbeat_failed(beat: &Beat<'_>, why: &str) -> Alert {
    let name = label(beat.batch, beat.environment);
    let alert = blank(AlertKind::HeartbeatFailed, beat.batch, beat.environment);
    Alert {
        topic: format!("{}/heartbeat", alert.topic),
        summary: text!(
            "A heartbeat of {name} could not be written",
            "{name} のハートビートを書き込めませんでした"
        ),
        detail: Text::of_note(why),
        hint: text!(
            "The run itself is recorded; do not repeat it for this. Check the heartbeat's settings.",
            "実行結果は記録済みなので、再実行は不要です。ハートビートの設定を確認してください。"
        ),
        slots: vec![beat.entry.slot.to_string()],
        link: beat.entry.holder.run_url.clone(),
        ..alert
    }
}

/// Output is set off line by line, so that none of it can pass for the alert's own words.
pub(crate) fn with_output(line: Text, failure: Option<&Failure>) -> Text {
    let output = failure.iter().flat_map(|it| &it.output).flat_map(|output| output.lines());
    let quoted: Vec<String> = output.map(|line| format!("  | {line}")).collect();
    Text::join([&line, &Text::verbatim(quoted.join("\n"))], "\n")
}

fn state_line(name: &str, state: TaskState) -> Text {
    Text::join([&Text::verbatim(name), &Text::of_note(&state.to_string())], ": ")
}

fn task_line(name: &str, state: TaskState, failure: Option<&Failure>) -> Option<Text> {
    let why = failure.map(|failure| Text::of_note(&failure.reason));
    let why = why.map(|why| text!(" ({why})", "（{why}）", why = why)).unwrap_or_default();
    let line = match state {
        TaskState::Failed | TaskState::TimedOut => Text::join([&state_line(name, state), &why], ""),
        TaskState::Interrupted | TaskState::Running => {
            Text::join([&state_line(name, TaskState::Interrupted), &why], "")
        }
        TaskState::Skipped => state_line(name, state),
        TaskState::Succeeded | TaskState::Empty | TaskState::NotDue | TaskState::Covered => {
            return None;
        }
    };
    Some(with_output(line, failure))
}
