//! Why a key goes where it does.

mod hashed;
mod nested;
mod own;

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;

use super::Router;
use crate::{
    Node, State,
    lookup::Lookup,
    text::{self, quote, quote_bytes, text_or_hex},
};

/// Each step from a key to its node. Positions are decimal text, since JavaScript would round 64-bit numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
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
#[non_exhaustive]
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
        let mut explanation = Explanation { scheme: self.scheme().name.into(), ..Explanation::default() };
        (explanation.key, explanation.key_hex) = text_or_hex(key);
        explanation.step("key", quote_bytes(key));
        match self.lookup() {
            Lookup::Hashed(hashed) => explanation.hashed(hashed, self.hash_name(), key),
            Lookup::Rehashed(rehashed) => explanation.rehashed(rehashed, key),
            Lookup::Retried(retried) => explanation.retried(retried, key),
            Lookup::WeightedFurc(furc) => explanation.weighted_furc(furc, key),
            Lookup::Prefixes(prefixes) => explanation.prefixes(prefixes, key),
            Lookup::Ramp(ramp) => explanation.ramp(ramp, key),
            Lookup::Ranges(ranges) => explanation.ranges(ranges, key),
            Lookup::Layers(layers) => explanation.layers(layers, key),
        }
        self.explain_owner(key, &mut explanation);
        explanation
    }

    /// The hash function, by the scheme's own name for it.
    pub(crate) fn hash_name(&self) -> &str {
        let id = self.lookup().as_hashed().map_or("", |hashed| hashed.locator.hash.id());
        self.outline().option("hash").and_then(|name| name.as_str()).unwrap_or(id)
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
