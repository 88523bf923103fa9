//! Built-in holidays: which places have them, and where they come from.
//!
//! The `holidays` crate is right for the national days of three countries, as far as it goes.
//! Everything else comes from the generated table.

use std::sync::Arc;

use chrono::Datelike;
use model::calendar::{Country, Reason};
use unicode_normalization::UnicodeNormalization;

use super::table::{self, BLOCKS, Block};
use crate::text::{nearest, sanitize};

const FROM_CRATE: [(&str, holidays::Country); 3] =
    [("DE", holidays::Country::DE), ("JP", holidays::Country::JP), ("US", holidays::Country::US)];

/// Countries most of whose regions add three holidays a year or more.
const REGIONAL: [&str; 8] = ["AU", "BA", "CA", "CH", "ES", "FM", "IN", "MY"];

/// A country, or a region of one, that has built-in data.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Crate(&'static str, holidays::Country),
    Table(&'static Block, Option<&'static Block>),
}

impl Place {
    /// Finds `JP`, `DE-BY` or `GB-Scotland`, in either letter case.
    pub(super) fn find(code: &str) -> Result<Self, String> {
        let code: String = code.nfkc().collect();
        let code = code.trim();
        if let Some((code, country)) = FROM_CRATE.iter().find(|(known, _)| same(known, code)) {
            return Ok(Self::Crate(code, *country));
        }
        match code.split_once('-').filter(|(country, _)| country.len() == 2) {
            None => Ok(Self::Table(find_country(code)?, None)),
            Some((country, region)) => {
                let country = find_country(country)?;
                Ok(Self::Table(country, Some(find_region(country, region.trim())?)))
            }
        }
    }

    pub(super) fn code(self) -> &'static str {
        match self {
            Self::Crate(code, _) => code,
            Self::Table(country, region) => region.unwrap_or(country).code,
        }
    }

    pub(super) fn load(self) -> Country {
        let source: Arc<str> = format!("built-in {}", self.code()).into();
        match self {
            Self::Table(country, region) => table::decode(country, region, &source),
            Self::Crate(code, country) => {
                let mut days = from_crate(country, &source);
                let block = find_country(code).expect("the table has every country");
                let later = table::decode(block, None, &source);
                let (first, last) = days.years.into_inner();
                days.off.extend(later.off.into_iter().filter(|(date, _)| date.year() > last));
                days.years = first..=last.max(*later.years.end());
                days
            }
        }
    }

    /// A warning for a country that is named without the region that it needs.
    pub(super) fn lacks_regions(self) -> Option<String> {
        let code = REGIONAL.into_iter().find(|code| *code == self.code())?;
        let regions = BLOCKS.iter().map(|block| block.code);
        let regions: Vec<&str> =
            regions.filter(|own| own.starts_with(&format!("{code}-"))).collect();
        Some(format!(
            "`{code}` alone has only the holidays of the whole country, and lacks those of its \
             regions; write one of `{}`",
            regions.join("`, `")
        ))
    }
}

fn from_crate(country: holidays::Country, source: &Arc<str>) -> Country {
    let data = holidays::Builder::new().countries(&[country]).build();
    let by_year = data.ok().and_then(|mut data| data.remove(&country));
    let by_year = by_year.expect("each country of FROM_CRATE is a feature of the crate");
    let (first, last) = (by_year.keys().min(), by_year.keys().max());
    Country {
        years: *first.unwrap_or(&i32::MAX)..=*last.unwrap_or(&i32::MIN),
        off: (by_year.values().flatten())
            .map(|(date, holiday)| (*date, Reason::new(&holiday.name, source)))
            .collect(),
        worked: Default::default(),
        weekends: Vec::new(),
    }
}

fn find_country(code: &str) -> Result<&'static Block, String> {
    let countries = || BLOCKS.iter().filter(|block| !block.code.contains('-'));
    countries().find(|country| same(country.code, code)).ok_or_else(|| {
        let near = near(code, countries().map(|country| (country.code, country)));
        let fix = near.unwrap_or_else(|| "write its two-letter ISO code, such as `JP`".to_owned());
        format!("`{}` is not a country's code; {fix}", sanitize(code))
    })
}

