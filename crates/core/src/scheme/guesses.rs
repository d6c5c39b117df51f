//! The options of a scheme that `identify` should try.

use alloc::{vec, vec::Vec};

use crate::{Node, Topology, document::Value, key::tag::TagRule};

/// What is known of the deployment. An option that could make no difference to it is not worth trying.
#[derive(Debug)]
pub(crate) struct Clues {
    pub has_names: bool,
    /// The pairs of delimiters, such as `{}`, that some key has a tag in.
    pub tag_delimiters: Vec<&'static str>,
}

impl Clues {
    pub fn new(nodes: &[Node], keys: &[Vec<u8>]) -> Self {
        let is_used = |pair: &&str| {
            let rule = TagRule::Between([pair.as_bytes()[0], pair.as_bytes()[1]]);
            keys.iter().any(|key| rule.find(key).is_some())
        };
        Self {
            has_names: nodes.iter().any(|node| node.name.is_some()),
            tag_delimiters: ["{}", "[]", "()", "<>", "::", "$$"].into_iter().filter(is_used).collect(),
        }
    }
}

/// Sets of options, the commoner first.
#[derive(Debug, Default)]
pub(crate) struct Guesses {
    options: Vec<Vec<(&'static str, Value)>>,
    may_hash_names: bool,
    /// Those to try after these.
    alternatives: Vec<Self>,
}

impl Guesses {
    /// Just the scheme's defaults.
    pub fn defaults() -> Self {
        Self { options: vec![Vec::new()], ..Self::default() }
    }

    /// Combines every guess so far with each of these values. `None` leaves the option out.
    pub fn each(mut self, option: &'static str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let earlier = core::mem::take(&mut self.options);
        for value in values.into_iter().map(Into::into) {
            self.options.extend(earlier.iter().map(|options| [&options[..], &[(option, value.clone())]].concat()));
        }
        self
    }

    pub fn or(mut self, others: Self) -> Self {
        self.alternatives.push(others);
        self
    }

    /// Also tries the nodes without their names.
    pub fn may_hash_names(self) -> Self {
        Self { may_hash_names: true, ..self }
    }

    /// The nodes may come from another system, whose names or weights this client was never given.
    pub fn topologies(self, scheme: &str, nodes: &[Node]) -> Vec<Topology> {
        let mut node_lists = vec![nodes.to_vec()];
        let mut also_try = |change: fn(&mut Node)| {
            let mut changed = node_lists.clone();
            changed.iter_mut().flatten().for_each(change);
            if changed != node_lists {
                node_lists.extend(changed);
            }
        };
        if self.may_hash_names {
            also_try(|node| node.name = None);
        }
        also_try(|node| node.weight = None);

        let mut topologies = Vec::new();
        for nodes in &node_lists {
            for options in &self.options {
                let topology = Topology::new(scheme, nodes.clone());
                topologies
                    .push(options.iter().fold(topology, |topology, (name, value)| topology.with(name, value.clone())));
            }
        }
        topologies.extend(self.alternatives.into_iter().flat_map(|others| others.topologies(scheme, nodes)));
        topologies
    }
}
