//! Building the topologies that a scheme's options hold, whose nodes together are its own.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::Spec;
use crate::{
    ErrorKind, NO_OWNER, Node, Result, Router, State, Topology,
    document::{Field, limits},
    placement::Nested,
    text::quote,
};

/// The nodes of several topologies, each server once. Those of the first keep their indexes.
#[derive(Default)]
struct Union {
    nodes: Vec<Node>,
    /// The indexes of the configured nodes at each address.
    by_addr: HashMap<String, Vec<usize>>,
}

impl Union {
    /// Adds a topology's nodes, and gives our index for each. One that was removed is listed only if it is the first's.
    fn add(&mut self, inner: &[Node]) -> Vec<Option<usize>> {
        let earlier = self.nodes.len();
        let mut inner_addrs = HashMap::new();
        for node in inner.iter().filter(|node| node.is_configured()) {
            inner_addrs.entry(node.addr.clone()).and_modify(|count: &mut usize| *count += 1).or_insert(1);
        }
        let mut added = Vec::new();
        let mut index_of = |node: &Node| {
            if !node.is_configured() && earlier > 0 {
                return None;
            }
            let Some(index) = node.is_configured().then(|| self.find(node, inner_addrs[&node.addr])).flatten() else {
                added.push(Node { index: earlier + added.len(), weight: None, slots: None, ..node.clone() });
                return Some(earlier + added.len() - 1);
            };
            if node.is_up() {
                self.nodes[index].state = State::Up;
            }
            Some(index)
        };
        let indexes = inner.iter().map(&mut index_of).collect();
        for node in added.iter().filter(|node| node.is_configured()) {
            self.by_addr.entry(node.addr.clone()).or_default().push(node.index);
        }
        self.nodes.append(&mut added);
        indexes
    }

    /// A node that was only renamed is the same server, unless its address alone does not say which.
    fn find(&self, node: &Node, at_its_address: usize) -> Option<usize> {
        match self.by_addr.get(&node.addr)?[..] {
            [only] if at_its_address == 1 => Some(only),
            ref several => several.iter().copied().find(|&index| self.nodes[index].name == node.name),
        }
    }
}

/// Builds each topology, which comes with the field that it was read from. Call it once every option has been read.
///
/// The outer topology need list no nodes. If it does, they say only which are down.
pub(super) fn build(spec: &mut Spec<'_>, topologies: Vec<(Topology, &Field<'_>)>) -> Result<Vec<Nested>> {
    spec.finish_options()?;
    let mut union = Union::default();
    let mut nested = Vec::new();
    let mut points = 0;
    for (topology, field) in topologies {
        let build = |topology| Router::new(topology).map_err(|error| field.locate(error));
        let mut router = build(topology)?;
        let indexes = union.add(router.nodes());
        let is_down =
            |index: Option<usize>| index.and_then(|index| spec.nodes.get(index)).is_some_and(|node| !node.is_up());
        let fails = |node: &Node| node.is_up() && is_down(indexes[node.index]);
        if router.nodes().iter().any(fails) {
            let mut topology = router.to_topology();
            topology.nodes.iter_mut().filter(|node| fails(node)).for_each(|node| node.state = State::Down);
            router = build(topology)?;
        }
        points = limits::POINTS.check(points + router.lookup().size()).map_err(|error| field.locate(error))?;
        let owner = |(node, index): (&Node, Option<usize>)| {
            index.filter(|_| node.is_up()).map_or(NO_OWNER, |index| index as i32)
        };
        let owners = router.nodes().iter().zip(indexes).map(owner).collect();
        nested.push(Nested { router, owners });
    }
    limits::NODES.check(union.nodes.len())?;
    match spec.nodes {
        [] => spec.appended = union.nodes,
        listed => check_listed(listed, &union.nodes, spec.scheme.name)?,
    }
    Ok(nested)
}

fn check_listed(listed: &[Node], expected: &[Node], scheme: &str) -> Result<()> {
    let agrees = |(listed, node): &(&Node, &Node)| {
        listed.addr == node.addr && listed.is_configured() == node.is_configured() && listed.weight.is_none()
    };
    let found = match listed.iter().zip(expected).find(|pair| !agrees(pair)) {
        Some((stray, _)) => quote(&stray.addr),
        None if listed.len() != expected.len() => format!("{} nodes", listed.len()),
        None => return Ok(()),
    };
    let message = format!(
        "got {found}, but the nodes of this {scheme} topology follow from the topologies inside it; \
         make the change there, and leave `nodes` out"
    );
    Err(ErrorKind::InvalidTopology.error(message).at("nodes"))
}
