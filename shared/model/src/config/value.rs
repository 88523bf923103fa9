//! A TOML value as serde's input. toml's own deserializer would turn every error into text; this
//! one keeps what went wrong, and says it in a configuration's terms.

use std::fmt::Display;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error, Expected, IntoDeserializer, Unexpected, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_datetime::de::DatetimeDeserializer;

use crate::text::{sanitize, suggest};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub(super) struct ValueError {
    message: String,
    /// The required key that is absent, if that is the mistake.
    pub(super) missing: Option<&'static str>,
    /// Where the innermost key or value that was being read starts.
    pub(super) offset: Option<usize>,
}

impl ValueError {
    fn at(self, offset: usize) -> Self {
        Self { offset: self.offset.or(Some(offset)), ..self }
    }

    fn unknown(what: &str, word: &str, known: &[&str]) -> Self {
        let hint = suggest(word, known.iter().copied());
        Self::custom(format!("unknown {what} `{}`; {hint}", sanitize(word)))
    }
}

impl Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self { message: message.to_string(), missing: None, offset: None }
    }

    fn missing_field(key: &'static str) -> Self {
        Self { missing: Some(key), ..Self::custom(format!("`{key}` is missing; add it")) }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", key, known)
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("value", value, known)
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            // A string in the wrong place may be a secret, so it is not repeated.
            Unexpected::Str(_) => Unexpected::Other("a string"),
            Unexpected::Seq => Unexpected::Other("a list in [ ]"),
            Unexpected::Map => Unexpected::Other("a table"),
            other => other,
        };
        // serde gives the expected type only as words.
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "u8" | "u16" | "u32" | "u64" | "usize" | "i32" | "i64" => {
                "a whole number without quotes"
            }
            kind if kind.starts_with("a nonzero ") => "a whole number above 0, without quotes",
            "a sequence" => "a list in [ ]",
            kind if kind == "a map" || kind.starts_with("struct ") => "a table",
            kind => kind,
        };
        Self::custom(format!("found {found}, expected {expected}"))
    }
}

pub(super) struct Value<'a>(pub(super) Spanned<DeValue<'a>>);

fn entries(
    table: DeTable<'_>,
) -> MapDeserializer<'_, impl Iterator<Item = (Value<'_>, Value<'_>)>, ValueError> {
    MapDeserializer::new(table.into_iter().map(|(key, value)| {
        (Value(Spanned::new(key.span(), DeValue::String(key.into_inner()))), Value(value))
    }))
}

impl<'de> Deserializer<'de> for Value<'de> {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        let start = self.0.span().start;
        let overflow = || Err(ValueError::custom("the number is too large"));
        match self.0.into_inner() {
            DeValue::String(text) => visitor.visit_str(&text),
            DeValue::Integer(number) => {
                let (digits, radix) = (number.as_str(), number.radix());
                match (i64::from_str_radix(digits, radix), u64::from_str_radix(digits, radix)) {
                    (Ok(number), _) => visitor.visit_i64(number),
                    (_, Ok(number)) => visitor.visit_u64(number),
                    _ => overflow(),
                }
            }
            DeValue::Float(text) => match text.as_str().parse::<f64>() {
                Ok(number) if !number.is_infinite() || text.as_str().ends_with("inf") => {
                    visitor.visit_f64(number)
                }
                _ => overflow(),
            },
            DeValue::Boolean(flag) => visitor.visit_bool(flag),
            DeValue::Datetime(date) => visitor.visit_map(DatetimeDeserializer::new(date)),
            DeValue::Array(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Value)))
            }
            DeValue::Table(table) => visitor.visit_map(entries(table)),
        }
        .map_err(|error| error.at(start))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        let start = self.0.span().start;
        visitor.visit_some(self).map_err(|error| error.at(start))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        let start = self.0.span().start;
        visitor.visit_newtype_struct(self).map_err(|error| error.at(start))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        let start = self.0.span().start;
        match self.0.into_inner() {
            DeValue::String(text) => visitor.visit_enum(text.into_deserializer()),
            DeValue::Table(table) if table.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(table)))
            }
            _ => Err(ValueError::custom("wanted a string, or a table with one key")),
        }
        .map_err(|error| error.at(start))
    }

    serde::forward_to_deserialize_any! {
        bool u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 char str string bytes byte_buf
        seq tuple tuple_struct map struct unit unit_struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, ValueError> for Value<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
