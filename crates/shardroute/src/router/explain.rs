//! Why a key goes where it does.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use serde::Serialize;

use super::Router;
use crate::{
    Node, State,
    hash::Hash,
    locator::Spelling,
    lookup::Lookup,
    place::Placement,
    text::{self, quote, quote_bytes, text_or_hex},
};

/// Each step from a key to its node. Positions are decimal text, since JavaScript would round 64-bit numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Explanation {
    /// The key, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key as hex, if it is not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_hex: Option<String>,
    /// The topology's scheme.
    pub scheme: String,
    /// The part of the key that is hashed, if that is not all of it.
    pub tag: Option<String>,
    /// The tag as hex, if it is not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag_hex: Option<String>,
    /// The hash function, by the scheme's own name for it.
    pub hash: Option<String>,
    /// The hash's value.
    pub position: Option<String>,
    /// The slot, in a slot scheme.
    pub slot: Option<u16>,
    /// The point that owns the position, on a ring.
    pub point: Option<String>,
    /// The owner, if there is one.
    pub node: Option<Node>,
    /// The same in words.
    pub steps: Vec<Step>,
}

/// One step of an explanation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Step {
    /// What is found: `key`, `tag`, `hash`, `slot`, `point`, `node` and so on.
    pub name: String,
    /// What it turns out to be.
    pub text: String,
}

impl Explanation {
    fn step(&mut self, name: &str, text: impl Into<String>) {
        self.steps.push(Step { name: name.into(), text: text.into() });
    }
}

impl Router {
    /// Each step from a key to its node: tag, hash, point or slot, node and replicas.
    pub fn explain(&self, key: impl AsRef<[u8]>) -> Explanation {
        let key = key.as_ref();
        let mut explanation = Explanation { scheme: self.topology().scheme.clone(), ..Explanation::default() };
        (explanation.key, explanation.key_hex) = text_or_hex(key);
        explanation.step("key", quote_bytes(key));
        let position = self.explain_position(key, &mut explanation);
        explain_placement(self.lookup(), position, &mut explanation);
        self.explain_owner(key, &mut explanation);
        explanation
    }

    /// The hash function, by the scheme's own name for it.
    pub(crate) fn hash_name(&self) -> &str {
        self.topology().option("hash").and_then(|name| name.as_str()).unwrap_or(self.lookup().locator.hash.id())
    }

    fn explain_position(&self, key: &[u8], explanation: &mut Explanation) -> u64 {
        let locator = &self.lookup().locator;
        let tag = locator.tag.find(key);
        if let Some(tag) = tag {
            (explanation.tag, explanation.tag_hex) = text_or_hex(tag);
        }
        let found = match (tag, locator.tag.delimiters()) {
            (Some(tag), Some(_)) => format!("{}; only this is hashed", quote_bytes(tag)),
            (Some(tag), None) => format!("{}; the key ends at its first NUL", quote_bytes(tag)),
            (None, Some(pair)) => format!("none in {}; the whole key is hashed", quote_bytes(&pair)),
            (None, None) => "not in use; the whole key is hashed".into(),
        };
        explanation.step("tag", found);
        if let Spelling::Prefixed(namespace) = &locator.spelling {
            explanation.step("prefix", format!("{} is hashed in front of the key", quote_bytes(namespace)));
        }
        let (name, position) = (self.hash_name(), locator.position(key));
        let shown = as_the_original_shows(locator.hash, position);
        explanation.step("hash", format!("{name} gives {shown} ({position:#x})"));
        (explanation.hash, explanation.position) = (Some(name.into()), Some(shown));
        position
    }

    fn explain_owner(&self, key: &[u8], explanation: &mut Explanation) {
        let Some(node) = self.route(key) else {
            let any_down = self.nodes().iter().any(|node| node.state == State::Down);
            let reason = if any_down { "no node that is up owns it" } else { "no node owns it" };
            return explanation.step("node", format!("none; {reason}"));
        };
        let name = node.name.as_deref().map(|name| format!(", named {}", quote(name))).unwrap_or_default();
        explanation.step("node", format!("{} (index {}{name})", node.addr, node.index));
        if !node.replicas.is_empty() {
            explanation.step("replicas", text::list(&node.replicas, "and"));
        }
        explanation.node = Some(node.clone());
    }
}

fn explain_placement(lookup: &Lookup, position: u64, explanation: &mut Explanation) {
    let (point, points) = match &lookup.placement {
        Placement::Slots(table) => {
            let slot = table.slot(position);
            explanation.slot = Some(slot as u16);
            return explanation.step("slot", format!("{slot}, which is {position} mod {}", table.slots().len()));
        }
        Placement::Modulo(modulo) => {
            let modulus = modulo.modulus();
            return explanation.step("bucket", format!("{}, which is {position} mod {modulus}", position % modulus));
        }
        Placement::Ring(ring) => (ring.point(position as u32).map(u64::from), ring.points().len()),
        Placement::WideRing(ring) => (ring.point(position), ring.points().len()),
    };
    if let Some(point) = point.map(|point| as_the_original_shows(lookup.locator.hash, point)) {
        explanation.step("point", format!("{point}, the next of the ring's {points} points"));
        explanation.point = Some(point);
    }
}

/// Jedis, the one user of this hash, reads it as a signed number.
fn as_the_original_shows(hash: Hash, position: u64) -> String {
    if hash == Hash::Murmur64A { (position as i64).to_string() } else { position.to_string() }
}
