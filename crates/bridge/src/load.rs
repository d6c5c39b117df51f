//! A request's workload.
