//! Skew, hot keys and big keys of a workload.
