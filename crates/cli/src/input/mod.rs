//! What commands read: files, topologies, edits and keys.

pub mod edits;
mod key_file;
pub mod keys;
pub mod source;
pub mod topology;
