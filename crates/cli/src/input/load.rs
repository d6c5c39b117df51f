//! From `--load` arguments to a workload.

use std::{
    ffi::OsString,
    hash::{DefaultHasher, Hasher},
    num::NonZeroU64,
    path::Path,
};

use shardroute::{
    Error, ErrorKind, Node, Result, Router,
    workload::{Covers, Entry, LoadSummary, Measure, Measures},
};
use shardroute_core::{
    address::credentials::endpoint,
    text::{list, quote},
};
use shardroute_formats::workload::{Format, Options, Reader, Summary};
use shardroute_live::{
    Url,
    sample::{self, Sample, SampleOptions},
};

use super::{live::AccessArgs, source::Source};
use crate::{output::progress::Progress, status::Outcome};

/// The arguments of a command that can take a workload.
#[derive(clap::Args)]
pub struct LoadArgs {
    /// A workload: a key list, a CSV or TSV with key, bytes and requests, a MONITOR log, or a redis:// URL to sample.
    /// Repeat it to give the log of each server
    #[arg(id = "load", long = "load", value_name = "FILE|URL")]
    pub sources: Vec<Source>,
    /// Treat the workload as complete, even if some nodes have no keys in it or have shorter logs
    #[arg(long)]
    pub whole_load: bool,
    /// The format of the workload file, if it cannot be detected: keys, csv, monitor or metadump
    #[arg(long, value_name = "FORMAT", requires = "load")]
    load_format: Option<Format>,
    /// About how many keys to measure in each live sample
    #[arg(long, value_name = "KEYS", default_value = "100000", requires = "load")]
    sample: NonZeroU64,
    /// The maximum number of commands per second that a live sample sends
    #[arg(long, value_name = "RATE", default_value = "20000", requires = "load")]
    sample_rate: NonZeroU64,
}

impl LoadArgs {
    /// Each source, as `check_one_stdin` takes it.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, Option<&Source>)> {
        self.sources.iter().map(|source| ("--load", Some(source)))
    }

    /// Streams every source through `each`, and says what they hold of this topology's load. `None` without `--load`.
    pub fn stream(
        &self,
        router: &Router,
        access: &AccessArgs,
        hex: bool,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<Option<LoadSummary>> {
        if self.sources.is_empty() {
            return Ok(None);
        }
        self.refuse_repeats()?;
        let mut first_measures = None;
        let mut each = |entries: &[Entry<'_>], measures| {
            require_same(*first_measures.get_or_insert(measures), measures)?;
            each(entries, measures)
        };
        let mut notes = Vec::new();
        let mut samples = Vec::new();
        let mut logs = Vec::new();
        let mut digests = Vec::new();
        for source in &self.sources {
            let said = match source {
                Source::File(url) if source.url_scheme().is_some() => {
                    let sample = self.sample(access, &url.to_string_lossy(), &mut each);
                    let sample = sample.map_err(|failure| failure.within(source))?;
                    refuse_overlap(router, &samples, &sample).map_err(|error| error.within(source))?;
                    samples.push(sample.clone());
                    Vec::from_iter(sample.note)
                }
                _ => {
                    let (summary, digest) =
                        self.read_file(source, hex, &mut each).map_err(|failure| failure.within(source))?;
                    // Idle servers' logs are alike, and other logs have a check of their own.
                    if summary.logs.is_empty() && digests.contains(&digest) {
                        return Err(given_twice(source).into());
                    }
                    digests.push(digest);
                    let summary = LoadSummary::from(summary).named(&source.to_string());
                    logs.extend(summary.logs);
                    summary.notes
                }
            };
            let is_alone = self.sources.len() == 1;
            notes.extend(said.into_iter().map(|note| if is_alone { note } else { format!("{source}: {note}") }));
        }
        if first_measures.is_none() && logs.is_empty() {
            let error =
                ErrorKind::InvalidWorkload.error("got no keys, expected some in the database that the URL names");
            return Err(error.within(list(&self.sources, "and")).into());
        }
        let is_all_live = samples.len() == self.sources.len();
        let covers = if is_all_live { sampled_nodes(router, &samples) } else { Covers::Unknown };
        Ok(Some(LoadSummary { notes, covers, logs }))
    }

    fn refuse_repeats(&self) -> Result<()> {
        let resolved: Vec<_> = self.sources.iter().map(Source::resolved).collect();
        match (0..resolved.len()).find(|&index| resolved[..index].contains(&resolved[index])) {
            Some(index) => Err(given_twice(&self.sources[index])),
            None => Ok(()),
        }
    }

    fn sample(
        &self,
        access: &AccessArgs,
        url: &str,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<Sample> {
        let url = Url::parse(url)?;
        let mut progress = Progress::keys();
        let access = access.access(Some(&url))?;
        let options = SampleOptions { keys: self.sample, rate: self.sample_rate };
        sample::sample(&access, &url, options, |keys| progress.advance(keys), |entries| each(entries, sample::MEASURES))
    }

    /// Also gives a hash of the file, by which a copy is known.
    fn read_file(
        &self,
        source: &Source,
        hex: bool,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<(Summary, u64)> {
        let path = if let Source::File(path) = source { Some(path) } else { None };
        let extension = path.and_then(|path| path.extension()).unwrap_or_default();
        let named_as_table = ["csv", "tsv"].iter().any(|table| extension.eq_ignore_ascii_case(table));
        let mut reader = Reader::new(Options { format: self.load_format, hex, named_as_table });
        let size = path.and_then(|path| path.metadata().ok()).filter(|file| file.is_file()).map(|file| file.len());
        let mut progress = Progress::bytes(size);
        let mut digest = DefaultHasher::new();
        source.for_each_chunk(|chunk| {
            if self.sources.len() > 1 {
                digest.write(chunk);
            }
            progress.advance(chunk.len() as u64);
            reader.push(chunk, &mut each)
        })?;
        Ok((reader.finish(each)?, digest.finish()))
    }
}

fn given_twice(source: &Source) -> Error {
    ErrorKind::InvalidArgument.error("this workload is given twice, which would count its load twice").within(source)
}

fn require_same(first: Measures, found: Measures) -> Result<()> {
    if first == found {
        return Ok(());
    }
    let [first, found] = [first, found]
        .map(|measures| list(Measure::ALL.into_iter().filter(|&by| measures.has(by)).map(Measure::name), "and"));
    Err(ErrorKind::InvalidWorkload.error(format!("got {found}, expected {first} as in the first --load")))
}

/// The node whose keys a server holds, as its master or as a replica. There is none if several addresses lead to that
/// server, as when each names another database.
fn node_at<'a>(router: &'a Router, addr: &str) -> Option<&'a Node> {
    let is_there = |node: &&Node| node.replicas.iter().chain([&node.addr]).any(|listed| endpoint(listed) == addr);
    let mut nodes = router.nodes().iter().filter(|node| node.is_configured()).filter(is_there);
    nodes.next().filter(|first| nodes.all(|node| node.addr == first.addr))
}

