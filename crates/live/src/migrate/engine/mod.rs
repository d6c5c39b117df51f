//! The copy engine, and the protocols that are built on it.
//!
//! Nothing here touches a socket or a clock. A protocol sees each server through a trait, whose every method is one
//! exchange with that server. The real servers implement those traits, and so does a model, in which the tests put a
//! fault between any two exchanges.

mod batches;
mod contents;
pub(super) mod hand_over;
#[cfg(test)]
mod model;
pub(super) mod pool;
mod store;

pub(super) use self::{
    batches::{Batch, Memory, Weight, portion},
    contents::{Contents, Digest},
    store::{Changes, Entry, Key, Pace, Store, Usage},
};
