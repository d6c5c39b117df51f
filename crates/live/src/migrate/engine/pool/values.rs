//! Reading keys for a copy: the payload that is sent, and the contents that are sealed.

use std::collections::HashMap;

use shardroute::Result;

use super::PoolServer;
use crate::migrate::engine::{Batch, Contents, Entry, Key, batches::Batches};

/// What a key held when it was read.
pub struct Value {
    pub entry: Entry,
    /// Whether its contents cannot be worked out from its payload, as those of a stream or a module's type cannot.
    pub is_opaque: bool,
    /// Only an opaque value can lack them, until [`read_opaque`] has been called.
    pub contents: Option<Contents>,
}

/// One for each key of the batch, or `None` if there is no such key.
pub fn dump_values<S: PoolServer>(server: &mut S, batch: Batch) -> Result<Vec<Option<Value>>> {
    let mut entries = server.dump(batch)?.into_iter().peekable();
    let value = |entry: Entry| {
        let contents = S::contents_in(&entry);
        Value { entry, is_opaque: contents.is_none(), contents }
    };
    Ok(batch.keys.iter().map(|key| entries.next_if(|entry| entry.key == *key).map(value)).collect())
}

/// Asks the server for the contents of the opaque values.
pub fn read_opaque(server: &mut impl PoolServer, values: &mut [Option<Value>], bytes: u64) -> Result<()> {
    update_opaque(
        values,
        |keys| server.contents(Batch { keys, bytes }),
        |value, contents| value.contents = Some(contents),
    )
}

/// Makes the opaque values' payloads newer than their contents, so that a change which the copy misses breaks the seal.
pub fn dump_opaque_again(server: &mut impl PoolServer, values: &mut [Option<Value>], bytes: u64) -> Result<()> {
    update_opaque(values, |keys| dump_values(server, Batch { keys, bytes }), |value, again| value.entry = again.entry)
}

fn update_opaque<T>(
    values: &mut [Option<Value>],
    read: impl FnOnce(&[Key]) -> Result<Vec<Option<T>>>,
    update: impl Fn(&mut Value, T),
) -> Result<()> {
    let opaque: Vec<_> =
        values.iter_mut().filter(|value| value.as_ref().is_some_and(|value| value.is_opaque)).collect();
    if opaque.is_empty() {
        return Ok(());
    }
    let keys: Vec<_> = opaque.iter().flat_map(|value| value.iter()).map(|value| value.entry.key.clone()).collect();
    for (value, found) in opaque.into_iter().zip(read(&keys)?) {
        match (value.as_mut(), found) {
            (Some(value), Some(found)) => update(value, found),
            _ => *value = None,
        }
    }
    Ok(())
}

/// The contents of those keys that the server has.
pub fn contents_by_key(server: &mut impl PoolServer, keys: &[Key]) -> Result<HashMap<Key, Contents>> {
    let sizes = server.sizes(keys)?;
    let existing = keys.iter().zip(sizes).filter(|(_, size)| *size > 0).map(|(key, size)| (key.clone(), size));
    let (keys, sizes): (Vec<_>, Vec<_>) = existing.unzip();
    let mut found = HashMap::new();
    let mut batches = Batches::new(&keys, sizes);
    while !batches.is_empty()
        && let Some(batch) = batches.next(&[server.memory()?], None, u64::MAX)?
    {
        let mut values = dump_values(server, batch)?;
        read_opaque(server, &mut values, batch.bytes)?;
        found.extend(values.into_iter().flatten().filter_map(|value| Some((value.entry.key, value.contents?))));
    }
    Ok(found)
}
