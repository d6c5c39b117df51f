//! What a Redis Cluster client needs: views, slot sets and redirects.
//!
//! A [`View`] is one node's opinion of its cluster. The `shardroute-formats` crate reads one from any reply.

mod member;
mod slot_set;
mod view;

pub use member::{Direction, Health, Member, OpenSlot};
pub use slot_set::SlotSet;
pub use view::{Form, View};
