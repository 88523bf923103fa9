//! Reading the table that `scripts/holidays` generates. `data/README.md` describes its rows.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use chrono::{NaiveDate, WeekdaySet};

use model::calendar::{Country, Reason};

/// The rows of one country, or the rows by which a region differs from its country.
#[derive(Debug)]
pub(super) struct Block {
    /// `DE`, or `DE-BY`.
    pub(super) code: &'static str,
    first_year: i32,
    last_year: i32,
    names: &'static str,
    rows: &'static str,
}

/// Only the headings are read here; a block's rows wait until a calendar uses them.
pub(super) static BLOCKS: LazyLock<Vec<Block>> = LazyLock::new(|| {
    let blocks = include_str!("../../data/holidays.tsv").split('@').skip(1);
    blocks.map(|block| Block::read(block).expect("a test reads the whole table")).collect()
});

impl Block {
    fn read(block: &'static str) -> Option<Self> {
        let (heading, rows) = block.split_once('\n')?;
        let mut fields = heading.trim_end_matches('\r').split('\t');
        Some(Self {
            code: fields.next()?,
            first_year: fields.next()?.parse().ok()?,
            last_year: fields.next()?.parse().ok()?,
            names: fields.next()?,
            rows,
        })
    }

    /// Its name, then any others that it goes by.
    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split('|').filter(|name| !name.is_empty())
    }
}

/// The days of `country`, as changed by `region`.
pub(super) fn decode(country: &Block, region: Option<&Block>, source: &Arc<str>) -> Country {
    let place = region.unwrap_or(country);
    let mut days = Country {
        years: place.first_year..=place.last_year,
        off: BTreeMap::new(),
        worked: BTreeMap::new(),
        weekends: Vec::new(),
    };
    for block in std::iter::once(country).chain(region) {
        days.weekends.clear();
        for row in block.rows.lines() {
            apply(row, &mut days, source).expect("a test reads the whole table");
        }
    }
    days
}

fn apply(row: &str, days: &mut Country, source: &Arc<str>) -> Option<()> {
    let mut fields = row.split('\t');
    let (kind, name, dates) = (fields.next()?, fields.next()?, dates(fields.next()?)?);
    if kind == "weekend" {
        let weekend: Option<WeekdaySet> =
            name.split(' ').map(|day| day.parse::<chrono::Weekday>().ok()).collect();
        days.weekends.push((*dates.first()?, weekend?));
        return Some(());
    }
    let reason = match kind {
        "worked" => Reason::worked_weekend(source),
        _ => Reason { estimated: kind == "estimated", ..Reason::new(name, source) },
    };
    for date in dates {
        days.off.remove(&date);
        days.worked.remove(&date);
        match kind {
            "off" | "estimated" => days.off.insert(date, reason.clone()),
            "worked" => days.worked.insert(date, reason.clone()),
            "ordinary" => None,
            _ => return None,
        };
    }
    Some(())
}

/// `260101*3` is 1 January in 2026, 2027 and 2028.
fn dates(words: &str) -> Option<Vec<NaiveDate>> {
    let mut dates = Vec::new();
    for word in words.split(' ') {
        let (first, years) = word.split_once('*').unwrap_or((word, "1"));
        let first: u32 = first.parse().ok()?;
        let first_year = 2000 + i32::try_from(first / 10_000).ok()?;
        for year in (first_year..).take(years.parse().ok()?) {
            dates.push(NaiveDate::from_ymd_opt(year, first / 100 % 100, first % 100)?);
        }
    }
    Some(dates)
}
