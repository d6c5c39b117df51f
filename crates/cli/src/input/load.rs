//! From a `--load` argument to a workload.

use shardroute::workload::{Entry, Measures};
use shardroute_formats::workload::{Format, Options, Reader, Summary};

use super::{
    key_file::{for_each_chunk, within},
    source::Source,
};
use crate::{
    output::{progress::Progress, stderr},
    status::Outcome,
};

/// The arguments of a command that can take a workload.
#[derive(clap::Args)]
pub struct LoadArgs {
    /// A workload: a key list, a CSV or TSV with key, bytes and requests, a MONITOR log, or a redis:// URL to sample
    #[arg(id = "load", long = "load", value_name = "FILE|URL")]
    pub source: Option<Source>,
    /// What the workload file is, where it could be read in two ways: keys, csv or monitor
    #[arg(long, value_name = "FORMAT", requires = "load")]
    load_format: Option<Format>,
}

impl LoadArgs {
    /// Streams the workload through `each`, prints its notes, and says which figures it has. `None` without `--load`.
    pub fn read(&self, hex: bool, mut each: impl FnMut(&[Entry<'_>]) -> Outcome<()>) -> Outcome<Option<Measures>> {
        let summary = self.stream(hex, |entries, _| each(entries))?;
        summary.iter().flat_map(|summary| &summary.notes).for_each(stderr::note);
        Ok(summary.map(|summary| summary.measures))
    }

    /// The same, for a caller that needs the measures with each batch, and shows the notes itself.
    pub fn stream(
        &self,
        hex: bool,
        each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<Option<Summary>> {
        let Some(source) = &self.source else { return Ok(None) };
        within(source, self.read_file(source, hex, each)).map(Some)
    }

    fn read_file(
        &self,
        source: &Source,
        hex: bool,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<Summary> {
        let path = if let Source::File(path) = source { Some(path) } else { None };
        let extension = path.and_then(|path| path.extension()).unwrap_or_default();
        let named_as_table = ["csv", "tsv"].iter().any(|table| extension.eq_ignore_ascii_case(table));
        let mut reader = Reader::new(Options { format: self.load_format, hex, named_as_table });
        let size = path.and_then(|path| path.metadata().ok()).filter(|file| file.is_file()).map(|file| file.len());
        let mut progress = Progress::bytes(size);
        for_each_chunk(source, |chunk| {
            progress.advance(chunk.len() as u64);
            reader.push(chunk, &mut each)
        })?;
        reader.finish(each)
    }
}
