//! Routing commands.

pub(crate) const CALLS: crate::Calls = &[];
