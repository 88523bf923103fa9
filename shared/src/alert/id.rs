//! The number of a room, an app or a space.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

/// The number in the address of a room, an app or a space, with or without quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Id(#[schemars(with = "Written")] pub u64);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write the number from the address bar, such as 12")]
#[schemars(inline)]
enum Written {
    Number(u64),
    Text(String),
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = match Written::deserialize(deserializer)? {
            Written::Number(number) => Some(number),
            Written::Text(text) => text.trim().parse().ok(),
        };
        let id = number.filter(|number| *number > 0).map(Self);
        id.ok_or_else(|| de::Error::custom("write the number from the address bar, such as 12"))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
