//! The few ways to give a position, or a key, to a node.

mod buckets;
mod furc;
mod jump;
mod layered;
mod modulo;
mod nested;
mod prefixes;
mod ramp;
mod range;
mod rehashed;
mod rendezvous;
mod resumed;
mod retried;
mod ring;
mod runs;
mod table;
mod xorshift;

use alloc::vec::Vec;
use core::cmp::Ordering;

pub(crate) use buckets::Buckets;
pub(crate) use furc::{WeightedFurc, furc};
pub(crate) use jump::jump;
pub(crate) use layered::{Layers, Level, MAX_FIELDS};
pub(crate) use modulo::Modulo;
pub(crate) use nested::Nested;
pub(crate) use prefixes::{PrefixRoute, Prefixes};
pub(crate) use ramp::Ramp;
pub use ramp::{ramp_position, ramp_step};
pub use range::{KeyRange, RangeOrder, RangeTable};
pub(crate) use range::{Ranges, as_number};
pub(crate) use rehashed::Rehashed;
pub(crate) use rendezvous::Rendezvous;
pub(crate) use resumed::Resumed;
pub(crate) use retried::Retried;
pub(crate) use ring::{OnCollision, Point, Ring, Search};
pub(crate) use runs::Runs;
pub(crate) use table::Table;
pub(crate) use xorshift::Xorshift;

/// A node's index, or [`NO_OWNER`].
pub(crate) type Owner = i32;

/// The index that batch calls give for a key that no node owns.
pub const NO_OWNER: i32 = -1;

#[derive(Clone, Debug)]
pub(crate) enum Placement {
    Slots(Table),
    Modulo(Modulo),
    Buckets(Buckets),
    Resumed(Resumed),
    Ring(Ring<u32>),
    WideRing(Ring<u64>),
    /// The owner of each bucket. Not empty.
    Jump(Vec<Owner>),
    /// The owner of each bucket. Not empty.
    Furc(Vec<Owner>),
    Rendezvous(Rendezvous),
    Xorshift(Xorshift),
}

impl Placement {
    #[inline]
    pub fn owner(&self, position: u64) -> Owner {
        match self {
            Self::Slots(table) => table.owner(position),
            Self::Modulo(modulo) => modulo.owner(position),
            Self::Buckets(buckets) => buckets.owner(position),
            Self::Resumed(resumed) => resumed.owner(position),
            Self::Ring(ring) => ring.owner(position as u32),
            Self::WideRing(ring) => ring.owner(position),
            Self::Jump(owners) => owners[jump(position, owners.len())],
            Self::Furc(owners) => owners[furc(position, owners.len())],
            Self::Rendezvous(rendezvous) => rendezvous.owner(position),
            Self::Xorshift(xorshift) => xorshift.owner(position),
        }
    }

    pub fn owners(&self, positions: &[u64], owners: &mut [Owner]) {
        let each = owners.iter_mut().zip(positions);
        match self {
            Self::Slots(table) => each.for_each(|(owner, &position)| *owner = table.owner(position)),
            Self::Ring(ring) => each.for_each(|(owner, &position)| *owner = ring.owner(position as u32)),
            Self::Modulo(modulo) => each.for_each(|(owner, &position)| *owner = modulo.owner(position)),
            Self::Jump(buckets) => jump::jump_each(positions, buckets, owners),
            _ => each.for_each(|(owner, &position)| *owner = self.owner(position)),
        }
    }

    /// Roughly how many ring points' worth of memory it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Ring(ring) => ring.points().len(),
            Self::WideRing(ring) => ring.points().len(),
            Self::Slots(table) => table.slots().len(),
            Self::Buckets(buckets) | Self::Resumed(Resumed { buckets, .. }) => buckets.owners().len(),
            Self::Modulo(modulo) => modulo.modulus().min(1 << 16) as usize,
            _ => 0,
        }
    }

    /// Whether it is a ring whose points must not be shown.
    pub fn is_secret(&self) -> bool {
        matches!(self, Self::WideRing(ring) if ring.is_secret)
    }

    /// The whole map from positions to owners, for a hash of this many bits, unless neighbours are scattered.
    pub fn runs(&self, bits: u32) -> Option<Runs<'_>> {
        match self {
            Self::Slots(table) => Some(Runs::new(|| table.runs(), table.slots().len() as u128, bits)),
            Self::Modulo(modulo) => Some(Runs::new(|| modulo.runs(), modulo.modulus().into(), bits)),
            Self::Buckets(buckets) => Some(Runs::new(|| buckets.runs(), buckets.owners().len() as u128, bits)),
            Self::Ring(ring) => Some(Runs::new(|| ring.runs(), 1 << 32, bits)),
            Self::WideRing(ring) => Some(Runs::new(|| ring.runs(), 1 << 64, bits)),
            Self::Resumed(_) | Self::Jump(_) | Self::Furc(_) | Self::Rendezvous(_) | Self::Xorshift(_) => None,
        }
    }
}

/// Drops all but the first `count` items by `order`, and leaves those unsorted.
fn keep_best<T>(items: &mut Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) {
    if count < items.len() {
        items.select_nth_unstable_by(count, order);
        items.truncate(count);
    }
}

/// The first `count` items by `order`.
fn best<T>(mut items: Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) -> impl Iterator<Item = T> {
    keep_best(&mut items, count, &order);
    items.sort_unstable_by(order);
    items.into_iter()
}
