//! Japanese for notes and causes.
//!
//! The ledger, the record and JSON hold these in English, as every release has written them. So they
//! are translated as they are shown, with the English as the key. What has no entry, such as a
//! message from GitHub or a person's reason, stays as it is.

use crate::text::Text;

/// Longer text is not one of ours.
const MAX_BYTES: usize = 4000;

/// In the English, `{}` stands for any text; the Japanese has those as `{0}`, `{1}`…, each translated
/// in turn. The first entry that fits is taken.
#[rustfmt::skip]
pub const NOTES: &[(&str, &str)] = &[
    // Why a repair did not finish its slot
    ("it did not start within {}", "{0} 以内に始まりませんでした"),
    ("it did not end within {}", "{0} 以内に終わりませんでした"),
    ("it was not seen to end within {}", "{0} 以内に終了を確認できませんでした"),
    ("{} ended before it claimed the slot, so no task ran", "{0} はスロットをクレームせずに終了しました"),
    ("its run has not ended", "実行がまだ終了していません"),
    ("job `{}` was stopped midway", "ジョブ `{0}` は途中で停止しています"),
    ("the job is not followed", "ジョブに `follow` がありません"),
    ("{}. Give the credential the permission Actions: write on this repository (a classic token: the scope `repo`).", "{0}。認証情報にこのリポジトリの Actions: write 権限（classic トークンではスコープ `repo`）を付与してください。"),
    // Why a slot was not sent
    ("no pass came within `catch_up` ({})", "`catch_up`（{0}）以内に relay が起動しませんでした"),
    ("a newer slot was due", "次のスロットの時刻になりました"),
    ("more slots were due than GitHub's rate limit lets through", "GitHub のレート制限を超える数のスロットが重なりました"),
    ("`catch_up` ran out", "`catch_up` を過ぎました"),
    ("unsent when the schedule was edited", "未送信のままスケジュールが変更されました"),
    ("an edit of the schedule moved it into the past", "スケジュールの変更で過去に移動しました"),
    ("a change of calendar moved it into the past", "カレンダーの変更で過去に移動しました"),
    ("a change of calendar moved it here from {}, which was missed", "未送信だった {0} が、カレンダーの変更でこの日時に移動しました"),
    ("{}, or the job could not be read at the time", "{0}。または、その時点でジョブを読み込めませんでした"),
    ("{} already has a slot, {}", "{0} にはすでにスロット {1} があります"),
    ("the occurrence of {} had its slot before the calendar changed", "{0} の分は、カレンダーの変更前にスロットがありました"),
    ("calendar `{}` has no data for {}: it begins with {}", "カレンダー `{0}` には {1} のデータがありません（{2} 年以降のみ）"),
    ("calendar `{}` has no data for {}: it ends with {}; {}", "カレンダー `{0}` には {1} のデータがありません（{2} 年まで）。{3}"),
    ("add the next year to its files, or for a country's built-in holidays install a newer release", "ファイルに翌年分を追加するか、内蔵の祝日データの場合は新しいリリースに更新してください"),
    ("{} (weekend)", "週末"),
    ("paused", "一時停止中"),
    ("the job was paused", "ジョブが一時停止されました"),
    ("the job was renamed", "ジョブの名前が変更されました"),
    ("the job left the file", "ジョブが設定から消えました"),
    ("the job lost its `guard = {}`", "ジョブから `guard = {0}` が外されました"),
    ("it fell due while it was skipped, and that was undone", "スキップ中に予定時刻を過ぎ、その後スキップが取り消されました"),
    ("the ledger was lost, and it may have been sent", "台帳が失われたため、送信済みかどうか不明です"),
    ("left to the workflow's own `schedule`", "ワークフローの `schedule` に任せました"),
    ("run by the workflow's own `schedule`", "ワークフローの `schedule` が実行しました"),
    ("left to `schedule`, which was removed before it ran", "`schedule` に任せましたが、実行前に削除されました"),
    ("left to `schedule`, which has since been removed", "`schedule` に任せましたが、その後削除されました"),
    ("`schedule` may have run it first: {}", "`schedule` が先に実行した可能性があります: {0}"),
    ("waits for the end of {}", "{0} の終了を待っています"),
    ("waits for {}", "{0} を待っています"),
    ("`wait` ({}) ran out", "`wait`（{0}）を過ぎました"),
    ("it still needed {}", "未完了の先行スロット: {0}"),
    ("it could not leave in time, though it needs nothing more", "先行スロットは完了していますが、期限内に送信できませんでした"),
    ("it was due before the relay knew the job, and the record has no claim for it", "relay への登録前のスロットで、レコードにクレームがありません"),
    ("and {} more", "ほか {0} 件"),
    ("{}; then {}", "{0}。その後、{1}"),
    // How a slot stands that another waits for
    ("not yet known", "状態未確認"),
    ("waiting", "送信待ち"),
    ("checking", "確認中"),
    ("sending", "送信中"),
    ("sent", "送信済み"),
    ("unknown", "送信結果不明"),
    ("refused", "送信拒否"),
    ("gave up", "送信断念"),
    ("cancelled", "キャンセル"),
    ("never started", "未開始"),
    ("overdue", "時間超過"),
    ("dry run", "ドライラン"),
    ("turned away", "実行拒否"),
    ("yielded", "schedule に委任"),
    ("missed", "未送信"),
    ("held", "保留"),
    ("blocked", "先行待ち"),
    // Why a request failed
    ("no connection ({})", "接続できません（{0}）"),
    ("no answer ({})", "応答がありません（{0}）"),
    ("the relay stopped with the request under way", "リクエストの途中で relay が停止しました"),
    ("{} is missing or empty; put the secret there", "{0} がないか、空です。シークレットを設定してください"),
    ("the environment variable {}", "環境変数 {0}"),
    ("the file {}", "ファイル {0}"),
    ("the monitor does not know this URL", "監視サービスにこの URL が登録されていません"),
    ("no pass has delivered to it", "まだ一度も配信されていません"),
    ("The daemon keeps its last good configuration. In the new one:", "デーモンは直前の正常な設定で動作しています。新しい設定の誤り:"),
    // What became of a run
    ("the run is still queued", "実行はキューで待機中です"),
    ("the run concluded `{}`", "実行の結果は `{0}` でした"),
    ("the run was cancelled", "実行がキャンセルされました"),
    ("a dry run, as the job asks", "ジョブの設定どおりのドライランです"),
    ("the batch runs once a date, and {} went to {}", "バッチは 1 日 1 回のみ実行され、{0} の分は {1} が使用しました"),
    ("the batch runs once a slot, and {} has run it with `{}`", "バッチは 1 スロット 1 回のみ実行され、{0} が `{1}` で実行済みです"),
    ("task `{}` was interrupted", "タスク `{0}`: 中断"),
    ("task `{}` {}", "タスク `{0}`: {1}"),
    // What became of a task
    ("{}, after {} tries", "{0}、{1} 回試行"),
    ("exit code 0, but without what `expect_output` asks for", "終了コード 0 ですが、`expect_output` の出力がありません"),
    ("exit code {}, as when killed by signal {}", "終了コード {0}、シグナル {1} による終了とみられます"),
    ("exit code {}", "終了コード {0}"),
    ("killed by signal {}", "シグナル {0} で強制終了されました"),
    ("timed out after {}", "{0} で時間切れ"),
    ("timed out with the batch", "バッチ全体の時間切れ"),
    ("cannot start: {}; check {}", "起動できません: {0}。{1}を確認してください"),
    ("the command and `dir`", "コマンドと `dir` "),
    ("the command", "コマンド"),
    ("a step of the workflow failed", "ワークフローのステップが失敗しました"),
    ("its run ended without reporting", "実行が結果を記録せずに終了しました"),
    ("running", "実行中"),
    ("succeeded", "成功"),
    ("empty", "対象なし"),
    ("not due", "対象期間外"),
    ("covered", "後のスロットで処理済み"),
    ("failed", "失敗"),
    ("timed out", "タイムアウト"),
    ("interrupted", "中断"),
    ("skipped", "スキップ"),
    // Why a run did not start, or could not record its end
    ("the slot could not be claimed, so nothing ran: {}", "スロットをクレームできず、何も実行していません: {0}"),
    ("the record is out of reach: {}", "レコードにアクセスできません: {0}"),
    ("the record cannot be changed: {}", "レコードを更新できません: {0}"),
    ("the record in {}: GitHub answered {}", "{0} のレコード: GitHub の応答は {1}"),
    ("the token is wrong or has expired", "トークンが誤っているか、期限切れです"),
    ("check the repository's name, and give the job `permissions: contents: write`", "リポジトリ名を確認し、ジョブに `permissions: contents: write` を付与してください"),
    ("{}the record is damaged ({}); {}", "{0}レコードが壊れています（{1}）。{2}"),
    ("restore its last valid version", "直前の正常な版に戻してください"),
    ("the record was deleted or replaced during this run", "実行中にレコードが削除または置換されました"),
    ("the run was cancelled while the record was out of reach", "レコードにアクセスできない間に実行がキャンセルされました"),
    ("this run's claim has expired and another run has taken it up; if runs take this long, raise the batch's `timeout`", "この実行のクレームは期限切れで、別の実行が引き継ぎました。時間が足りない場合はバッチの `timeout` を延ばしてください"),
    ("the claim that `begin` won is no longer in force, so the outcome is not recorded; if the steps take this long, raise the batch's `timeout`", "`begin` のクレームが失効したため、結果は記録されていません。時間が足りない場合はバッチの `timeout` を延ばしてください"),
    ("`slot`: {} is over an hour ahead; check the date, and the sender's clock", "`slot`: {0} は 1 時間以上先です。日付と送信元の時計を確認してください"),
    ("{} is older than the claims that the record keeps, so it may have run; if it did not, run its tasks by name with `mode = recovery`", "{0} はレコードが保持するクレームより古く、実行済みの可能性があります。未実行であれば、`mode = recovery` でタスクを 1 つずつ指定してください"),
    // What is wrong with a form of the page
    ("`{}`: the range ends before it begins; swap its dates", "`{0}`: 終了日が開始日より前です。日付を入れ替えてください"),
    ("`{}`: the range is longer than a year; check its dates", "`{0}`: 期間が 1 年を超えています。日付を確認してください"),
    ("`{}` is neither a date (2026-07-13) nor an instant (2026-07-13T12:15:00Z)", "`{0}` は日付（2026-07-13）でも日時（2026-07-13T12:15:00Z）でもありません"),
    ("--until: {} is past; give a time to come", "{0} は過去です。未来の日時を指定してください"),
    ("--reason is empty; say why the batch is not to run", "理由が空です。実行しない理由を入力してください"),
    ("{} is not due yet", "{0} はまだ予定時刻になっていません"),
    ("{} has no slot for {}; see `relay explain {} {}`", "{0} には {1} のスロットがありません。`relay explain {2} {3}` で確認できます"),
    ("{} has no skip for {}; see `relay history {}`", "{0} には {1} のスキップがありません。`relay history {2}` で確認できます"),
    ("{} has no open problem for {}; see `relay status {}`", "{0} には {1} の未解決の問題がありません。`relay status {2}` で確認できます"),
    ("{} has already run for {}, so there is nothing to skip", "{0} の {1} 分は実行済みのため、スキップできません"),
    // The loosest come last
    ("{} (the job has a mistake), {}", "{0}（ジョブの設定に誤りあり）、{1}"),
    ("{}@{} ({}), {}", "{0}@{1}（{2}）、{3}"),
    ("{} (the job has a mistake)", "{0}（ジョブの設定に誤りあり）"),
    ("{} (by {})", "{0}（{1}）"),
    ("until it is resumed", "再開されるまで"),
    ("until it is resumed: {}", "再開されるまで: {0}"),
    ("until {}: {}", "{0} まで: {1}"),
    ("until {}", "{0} まで"),
    ("{} (needs {})", "{0}（必要な権限: {1}）"),
    ("{}@{} ({})", "{0}@{1}（{2}）"),
    ("cannot read {}: {}", "{0} を読めません: {1}"),
];

