//! `shardroute diff`

mod list;
mod pools;

use std::io::Write;

use shardroute::{
    CountedDiff, Diff, ErrorKind, Result, Router, Traffic, units,
    workload::{Entry, Measures},
};
use shardroute_core::text::percent;
use shardroute_report::{Report, View, words};

use crate::{
    input::{
        edits::{self, EditArgs},
        keys::read_key_file,
        load::{Load, LoadArgs},
        sides::SidesArgs,
        source::{Source, check_one_stdin},
    },
    output::{Output, answers::KeyFormat, html::HtmlArgs, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Edits, and then --fail, apply to AFTER, or without it to a copy of BEFORE.

Examples:
  shardroute diff nutcracker.yml --add redis3:6379,name=server3
  shardroute diff old.yml new.yml --keys keys.txt --list
  shardroute diff old.yml new.yml --max-moved 25%
  shardroute diff old.yml new.yml --all-pools --max-moved 1%
  shardroute diff old.yml new.yml --qps 10000 --reads-per-request 10 --hit-rate 99% --db-capacity 8000
  shardroute diff nodes.conf --fail 10.0.0.1:6379";

const FOR_ONE_POOL: [&str; 12] =
    ["pool", "after_pool", "fail", "keys", "load", "html", "qps", "add", "remove", "replace", "weight", "set"];

/// Show what a change would move, from where to where
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("counted").args(["keys", "load"]))]
pub struct Args {
    #[command(flatten)]
    sides: SidesArgs,
    /// Take a node down, as an outage would; may be repeated
    #[arg(long, value_name = "NODE")]
    fail: Vec<String>,
    /// Count the keys of a file, one a line; - is standard input
    #[arg(long, value_name = "FILE")]
    keys: Option<Source>,
    #[command(flatten)]
    load: LoadArgs,
    /// Read and write keys as hex
    #[arg(long, requires = "counted")]
    hex: bool,
    /// Print each key that moves, as KEY<TAB>FROM<TAB>TO, in place of the summary
    #[arg(long, requires = "counted")]
    list: bool,
    /// Exit 1 if more than this share moves or goes cold, such as 25%
    #[arg(long, value_name = "SHARE", value_parser = units::parse_limit)]
    max_moved: Option<f64>,
    /// Named servers that get a new address keep their data, so their keys do not go cold
    #[arg(long)]
    readdressed_keep_data: bool,
    /// Compare every pool of the two files
    #[arg(long, requires = "after", conflicts_with_all = FOR_ONE_POOL)]
    all_pools: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten)]
    traffic: TrafficArgs,
    #[command(flatten)]
    edits: EditArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Effect on the database")]
struct TrafficArgs {
    /// Requests a second
    #[arg(long, value_name = "N", requires = "hit_rate", conflicts_with = "list", value_parser = units::parse_number)]
    qps: Option<f64>,
    /// Cache reads for each request
    #[arg(long, value_name = "N", requires = "qps", default_value = "1", value_parser = units::parse_number)]
    reads_per_request: f64,
    /// Today's hit rate, such as 99%
    #[arg(long, value_name = "SHARE", requires = "qps", value_parser = units::parse_share)]
    hit_rate: Option<f64>,
    /// The most reads a second that the database can serve, today's misses included; exit 1 above it
    #[arg(long, value_name = "N", requires = "qps", value_parser = units::parse_number)]
    db_capacity: Option<f64>,
}

impl TrafficArgs {
    fn traffic(&self) -> Option<Traffic> {
        let &Self { qps, reads_per_request, hit_rate, db_capacity } = self;
        Some(Traffic { qps: qps?, reads_per_request, hit_rate: hit_rate?, db_capacity })
    }
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let inputs =
        [("BEFORE", Some(&args.sides.before)), ("AFTER", args.sides.after.as_ref()), ("--keys", args.keys.as_ref())];
    check_one_stdin(inputs.into_iter().chain(args.load.inputs()))?;
    if args.all_pools {
        return pools::run(&args, out);
    }
    let [before, after] = load(&args)?;
    stderr::warnings(warnings(&before, &after));
    let mut diff = match args.keys.as_ref().or(args.load.sources.first()) {
        Some(_) => count(&before, &after, &args, out)?,
        None => shardroute::diff(&before, &after),
    };
    if args.readdressed_keep_data {
        diff.keep_readdressed_data();
    }
    args.traffic.traffic().map(|traffic| diff.estimate_database(traffic)).transpose()?;
    args.max_moved.map(|limit| diff.check_limit(limit).map_err(|error| error.at("--max-moved"))).transpose()?;
    args.html.save(|| Ok(Report::diff(&before, &after, &diff, &[])))?;
    let written = match (args.list, args.json) {
        (true, _) => {
            diff.notes.iter().for_each(stderr::note);
            Ok(())
        }
        (false, true) => json::document(out, &diff),
        (false, false) => out.print(View::diff(&diff)),
    };
    let written = written.and_then(|()| out.flush());
    let findings: Vec<_> = [over_limit(&diff, args.max_moved), over_capacity(&diff)].into_iter().flatten().collect();
    findings.iter().for_each(stderr::error);
    Status::finding_if(!findings.is_empty()).after(written)
}

