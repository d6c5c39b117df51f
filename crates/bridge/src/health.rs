//! A cluster's health.

pub(crate) const CALLS: crate::Calls = &[];
