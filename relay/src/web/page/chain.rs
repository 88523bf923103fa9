//! The jobs that one comes after, and those that come after it, in the order in which they run.

use std::collections::{BTreeMap, HashMap};

use shared::text;

use super::locale::Locale;
use super::tone::Badge;
use crate::engine::status::{JobReport, Report, State};

/// On each side, the nearest first. Their own pages lead on.
const MAX_NEIGHBOURS: usize = 10;

pub(super) struct Chain<'a> {
    /// No job comes after one of its own stage, or of a later one.
    pub(super) stages: Vec<Vec<Link<'a>>>,
    pub(super) is_cut: bool,
}

pub(super) struct Link<'a> {
    pub(super) name: &'a str,
    /// Whether it is the job that the chain is drawn around.
    pub(super) is_centre: bool,
    pub(super) has_page: bool,
    pub(super) badge: Badge,
    /// What it comes after, where that is not just the stage before.
    pub(super) after: Option<String>,
}

impl<'a> Chain<'a> {
    /// `None` for a job that stands alone.
    pub(super) fn around(locale: Locale, report: &Report<'a>, name: &str) -> Option<Self> {
        let jobs: HashMap<&str, &JobReport> = report.jobs.iter().map(|it| (it.name, it)).collect();
        let job = |name: &str| jobs.get(name).and_then(|it| it.job);
        let after = |name: &str| job(name).map_or(&[][..], |job| &job.after);
        let centre = jobs.get(name)?.name;
        let sides = [
            nearest(centre, after),
            nearest(centre, |name| job(name).map_or(&[], |job| &job.downstream.direct)),
        ];
        let is_cut = sides.iter().any(|side| side.len() > MAX_NEIGHBOURS);
        let names = sides.iter().flat_map(|side| side.iter().take(MAX_NEIGHBOURS)).chain([&centre]);
        let mut stage_of: BTreeMap<&str, usize> = names.map(|name| (*name, 0)).collect();
        // Each round settles one more stage.
        for _ in 0..stage_of.len() {
            let stage =
                |name| after(name).iter().filter_map(|it| Some(stage_of.get(&**it)? + 1)).max();
            stage_of = stage_of.keys().map(|name| (*name, stage(*name).unwrap_or(0))).collect();
        }
        let mut stages: Vec<Vec<Link>> = Vec::new();
        for stage in 0..=*stage_of.values().max()? {
            let before = stages.last().map_or(&[][..], Vec::as_slice);
            let link = |report: &JobReport<'a>| {
                let needs = after(report.name);
                let is_plain = needs.len() == before.len()
                    && before.iter().all(|link| needs.iter().any(|it| it == link.name));
                let needs = needs.join(", ");
                Link {
                    name: report.name,
                    is_centre: report.name == centre,
                    has_page: report.job.is_some(),
                    badge: badge(locale, report),
                    after: (!is_plain)
                        .then(|| locale.pick(&text!("after {needs}", "先行: {needs}"))),
                }
            };
            let names = stage_of.iter().filter(|(_, own)| **own == stage);
            let links = names.filter_map(|(name, _)| Some(link(jobs.get(name)?))).collect();
            stages.push(links);
        }
        (stages.len() > 1).then_some(Self { stages, is_cut })
    }
}

/// Breadth first, up to one more than is shown.
fn nearest<'a>(from: &'a str, neighbours: impl Fn(&str) -> &'a [String]) -> Vec<&'a str> {
    let (mut found, mut next) = (vec![from], 0);
    while let Some(name) = found.get(next).copied() {
        for other in neighbours(name) {
            if found.len() <= MAX_NEIGHBOURS + 1 && !found.contains(&other.as_str()) {
                found.push(other);
            }
        }
        next += 1;
    }
    found.split_off(1)
}

/// Trouble, a pause or a wait first; otherwise where its latest slot stands.
fn badge(locale: Locale, report: &JobReport) -> Badge {
    match report.last {
        Some(row) if report.state == State::Ok && report.blocked.is_empty() => {
            Badge::of_slot(locale, row)
        }
        _ => Badge::of_job(locale, report),
    }
}