fn find_region(country: &Block, name: &str) -> Result<&'static Block, String> {
    let own_code = |block: &'static Block| block.code.strip_prefix(country.code)?.strip_prefix('-');
    let regions = || BLOCKS.iter().filter_map(|block| Some((own_code(block)?, block)));
    let by_code = regions().find(|(code, block)| same(code, name) || same(block.code, name));
    let by_name = || regions().find(|(_, block)| block.names().any(|known| same(known, name)));
    by_code.or_else(by_name).map(|(_, block)| block).ok_or_else(|| {
        let codes: Vec<&str> = regions().map(|(code, _)| code).collect();
        let fix = match near(name, regions()) {
            Some(near) => near,
            None if codes.is_empty() => "it has none, so leave the region out".to_owned(),
            None => format!("choose from `{}`", codes.join("`, `")),
        };
        format!("`{}` is not a region of {}; {fix}", sanitize(name), country.code)
    })
}

/// The places that `word` may have meant: the one with that name, else those whose code is one slip
/// away, else the one whose name is nearest.
fn near(
    word: &str,
    places: impl Iterator<Item = (&'static str, &'static Block)>,
) -> Option<String> {
    const MOST_SHOWN: usize = 8;
    let places: Vec<_> = places.collect();
    let named = |name: &str| -> Vec<_> {
        places.iter().filter(|(_, block)| block.names().any(|known| same(known, name))).collect()
    };
    let mut near = named(word);
    if near.is_empty() && word.len() <= 3 {
        let typed = word.to_uppercase();
        near.extend(places.iter().filter(|(code, _)| strsim::osa_distance(code, &typed) == 1));
        // Swapped letters are the likeliest slip, then a wrong last one.
        near.sort_by_key(|(code, _)| {
            (!code.chars().all(|letter| typed.contains(letter)), code.get(..1) != typed.get(..1))
        });
    } else if near.is_empty() {
        let names = places.iter().flat_map(|(_, block)| block.names());
        near = named(nearest(word, names.filter(|name| name.len() > 3))?);
    }
    let show = |(code, block): &&(&str, &Block)| match block.names().next() {
        Some(name) => format!("`{code}` ({name})"),
        None => format!("`{code}`"),
    };
    let shown: Vec<String> = near.iter().take(MOST_SHOWN).map(show).collect();
    (!shown.is_empty()).then(|| format!("did you mean {}?", shown.join(" or ")))
}

fn same(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_in_the_table_is_found_and_decodes() {
        assert!(BLOCKS.len() > 900);
        for block in BLOCKS.iter() {
            let place = Place::find(block.code).unwrap();
            assert_eq!(place.code(), block.code);
            assert!(place.load().years.contains(&2026), "{}", block.code);
        }
    }

    #[test]
    fn a_region_goes_by_its_code_or_name() {
        for typed in ["de-by", "DE-Bayern", "DE-DE-BY", "ＤＥ－ＢＹ"] {
            assert_eq!(Place::find(typed).unwrap().code(), "DE-BY");
        }
    }

    #[test]
    fn a_wrong_place_points_to_the_nearest() {
        for (typed, fix) in [
            ("Japan", "did you mean `JP` (Japan)?"),
            ("Germny", "did you mean `DE` (Germany)?"),
            ("UK", "did you mean `GB` (United Kingdom)?"),
            ("PJ", "did you mean `JP` (Japan) or "),
            ("GB-Scotlnd", "did you mean `SCT` (Scotland)?"),
            ("GB-Yorkshire", "choose from `ENG`, `NIR`, `SCT`, `WLS`"),
            ("JP-13", "it has none"),
        ] {
            let error = Place::find(typed).unwrap_err();
            assert!(error.contains(fix), "{error}");
        }
    }
}
