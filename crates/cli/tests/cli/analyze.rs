//! `shardroute analyze`
