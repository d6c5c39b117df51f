//! `shardroute check`
