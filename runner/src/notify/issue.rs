//! The backstop: one open Issue for each batch in trouble, which needs no channel to be set up.

use anyhow::{bail, ensure};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use shared::alert::Alert;
use shared::batch::{GitHubKeys, StateKeys};
use shared::github::{Client, Repo};
use shared::secret::ReadSecret;
use shared::text::Text;
use tokio::sync::Mutex;

use crate::actions::{base, code_block, in_actions};
use crate::config::Config;

/// The newest thousand Issues and pull requests are searched.
const MAX_PAGES: u32 = 10;
/// GitHub refuses a body of over 65,536 characters.
const MAX_DETAIL_BYTES: usize = 30_000;

/// Two reports that searched at once would both open an Issue.
static REPORTING: Mutex<()> = Mutex::const_new(());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    News,
    /// The trouble is back, so its Issue is reopened.
    Relapse,
    /// It needs an open Issue, but no comment.
    Repeat,
}

pub(super) async fn report(
    config: &Config,
    batch: &str,
    alert: &Alert,
    occasion: Occasion,
) -> anyhow::Result<()> {
    let Some(issues) = Issues::open(config)? else { return Ok(()) };
    let (text, _turn) = (markdown(config, alert), REPORTING.lock().await);
    // A second Issue is better than none.
    match issues.find(batch, "open").await.unwrap_or(Search::Absent) {
        Search::Found(_) if occasion == Occasion::Repeat => Ok(()),
        Search::Found(number) => issues.comment(number, &text).await,
        Search::Absent => {
            if occasion != Occasion::News && issues.reopen(batch, &text).await.is_ok() {
                return Ok(());
            }
            let title =
                shared::text!("Batch {batch} needs attention", "バッチ {batch} の確認が必要です");
            let title = title.get(config.channels.language());
            let body = json!({ "title": title, "body": format!("{}\n{text}", marker(batch)) });
            issues.send(Method::POST, "", &body).await
        }
        Search::Barred(why) => {
            bail!("{why}; give the job `permissions: issues: write`, or set `issues = false`")
        }
    }
}

/// Gives whether there was one to close.
pub(super) async fn close(config: &Config, batch: &str, alert: &Alert) -> anyhow::Result<bool> {
    // Where no Issue could have been opened, a success has nothing to warn of.
    let Ok(Some(issues)) = Issues::open(config) else { return Ok(false) };
    let Search::Found(number) = issues.find(batch, "open").await? else { return Ok(false) };
    issues.comment(number, &markdown(config, alert)).await?;
    let body = json!({ "state": "closed", "state_reason": "completed" });
    issues.send(Method::PATCH, &format!("/{number}"), &body).await.map(|()| true)
}

/// Starts the Issue's body, and is written by users' workflows too, so it must never change.
/// Labels would be dropped without push access, and titles get edited.
fn marker(batch: &str) -> String {
    format!("<!-- runner-batch: {batch} -->")
}

fn markdown(config: &Config, alert: &Alert) -> String {
    let say = |text: &Text| text.get(config.channels.language()).to_owned();
    let detail = say(&alert.detail);
    let detail = &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)];
    let detail = if detail.is_empty() { String::new() } else { code_block(detail) };
    let link = alert.link.as_ref().map(|link| format!("<{link}>")).unwrap_or_default();
    let entry = format!("{}: `{}`", say(&shared::text!("Runbook", "対応手順")), alert.kind);
    let entry = if alert.resolved { String::new() } else { entry };
    let parts = [format!("**{}**", say(&alert.summary)), detail, entry, say(&alert.hint), link];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

enum Search {
    Found(u64),
    Absent,
    /// The token may not read Issues, or the repository has none.
    Barred(String),
}

/// octocrab's `Issue` refuses a null `user`.
#[derive(Deserialize)]
struct Issue {
    number: u64,
    body: Option<String>,
    pull_request: Option<IgnoredAny>,
    user: Option<User>,
    author_association: Option<String>,
}

