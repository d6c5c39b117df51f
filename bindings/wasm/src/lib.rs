//! The WebAssembly half of the JavaScript package. Its only caller is the glue in `js/src`.
//!
//! Keys travel through one fixed buffer ([`keys`]) to bare exports ([`hot`]), since wasm-bindgen's own glue
//! allocates on every call. Frequent results with some structure come back as numbers ([`output`]), and everything
//! else is JSON, through wasm-bindgen.

#![cfg_attr(target_family = "wasm", no_std)]
#![allow(unsafe_code, reason = "the whole crate is a border: JavaScript passes addresses to nearly every export")]

extern crate alloc;

mod cluster;
#[cfg(feature = "full")]
mod command;
mod error;
#[cfg(feature = "full")]
mod full;
mod hot;
mod keys;
mod list;
mod output;
mod route;
mod router;
#[cfg(target_family = "wasm")]
mod runtime;
