//! A plan, and why there is none, in English and Japanese.

use model::record::{STEPS, TaskState};
use model::slot::Slot;
use model::text;
use model::text::{Text, sanitize, suggest};

use super::call::Form;
use super::plan::{Method, Obstacle, Plan, PlannedTask};
use crate::alerts::step_for_needs;
use crate::job::Job;

impl Plan {
    /// What will run, a sentence a line.
    pub fn describe(&self) -> Text {
        let tasks = self.tasks.iter().filter(|task| task.name != STEPS);
        let names = |test: fn(Option<TaskState>) -> bool| {
            list(tasks.clone().filter(|task| test(task.state)).map(|task| &task.name))
        };
        let all = names(|_| true);
        let how = match self.method {
            Method::Send => text!(
                "No run is known to have begun this slot, so it is sent, and the whole batch runs.",
                "このスロットを開始した実行は見つからないため、送信してバッチ全体を実行します。"
            ),
            Method::Form if all.is_empty() => text!(
                "The workflow runs again from its first step, with mode = recovery.",
                "ワークフローを mode = recovery で最初のステップから再実行します。"
            ),
            Method::Form => text!("This runs {all}.", "{all} を実行します。"),
            Method::Rerun if all.is_empty() => text!(
                "The run's failed jobs run again from their first step, and then the jobs that need them. Jobs that succeeded do not.",
                "失敗したジョブを最初のステップから再実行し、後続のジョブも実行します。成功したジョブは繰り返しません。"
            ),
            Method::Rerun => text!(
                "The run is re-run, on the commit that it had, for {all}.",
                "同じコミットで実行をやり直し、{all} を実行します。"
            ),
        };
        let (done, doubted, left) = (
            names(|state| state.is_some_and(TaskState::is_done)),
            names(|state| state.is_some_and(TaskState::is_in_doubt)),
            list(&self.passed_over),
        );
        let was_stopped = |task: &PlannedTask| {
            task.name == STEPS && task.state.is_some_and(TaskState::is_in_doubt)
        };
        let notes = [
            (!done.is_empty()).then(|| {
                text!(
                    "{done} has succeeded, and runs a second time.",
                    "{done} は成功済みですが、もう一度実行されます。"
                )
            }),
            (!doubted.is_empty()).then(|| {
                text!(
                    "{doubted} was stopped midway: first see what it has written.",
                    "{doubted} は途中で停止しています。先に書き込み済みの内容を確認してください。"
                )
            }),
            self.tasks.iter().any(was_stopped).then(|| {
                text!(
                    "The run was stopped midway: first see what it has written.",
                    "実行は途中で停止しています。先に書き込み済みの内容を確認してください。"
                )
            }),
            (!left.is_empty()).then(|| {
                text!(
                    "{left} was stopped midway, and a re-run repeats it only if it is idempotent. If not, recover once more afterwards.",
                    "{left} は途中で停止しており、idempotent でなければ繰り返されません。その場合は、終了後にもう一度 recover してください。"
                )
            }),
        ];
        Text::join([&how].into_iter().chain(notes.iter().flatten()), "\n")
    }
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("`{}`", sanitize(name)))).join(", ")
}

impl Obstacle {
    /// Whether the same command may work in a while.
    pub fn is_passing(&self) -> bool {
        use Obstacle::*;
        matches!(self, UnderWay { .. } | Requested { .. } | OtherSlot { .. } | StaleRecord)
    }

