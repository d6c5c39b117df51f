//! Cluster replies and redirects.

pub(crate) const CALLS: crate::Calls = &[];
