//! Why a request gets no page, and what the person can do about it.

use axum::Extension;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use shared::cli::{Exit, Stop};
use shared::secret::redact;
use shared::text;
use shared::text::Text;

use super::access::Denial;

#[derive(Clone, Debug)]
pub(super) enum Refusal {
    Denied(Denial),
    /// The visitor may only look.
    CannotSteer,
    OtherSite,
    /// The confirmation is not one that is open.
    NoTicket,
    NotFound,
    /// The request cannot be understood; it may say why.
    Malformed(StatusCode, Option<String>),
    Fault(String),
}

impl Refusal {
    pub(super) fn bad_input(why: impl Into<String>) -> Self {
        Self::Malformed(StatusCode::BAD_REQUEST, Some(why.into()))
    }

    pub(super) fn status(&self) -> StatusCode {
        match self {
            Self::Denied(Denial::NoToken) => StatusCode::UNAUTHORIZED,
            Self::Denied(Denial::Unreadable(_)) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Denied(Denial::ForeignHost) | Self::CannotSteer | Self::OtherSite => {
                StatusCode::FORBIDDEN
            }
            Self::NoTicket => StatusCode::CONFLICT,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::Malformed(status, _) => *status,
            Self::Fault(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub(super) fn title(&self) -> Text {
        match self {
            Self::Denied(Denial::NoToken) | Self::CannotSteer => text!("Sign in", "サインイン"),
            Self::Denied(_) => text!("The page is closed", "ページを表示できません"),
            Self::OtherSite | Self::NoTicket => text!("Nothing was done", "何も実行していません"),
            Self::NotFound => text!("Not found", "見つかりません"),
            Self::Malformed(..) => text!("That cannot be shown", "この内容は表示できません"),
            Self::Fault(_) => text!("Something went wrong", "エラーが発生しました"),
        }
    }

    pub(super) fn explanation(&self) -> Text {
        match self {
            Self::Denied(Denial::ForeignHost) => text!(
                "Without a token this page answers only to localhost. To reach it by another name, start the daemon with `--listen-token-file`.",
                "トークンがない場合、localhost にだけ応答します。別の名前で開くには、デーモンを `--listen-token-file` 付きで起動してください。"
            ),
            Self::Denied(Denial::NoToken) => text!(
                "Give the token as a bearer token, or as the password with any user name.",
                "トークンを Bearer トークンとして、または任意のユーザー名のパスワードとして指定してください。"
            ),
            Self::Denied(Denial::Unreadable(_)) => text!(
                "The page's token cannot be read; see the log.",
                "トークンのファイルを読めません。ログを確認してください。"
            ),
            Self::CannotSteer => text!(
                "This needs your own steering token. The viewing token never steers.",
                "この操作には、自分の操作用トークンが必要です。閲覧用トークンでは操作できません。"
            ),
            Self::OtherSite => text!(
                "That form came from another site. Use the buttons on this page. If you did, have the proxy pass on `Host`.",
                "別のサイトから送信されたフォームです。このページのボタンを使ってください。使っている場合は、プロキシが `Host` を引き継ぐように設定してください。"
            ),
            Self::NoTicket => text!(
                "That confirmation has expired. See how the job stands, and begin again if need be.",
                "確認画面の有効期限が切れています。ジョブの状態を確かめ、必要ならやり直してください。"
            ),
            Self::NotFound => text!(
                "There is no such page, job or slot. A job may have been renamed or removed.",
                "該当するページ、ジョブ、スロットがありません。ジョブの名前が変更されたか、削除された可能性があります。"
            ),
            Self::Malformed(_, None) => text!(
                "The address or the form has a mistake. Start again from the list of jobs.",
                "アドレスまたはフォームに誤りがあります。ジョブ一覧からやり直してください。"
            ),
            Self::Malformed(_, Some(why)) | Self::Fault(why) => Text::of_note(why),
        }
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        let text = redact(&format!("{error:#}"));
        match error.downcast_ref::<Stop>() {
            Some(Stop { exit: Exit::BadInput, .. }) => Self::bad_input(text),
            _ => Self::Fault(text),
        }
    }
}

/// Only the guard knows the reader's language, so it writes the body.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status(), Extension(self)).into_response()
    }
}
