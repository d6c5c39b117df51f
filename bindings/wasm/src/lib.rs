//! The WebAssembly half of the JavaScript package. Its only caller is the glue in `js/src`.
//!
//! Keys travel through one fixed buffer ([`keys`]) to bare exports ([`hot`]), since wasm-bindgen's own glue
//! allocates on every call. Frequent results with some structure come back as numbers ([`words`]), and everything
//! else is JSON, through wasm-bindgen.

#![cfg_attr(target_family = "wasm", no_std)]

extern crate alloc;

mod cluster;
#[cfg(feature = "full")]
mod command;
#[cfg(not(feature = "full"))]
mod engine_json;
mod error;
#[cfg(feature = "full")]
mod full;
mod hot;
mod keys;
mod list;
mod route;
mod router;
#[cfg(target_family = "wasm")]
mod runtime;
mod words;

#[cfg(not(feature = "full"))]
use {engine_json::from_json, shardroute_formats::cluster::read_server_reply as read_reply};
#[cfg(feature = "full")]
use {shardroute_core::document::from_json, shardroute_formats::cluster::read_reply};
