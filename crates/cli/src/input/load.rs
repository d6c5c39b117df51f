//! From a `--load` argument to a workload.

use std::num::NonZeroU64;

use shardroute::workload::{Entry, Measures};
use shardroute_formats::workload::{Format, Options, Reader, Summary};
use shardroute_live::{
    Url,
    sample::{self, SampleOptions},
};

use super::{live::AccessArgs, source::Source};
use crate::{output::progress::Progress, status::Outcome};

/// The arguments of a command that can take a workload.
#[derive(clap::Args)]
pub struct LoadArgs {
    /// A workload: a key list, a CSV or TSV with key, bytes and requests, a MONITOR log, or a redis:// URL to sample
    #[arg(id = "load", long = "load", value_name = "FILE|URL")]
    pub source: Option<Source>,
    /// What the workload file is, where it could be read in two ways: keys, csv or monitor
    #[arg(long, value_name = "FORMAT", requires = "load")]
    load_format: Option<Format>,
    /// About how many keys to measure in a live sample
    #[arg(long, value_name = "KEYS", default_value = "100000", requires = "load")]
    sample: NonZeroU64,
    /// The most commands a second that a live sample sends
    #[arg(long, value_name = "RATE", default_value = "20000", requires = "load")]
    sample_rate: NonZeroU64,
}

impl LoadArgs {
    /// Streams the workload through `each`, and says what it holds. `None` without `--load`.
    pub fn stream(
        &self,
        access: &AccessArgs,
        hex: bool,
        each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<Option<Summary>> {
        let Some(source) = &self.source else { return Ok(None) };
        let summary = match source {
            Source::File(url) if source.url_scheme().is_some() => self.sample(access, &url.to_string_lossy(), each),
            _ => self.read_file(source, hex, each),
        };
        summary.map(Some).map_err(|failure| failure.within(source))
    }

    fn sample(
        &self,
        access: &AccessArgs,
        url: &str,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<Summary> {
        let (url, mut progress) = (Url::parse(url)?, Progress::keys());
        let (access, options) =
            (access.access(Some(&url))?, SampleOptions { keys: self.sample, rate: self.sample_rate });
        sample::sample(&access, &url, options, |keys| progress.advance(keys), |entries| each(entries, sample::MEASURES))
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
        source.for_each_chunk(|chunk| {
            progress.advance(chunk.len() as u64);
            reader.push(chunk, &mut each)
        })?;
        reader.finish(each)
    }
}
