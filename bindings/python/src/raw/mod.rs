//! Raw pointers into the interpreter: keys borrowed in place, and lists filled directly.
//!
//! A thread is *attached* while it may call the interpreter. Where there is a GIL, that means that it holds the GIL.
#![allow(unsafe_code)]

pub mod borrow;
mod lists;

pub use borrow::with_keys;
pub use lists::{list_of, pick};
