//! From `--load`, `--scan` and `--traffic` to a workload.

mod files;
mod samples;

use std::{ffi::OsString, num::NonZeroU64, path::Path, time::Duration};

use shardroute::{
    Error, ErrorKind, Result, Router,
    workload::{Covers, Entry, LoadSummary, Measure, Measures},
};
use shardroute_core::text::list;
use shardroute_formats::workload::{Format, Options};
use shardroute_live::{
    sample::SampleOptions,
    scan, servers,
    traffic::{self, TrafficOptions},
};

use super::{live::seconds, source::Source, topology::ReadOptions};
use crate::{
    output::{progress::Progress, stderr},
    status::Outcome,
};

/// The commands a second that a server is sent, unless the user says.
pub const DEFAULT_RATE: NonZeroU64 = NonZeroU64::new(20_000).unwrap();

/// The arguments of a command that can take a workload. Those that give one are the group `workload`.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("workload").args(["load", "scan", "traffic"]).multiple(true))]
pub struct LoadArgs {
    /// A workload: an RDB file, a key list, a CSV or TSV with key, bytes and requests, a MONITOR log, or a redis:// URL
    /// to sample. A file may be gzipped. Repeat it to give the dump or log of each server
    #[arg(id = "load", long = "load", value_name = "FILE|URL")]
    pub sources: Vec<Source>,
    /// Read every key and its size from the topology's own servers, or from their replicas
    #[arg(long)]
    scan: bool,
    /// Measure the load on every master for this long, by CLUSTER SLOT-STATS or else by MONITOR
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub traffic: Option<Duration>,
    /// Measure that load by MONITOR in any case, to learn the hot keys and prefixes
    #[arg(long, requires = "traffic")]
    monitor: bool,
    /// Treat the workload as complete, even if some nodes have no keys in it or have shorter logs
    #[arg(long)]
    pub whole_load: bool,
    /// The format of the workload file, if it cannot be detected: keys, csv, monitor, metadump or rdb
    #[arg(long, value_name = "FORMAT", requires = "load")]
    load_format: Option<Format>,
    /// About how many keys to measure in each live sample
    #[arg(long, value_name = "KEYS", default_value = "100000", requires = "load")]
    sample: NonZeroU64,
    /// The maximum number of commands per second that a live sample or a scan sends to a server
    #[arg(long, value_name = "RATE", default_value_t = DEFAULT_RATE, requires = "workload")]
    sample_rate: NonZeroU64,
}

/// The deployment that a workload is of, and what a command needs of it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub router: &'a Router,
    /// Where the topology came from. A URL's credentials serve for all its nodes.
    pub source: Option<&'a Source>,
    pub options: &'a ReadOptions,
    pub hex: bool,
    /// Whether the load on each slot is not enough, as when keys are to be listed or placed by another scheme.
    pub needs_keys: bool,
}

