//! `shardroute capacity`
