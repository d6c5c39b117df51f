//! Sampling the keys of running servers.