fn over_limit(diff: &Diff, max_moved: Option<f64>) -> Option<String> {
    let limit = max_moved.filter(|_| diff.within_limit == Some(false))?;
    if diff.stops_cluster {
        let cost = "with its default settings the cluster would refuse every key";
        return Some(format!("{cost}, which is above --max-moved {}", percent(limit)));
    }
    let cost = match words::colder(diff) {
        Some(cold) => format!("{cold} of reads go cold"),
        None => words::headline(diff, diff.measure.name()),
    };
    let advice = match diff.moved.max(diff.cold - diff.cold_if_emptied) <= limit {
        true => "; if the readdressed servers keep their data, say so with --readdressed-keep-data",
        false => "",
    };
    Some(format!("{cost}, which is above --max-moved {}{advice}", percent(limit)))
}

fn over_capacity(diff: &Diff) -> Option<String> {
    let database = diff.database.as_ref().filter(|database| database.fits == Some(false))?;
    let reads = words::rate(database.reads_after);
    let capacity = words::rate(database.capacity?);
    Some(format!("the database would get {reads} reads a second, which is above --db-capacity {capacity}"))
}

fn load(args: &Args) -> Result<[Router; 2]> {
    let edit = args.edits.parse()?;
    if args.sides.after.is_none() && edit.is_empty() && args.fail.is_empty() {
        let message = "got nothing to compare with, expected a second topology, an edit such as --add, or --fail";
        return Err(ErrorKind::InvalidArgument.error(message));
    }
    let (before, after) = args.sides.load()?;
    let mut after = edits::apply(after.unwrap_or_else(|| before.clone()), &edit)?;
    if !args.fail.is_empty() {
        after = after.without(&args.fail).map_err(|error| error.within("--fail"))?;
    }
    Ok([before, after])
}

/// Each warning once, with its side unless it holds for both.
fn warnings(before: &Router, after: &Router) -> Vec<String> {
    let old = before.warnings();
    let new = after.warnings();
    let of_before =
        old.iter().map(|warning| format!("{}{warning}", if new.contains(warning) { "" } else { "before: " }));
    let of_after = new.iter().filter(|warning| !old.contains(warning)).map(|warning| format!("after: {warning}"));
    of_before.chain(of_after).collect()
}

fn count(before: &Router, after: &Router, args: &Args, out: &mut Output) -> Outcome<Diff> {
    let (mut counted, format) = (CountedDiff::new(before, after), KeyFormat::new(out, args.json, args.hex));
    let mut add = |entries: &[Entry<'_>]| {
        let mut moved = (Vec::new(), Vec::new());
        counted.add_load(entries, |key, owners| moved.extend(args.list.then_some((key, owners))));
        format.check(moved.0.iter().copied())?;
        let written = list::write(out, format, &moved.0, &moved.1);
        // A limit is judged on every key, even once the reader has left.
        if args.max_moved.is_some() { Status::Success.after(written).map(drop) } else { Ok(written?) }
    };
    let load = match &args.keys {
        Some(source) => {
            read_key_file(source, args.hex, |keys| add(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>()))?;
            None
        }
        None => args.load.stream(before, &args.sides.options.access, args.hex, |entries, _| add(entries))?,
    };
    let load = load.unwrap_or(Load { measures: Measures::KEYS, notes: Vec::new(), covers: args.load.declared() });
    counted.covers(load.covers);
    let mut diff = counted.finish_load(load.measures)?;
    diff.notes.extend(load.notes);
    Ok(diff)
}
