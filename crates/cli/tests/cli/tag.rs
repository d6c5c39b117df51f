//! `shardroute tag`
