//! The WebAssembly half of the JavaScript package. Its only caller is the glue in `js/src`.
//!
//! Keys travel through one fixed buffer ([`keys`]) to bare exports ([`hot`]), since wasm-bindgen's own glue
//! allocates on every call. Frequent results with some structure come back as numbers ([`words`]), and everything
//! else is JSON, through wasm-bindgen.

mod cluster;
#[cfg(feature = "full")]
mod command;
mod error;
#[cfg(feature = "full")]
mod full;
mod hot;
mod keys;
mod list;
mod route;
mod router;
mod words;