#[derive(Deserialize)]
struct User {
    #[serde(rename = "type")]
    kind: String,
}

impl Issue {
    /// In a public repository anyone can write the marker, and could then hide or close what is told
    /// there. A job's token and an App write as a bot, and a personal token as one of the team.
    fn is_backstop_of(&self, batch: &str) -> bool {
        let by_bot = self.user.as_ref().is_some_and(|user| user.kind == "Bot");
        let by_team =
            matches!(self.author_association.as_deref(), Some("OWNER" | "MEMBER" | "COLLABORATOR"));
        (by_bot || by_team)
            && self.pull_request.is_none()
            && self.body.as_ref().is_some_and(|body| body.starts_with(&marker(batch)))
    }
}

struct Issues {
    client: Client,
    repo: Repo,
}

impl Issues {
    /// Those of the repository that holds the state, or else of the one that the job runs in.
    fn open(config: &Config) -> anyhow::Result<Option<Self>> {
        let keys = match &config.file.state {
            _ if !config.file.issues => return Ok(None),
            Some(StateKeys::Github(keys)) => keys.clone(),
            _ if in_actions() => GitHubKeys::default(),
            _ => return Ok(None),
        };
        let client =
            Client::new(&crate::actions::api_url(&keys)?, Some(&keys.token().read(base())?))?;
        Ok(Some(Self { client, repo: crate::actions::repo(&keys)? }))
    }

    async fn find(&self, batch: &str, state: &str) -> anyhow::Result<Search> {
        for page in 1..=MAX_PAGES {
            let path =
                format!("/repos/{}/issues?state={state}&per_page=100&page={page}", self.repo);
            let reply = self.client.get(&path).await?;
            if matches!(reply.status.as_u16(), 403 | 404 | 410) {
                return Ok(Search::Barred(format!("GitHub answered {reply}")));
            }
            ensure!(reply.status == 200, "GitHub answered {reply}");
            let issues: Vec<Issue> = reply.json().map_err(anyhow::Error::msg)?;
            if let Some(issue) = issues.iter().find(|issue| issue.is_backstop_of(batch)) {
                return Ok(Search::Found(issue.number));
            }
            if !reply.has_next_page() {
                break;
            }
        }
        Ok(Search::Absent)
    }

    async fn reopen(&self, batch: &str, text: &str) -> anyhow::Result<()> {
        let Search::Found(number) = self.find(batch, "closed").await? else {
            bail!("there is no closed Issue")
        };
        self.send(Method::PATCH, &format!("/{number}"), &json!({ "state": "open" })).await?;
        self.comment(number, text).await
    }

    async fn comment(&self, number: u64, text: &str) -> anyhow::Result<()> {
        self.send(Method::POST, &format!("/{number}/comments"), &json!({ "body": text })).await
    }

    /// Never retried: with no idempotency key, a second try could open a second Issue.
    async fn send(
        &self,
        method: Method,
        path: &str,
        body: &serde_json::Value,
    ) -> anyhow::Result<()> {
        let path = format!("/repos/{}/issues{path}", self.repo);
        let reply = self.client.send(method, &path, body).await?;
        ensure!(
            reply.status.is_success(),
            "GitHub answered {reply}; check that Issues are on and the job has `issues: write`"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bot_or_one_of_the_team_can_have_opened_the_backstop() {
        for (kind, association, expected) in [
            ("Bot", "NONE", true),
            ("User", "OWNER", true),
            ("User", "MEMBER", true),
            ("User", "COLLABORATOR", true),
            ("User", "CONTRIBUTOR", false),
            ("User", "NONE", false),
        ] {
            let issue = json!({
                "number": 1, "body": "<!-- runner-batch: daily -->\r\nedited",
                "user": { "type": kind }, "author_association": association,
            });
            let issue: Issue = serde_json::from_value(issue).unwrap();
            assert_eq!(issue.is_backstop_of("daily"), expected, "{kind} {association}");
            assert!(!issue.is_backstop_of("dail"));
        }
    }
}
