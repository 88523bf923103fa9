//! Sending a test through each channel.

use shared::alert::{Alert, AlertKind, Channel};
use shared::text;
use shared::time::Clock;

use super::Finding;
use super::finding::Check;

/// It goes past the outbox, so a test that fails is not delivered later.
pub(super) async fn test(channel: &Channel, clock: Clock) -> Finding {
    let (name, check) = (channel.name(), Check::new("channel.test", channel.name()));
    let alert = Alert {
        kind: AlertKind::Test,
        topic: "relay:test".to_owned(),
        summary: text!("relay: this is a test alert", "relay: これはテスト通知です"),
        detail: text!(
            "`relay doctor --test-alerts` sent it through `{name}`. Nothing is wrong.",
            "`relay doctor --test-alerts` が `{name}` に送信しました。対応は不要です。"
        ),
        ..Alert::default()
    };
    if let Err(failure) = channel.deliver(&alert, clock.now()).await {
        return check.failed(
            format!("the test alert was not taken: {failure}"),
            format!("Check [alerts.{name}], and that this host can reach the service."),
        );
    }
    // Only there would the test stay open, and keep paging.
    if channel.kind() == "pagerduty"
        && let Err(failure) = channel.deliver(&Alert { resolved: true, ..alert }, clock.now()).await
    {
        return check.failed(
            format!("the test incident was opened, and could not be resolved: {failure}"),
            "Resolve it in PagerDuty.",
        );
    }
    check.ok("the test alert was taken; see that it reached a person")
}
