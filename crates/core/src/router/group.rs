//! Keys sorted by owner, for scatter and gather.

use alloc::{vec, vec::Vec};

use super::Router;
use crate::{NO_OWNER, Node};

/// The positions of some keys in their list, by owner.
#[derive(Clone, Debug)]
pub struct Groups<'a> {
    router: &'a Router,
    /// Those with no owner, and then each node's in turn.
    positions: Vec<usize>,
    /// Beside `positions` in a slot scheme, and else empty.
    slots: Vec<u16>,
    /// Where each owner's positions end, starting with those that have none.
    ends: Vec<usize>,
}

/// The keys that one node owns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Group<'a> {
    /// Their owner.
    pub node: &'a Node,
    /// Where they are in the original list, ascending.
    pub positions: &'a [usize],
    /// The slot of each, in a slot scheme.
    pub slots: Option<&'a [u16]>,
}

impl Router {
    /// Sorts keys by owner, keeping where each came from so that replies can be put back in order.
    ///
    /// ```
    /// let router = shardroute::Router::from_json(r#"{"scheme": "modulo", "hash": "crc16", "nodes": ["a:1", "b:1"]}"#)?;
    /// let groups = router.group(&["foo", "bar", "{foo}"]);
    /// let positions: Vec<_> = groups.iter().flat_map(|group| group.positions).collect();
    /// assert_eq!((positions.len(), groups.unowned().len()), (3, 0));
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn group<K: AsRef<[u8]>>(&self, keys: &[K]) -> Groups<'_> {
        let mut marks = vec![0; keys.len()];
        self.mark_into(keys, &mut marks);
        self.group_marks(&marks)
    }

    /// The first half of [`group`](Self::group), for keys that come in pieces: writes each key's slot in a slot scheme,
    /// and else its owner's index.
    #[doc(hidden)]
    pub fn mark_into<K: AsRef<[u8]>>(&self, keys: &[K], marks: &mut [i32]) {
        match self.slot_count() {
            Some(_) => {
                keys.iter().zip(marks).for_each(|(key, mark)| *mark = self.slot(key).map_or(NO_OWNER, i32::from))
            }
            None => self.route_into(keys, marks),
        }
    }

    /// The second half of [`group`](Self::group).
    ///
    /// # Panics
    ///
    /// If the marks are not this router's own.
    #[doc(hidden)]
    pub fn group_marks(&self, marks: &[i32]) -> Groups<'_> {
        let slot_owners = self.slot_owners();
        let group = |mark: i32| (slot_owners.map_or(mark, |owners| owners[mark as usize]) + 1) as usize;
        let mut ends = vec![0; self.nodes().len() + 1];
        marks.iter().for_each(|&mark| ends[group(mark)] += 1);
        ends.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
        let mut positions = vec![0; marks.len()];
        for (position, &mark) in marks.iter().enumerate() {
            let end = &mut ends[group(mark)];
            positions[*end] = position;
            *end += 1;
        }
        let slots = slot_owners.map(|_| positions.iter().map(|&position| marks[position] as u16).collect());
        Groups { router: self, positions, slots: slots.unwrap_or_default(), ends }
    }
}

impl Groups<'_> {
    /// A group for each node that owns any of the keys, by index.
    pub fn iter(&self) -> impl Iterator<Item = Group<'_>> {
        let spans = self.router.nodes().iter().zip(self.ends.windows(2)).filter(|(_, ends)| ends[0] < ends[1]);
        spans.map(|(node, ends)| Group {
            node,
            positions: &self.positions[ends[0]..ends[1]],
            slots: self.slots.get(ends[0]..ends[1]),
        })
    }

    /// The positions of the keys that no node owns.
    pub fn unowned(&self) -> &[usize] {
        &self.positions[..self.ends[0]]
    }
}
