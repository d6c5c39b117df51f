//! What commands read: files, topologies, edits and keys.

pub mod edits;
mod key_file;
pub mod keys;
pub mod live;
pub mod load;
pub mod secrets;
pub mod source;
pub mod topology;
