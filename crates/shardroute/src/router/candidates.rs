//! Where a key goes next.

use alloc::{vec, vec::Vec};

use super::Router;
use crate::{
    NO_OWNER, Node,
    lookup::Lookup,
    place::{Level, Owner, Placement, jump},
};

impl Router {
    /// Up to `count` distinct nodes for a key, in fallback order. The first is its owner, if that is up.
    ///
    /// On a ring they are the next nodes round it, and in a rendezvous scheme the next best. Elsewhere they are the
    /// nodes listed after the owner. Nodes that are out are skipped.
    ///
    /// ```
    /// let router = shardroute::Router::from_json(r#"{"scheme": "rendezvous", "nodes": ["a:1", "b:1", "c:1"]}"#)?;
    /// let [owner, next] = router.candidates("user:1", 2)[..] else { panic!() };
    /// assert_eq!(router.without(&[&owner.addr])?.route("user:1").unwrap().addr, next.addr);
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn candidates(&self, key: impl AsRef<[u8]>, count: usize) -> Vec<&Node> {
        let key = key.as_ref();
        let hashed = match self.lookup() {
            Lookup::Hashed(hashed) => hashed,
            Lookup::Rehashed(rehashed) => return self.distinct(rehashed.ranking(key, count), count),
            Lookup::Ranges(ranges) => return self.distinct(self.listed_from(ranges.owner(key)), count),
            Lookup::Layers(layers) => {
                // A tenant's own pool is the only place for its keys.
                return match layers.split(key).map(|fields| layers.leaf(&fields)) {
                    Some(Level::Pool(pool, owners)) => {
                        self.distinct(pool.candidates(key, usize::MAX).iter().map(|node| owners[node.index]), count)
                    }
                    _ => self.distinct(self.listed_from(layers.owner(key)), count),
                };
            }
        };
        let Some(position) = hashed.locator.position(key) else { return Vec::new() };
        match &hashed.placement {
            Placement::Ring(ring) => self.distinct(ring.walk(position as u32), count),
            Placement::WideRing(ring) => self.distinct(ring.walk(position), count),
            Placement::Rendezvous(rendezvous) => self.distinct(rendezvous.ranking(position, count), count),
            Placement::Xorshift(xorshift) => self.distinct(xorshift.ranking(position, count), count),
            Placement::Modulo(modulo) => self.distinct(modulo.walk(position), count),
            Placement::Jump(owners) => {
                let (before, after) = owners.split_at(jump(position, owners.len()));
                self.distinct(after.iter().chain(before).copied(), count)
            }
            Placement::Slots(table) => self.distinct(self.listed_from(table.owner(position)), count),
        }
    }

    /// An owner and then every other node, wrapping round the list; or nothing, for no owner.
    fn listed_from(&self, owner: Owner) -> impl Iterator<Item = Owner> {
        let (before, after) =
            if owner == NO_OWNER { (&[][..], &[][..]) } else { self.nodes().split_at(owner as usize) };
        after.iter().chain(before).map(Node::owner)
    }

    fn distinct(&self, owners: impl IntoIterator<Item = Owner>, count: usize) -> Vec<&Node> {
        let count = count.min(self.nodes().len());
        let mut found: Vec<&Node> = Vec::with_capacity(count);
        // A few are quicker to look through than a set is to allocate.
        let mut seen = vec![false; if count <= 8 { 0 } else { self.nodes().len() }];
        let mut nodes = owners.into_iter().filter_map(|owner| self.node(owner));
        while found.len() < count
            && let Some(node) = nodes.next()
        {
            let repeats = match seen.get_mut(node.index) {
                Some(seen) => core::mem::replace(seen, true),
                None => found.iter().any(|earlier| earlier.index == node.index),
            };
            if !repeats {
                found.push(node);
            }
        }
        found
    }
}
