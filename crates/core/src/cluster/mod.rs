//! What a Redis Cluster client needs: views, slot sets and redirects.
//!
//! A [`View`] is one node's opinion of its cluster. The `shardroute-formats` crate reads one from any reply.

pub(crate) mod identity;
mod member;
mod merge;
mod reads;
mod redirect;
mod redirect_text;
mod routing;
mod slot_set;
mod view;

pub(crate) use identity::{lineage, mark_replacements};
pub use member::{Direction, Health, Member, OpenSlot};
pub use reads::ReadFrom;
pub use redirect::{Redirect, RedirectKind, RedirectRef, parse_redirect};
pub use slot_set::SlotSet;
pub use view::{Form, View};
