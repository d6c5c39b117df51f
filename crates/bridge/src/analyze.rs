//! Workloads and capacity.

pub(crate) const CALLS: crate::Calls = &[];