    /// The cause, and what to do.
    pub fn describe(&self, job: &Job, slot: &Slot) -> Text {
        let (name, show) = (&job.name, |at| job.zone().show(at));
        match self {
            Self::Succeeded => text!(
                "It has succeeded, so there is nothing to recover.",
                "成功済みのため、復旧するものはありません。"
            ),
            Self::UnderWay { url } => {
                let url = url.clone().unwrap_or_else(|| job.runs_page());
                text!(
                    "It is under way: {url}\nWait for its end. If it is stuck: relay cancel {name} {slot}",
                    "実行中です: {url}\n終了を待ってください。止まっている場合: relay cancel {name} {slot}"
                )
            }
            Self::Requested { at, is_answered: true } => {
                let at = show(*at);
                text!(
                    "A repair is under way since {at}. Wait for its end: relay show {name} {slot}",
                    "{at} に開始した修復が進行中です。終了を待ってください: relay show {name} {slot}"
                )
            }
            Self::Requested { at, is_answered: false } => {
                let limit = job.follow.clone().unwrap_or_default().start_within.0;
                let (until, at) = (show(*at + limit), show(*at));
                text!(
                    "GitHub may have taken the request of {at}, so it is not sent again. If nothing has started by {until}, try again.",
                    "{at} の要求を GitHub が受理した可能性があるため、再送しません。{until} までに始まらなければ、やり直してください。"
                )
            }
            Self::OtherSlot { slot } => {
                let at = model::time::iso(slot.at);
                text!(
                    "{slot} is under way, and the runner takes one slot at a time. Wait for its end: relay show {name} {at}",
                    "{slot} が実行中です。runner は一度に 1 スロットしか実行しません。終了を待ってください: relay show {name} {at}"
                )
            }
            Self::StaleRecord => text!(
                "GitHub gave an outdated copy of the record. Try again in a minute.",
                "GitHub が古いレコードを返しました。1 分後にやり直してください。"
            ),
            Self::CouldRunTwice => text!(
                "It may have run, and no claim would stop a second run. Look for its run. To send it all the same: relay send {name} --real --slot {slot} --again --yes",
                "実行済みの可能性があり、二重実行を防ぐクレームがありません。実行履歴を確認してください。それでも送信する場合: relay send {name} --real --slot {slot} --again --yes"
            ),
            Self::Skipped => text!(
                "It is skipped. If it is to run after all, first: relay skip {name} {slot} --undo",
                "スキップ済みです。実行する場合は、先に: relay skip {name} {slot} --undo"
            ),
            Self::Blocked { needs } => {
                let slot = job.slot_argument(slot.at);
                let what = text!(
                    "It needs {needs}.\nTo send it without that: relay recover {name} {slot} --force",
                    "先行スロットが未完了です: {needs}\n待たずに送信する場合: relay recover {name} {slot} --force",
                    needs = needs.describe()
                );
                Text::join([&what, &step_for_needs(needs)], "\n")
            }
            Self::Displaced => text!(
                "Other work has its claim, so the runner would turn it away. Give this job a batch of its own: relay doctor {name}",
                "別の処理がクレーム済みのため、実行されません。このジョブ専用のバッチを作ってください: relay doctor {name}"
            ),
            Self::TooOld => text!(
                "It is older than the claims that the record keeps, so it may have run. If it has not, press Run workflow for each task, with mode = recovery and its name as target.",
                "レコードが保持するクレームより古いため、実行済みの可能性があります。未実行なら、タスクごとに mode = recovery、target にタスク名を指定して Run workflow を実行してください。"
            ),
            Self::NoClaim => text!(
                "No claim of it is known, so no single task can be run. Leave out --task, or give the job `follow.batch`.",
                "クレームが見つからないため、タスクを個別に実行できません。--task を外すか、ジョブに `follow.batch` を設定してください。"
            ),
            Self::UnknownTask { name, known } => {
                let fix = sanitize(&suggest(name, known.iter().map(String::as_str)));
                let (name, known) = (sanitize(name), list(known));
                text!(
                    "It has no task `{name}`; {fix}",
                    "タスク `{name}` はありません。{known} から選んでください。"
                )
            }
            Self::NeedsTask { name: need } => text!(
                "That task needs `{need}`, which is not done. To run both: relay recover {name} {slot}",
                "そのタスクに必要な `{need}` が未完了です。両方を実行する場合: relay recover {name} {slot}",
                need = Text::verbatim(sanitize(need))
            ),
            Self::NoForm => {
                let fields = Form::NEEDED.join(", ");
                text!(
                    "This needs the workflow's form. Give it `workflow_dispatch` with the inputs {fields}, as `runner init` writes them.",
                    "ワークフローのフォームが必要です。`runner init` が書くとおり、`workflow_dispatch` に入力 {fields} を追加してください。"
                )
            }
            Self::NoRun => text!(
                "GitHub has no failed run of it to re-run: the run is deleted, over 30 days old, or green. Finish the work by hand, then: relay ack {name} {slot}",
                "再実行できる失敗した実行がありません（削除済み、30 日超過、または成功扱い）。手作業で完了させてから: relay ack {name} {slot}"
            ),
            Self::ClaimHeld { until } => {
                let until = show(*until);
                text!(
                    "Its run died, and its claim stands until {until}. Wait until then, or recover the whole slot: relay recover {name} {slot}",
                    "実行は停止しましたが、クレームは {until} まで有効です。それまで待つか、スロット全体を復旧してください: relay recover {name} {slot}"
                )
            }
        }
    }
}
