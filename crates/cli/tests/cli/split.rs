//! `shardroute split`
