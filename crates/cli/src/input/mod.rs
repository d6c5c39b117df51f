//! What commands read: files, topologies, edits and keys.

pub mod edits;
pub mod keys;
pub mod live;
pub mod load;
pub mod secrets;
pub mod sides;
pub mod source;
pub mod topology;
pub mod traffic;