impl Text {
    /// A note or a cause, as it is stored, with its translation. Each line is taken by itself.
    pub fn of_note(note: &str) -> Self {
        let line = |line: &str| match line.len() {
            ..=MAX_BYTES => in_japanese(line),
            _ => line.to_owned(),
        };
        Self { en: note.to_owned(), ja: Vec::from_iter(note.split('\n').map(line)).join("\n") }
    }
}

fn in_japanese(note: &str) -> String {
    if let Some((parts, japanese)) = NOTES.iter().find_map(|(en, ja)| Some((parts(en, note)?, ja)))
    {
        return fill(japanese, &parts);
    }
    let Some((first, rest)) = note.split_once("; ") else { return note.to_owned() };
    let (ja_first, ja_rest) = (in_japanese(first), in_japanese(rest));
    let separator = if ja_first == first && ja_rest == rest { "; " } else { "。" };
    format!("{ja_first}{separator}{ja_rest}")
}

/// What stands in `note` for each `{}` of `english`, if it fits.
fn parts<'a>(english: &str, note: &'a str) -> Option<Vec<&'a str>> {
    let mut literals = english.split("{}").peekable();
    let (mut rest, mut parts) = (note.strip_prefix(literals.next()?)?, Vec::new());
    while let Some(literal) = literals.next() {
        let (part, after) = match literals.peek() {
            Some(_) => rest.split_once(literal)?,
            None => (rest.strip_suffix(literal)?, ""),
        };
        parts.push(part);
        rest = after;
    }
    // Only the last part may run on into further notes.
    let runs_on =
        parts.iter().rev().skip(usize::from(english.ends_with("{}"))).any(|it| it.contains("; "));
    (rest.is_empty() && !runs_on).then_some(parts)
}

