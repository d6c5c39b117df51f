//! The WebAssembly half of the JavaScript package. Its only caller is the glue in `js/src`.
//!
//! Keys travel through one fixed buffer ([`keys`]) to bare exports ([`hot`]), since wasm-bindgen's own glue
//! allocates on every call. Everything else is JSON, through wasm-bindgen.

mod error;
#[cfg(feature = "full")]
mod full;
mod hot;
mod keys;
mod router;
