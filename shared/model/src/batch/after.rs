//! `after` and `wait`, as a batch and a relay's job write them, and the order that they give.

use std::collections::HashMap;
use std::ops::Deref;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::sanitize;
use crate::time::Span;

/// Every pass looks at each of them while a slot waits.
const MAX_NAMES: usize = 200;
/// A repository's name, a dot and a batch's name fit in this, with a source's name before them.
const MAX_NAME_BYTES: usize = 255;

/// The names of what must have succeeded first, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(inline)]
pub struct After(Vec<String>);

impl TryFrom<Vec<String>> for After {
    type Error = String;

    fn try_from(names: Vec<String>) -> Result<Self, String> {
        if names.len() > MAX_NAMES {
            return Err(format!("this has {} names; list at most {MAX_NAMES}", names.len()));
        }
        for (index, name) in names.iter().enumerate() {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
            if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.bytes().all(is_plain) {
                return Err(format!(
                    "`{}` cannot be a name; write each in its own quotes, in ASCII letters, \
                     digits, `-`, `_` and `.`",
                    sanitize(name)
                ));
            }
            if names[..index].contains(name) {
                return Err(format!("`{name}` is listed twice; remove one"));
            }
        }
        Ok(Self(names))
    }
}

impl Deref for After {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

/// How long after its instant a slot may wait for what it comes after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Span")]
#[schemars(inline)]
pub struct Wait(pub TimeDelta);

impl Wait {
    const LONGEST: TimeDelta = TimeDelta::days(31);
}

impl Default for Wait {
    fn default() -> Self {
        Self(TimeDelta::hours(12))
    }
}

impl TryFrom<Span> for Wait {
    type Error = String;

    fn try_from(Span(length): Span) -> Result<Self, String> {
        if length.is_zero() || length > Self::LONGEST {
            return Err(format!(
                "this must be longer than zero, and at most {}",
                Span(Self::LONGEST)
            ));
        }
        Ok(Self(length))
    }
}

/// Named things that come after one another, by their places in the list that was given.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// Every place, each behind those that it comes after, but for one link of each cycle.
    pub upstream_first: Vec<usize>,
    /// In each, one comes after the next, and the last after the first. No two share a member.
    pub cycles: Vec<Vec<usize>>,
}

impl Order {
    /// Takes each name with its `after`. Unknown names are passed over. The time is linear.
    pub fn of<'a>(links: impl IntoIterator<Item = (&'a str, &'a [String])>) -> Self {
        #[derive(Clone, Copy)]
        enum Visit {
            Ahead,
            /// At this depth of the path.
            Open(usize),
            Done,
        }
        let links: Vec<_> = links.into_iter().collect();
        let places: HashMap<&str, usize> = links.iter().map(|(name, _)| *name).zip(0..).collect();
        let (mut visits, mut order) = (vec![Visit::Ahead; links.len()], Self::default());
        for first in 0..links.len() {
            if !matches!(visits[first], Visit::Ahead) {
                continue;
            }
            visits[first] = Visit::Open(0);
            // The path is a list, since a long chain would overflow the stack. `free` is the depth
            // from which it is in no cycle that has been found.
            let (mut path, mut free) = (vec![(first, links[first].1.iter())], 0);
            while let Some((place, names)) = path.last_mut() {
                let Some(next) = names.find_map(|name| places.get(name.as_str()).copied()) else {
                    visits[*place] = Visit::Done;
                    order.upstream_first.push(*place);
                    path.pop();
                    free = free.min(path.len());
                    continue;
                };
                match visits[next] {
                    Visit::Ahead => {
                        visits[next] = Visit::Open(path.len());
                        path.push((next, links[next].1.iter()));
                    }
                    Visit::Open(depth) if depth >= free => {
                        order.cycles.push(path[depth..].iter().map(|(place, _)| *place).collect());
                        free = path.len();
                    }
                    Visit::Open(_) | Visit::Done => {}
                }
            }
        }
        order
    }
}

/// What to say of a cycle with these members.
pub fn cycle_message(names: &[&str]) -> String {
    const SHOWN: usize = 8;
    let mut shown: Vec<&str> = names.iter().copied().take(SHOWN).collect();
    shown.extend((names.len() > SHOWN).then_some("…"));
    shown.extend(names.first());
    format!("these wait for each other: {}; remove one link", shown.join(" → "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is a letter, followed by the letters that it comes after.
    fn order(entries: &[&str]) -> Order {
        let letters = |entry: &&str| entry.chars().map(String::from).collect::<Vec<_>>();
        let entries: Vec<_> = entries.iter().map(letters).collect();
        Order::of(entries.iter().map(|entry| (entry[0].as_str(), &entry[1..])))
    }

    #[test]
    fn each_comes_behind_what_it_needs() {
        let found = order(&["dbc", "ba", "cax", "a"]);
        assert_eq!(found, Order { upstream_first: vec![3, 1, 2, 0], cycles: vec![] });
    }

    #[test]
    fn a_cycle_holds_only_its_members() {
        assert_eq!(order(&["ab", "bc", "cbd", "d", "ee"]).cycles, [vec![1, 2], vec![4]]);
    }

    #[test]
    fn a_name_is_plain_and_listed_once() {
        let after =
            |names: &[&str]| After::try_from(Vec::from_iter(names.iter().map(|it| (*it).into())));
        assert_eq!(after(&["extract", "billing.load"]).unwrap().len(), 2);
        assert!(after(&["a, b"]).unwrap_err().contains("its own quotes"));
        assert!(after(&["a", "a"]).unwrap_err().contains("twice"));
    }
}
