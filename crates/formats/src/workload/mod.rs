//! Workloads: key lists, tables and `MONITOR` logs.
