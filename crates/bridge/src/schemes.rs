//! Calls that belong to some schemes, and telling schemes apart.

pub(crate) const CALLS: crate::Calls = &[];