impl LoadArgs {
    /// Each source, as `check_one_stdin` takes it.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, Option<&Source>)> {
        self.sources.iter().map(|source| ("--load", Some(source)))
    }

    /// What a report calls each part of the workload.
    pub fn labels(&self) -> Vec<String> {
        let scan = self.scan.then(|| "a scan of the servers".into());
        let traffic = self.traffic.map(|time| format!("the servers' traffic over {} s", time.as_secs_f64()));
        self.sources.iter().map(Source::label).chain(scan).chain(traffic).collect()
    }

    /// Whether any workload is given.
    pub fn is_given(&self) -> bool {
        !self.sources.is_empty() || self.scan || self.traffic.is_some()
    }

    /// Streams every source through `each`, and says what they hold of the subject's load. `None` with no source.
    pub fn stream(
        &self,
        subject: Subject<'_>,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<Option<LoadSummary>> {
        if !self.is_given() {
            return Ok(None);
        }
        let mut has_rows = false;
        let mut load = self.read_sources(subject, |entries, measures| {
            has_rows = true;
            self.refuse_measuring_twice(measures)?;
            each(entries, measures)
        })?;
        if !self.sources.is_empty() && !has_rows && load.logs.is_empty() {
            let expected = if load.backups.is_empty() { "the database that the URL names" } else { "a dump" };
            let error = ErrorKind::InvalidWorkload.error(format!("got no keys, expected some in {expected}"));
            return Err(error.within(list(&self.sources, "and")).into());
        }
        if self.scan || self.traffic.is_some() {
            self.ask_servers(subject, &mut load, each)?;
        }
        Ok(Some(load))
    }

    fn read_sources(
        &self,
        subject: Subject<'_>,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<LoadSummary> {
        self.refuse_repeats()?;
        let (urls, files): (Vec<_>, Vec<_>) = self.sources.iter().partition(|source| source.url_scheme().is_some());
        let options = Options { format: self.load_format, hex: subject.hex, named_as_table: false };
        let of_files = files::read(&files, options, &mut each)?;
        let options = SampleOptions { keys: self.sample, rate: self.sample_rate };
        let (of_urls, covers) = samples::read(&urls, subject.router, &subject.options.access, options, each)?;
        let covers = if files.is_empty() { covers } else { Covers::Unknown };
        let mut load = LoadSummary { covers, ..LoadSummary::default() };
        for (source, summary) in files.iter().chain(&urls).zip(of_files.into_iter().chain(of_urls)) {
            load.append(summary, (self.sources.len() > 1).then(|| source.to_string()).as_deref());
        }
        Ok(load)
    }

    fn ask_servers(
        &self,
        Subject { router, source, options, needs_keys, .. }: Subject<'_>,
        load: &mut LoadSummary,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
    ) -> Outcome<()> {
        let Some(source) = source else {
            return Err(ErrorKind::InvalidArgument.error("--scan and --traffic need a topology, and got none").into());
        };
        let url = if source.url_scheme().is_some() { options.url(source)? } else { None };
        let servers = servers::of(&options.access.access(url.as_ref())?, router)?;
        // The traffic comes first, so that it has none of the scan's own commands.
        if let Some(duration) = self.traffic {
            let has_sizes = self.scan || !self.sources.is_empty();
            let needs_keys = needs_keys || self.monitor || !router.is_cluster();
            let options = TrafficOptions { duration, needs_keys, has_sizes };
            load.append(traffic::measure(&servers, options, |plan| stderr::note(plan), &mut each)?, None);
            if load.covers == Covers::Unknown {
                load.covers = Covers::EveryNodeFor(Measure::Requests);
            }
        }
        if self.scan {
            let mut progress = Progress::keys();
            let scanned = scan::scan(router, &servers, self.sample_rate, |entries| {
                progress.advance(entries.len() as u64);
                each(entries, Measures::SIZES)
            })?;
            load.append(scanned, None);
        }
        Ok(())
    }

    fn refuse_repeats(&self) -> Result<()> {
        let resolved: Vec<_> = self.sources.iter().map(Source::resolved).collect();
        match (0..resolved.len()).find(|&index| resolved[..index].contains(&resolved[index])) {
            Some(index) => Err(given_twice(&self.sources[index])),
            None => Ok(()),
        }
    }

    fn refuse_measuring_twice(&self, measures: Measures) -> Result<()> {
        let message = match (self.scan, self.traffic) {
            (true, _) if measures != Measures::LOG => {
                "got keys, which --scan would count again; expected a MONITOR log"
            }
            (_, Some(_)) if measures != Measures::SIZES => "beside --traffic, expected keys and their sizes alone",
            _ => return Ok(()),
        };
        Err(ErrorKind::InvalidWorkload.error(message))
    }
}

fn given_twice(source: &Source) -> Error {
    ErrorKind::InvalidArgument.error("this workload is given twice, which would count its load twice").within(source)
}

/// Whether `--load` is followed by two files of one kind, as a shell makes of `--load *.log`.
pub fn has_several_values(args: &[OsString]) -> bool {
    args.array_windows().any(|[option, first, second]| {
        let [first, second] = [first, second].map(|name| Path::new(name).extension());
        option == "--load" && first.is_some() && first == second
    })
}
