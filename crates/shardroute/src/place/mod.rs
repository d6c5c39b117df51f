//! The few ways to give a position to a node.

mod modulo;
mod ring;
mod runs;
mod table;

pub(crate) use modulo::Modulo;
pub(crate) use ring::{OnCollision, Ring};
pub(crate) use runs::Runs;
pub(crate) use table::Table;

/// A node's index, or [`NO_OWNER`].
pub(crate) type Owner = i32;

/// The index that batch calls give for a key that no node owns.
pub const NO_OWNER: i32 = -1;

#[derive(Clone, Debug)]
pub(crate) enum Placement {
    Slots(Table),
    Modulo(Modulo),
    Ring(Ring<u32>),
    WideRing(Ring<u64>),
}

impl Placement {
    #[inline]
    pub fn owner(&self, position: u64) -> Owner {
        match self {
            Self::Slots(table) => table.owner(position),
            Self::Modulo(modulo) => modulo.owner(position),
            Self::Ring(ring) => ring.owner(position as u32),
            Self::WideRing(ring) => ring.owner(position),
        }
    }

    pub fn owners(&self, positions: &[u64], owners: &mut [Owner]) {
        owners.iter_mut().zip(positions).for_each(|(owner, &position)| *owner = self.owner(position));
    }

    /// The whole map from positions to owners, for a hash of this many bits.
    pub fn runs(&self, bits: u32) -> Runs {
        match self {
            Self::Slots(table) => Runs::new(table.runs(), bits),
            Self::Modulo(modulo) => Runs::new(modulo.runs(), bits),
            Self::Ring(ring) => Runs::new(ring.runs(), bits),
            Self::WideRing(ring) => Runs::new(ring.runs(), bits),
        }
    }
}
