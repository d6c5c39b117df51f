//! `shardroute plan`
