//! Alerts about a source of jobs.

use model::alert::{Alert, AlertKind};
use model::text;
use model::text::Text;

/// An alert lists this many; `relay sync` has the rest.
const MAX_LINES: usize = 20;
const TOPIC_START: &str = "relay:source/";

/// Something that is wrong with a source for a while.
#[derive(Clone, Copy, Debug)]
pub enum SourceTrouble {
    /// GitHub did not give its repositories or their files.
    Unread,
    /// A repository's file has a mistake.
    Mistake,
}

impl SourceTrouble {
    pub const ALL: [Self; 2] = [Self::Unread, Self::Mistake];

    fn kind(self) -> AlertKind {
        match self {
            Self::Unread => AlertKind::SourceFailed,
            Self::Mistake => AlertKind::SourceMistake,
        }
    }

    pub fn topic(self, source: &str) -> String {
        format!("{TOPIC_START}{source}/{}", self.kind())
    }

    /// The source that a topic is about, if any, and its trouble.
    pub fn of_topic(topic: &str) -> Option<(&str, Self)> {
        let (source, kind) = topic.strip_prefix(TOPIC_START)?.split_once('/')?;
        Some((source, Self::ALL.into_iter().find(|it| it.kind().to_string() == kind)?))
    }

    pub fn alert(self, source: &str, lines: &[String]) -> Alert {
        let (summary, hint) = match self {
            Self::Unread => (
                text!(
                    "relay: source {source} cannot be refreshed",
                    "relay: ソース {source} を更新できません"
                ),
                text!(
                    "Its jobs go on as they were last read. Check GitHub and the credential, then: relay sync",
                    "ジョブは最後に読み込んだ内容で動き続けます。GitHub と認証情報を確認し、relay sync を実行してください。"
                ),
            ),
            Self::Mistake => (
                text!(
                    "relay: source {source} has batches that cannot be used",
                    "relay: ソース {source} に使用できないバッチがあります"
                ),
                text!(
                    "Fix .github/runner.toml in the repository, then: relay sync",
                    "リポジトリの .github/runner.toml を修正し、relay sync を実行してください。"
                ),
            ),
        };
        let (shown, rest) = lines.split_at(lines.len().min(MAX_LINES));
        let more = match rest.len() {
            0 => Text::default(),
            count => text!("And {count} more.", "ほか {count} 件。"),
        };
        let detail = Text::join([&Text::verbatim(shown.join("\n")), &more], "\n");
        let (kind, topic) = (self.kind(), self.topic(source));
        Alert { kind, topic, summary, detail, hint, ..Alert::default() }
    }

    pub fn recovery(self, source: &str) -> Alert {
        let summary = match self {
            Self::Unread => text!(
                "relay: recovered: source {source} has no failed refresh",
                "relay: 復旧しました: ソース {source} の更新の失敗は解消しました"
            ),
            Self::Mistake => text!(
                "relay: recovered: source {source} has no batch with a mistake",
                "relay: 復旧しました: ソース {source} のバッチに誤りはありません"
            ),
        };
        let (kind, topic) = (AlertKind::Recovered, self.topic(source));
        Alert { kind, topic, resolved: true, summary, ..Alert::default() }
    }
}

/// The alert of a found job's removal, with the evidence.
pub(crate) fn removed_because(alert: Alert, job: &str, why: &str) -> Alert {
    let summary = text!(
        "{job}: removed from its source, so it is not sent",
        "{job}: ソースから削除されたため、送信されません"
    );
    let hint = text!(
        "If that was not meant, put it right, then: relay sync",
        "意図した変更でなければ、元に戻し、relay sync を実行してください。"
    );
    let detail = Text::join([&text!("The reason: {why}.", "理由: {why}"), &alert.detail], "\n");
    Alert { summary, detail, hint, ..alert }
}

pub(crate) fn taken_for_renamed(alert: Alert, job: &str, new: &str) -> Alert {
    let summary = text!(
        "{job}: removed from its source, and taken to be {new} now",
        "{job}: ソースから削除されました。{new} への名前の変更とみなします"
    );
    let detail = text!(
        "{new} takes over its pause and its open problems, and is not sent for a date that {job} had.",
        "{new} は一時停止と未解決の問題を引き継ぎ、{job} が実行した日付には送信されません。"
    );
    let hint = text!(
        "If it is other work, see what it lacks: relay history {new}",
        "別の処理であれば、不足がないか確認してください: relay history {new}"
    );
    Alert { summary, detail: Text::join([&detail, &alert.detail], "\n"), hint, ..alert }
}
