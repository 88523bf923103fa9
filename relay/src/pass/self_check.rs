//! The daily self-check, which alerts on news.

use shared::alert::Alert;
use shared::text;
use shared::text::Text;

use super::Relay;
use crate::config::coverage_warning;

impl Relay {
    pub(super) async fn self_check(&self) -> anyhow::Result<()> {
        let now = self.clock.now();
        let found: Vec<Text> =
            self.config.jobs.iter().filter_map(|job| coverage_warning(job, now)).collect();
        self.announce(|state, _| {
            let known = std::mem::replace(
                &mut state.findings,
                found.iter().map(|text| text.en.clone()).collect(),
            );
            let detail = Text::join(found.iter().filter(|text| !known.contains(&text.en)), "\n");
            (!detail.en.is_empty()).then(|| Alert {
                kind: "self_check".to_owned(),
                topic: "relay:self_check".to_owned(),
                summary: text!(
                    "relay: the daily self-check has news",
                    "relay: 日次の自己診断で問題が見つかりました"
                ),
                detail,
                ..Alert::default()
            })
        })
        .await
    }
}
