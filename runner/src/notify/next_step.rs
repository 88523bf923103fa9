//! What a person should do. Alerts, Issues and the job's summary give the same advice.

use chrono::TimeDelta;
use shared::batch::Batch;
use shared::record::{Entry, EntryState, Environment, Record};
use shared::text;
use shared::text::Text;
use shared::time::Timestamp;
use shared::verdict::{recovery_form, task_recovery_form};

use crate::rules::{Request, Run};

/// After a run that failed, was cancelled or died.
pub(crate) fn after_failure(entry: &Entry, environment: Environment) -> Text {
    if entry.jobs.is_some() {
        return rerun_failed_jobs();
    }
    let form = form_for(entry, environment);
    let cut_off = names(entry.tasks.iter().filter(|(_, row)| row.state.is_in_doubt()));
    if !cut_off.is_empty() {
        text!(
            "Check what {cut_off} wrote before being cut off. Then press Run workflow with {form}.",
            "途中で止まった {cut_off} が書き込んだ内容を確認してから、Run workflow を {form} で実行してください。"
        )
    } else if entry.state == EntryState::Failed && entry.holder.run_id.is_some() {
        text!(
            "Check what the failed task wrote, and fix the cause. Re-run the job: only the tasks that failed or were skipped repeat. To run fixed code, press Run workflow with {form}.",
            "失敗したタスクが書き込んだ内容を確認し、原因を直してください。ジョブを再実行すると、失敗・スキップしたタスクだけが繰り返されます。修正後のコードで実行するには、Run workflow を {form} で実行してください。"
        )
    } else {
        text!(
            "To run what is not done, press Run workflow with {form}.",
            "未完了のタスクを実行するには、Run workflow を {form} で実行してください。"
        )
    }
}

/// Adds the relay's command. A channel that hears of a failure from the runner gets no alert of
/// it from the relay.
pub(crate) fn or_at_relay(step: &Text, request: &Request) -> Text {
    let Some(slot) = &request.from_relay else { return step.clone() };
    let (job, at) = (&slot.job, shared::time::iso(slot.at));
    let command = text!(
        "Or, at a relay that follows this batch: relay recover {job} {at}",
        "このバッチを追跡している relay から復旧する場合: relay recover {job} {at}"
    );
    Text::join([step, &command], "\n")
}

/// For a guarded workflow, whose manual form is not the runner's.
pub(crate) fn rerun_failed_jobs() -> Text {
    text!(
        "Check what any job that was cut off wrote. Then press \"Re-run failed jobs\" on the run, or use `relay recover`. Do not press \"Re-run all jobs\".",
        "途中で止まったジョブがあれば、書き込んだ内容を確認してください。その後、実行ページの \"Re-run failed jobs\" を押すか、`relay recover` を使います。\"Re-run all jobs\" は押さないでください。"
    )
}

/// The tasks of a slot that the record had forgotten can only be run by name.
fn form_for(entry: &Entry, environment: Environment) -> String {
    match entry.holder.target.as_deref().filter(|_| entry.revived) {
        Some(task) => task_recovery_form(task, &entry.slot, environment),
        None => recovery_form(&entry.slot, environment),
    }
}

/// After a run that ended as `entry` says, while `record` still shows it under way.
pub(super) fn after_unrecorded(
    batch: &Batch,
    entry: &Entry,
    record: Option<&Record>,
    environment: Environment,
) -> Text {
    if entry.jobs.is_some() {
        return rerun_failed_jobs();
    }
    let is_done = |entry: &Entry, name: &str| entry.task(name).is_some_and(|it| it.is_done());
    let left = batch.tasks.iter().find(|task| !is_done(entry, &task.name));
    let Some(left) = left.filter(|_| entry.state != EntryState::Succeeded) else {
        return all_done();
    };
    let stored = record.and_then(|it| it.claims.iter().find(|it| it.slot == entry.slot));
    let unrecorded = names(entry.tasks.iter().filter(|(name, _)| {
        is_done(entry, name) && !stored.is_some_and(|stored| is_done(stored, name))
    }));
    let expires = not_before(batch, entry.holder.expires_at);
    if unrecorded.is_empty() {
        let form = form_for(entry, environment);
        return text!(
            "Check what the tasks wrote. The claim stands until {expires}; after that, press Run workflow with {form}.",
            "タスクが書き込んだ内容を確認してください。クレームは {expires} まで有効です。その後に Run workflow を {form} で実行してください。"
        );
    }
    let form = task_recovery_form(&left.name, &entry.slot, environment);
    text!(
        "Recovering `failed` could repeat {unrecorded}, so name each task that is not done. The claim stands until {expires}; after that, press Run workflow with {form}.",
        "`failed` を指定すると {unrecorded} が繰り返されるおそれがあるため、未完了のタスクを 1 つずつ指定してください。クレームは {expires} まで有効です。その後に Run workflow を {form} で実行してください。"
    )
}

