//! Redis replies, as bytes and as `redis-cli` prints them.
