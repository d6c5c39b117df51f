//! How to reach running servers.
