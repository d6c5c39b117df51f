//! `shardroute identify`
