//! Calls for schemes with slots.

use alloc::{format, sync::Arc, vec::Vec};

use super::{Built, Router};
use crate::{
    ErrorKind, NO_OWNER, Node, Result, State,
    document::limits,
    lookup::{Hashed, Lookup},
    placement::{Owner, Placement},
    sort::sort_by,
};

impl Router {
    /// How many slots its scheme has, if it is a slot scheme.
    pub fn slot_count(&self) -> Option<usize> {
        self.0.scheme.slots
    }

    /// The index of each slot's owner, or [`NO_OWNER`], if it is a slot scheme.
    #[inline]
    pub fn slot_owners(&self) -> Option<&[i32]> {
        match &self.lookup().as_hashed()?.placement {
            Placement::Slots(table) => Some(table.slots()),
            _ => None,
        }
    }

    /// A key's slot, if it is a slot scheme.
    #[inline]
    pub fn slot(&self, key: impl AsRef<[u8]>) -> Option<u16> {
        self.lookup().as_hashed()?.slot(key.as_ref())
    }

    /// The node that owns a slot, if any does.
    #[inline]
    pub fn owner(&self, slot: u16) -> Result<Option<&Node>> {
        let owner = self.slot_owners().and_then(|owners| owners.get(usize::from(slot))).ok_or_else(|| {
            let message = match self.slot_count() {
                Some(count) => format!("got {slot}, expected 0 to {}", count - 1),
                None => format!("{} has no slots", self.scheme().name),
            };
            ErrorKind::InvalidArgument.error(message).at("slot")
        })?;
        Ok(self.node(*owner))
    }

    /// The router in which the master at `addr`, appended if it is new, owns one more slot. Nothing is rebuilt.
    pub fn with_owner(&self, slot: u16, addr: &str) -> Result<Self> {
        let addr = self.listed_as(addr);
        if self.owner(slot)?.is_some_and(|owner| owner.addr == addr) {
            return Ok(self.clone());
        }
        let aliases = self.0.aliases.clone();
        let mut topology = self.topology().clone();
        let nodes = &mut topology.nodes;
        let known = nodes.iter().position(|node| node.is_configured() && node.addr == addr);
        let index = known.unwrap_or(nodes.len());
        if known.is_none() {
            limits::NODES.check(index + 1)?;
            nodes.push(Node { index, ..Node::new(addr) });
        }
        for node in nodes.iter_mut() {
            node.replicas.retain(|replica| replica != addr);
            remove_slot(node.slots.get_or_insert_default(), slot);
        }
        add_slot(nodes[index].slots.get_or_insert_default(), slot);
        let needs_checks = core::mem::replace(&mut nodes[index].state, State::Up) == State::Down || addr.is_empty();
        match self.lookup() {
            Lookup::Hashed(Hashed { locator, placement: Placement::Slots(table), .. }) if !needs_checks => {
                let mut table = table.clone();
                table.slots_mut()[usize::from(slot)] = index as Owner;
                let lookup = Lookup::hashed(locator.clone(), Placement::Slots(table));
                let defaults = self.0.defaults.clone();
                let warnings = self.0.warnings.clone();
                Ok(Self(Arc::new(Built {
                    lookup,
                    outline: topology,
                    tables: Default::default(),
                    defaults,
                    warnings,
                    aliases,
                    hidden: None,
                    origin: self.0.origin.clone(),
                    derived: Default::default(),
                    ..*self.0
                })))
            }
            _ => Ok(Self::new(topology)?.with_aliases(aliases)),
        }
    }

    /// The runs of slots that have no owner, as `[first, last]`.
    pub fn unowned_slots(&self) -> Vec<[u16; 2]> {
        let runs = self.slot_owners().unwrap_or_default().chunk_by(|a, b| a == b).scan(0, |next, run| {
            let first = core::mem::replace(next, *next + run.len() as u16);
            Some((run[0], [first, *next - 1]))
        });
        runs.filter(|&(owner, _)| owner == NO_OWNER).map(|(_, range)| range).collect()
    }
}

fn remove_slot(ranges: &mut Vec<[u16; 2]>, slot: u16) {
    if let Some(at) = ranges.iter().position(|&[first, last]| (first..=last).contains(&slot)) {
        let [first, last] = ranges.remove(at);
        if slot < last {
            ranges.insert(at, [slot + 1, last]);
        }
        if first < slot {
            ranges.insert(at, [first, slot - 1]);
        }
    }
}

fn add_slot(ranges: &mut Vec<[u16; 2]>, slot: u16) {
    ranges.push([slot, slot]);
    sort_by(ranges, |a, b| a[0].cmp(&b[0]));
    ranges.dedup_by(|next, kept| {
        let touch = kept[1] + 1 == next[0];
        if touch {
            kept[1] = next[1];
        }
        touch
    });
}