pub(super) fn all_done() -> Text {
    text!(
        "The work is done. Do not re-run or recover it, whatever the record shows.",
        "処理は完了しています。記録の表示にかかわらず、再実行やリカバリはしないでください。"
    )
}

/// After steps that failed, where `finish` could not learn their slot.
pub(super) fn after_unrecorded_steps(environment: Environment) -> Text {
    text!(
        "Check what the steps wrote. The claim stands for the batch's `timeout`; after that, press Run workflow with mode = recovery, target = failed, environment = {environment}, confirm_dml = true. If a later slot has run by then, put this one's date in `slot`.",
        "ステップが書き込んだ内容を確認してください。クレームはバッチの `timeout` の間有効です。その後に Run workflow を mode = recovery, target = failed, environment = {environment}, confirm_dml = true で実行してください。後のスロットが実行済みの場合は、`slot` にこの回の日付を指定します。"
    )
}

/// After a run whose slot is not known, or none at all.
pub(crate) fn run_latest(environment: Environment) -> Text {
    text!(
        "Fix the cause, then press Run workflow with mode = run, environment = {environment}, confirm_dml = true. That runs the latest slot; for an earlier one, put its date in `slot`.",
        "原因を直してから、Run workflow を mode = run, environment = {environment}, confirm_dml = true で実行してください。最新のスロットが実行されます。それ以前の回は `slot` に日付を指定します。"
    )
}

/// After a run that got no claim. If it may have left one behind, that ends at `claim_expires`.
pub(crate) fn start_again(
    batch: &Batch,
    request: &Request,
    run: &Run,
    claim_expires: Option<Timestamp>,
) -> Text {
    if request.covers_jobs {
        return text!(
            "Fix the cause, then use `relay recover`.",
            "原因を直してから、`relay recover` を使ってください。"
        );
    }
    let environment = request.environment;
    let slot = request.wanted.run_slot().map(|it| &it.slot);
    let again = match slot {
        _ if run.is_rerun() || !request.automatic => text!(
            "Fix the cause, then start the run again in the same way.",
            "原因を直してから、同じ方法でもう一度実行してください。"
        ),
        None => run_latest(environment),
        Some(slot) => {
            let defaults = batch.params.defaults();
            let custom = request.params.iter().filter(|(name, it)| defaults.get(*name) != Some(it));
            let params: String = custom.map(|(name, it)| format!("{name} = {it}, ")).collect();
            let form = format!(
                "mode = run, slot = {slot}, {params}environment = {environment}, confirm_dml = true"
            );
            text!(
                "Fix the cause, then press Run workflow with {form}.",
                "原因を直してから、Run workflow を {form} で実行してください。"
            )
        }
    };
    let Some((slot, expires)) = slot.zip(claim_expires) else { return again };
    let (form, expires) = (recovery_form(slot, environment), not_before(batch, expires));
    let otherwise = text!(
        "If that finds the slot taken by this run, wait until {expires}, then press Run workflow with {form}.",
        "この実行がスロットをクレーム済みと表示された場合は、{expires} 以降に Run workflow を {form} で実行してください。"
    );
    Text::join([&again, &otherwise], "\n")
}

/// Times are shown to the minute, and this one must not come out too early.
fn not_before(batch: &Batch, at: Timestamp) -> String {
    batch.zone.show(at + TimeDelta::minutes(1))
}

fn names<'a, T>(tasks: impl Iterator<Item = (&'a String, T)>) -> String {
    tasks.map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