/// In one go, so that a part which holds `{1}` stays text.
fn fill(japanese: &str, parts: &[&str]) -> String {
    let mut pieces = japanese.split('{');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let (number, literal) = piece.split_once('}').unwrap_or_default();
        let part = number.parse().ok().and_then(|number: usize| parts.get(number));
        text + &part.map(|part| in_japanese(part)).unwrap_or_default() + literal
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_translated_part_by_part_and_outside_text_is_kept() {
        for (note, japanese) in [
            ("task `a` failed; task `b` was interrupted", "タスク `a`: 失敗。タスク `b`: 中断"),
            ("exit code 3, after 2 tries", "終了コード 3、2 回試行"),
            (
                "no answer (reset (os 104)); then `catch_up` ran out",
                "応答がありません（reset (os 104)）。その後、`catch_up` を過ぎました",
            ),
            ("{1} (by ana)", "{1}（ana）"),
            ("404 Not Found: no; really", "404 Not Found: no; really"),
        ] {
            assert_eq!(Text::of_note(note), Text { en: note.into(), ja: japanese.into() });
        }
    }

    #[test]
    fn no_entry_is_hidden_by_an_earlier_one() {
        for (english, japanese) in NOTES {
            assert_eq!(in_japanese(&english.replace("{}", "X")), fill(japanese, &["X"; 4]));
        }
    }
}