fn refuse_overlap(router: &Router, earlier: &[Sample], sample: &Sample) -> Result<()> {
    let master = |addr: &String| node_at(router, addr).map_or(addr, |node| &node.addr).clone();
    let sampled: Vec<_> = earlier.iter().flat_map(|sample| &sample.addrs).map(master).collect();
    let is_same_server = earlier.iter().flat_map(|sample| &sample.run_ids).any(|id| sample.run_ids.contains(id));
    match sample.addrs.iter().map(master).find(|addr| is_same_server || sampled.contains(addr)) {
        Some(addr) => Err(ErrorKind::InvalidArgument.error(format!(
            "an earlier --load has the keys of {} already; give one URL for a cluster, or for each node of a pool",
            quote(&addr)
        ))),
        None => Ok(()),
    }
}

/// A server that the topology does not list may hold every key, as one that is yet to be sharded does.
fn sampled_nodes(router: &Router, samples: &[Sample]) -> Covers {
    if samples.iter().all(|sample| sample.is_cluster) {
        return Covers::EveryNode;
    }
    let sampled = samples.iter().flat_map(|sample| &sample.addrs).map(|addr| Some(&node_at(router, addr)?.addr));
    let Some(sampled) = sampled.collect::<Option<Vec<_>>>() else { return Covers::Unknown };
    let mut left_out = Vec::new();
    for (node, share) in router.nodes().iter().zip(router.shares()) {
        if share > 0.0 && !sampled.contains(&&node.addr) && !left_out.contains(&node.addr) {
            left_out.push(node.addr.clone());
        }
    }
    Covers::AllBut(left_out)
}

/// Whether `--load` is followed by two files of one kind, as a shell makes of `--load *.log`.
pub fn has_several_values(args: &[OsString]) -> bool {
    args.array_windows().any(|[option, first, second]| {
        let [first, second] = [first, second].map(|name| Path::new(name).extension());
        option == "--load" && first.is_some() && first == second
    })
}
