//! Alerts about slots that were not sent.

use chrono::TimeDelta;
use model::alert::{Alert, AlertKind};
use model::text;
use model::text::Text;
use model::time::{Span, Timestamp};

use super::next_step::{repair_all, send_all, send_by_hand};
use super::{About, SlotList, about_job, about_slot};
use crate::answer::Failure;
use crate::job::Job;
use crate::slot::SlotRow;

/// `last` is the newest of them; `lead` is how long before one a pass came, if that was close.
pub(crate) fn missed(
    job: &Job,
    slots: &SlotList,
    last: Option<&SlotRow>,
    lead: Option<TimeDelta>,
) -> Alert {
    let summary = match slots.only() {
        Some(_) => text!("a slot was missed", "スロットを逃しました"),
        None => text!("slots were missed", "複数のスロットを逃しました"),
    };
    let minutes = lead.map(|lead| ((lead.num_seconds() + 59) / 60).max(1));
    // `check` takes `early` only under half the time between two slots.
    let is_allowed = |minutes: &i64| TimeDelta::minutes(minutes * 2) < job.schedule.shortest_gap();
    let cause = match lead.map(Span).zip(minutes.filter(is_allowed)) {
        Some((lead, minutes)) => {
            text!(
                "A pass came {lead} before one. If the timer fires ahead, set early = \"{minutes}m\" on the job.",
                "スロットの {lead} 前に起動していました。タイマーが早く動く場合は、ジョブに early = \"{minutes}m\" を設定してください。"
            )
        }
        None => text!(
            "Check that the relay's timer is running: relay doctor",
            "relay のタイマーを確認してください: relay doctor"
        ),
    };
    Alert {
        hint: Text::join([&cause, &send_all(job, slots)], "\n"),
        ..unsent(job, AlertKind::Missed, summary, slots, last)
    }
}

pub(crate) fn uncovered(job: &Job, slots: &SlotList, last: &SlotRow) -> Alert {
    let summary =
        text!("held: the calendar has run out", "保留しました: カレンダーの収録範囲を超えています");
    let fix = text!("Extend the calendar.", "カレンダーを更新してください。");
    Alert {
        hint: Text::join([&fix, &send_all(job, slots)], "\n"),
        ..unsent(job, AlertKind::Held, summary, slots, Some(last))
    }
}

pub(crate) fn skip_undone(job: &Job, slots: &SlotList) -> Alert {
    let summary = text!(
        "a skip was undone for slots that are not done",
        "未完了のスロットのスキップが取り消されました"
    );
    let alert = about_job(job, About::Skip, AlertKind::SkipUndone, summary);
    let which = Text::join([&text!("Not done:", "未完了:"), &slots.describe()], " ");
    Alert {
        detail: Text::join([&alert.detail, &which], "\n"),
        hint: repair_all(job, slots),
        slots: slots.ids().to_vec(),
        ..alert
    }
}

fn unsent(
    job: &Job,
    kind: AlertKind,
    summary: Text,
    slots: &SlotList,
    last: Option<&SlotRow>,
) -> Alert {
    let which = Text::join([&text!("Not sent:", "未送信:"), &slots.describe()], " ");
    let why = last.map(|row| {
        let (due, note) = (job.zone().show(row.slot.at), Text::of_note(row.note()));
        text!("The one due {due}: {note}.", "予定 {due} のスロット: {note}", note = note)
    });
    let alert = about_job(job, About::Unsent, kind, summary);
    Alert {
        detail: Text::join([&alert.detail, &which, &why.unwrap_or_default()], "\n"),
        slots: slots.ids().to_vec(),
        ..alert
    }
}

pub(crate) fn moved(job: &Job, row: &SlotRow) -> Alert {
    let summary = text!(
        "a change of calendar or schedule moved a slot into the past",
        "カレンダーかスケジュールの変更でスロットが過去に移動しました"
    );
    Alert {
        hint: send_by_hand(job, row.slot.at),
        ..about_slot(job, row, About::Unsent, AlertKind::Moved, summary, &[])
    }
}

pub(crate) fn schedule_unknown(job: &Job, row: &SlotRow) -> Alert {
    let summary = text!(
        "held: cannot tell whether GitHub's `schedule` still runs this",
        "保留しました: GitHub の `schedule` が残っているか確認できません"
    );
    Alert {
        hint: Text::join([&look_for_scheduled_run(), &send_by_hand(job, row.slot.at)], "\n"),
        ..about_slot(
            job,
            row,
            About::Unsent,
            AlertKind::ScheduleUnknown,
            summary,
            &[&Text::of_note(row.note())],
        )
    }
}

/// `unread` is why the runs could not be listed, if so.
pub(crate) fn left_behind(job: &Job, row: &SlotRow, unread: Option<&Failure>) -> Alert {
    let summary = text!(
        "`schedule` was removed after a slot was left to it",
        "スロットを GitHub に任せた後で `schedule` が削除されました"
    );
    let detail = match unread.map(|failure| Text::of_note(&failure.what)) {
        None => {
            text!("No run can be matched to it.", "このスロットに対応する実行が見つかりません。")
        }
        Some(what) => text!(
            "Whether it ran could not be read: {what}",
            "実行されたかどうかを確認できません: {what}",
            what = what
        ),
    };
    Alert {
        hint: Text::join([&look_for_scheduled_run(), &send_by_hand(job, row.slot.at)], "\n"),
        ..about_slot(job, row, About::Unsent, AlertKind::ScheduleGone, summary, &[&detail])
    }
}

fn look_for_scheduled_run() -> Text {
    text!(
        "Look for a scheduled run first; it can be hours late.",
        "先に schedule による実行を確認してください。数時間遅れることがあります。"
    )
}

pub(crate) fn mark_ahead(job: &Job, mark: Timestamp, now: Timestamp) -> Alert {
    let (name, mark, now) = (&job.name, job.zone().show(mark), job.zone().show(now));
    Alert {
        detail: text!(
            "The clock reads {now}, but the slots up to {mark} count as handled. None is sent until then.",
            "時計は {now} ですが、{mark} までのスロットが処理済みになっています。それまでは何も送信されません。"
        ),
        hint: text!(
            "If the clock is wrong now, set it. If it was wrong before: relay resume {name} --rewind",
            "現在の時計が誤っていれば修正してください。以前の時計が誤っていた場合: relay resume {name} --rewind"
        ),
        ..about_job(
            job,
            About::Clock,
            AlertKind::Clock,
            text!("the ledger is ahead of the clock", "台帳が時計より進んでいます"),
        )
    }
}

pub(crate) fn clock_recovered(job: &Job) -> Alert {
    about_job(
        job,
        About::Clock,
        AlertKind::Recovered,
        text!(
            "recovered: the ledger and the clock agree",
            "復旧しました: 台帳と時計が一致しています"
        ),
    )
}
