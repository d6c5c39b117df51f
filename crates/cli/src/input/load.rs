//! From a `--load` argument to a workload.
