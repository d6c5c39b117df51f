//! Plans.

pub(crate) const CALLS: crate::Calls = &[];
