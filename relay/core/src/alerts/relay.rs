//! Alerts about the relay itself.

use model::alert::Alert;
use model::text;
use model::text::Text;

use super::RECOVERED;

/// Something that is wrong for a while, whatever the slots do.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Config,
    Credential,
    CalendarSource,
    Heartbeat,
}

impl Condition {
    fn kind(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::Credential => "credential",
            Self::CalendarSource => "calendar_stale",
            Self::Heartbeat => "heartbeat_failed",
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
                    "relay: a GitHub token or key is missing",
                    "relay: GitHub のトークンまたは鍵がありません"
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
        let names = jobs.join(", ");
        let stopped = text!("Not sent until then: {names}", "解消まで送信されないジョブ: {names}");
        let stopped = if jobs.is_empty() { Text::default() } else { stopped };
        let detail = Text::join([&stopped, &Text::verbatim(findings.join("\n"))], "\n");
        Alert {
            kind: self.kind().to_owned(),
            topic: self.topic(),
            summary,
            detail,
            hint,
            ..Alert::default()
        }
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
            kind: RECOVERED.to_owned(),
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
        kind: RECOVERED.to_owned(),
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
        kind: "relay_failed".to_owned(),
        topic: FAILED_TOPIC.to_owned(),
        summary: text!(
            "relay: the pass failed, and slots are not being sent",
            "relay: 処理に失敗したため、スロットを送信できません"
        ),
        detail: Text::verbatim(error),
        hint: text!(
            "Fix the cause on the relay's host. The next pass without errors sends what is within `catch_up`, and reports the rest as missed.",
            "relay のホストで原因を解消してください。次の正常な起動で `catch_up` 内のスロットを送信し、残りは未送信として通知します。"
        ),
        ..Alert::default()
    }
}

pub(crate) fn job_removed(job: &str, slots: Vec<String>) -> Alert {
    let ids = slots.join(", ");
    Alert {
        kind: "job_removed".to_owned(),
        topic: format!("relay/{job}/removed"),
        summary: text!(
            "{job}: removed or renamed with a slot under way",
            "{job}: 処理中のスロットを残して削除または改名されました"
        ),
        detail: text!("No longer sent or followed: {ids}", "送信も追跡もされないスロット: {ids}"),
        hint: text!(
            "Look at the workflow's runs to see how it ends.",
            "ワークフローの実行履歴で結果を確認してください。"
        ),
        slots,
        ..Alert::default()
    }
}
