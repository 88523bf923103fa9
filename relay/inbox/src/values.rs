//! A row's values: kept as they were written, compared by what they mean.
//!
//! Numbers never pass through a float, which would make two long ids equal.

use std::fmt::{self, Write};

use aws_lc_rs::digest::{SHA256, digest};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use shared::text::sanitize;

/// A row of a feed is a few hundred bytes; this leaves room for an article.
const MAX_BYTES: usize = 64 * 1024;
/// Real rows nest two or three deep.
const MAX_DEPTH: usize = 16;

/// Half of a SHA-256: too long to collide, and half the index.
pub(super) type Digest = [u8; 16];

pub(super) fn digest_of(bytes: &[u8]) -> Digest {
    let hash = digest(&SHA256, bytes);
    std::array::from_fn(|index| hash.as_ref()[index])
}

#[derive(Debug)]
pub(super) struct Values {
    /// The object as it was sent, on one line.
    pub(super) json: String,
    /// The same for equal values, whatever their order, spacing, escapes and number spelling.
    pub(super) digest: Digest,
}

impl Values {
    pub(super) fn parse(raw: &RawValue) -> Result<Self, String> {
        let text = raw.get();
        if !text.starts_with('{') {
            return Err(r#"this is not an object; write it like {"price": 1200}"#.to_owned());
        }
        if text.len() > MAX_BYTES {
            return Err(format!("this is over the limit of {} KiB a row", MAX_BYTES / 1024));
        }
        let mut canonical = String::new();
        write_canonical(text, 1, &mut canonical)?;
        // JSON has no line break inside a string, so this takes out only spacing.
        let json = text.split(['\r', '\n']).map(str::trim_ascii).collect();
        Ok(Self { json, digest: digest_of(canonical.as_bytes()) })
    }
}

/// An object's members in the order written, repeats included, which a map would drop unseen.
#[derive(Debug)]
pub(super) struct Members<'a>(pub(super) Vec<(String, &'a RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;

        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let members = std::iter::from_fn(|| map.next_entry().transpose());
                members.collect::<Result<_, _>>().map(Members)
            }
        }

        deserializer.deserialize_map(Collect)
    }
}

/// Parses a piece of a request whose syntax has been checked, but for its `\u` escapes.
pub(super) fn piece<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json)
        .map_err(|_| r"a `\u` escape is half of a character; send whole characters".to_owned())
}

/// The stored digests depend on this spelling: changing it takes a migration.
fn write_canonical(json: &str, depth: usize, out: &mut String) -> Result<(), String> {
    let write_text = |text: &str, out: &mut String| {
        let _ = write!(out, "\"{}:{text}", text.len());
    };
    match json.as_bytes().first() {
        Some(b'{' | b'[') if depth > MAX_DEPTH => {
            return Err(format!("this nests deeper than the limit of {MAX_DEPTH}; flatten it"));
        }
        Some(b'{') => {
            let Members(mut members) = piece(json)?;
            members.sort_by(|a, b| a.0.cmp(&b.0));
            if let Some([(name, _), _]) = members.array_windows().find(|[a, b]| a.0 == b.0) {
                return Err(format!("`{}` is given twice; keep one", sanitize(name)));
            }
            out.push('{');
            for (name, value) in members {
                write_text(&name, out);
                write_canonical(value.get(), depth + 1, out)?;
            }
        }
        Some(b'[') => {
            out.push('[');
            for item in piece::<Vec<&RawValue>>(json)? {
                write_canonical(item.get(), depth + 1, out)?;
            }
        }
        Some(b'"') => write_text(&piece::<String>(json)?, out),
        Some(b't' | b'f' | b'n') => out.push_str(json),
        _ => out.push_str(&canonical_number(json)?),
    }
    out.push(';');
    Ok(())
}

/// `1200`, `1200.0` and `1.2E3` are all `12e2`.
fn canonical_number(json: &str) -> Result<String, String> {
    let (sign, unsigned) = json.strip_prefix('-').map_or(("", json), |rest| ("-", rest));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let exponent: i32 = exponent
        .parse()
        .map_err(|_| format!("`{}` is out of range; send it as a string", sanitize(json)))?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    let exponent = i64::from(exponent) + whole.len() as i64 - significant.len() as i64;
    Ok(match significant.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits => format!("{sign}{digits}e{exponent}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Result<Values, String> {
        Values::parse(serde_json::from_str(json).unwrap())
    }

    #[test]
    fn values_are_equal_by_meaning_and_only_by_meaning() {
        let classes: [&[&str]; 12] = [
            &["1200", "1200.00", "1.2E3", "12e+2", "120000e-2", "0.012e5"],
            &["-1200"],
            &["120"],
            &["0", "-0", "0.0e7"],
            &[r#""1200""#],
            &["12345678901234567890123"],
            &["12345678901234567890124"],
            &[r#"{"a":1,"b":"円"}"#, r#"{ "b" : "\u5186", "a" : 1.0 }"#],
            &["[1,2]"],
            &["[2,1]"],
            &["[[1],2]"],
            &["[[1,2]]"],
        ];
        let digest = |value: &str| parse(&format!(r#"{{"v":{value}}}"#)).unwrap().digest;
        for (index, class) in classes.iter().enumerate() {
            assert!(class.iter().all(|value| digest(value) == digest(class[0])), "{class:?}");
            assert!(classes[..index].iter().all(|other| digest(other[0]) != digest(class[0])));
        }
    }

    #[test]
    fn the_spelling_behind_stored_digests_stays_as_it_is() {
        let values = parse("{\r\n  \"b\": [1.50, null],\r\n  \"a\": \" x\"\r\n}").unwrap();
        assert_eq!(values.digest, digest_of(br#"{"1:a"2: x;"1:b[15e-1;null;;;"#));
        assert_eq!(values.json, r#"{"b": [1.50, null],"a": " x"}"#);
    }

    #[test]
    fn nesting_is_refused_just_past_the_limit() {
        let nested = |depth| parse(&format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth)));
        assert!(nested(MAX_DEPTH).is_ok());
        assert!(nested(MAX_DEPTH + 1).unwrap_err().contains("limit of 16"));
    }
}
