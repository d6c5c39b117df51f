//! What commands read: files, topologies, edits and keys.

pub mod edits;
pub mod keys;
pub mod live;
pub mod load;
mod log_span;
pub mod secrets;
pub mod sides;
pub mod source;
pub mod topology;

use shardroute::Error;

/// Points an error about one of these options of the library to the flag of the same name.
pub fn at_flag(error: Error, options: &[&str]) -> Error {
    match options.iter().find(|&&option| error.location() == Some(option)) {
        Some(option) => error.at(format!("--{option}")),
        None => error,
    }
}
