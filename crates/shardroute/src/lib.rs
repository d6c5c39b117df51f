//! Where a key goes in sharded Redis or memcached, and what a change would move.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

mod cpu;
pub mod hash;
mod slot;
mod tag;

pub use slot::{Slot, slot, slot_many, slots_into};
