//! Alerts about the relay itself.

use model::alert::{Alert, AlertKind};
use model::slot::Slot;
use model::text;
use model::text::Text;

use super::{MANY_JOBS, SlotList};

/// Something that is wrong for a while, whatever the slots do.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Config,
    Credential,
    CalendarSource,
    Heartbeat,
}

impl Condition {
    fn kind(self) -> AlertKind {
        match self {
            Self::Config => AlertKind::Config,
            Self::Credential => AlertKind::Credential,
            Self::CalendarSource => AlertKind::CalendarStale,
            Self::Heartbeat => AlertKind::HeartbeatFailed,
        }
    }

    /// `relay:` cannot collide with a job's topic, which starts `relay/`.
    pub fn topic(self) -> String {
        format!("relay:{}", self.kind())
    }

    /// `jobs` are those that cannot be sent because of it.
    pub fn alert(self, findings: &[String], jobs: &[&str]) -> Alert {
        let (summary, hint) = match self {
            Self::Config => (
                text!("relay: the configuration has mistakes", "relay: 設定に誤りがあります"),
                text!(
                    "Fix the file, then: relay check",
                    "ファイルを修正し、relay check を実行してください。"
                ),
            ),
            Self::Credential => (
                text!(
                    "relay: a GitHub token or key is missing or unusable",
                    "relay: GitHub のトークンまたは鍵がないか、使用できません"
                ),
                text!(
                    "Put it where the relay's timer can read it, then: relay ping",
                    "タイマーから読める場所に設定し、relay ping を実行してください。"
                ),
            ),
            Self::CalendarSource => (
                text!("relay: a calendar cannot be refreshed", "relay: カレンダーを更新できません"),
                text!(
                    "Check its URL. The last good copy stays in use, and lacks any new holiday.",
                    "URL を確認してください。最後に取得した内容を使い続けるため、新しい休日は反映されません。"
                ),
            ),
            Self::Heartbeat => (
                text!(
                    "relay: its heartbeat is not getting through",
                    "relay: ハートビートが届いていません"
                ),
                text!(
                    "Check `heartbeat`. Until it works, nobody may notice if the relay stops.",
                    "`heartbeat` を確認してください。直るまでは、relay が止まっても誰も気づけないおそれがあります。"
                ),
            ),
        };
        // The findings come after the names, and must not be cut for them.
        let mut names = jobs[..jobs.len().min(MANY_JOBS)].join(", ");
        if jobs.len() > MANY_JOBS {
            names += &format!(", … ({})", jobs.len());
        }
        let stopped = text!("Not sent until then: {names}", "解消まで送信されないジョブ: {names}");
        let stopped = if jobs.is_empty() { Text::default() } else { stopped };
        let detail = Text::join([&stopped, &Text::of_note(&findings.join("\n"))], "\n");
        Alert { kind: self.kind(), topic: self.topic(), summary, detail, hint, ..Alert::default() }
    }

    pub fn recovery(self) -> Alert {
        let summary = match self {
            Self::Config => text!(
                "relay: recovered: the configuration is valid",
                "relay: 復旧しました: 設定は正常です"
            ),
            Self::Credential => text!(
                "relay: recovered: the credential is back",
                "relay: 復旧しました: 認証情報を読み込めました"
            ),
            Self::CalendarSource => text!(
                "relay: recovered: the calendars are fresh",
                "relay: 復旧しました: カレンダーを更新できました"
            ),
            Self::Heartbeat => text!(
                "relay: recovered: its heartbeat gets through",
                "relay: 復旧しました: ハートビートが届いています"
            ),
        };
        Alert {
            kind: AlertKind::Recovered,
            topic: self.topic(),
            resolved: true,
            summary,
            ..Alert::default()
        }
    }
}

const FAILED_TOPIC: &str = "relay:failed";

pub fn relay_recovered() -> Alert {
    Alert {
        kind: AlertKind::Recovered,
        topic: FAILED_TOPIC.to_owned(),
        resolved: true,
        summary: text!(
            "relay: recovered: its passes run again",
            "relay: 復旧しました: 処理を再開しました"
        ),
        ..Alert::default()
    }
}

/// The pass itself failed, so no job can count on it.
pub fn relay_failed(error: &str) -> Alert {
    Alert {
        kind: AlertKind::RelayFailed,
        topic: FAILED_TOPIC.to_owned(),
        summary: text!(
            "relay: the pass failed, and slots are not being sent",
            "relay: 処理に失敗したため、スロットを送信できません"
        ),
        detail: Text::of_note(error),
        hint: text!(
            "Fix the cause on the relay's host. The next pass without errors sends what is within `catch_up`, and reports the rest as missed.",
            "relay のホストで原因を解消してください。次の正常な起動で `catch_up` 内のスロットを送信し、残りは未送信として通知します。"
        ),
        ..Alert::default()
    }
}

/// `unknown` are the slots that may or may not have been sent.
pub fn ledger_lost<'a>(has_pauses: bool, unknown: impl IntoIterator<Item = &'a Slot>) -> Alert {
    let mut slots = SlotList::default();
    unknown.into_iter().for_each(|slot| slots.push(slot));
    let lost = text!(
        "It was deleted, emptied or restored. History, open problems and waiting alerts may be missing.",
        "削除、初期化、または復元されました。履歴、未解決の問題、未送信の通知が失われたおそれがあります。"
    );
    let pauses = match has_pauses {
        true => text!("Pauses were restored from their copy.", "一時停止は控えから復元しました。"),
        false => text!(
            "Any pause is gone: set it again.",
            "一時停止は失われました。再設定してください。"
        ),
    };
    let lead = text!(
        "May have been sent, and not sent again:",
        "送信済みの可能性があり、再送しないスロット:"
    );
    let doubted = if slots.is_empty() {
        Text::default()
    } else {
        Text::join([&lead, &slots.describe()], " ")
    };
    Alert {
        kind: AlertKind::LedgerLost,
        topic: "relay:ledger".to_owned(),
        summary: text!("relay: its ledger was lost", "relay: 台帳が失われました"),
        detail: Text::join([&lost, &pauses, &doubted], "\n"),
        hint: text!(
            "Look at the workflows' runs before you send a past slot by hand. To see the pauses and the slots in doubt: relay status",
            "過去のスロットを手動で送信する前に、実行履歴を確認してください。一時停止と不明なスロットの確認: relay status"
        ),
        slots: slots.ids().to_vec(),
        ..Alert::default()
    }
}

/// `slots` are those that were under way.
pub(crate) fn job_removed(job: &str, slots: Vec<String>) -> Alert {
    let ids = slots.join(", ");
    let check = text!(
        "If that was not meant, restore the file, then: relay check",
        "意図した変更でなければ、ファイルを元に戻し、relay check を実行してください。"
    );
    let alert = Alert {
        kind: AlertKind::JobRemoved,
        topic: format!("relay/{job}/removed"),
        summary: text!(
            "{job}: gone from the configuration, so it is not sent",
            "{job}: 設定から消えたため、送信されません"
        ),
        hint: check,
        ..Alert::default()
    };
    if slots.is_empty() {
        return alert;
    }
    let look = text!(
        "Look at the workflow's runs to see how it ends.",
        "ワークフローの実行履歴で結果を確認してください。"
    );
    Alert {
        summary: text!(
            "{job}: removed or renamed with a slot under way",
            "{job}: 処理中のスロットを残して削除または改名されました"
        ),
        detail: text!("No longer sent or followed: {ids}", "送信も追跡もされないスロット: {ids}"),
        hint: Text::join([&look, &alert.hint], "\n"),
        slots,
        ..alert
    }
}
