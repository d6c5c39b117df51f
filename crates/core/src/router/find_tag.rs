//! A short hash tag that lands where it is wanted.

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;

use super::Router;
use crate::{ErrorKind, Node, Result, lookup::Lookup, text::quote};

/// Every tag of up to four characters. Those reach every slot, and any node with a millionth of the keys.
const LONGEST: u32 = 4;

/// A hash tag, and where keys that carry it go.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FoundTag {
    /// The tag itself.
    pub tag: String,
    /// The tag between its delimiters, as it goes in a key.
    pub delimited: String,
    /// Its slot, in a slot scheme.
    pub slot: Option<u16>,
    /// Its owner, if it has one.
    pub node: Option<Node>,
}

impl Router {
    /// The shortest tag of digits and lower-case letters that lands on a slot.
    pub fn tag_for_slot(&self, slot: u16) -> Result<FoundTag> {
        self.owner(slot)?;
        self.find_tag(&format!("slot {slot}"), |key| self.slot(key) == Some(slot))
    }

    /// The shortest tag of digits and lower-case letters that lands on a node, given by name or address.
    pub fn tag_for_node(&self, node: &str) -> Result<FoundTag> {
        let wanted = self.find_nodes(node)?;
        let shares = self.shares();
        if wanted.iter().all(|node| shares[node.index] == 0.0) {
            return Err(ErrorKind::Unowned.error(format!("{} owns no key, so no tag lands on it", quote(node))));
        }
        self.find_tag(&quote(node), |key| {
            self.route_index(key).is_some_and(|index| wanted.iter().any(|node| node.index == index))
        })
    }

    fn find_tag(&self, target: &str, lands: impl Fn(&[u8]) -> bool) -> Result<FoundTag> {
        let Some([open, close]) = self.tag_delimiters() else {
            let scheme = self.scheme().name;
            return Err(ErrorKind::Unsupported
                .error(format!("this {scheme} topology has no hash tags: it reads the whole key")));
        };
        let alphabet: Vec<u8> =
            (b'0'..=b'9').chain(b'a'..=b'z').filter(|&byte| byte != open && byte != close).collect();
        let mut key = Vec::new();
        for length in 1..=LONGEST {
            for number in 0..alphabet.len().pow(length) {
                key.clear();
                key.push(open);
                key.extend(
                    (0..length).rev().map(|digit| alphabet[number / alphabet.len().pow(digit) % alphabet.len()]),
                );
                key.push(close);
                if lands(&key) {
                    let text = |bytes| String::from_utf8_lossy(bytes).into();
                    let tag = text(&key[1..key.len() - 1]);
                    let delimited = text(&key);
                    return Ok(FoundTag { tag, delimited, slot: self.slot(&key), node: self.route(&key).cloned() });
                }
            }
        }
        Err(ErrorKind::Unowned.error(format!("no tag of up to {LONGEST} characters lands on {target}")))
    }

    /// The two bytes that go around a hash tag, if its scheme and options have tags.
    pub fn tag_delimiters(&self) -> Option<[u8; 2]> {
        self.lookup().tag_rule().delimiters()
    }

    /// The tag that keeps a key together with others, if it has one.
    #[doc(hidden)]
    #[inline]
    pub fn tag_of<'a>(&self, key: &'a [u8]) -> Option<&'a [u8]> {
        match self.lookup() {
            Lookup::Hashed(hashed) if hashed.locator.tag.takes_ordinary_keys_whole() => None,
            lookup => lookup.tag(key),
        }
    }
}
