//! The nodes of a scheme whose options refer to them by name.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{Rules, Spec, labels::by_name};
use crate::{
    Node, Result,
    document::{Field, limits},
    text::{self, quote},
};

/// The index of an address that several nodes have.
const SEVERAL: usize = usize::MAX;

#[derive(Debug, Default)]
pub(super) struct Directory {
    pub nodes: Vec<Node>,
    by_name: HashMap<String, usize>,
    by_addr: HashMap<String, usize>,
    /// Whether a name that is not listed becomes a node, as its own address.
    open: bool,
}

impl Directory {
    /// The topology's nodes, of which there must be some.
    pub fn listed(spec: &mut Spec<'_>) -> Result<Self> {
        spec.listed_members(Rules::default(), &by_name)?;
        let mut directory = Self::default();
        spec.nodes.iter().try_for_each(|node| directory.add(node.clone()).map(drop))?;
        Ok(directory)
    }

    /// The topology's nodes, or if it lists none, those that its options name.
    pub fn listed_or_open(spec: &mut Spec<'_>) -> Result<Self> {
        if spec.nodes.is_empty() {
            spec.finish_options().map(|()| Self { open: true, ..Self::default() })
        } else {
            Self::listed(spec)
        }
    }

    /// The node with this name, or else the only one with this address. `field` is where it is referred to.
    pub fn find(&mut self, name: &str, field: &Field<'_>) -> Result<usize> {
        match self.by_name.get(name).copied().or_else(|| self.only_one_at(name)) {
            Some(index) => Ok(index),
            None if self.open && !name.is_empty() => self.add(Node::new(name).named(name)),
            None => {
                let names = self.nodes.iter().filter(|node| node.is_configured()).map(Node::name_or_addr);
                let names: Vec<_> = names.map(crate::address::credentials::hide).collect();
                let expected = text::expected(name, names.iter().map(|name| &**name));
                Err(field.error(format!("{} is not in `nodes`; {expected}", quote(name))))
            }
        }
    }

    /// Our node for one of a nested topology's. It is appended if it is not listed.
    pub fn adopt(&mut self, inner: &Node) -> Result<usize> {
        let by_name = self.by_name.get(inner.name_or_addr()).copied();
        let same_server = by_name.filter(|&index| self.nodes[index].addr == inner.addr);
        match same_server.or_else(|| self.only_one_at(&inner.addr)) {
            Some(index) => Ok(index),
            // Two pools may use one name for different servers.
            None => self.add(Node {
                name: inner.name.clone().filter(|_| by_name.is_none()),
                weight: None,
                slots: None,
                ..inner.clone()
            }),
        }
    }

    fn only_one_at(&self, addr: &str) -> Option<usize> {
        self.by_addr.get(addr).copied().filter(|&index| index != SEVERAL)
    }

    fn add(&mut self, node: Node) -> Result<usize> {
        let index = limits::NODES.check(self.nodes.len() + 1)? - 1;
        if node.is_configured() {
            self.by_name.insert(node.name_or_addr().into(), index);
            if self.by_addr.insert(node.addr.clone(), index).is_some() {
                self.by_addr.insert(node.addr.clone(), SEVERAL);
            }
        }
        self.nodes.push(Node { index, ..node });
        Ok(index)
    }
}
