//! Keys from arguments or from a key file, handed over in batches.

use std::{
    ffi::{OsStr, OsString},
    io::Write,
};

use shardroute::{Result, limits};
use shardroute_formats::workload::{KeyList, decode_hex};

use super::source::Source;
use crate::{
    output::{Output, answers::KeyFormat, stderr},
    status::Outcome,
};

/// The arguments of a command that answers for each key.
#[derive(clap::Args)]
pub struct KeyArgs {
    /// The keys. If you give none, or only -, they are read from standard input
    #[arg(value_name = "KEY")]
    listed: Vec<OsString>,
    /// Read the keys from this file, which has one key per line. Use - for standard input
    #[arg(long = "keys", value_name = "FILE", conflicts_with = "listed")]
    file: Option<Source>,
    /// Read and write keys as hex
    #[arg(long)]
    pub hex: bool,
}

impl KeyArgs {
    /// The key file, unless the keys are arguments.
    pub fn source(&self) -> Option<&Source> {
        let from_stdin = self.listed.is_empty() || self.listed == ["-"];
        self.file.as_ref().or(from_stdin.then_some(&Source::Stdin))
    }

    /// How to write the keys back. Only one that is an argument can hold a line end.
    pub fn format(&self, out: &Output, json: bool) -> Result<KeyFormat> {
        let format = KeyFormat::new(out, json, self.hex);
        format.check(self.listed.iter().map(|key| key.as_encoded_bytes())).map_err(|error| error.at("KEY"))?;
        Ok(format)
    }

    /// Has `answer` write its lines as the keys arrive, and flushes them before it waits for more.
    pub fn answer(
        &self,
        out: &mut Output,
        mut answer: impl FnMut(&mut Output, &[&[u8]]) -> Outcome<()>,
    ) -> Outcome<()> {
        if let Some(source) = self.source() {
            read_key_file(source, self.hex, |keys| {
                answer(out, keys)?;
                Ok(out.flush()?)
            })?;
        } else {
            let keys = self.listed.iter().map(|key| from_argument(key, self.hex)).collect::<Result<Vec<_>>>()?;
            answer(out, &keys.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        }
        Ok(out.flush()?)
    }
}

/// Streams a key file through `each`. The keys before a bad line are handed over, and a file with none is an error.
pub fn read_key_file(source: &Source, hex: bool, mut each: impl FnMut(&[&[u8]]) -> Outcome<()>) -> Outcome<()> {
    let mut list = KeyList::new(hex, limits::KEY);
    let pushed = source.for_each_chunk(|chunk| list.push(chunk, &mut each));
    let note = list.note();
    pushed.and_then(|()| list.finish(each)).map_err(|failure| failure.within(source))?;
    stderr::warnings(note);
    Ok(())
}

pub fn from_argument(argument: &OsStr, hex: bool) -> Result<Vec<u8>> {
    let written = argument.as_encoded_bytes();
    let mut key = Vec::new();
    if hex {
        decode_hex(written, &mut key).map_err(|error| error.at("KEY"))?;
    } else {
        key.extend(written);
    }
    Ok(key)
}
