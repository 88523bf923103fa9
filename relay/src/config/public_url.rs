//! Where people reach the page, so that alerts can link to it.

use serde::Deserialize;
use shared::alert::Alert;
use shared::text;
use shared::text::Text;
use url::Url;

use super::Job;

// With no `/` at its end.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct PublicUrl(String);

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url =
            Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or("write the page's whole address, like https://relay.example.com")?;
        let has_user = !url.username().is_empty() || url.password().is_some();
        if has_user || url.query().is_some() || url.fragment().is_some() {
            return Err("it is shown in every alert, so leave out any user, token, `?` or `#`");
        }
        Ok(Self(url.as_str().trim_end_matches('/').to_owned()))
    }
}

impl PublicUrl {
    /// Links an alert to the page of its one slot, else of its job, else to the front page. A link
    /// to a run is kept in its detail.
    pub(crate) fn link(&self, job: Option<&Job>, mut alert: Alert) -> Alert {
        let page = match (job, alert.slots.as_slice()) {
            (Some(job), [slot]) => format!("{}/jobs/{}/slots/{slot}", self.0, job.name),
            (Some(job), _) => format!("{}/jobs/{}", self.0, job.name),
            (None, _) => format!("{}/", self.0),
        };
        let old = alert.link.replace(page);
        if let Some(run) = old.filter(|link| job.is_none_or(|job| *link != job.runs_page())) {
            alert.detail = Text::join([&alert.detail, &text!("Run: {run}", "実行: {run}")], "\n");
        }
        alert.held_back = alert.held_back.map(|repeats| self.link(job, *repeats).into());
        alert
    }
}
