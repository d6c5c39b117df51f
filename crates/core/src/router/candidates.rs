//! Where a key goes next.

use alloc::{vec, vec::Vec};

use super::Router;
use crate::{
    NO_OWNER, Node,
    lookup::Lookup,
    placement::{Owner, Placement, jump},
};

/// So few nodes are quicker to look through than a set is to allocate.
const FEW: usize = 8;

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
        let count = count.min(self.nodes().len());
        let mut few = [NO_OWNER; FEW];
        let mut many = vec![NO_OWNER; if count <= FEW { 0 } else { count }];
        let indexes = few.get_mut(..count).unwrap_or(&mut many);
        let found = self.candidates_into(key.as_ref(), indexes);
        indexes[..found].iter().map(|&index| &self.nodes()[index as usize]).collect()
    }

    /// Writes the indexes of as many [`candidates`](Self::candidates) as there is room for, and says how many.
    ///
    /// Up to eight of them allocate nothing, unless the scheme ranks every node or holds other topologies.
    pub fn candidates_into(&self, key: &[u8], found: &mut [i32]) -> usize {
        let count = found.len();
        let hashed = match self.lookup() {
            Lookup::Hashed(hashed) => hashed,
            Lookup::Rehashed(rehashed) => return self.distinct(rehashed.ranking(key, count), found),
            // A tenant's own pool, like a prefix's own cluster, is the only place for its keys.
            lookup => {
                return match lookup.delegate(key) {
                    Some((nested, key)) => self.distinct(nested.candidates(key), found),
                    None => self.distinct(self.listed_from(lookup.owner(key)), found),
                };
            }
        };
        let Some(position) = hashed.locator.position(key) else { return 0 };
        match &hashed.placement {
            Placement::Ring(ring) => self.distinct(ring.walk(position as u32), found),
            Placement::WideRing(ring) => self.distinct(ring.walk(position), found),
            Placement::Rendezvous(rendezvous) => self.distinct(rendezvous.ranking(position, count), found),
            Placement::Xorshift(xorshift) => self.distinct(xorshift.ranking(position, count), found),
            Placement::Modulo(modulo) => self.distinct(modulo.walk(position), found),
            Placement::Jump(owners) => {
                let (before, after) = owners.split_at(jump(position, owners.len()));
                self.distinct(after.iter().chain(before).copied(), found)
            }
            placement @ (Placement::Slots(_) | Placement::Buckets(_) | Placement::Resumed(_) | Placement::Furc(_)) => {
                self.distinct(self.listed_from(placement.owner(position)), found)
            }
        }
    }

    /// An owner and then every other node, wrapping round the list; or nothing, for no owner.
    fn listed_from(&self, owner: Owner) -> impl Iterator<Item = Owner> {
        let (before, after) =
            if owner == NO_OWNER { (&[][..], &[][..]) } else { self.nodes().split_at(owner as usize) };
        after.iter().chain(before).map(Node::owner)
    }

    #[inline]
    fn distinct(&self, owners: impl Iterator<Item = Owner>, found: &mut [Owner]) -> usize {
        let wanted = found.len().min(self.nodes().len());
        let mut count = 0;
        let mut seen = vec![false; if wanted <= FEW { 0 } else { self.nodes().len() }];
        let mut owners = owners.filter(|&owner| owner != NO_OWNER);
        while count < wanted
            && let Some(owner) = owners.next()
        {
            let repeats = match seen.get_mut(owner as usize) {
                Some(seen) => core::mem::replace(seen, true),
                None => found[..count].iter().fold(false, |any, &earlier| any | (earlier == owner)),
            };
            if !repeats {
                found[count] = owner;
                count += 1;
            }
        }
        count
    }
}
