//! Built-in holidays.

use std::sync::Arc;

use super::Reason;
use super::days::Country;
use crate::text::{outside, suggest};

/// A country, or a region of one, that has built-in data.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place(holidays::Country, &'static str);

impl Place {
    pub(super) fn find(code: &str, _region: Option<&str>) -> Result<Self, String> {
        use holidays::Country::{DE, JP, US};
        let places = [Self(JP, "JP"), Self(US, "US"), Self(DE, "DE")];
        places.into_iter().find(|place| place.1.eq_ignore_ascii_case(code)).ok_or_else(|| {
            format!("`{}` is not a country; {}", outside(code), suggest(code, ["JP", "US", "DE"]))
        })
    }

    pub(super) fn load(self) -> Country {
        let source: Arc<str> = format!("built-in {}", self.1).into();
        let data = holidays::Builder::new().countries(&[self.0]).build().unwrap_or_default();
        let days = data.into_values().flat_map(|years| years.into_values()).flatten();
        let off = days.map(|(date, day)| (date, Reason::new(&day.name, &source))).collect();
        Country { years: 2000..=2030, off, worked: Default::default(), weekends: Vec::new() }
    }
}
