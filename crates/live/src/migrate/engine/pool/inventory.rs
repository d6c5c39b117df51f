//! The names and sizes of the keys that a census found to be moving. With it, a copy need not scan and measure again,
//! which takes a third off its time in `benches/run migrate`.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
};

use shardroute::{Error, ErrorKind, Result};
use tempfile::SpooledTempFile;

use super::{ServerId, rounds::Queue};
use crate::migrate::engine::Key;

/// A longer list goes to a temporary file that has no name.
const BYTES_IN_MEMORY: usize = 256 << 10;

/// A list for each old server.
#[derive(Default)]
pub struct Inventory(BTreeMap<ServerId, BufWriter<SpooledTempFile>>);

pub(super) struct InventoryReader(BTreeMap<ServerId, BufReader<SpooledTempFile>>);

impl Inventory {
    pub fn add(&mut self, source: ServerId, keys: &[Key], sizes: &[u64]) -> Result<()> {
        let list = self.0.entry(source).or_insert_with(|| BufWriter::new(SpooledTempFile::new(BYTES_IN_MEMORY)));
        let write = |(key, size): (&Key, &u64)| {
            list.write_all(&size.to_le_bytes())?;
            list.write_all(&(key.len() as u64).to_le_bytes())?;
            list.write_all(key)
        };
        keys.iter().zip(sizes).try_for_each(write).map_err(failed)
    }

    pub(super) fn into_reader(self) -> Result<InventoryReader> {
        let rewind = |(source, list): (ServerId, BufWriter<SpooledTempFile>)| {
            let mut file = list.into_inner()?;
            file.rewind()?;
            Ok((source, BufReader::new(file)))
        };
        self.0.into_iter().map(rewind).collect::<io::Result<_>>().map(InventoryReader).map_err(failed)
    }
}

impl InventoryReader {
    /// Tops up each server's queue.
    pub fn fill(&mut self, queues: &mut [Queue]) -> Result<()> {
        self.0.iter_mut().try_for_each(|(&source, list)| fill_queue(list, &mut queues[source])).map_err(failed)
    }
}

fn fill_queue(list: &mut impl BufRead, queue: &mut Queue) -> io::Result<()> {
    while queue.has_room() && !list.fill_buf()?.is_empty() {
        let size = read_number(list)?;
        let mut key = vec![0; read_number(list)? as usize];
        list.read_exact(&mut key)?;
        queue.push(key, size);
    }
    Ok(())
}

fn read_number(list: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    list.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}

fn failed(error: io::Error) -> Error {
    ErrorKind::Io.error(format!(
        "cannot keep the names of the moving keys in a temporary file: {error}; set TMPDIR to a folder that has room"
    ))
}
