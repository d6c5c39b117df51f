//! Streaming a file through the readers that are pushed its chunks.

use std::io::{self, Read};

use shardroute::limits;
use shardroute_formats::workload::{CHUNK, KeyList};

use super::source::{Source, unreadable};
use crate::status::{Failure, Outcome};

/// Streams a key file through `each`. The keys before a bad line are handed over, and a file with none is an error.
pub fn read_key_file(source: &Source, hex: bool, mut each: impl FnMut(&[&[u8]]) -> Outcome<()>) -> Outcome<()> {
    let mut list = KeyList::new(hex, limits::KEY);
    let pushed = for_each_chunk(source, |chunk| list.push(chunk, &mut each));
    within(source, pushed.and_then(|()| list.finish(each)))
}

/// Calls `each` after every read, so that nothing waits for later input.
pub fn for_each_chunk(source: &Source, mut each: impl FnMut(&[u8]) -> Outcome<()>) -> Outcome<()> {
    let (mut reader, mut buffer) = (source.open()?, vec![0; CHUNK]);
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => each(&buffer[..count])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(unreadable(error).into()),
        }
    }
}

/// Names the source in an error about the input.
pub fn within<T>(source: &Source, outcome: Outcome<T>) -> Outcome<T> {
    outcome.map_err(|failure| match failure {
        Failure::Input(error) => error.within(source).into(),
        other => other,
    })
}
