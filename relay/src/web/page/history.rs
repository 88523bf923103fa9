//! What happened, as far back as the ledger goes.

use askama::Template;
use relay_core::{Problem, Status};
use serde::{Deserialize, Serialize};
use shared::cli::Stop;
use shared::slot::Slot;
use shared::text;
use shared::text::sanitize;
use shared::time::Timestamp;
use shared::zone::Zone;

use super::frame::Frame;
use super::locale::Locale;
use super::markup::{self, slot_path};
use super::overview::usual_zone;
use super::pager::Pager;
use super::tone::Badge;
use super::waits::short_note;
use crate::config::Config;
use crate::engine::status::history::{Line, Query, Zones};

const LINES_A_PAGE: usize = 50;
/// Each page reads those before it. A date reaches further at no such cost.
const MAX_PAGES: usize = 100;
const ANY_TROUBLE: &str = "trouble";

/// As a form sends it: what is empty is not asked for.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct HistoryFilter {
    job: String,
    status: String,
    from: String,
    to: String,
}

impl HistoryFilter {
    fn query(&self, limit: usize) -> Result<Query, Stop> {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let when =
            |text: &str| given(text).map(|it| it.parse().map_err(Stop::bad_input)).transpose();
        let status = Vec::from_iter(Status::all().filter(|status| match &*self.status {
            ANY_TROUBLE => status.is_trouble(),
            name => status.to_string() == name,
        }));
        if status.is_empty() && !self.status.is_empty() {
            return Err(Stop::bad_input(format!("`{}` is not a status", sanitize(&self.status))));
        }
        let (from, to) = (when(&self.from)?, when(&self.to)?);
        Ok(Query { job: given(&self.job), status, from, to, limit: limit as u32 })
    }

    /// Each with its value, its label, and whether it is chosen.
    fn statuses(&self, locale: &Locale) -> Vec<(String, String, bool)> {
        let groups = [
            ("", locale.say("any", "すべて")),
            (ANY_TROUBLE, locale.say("any trouble", "失敗・異常のみ")),
        ];
        let groups = groups.map(|(value, label)| (value.to_owned(), label.to_owned()));
        let each = Status::all().map(|status| (status.to_string(), locale.status(status)));
        let choice = |(value, label): (String, String)| {
            let is_chosen = value == self.status;
            (value, label, is_chosen)
        };
        groups.into_iter().chain(each).map(choice).collect()
    }
}

#[derive(Template)]
#[template(path = "web/history.html", whitespace = "minimize")]
struct HistoryPage<'a> {
    frame: Frame,
    filter: &'a HistoryFilter,
    config: &'a Config,
    /// Why the filter cannot be used.
    mistake: Option<String>,
    lines: Vec<HistoryLine>,
    pager: Pager,
    is_cut: bool,
}

/// `None` past the last page.
pub(crate) fn history(
    frame: Frame,
    config: &Config,
    filter: &HistoryFilter,
    page: usize,
    now: Timestamp,
) -> anyhow::Result<Option<String>> {
    let (locale, zones) = (frame.locale, Zones::of(config));
    // One more than is shown tells whether there is another page.
    let limit = page.min(MAX_PAGES) * LINES_A_PAGE + usize::from(page < MAX_PAGES);
    let found = filter.query(limit).map_err(Into::into).and_then(|query| query.run(config));
    let ((lines, has_more), mistake) = match found {
        Ok(found) => (found, None),
        Err(error) => (Default::default(), Some(error.downcast::<Stop>()?.message)),
    };
    let Some((shown, mut pager)) = Pager::cut(locale, &lines, (page, LINES_A_PAGE), filter) else {
        return Ok(None);
    };
    pager.label = locale.pick(&text!("Page {page}", "{page} ページ目"));
    let usual = usual_zone(config.jobs.iter());
    let line = |line: &Line| {
        let zone = zones.of_job(line.job());
        let mut shown = HistoryLine::new(locale, zone, line);
        shown.path = shown.path.filter(|_| config.jobs.iter().any(|job| job.name == line.job()));
        shown.when = locale.when_seen_from(&usual, zone, line.at());
        HistoryLine { job: Some(line.job().to_owned()), ..shown }
    };
    let page = HistoryPage {
        frame: frame.dated(now, &usual),
        lines: shown.iter().map(line).collect(),
        is_cut: has_more && page == MAX_PAGES,
        filter,
        config,
        mistake,
        pager,
    };
    Ok(Some(page.render()?))
}

pub(super) struct HistoryLine {
    /// It stays the same from one refresh to the next.
    pub(super) id: Option<String>,
    pub(super) when: String,
    pub(super) path: Option<String>,
    /// `None` on the job's own page.
    pub(super) job: Option<String>,
    /// `None` for a steering command.
    pub(super) badge: Option<Badge>,
    pub(super) what: String,
    pub(super) note: String,
}

impl HistoryLine {
    pub(super) fn new(locale: Locale, zone: &Zone, line: &Line) -> Self {
        let when = locale.when(zone, line.at());
        match line {
            Line::Slot(row) => Self {
                id: Some(format!("line-{}", row.slot)),
                when,
                path: Some(slot_path(&row.slot)),
                job: None,
                badge: Some(Badge::of_slot(locale, row)),
                what: match row.problem {
                    Some(Problem::Acknowledged) => {
                        locale.say("acknowledged", "確認済み").to_owned()
                    }
                    _ => locale.late(row).unwrap_or_default(),
                },
                note: short_note(locale, row),
            },
            Line::Steering(line) => Self {
                id: None,
                when,
                path: None,
                job: None,
                badge: None,
                what: steered(locale, &line.command, line.user.as_deref()),
                note: with_day(locale, zone, &line.note),
            },
        }
    }
}

/// A note about a slot begins with its id, which is in UTC.
fn with_day(locale: Locale, zone: &Zone, note: &str) -> String {
    let id = note.split([' ', ',']).next().unwrap_or_default().trim_end_matches(':');
    match id.parse::<Slot>() {
        Ok(slot) => locale.when(zone, slot.at) + &note[id.len()..],
        Err(_) => locale.note(note),
    }
}

/// `` `pause` by ana ``
pub(super) fn steered(locale: Locale, command: &str, user: Option<&str>) -> String {
    let typed = format!("`{command}`");
    let japanese = match command {
        "ack" => "確認済みに変更",
        "backfill" | "send" => "手動送信",
        "cancel" => "キャンセル",
        "pause" => "一時停止",
        "recover" => "復旧",
        "redo" => "やり直し",
        "resume" => "再開",
        "skip" => "スキップ",
        _ => &typed,
    };
    let act = locale.say(&typed, japanese);
    match user.map(sanitize) {
        Some(user) => locale.pick(&text!("{act} by {user}", "{user} が{act}")),
        None => act.to_owned(),
    }
}
