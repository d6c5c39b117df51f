//! `shardroute diff`

mod list;
mod pools;

use std::io::Write;

use shardroute::{
    Diff, DiffCounter, DiffRequest, Result, Router, units,
    workload::{Entry, LoadSummary, Measures},
};
use shardroute_core::text::percent;
use shardroute_report::{Report, View, words};

use crate::{
    input::{
        edits::EditArgs,
        keys::read_key_file,
        load::LoadArgs,
        sides::SidesArgs,
        source::{Source, check_one_stdin},
        traffic::{TrafficArgs, over_capacity},
    },
    output::{Output, answers::KeyFormat, flags, html::HtmlArgs, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
The edits are applied to AFTER, and then the nodes in --fail are taken down.
If you give no AFTER, they are applied to a copy of BEFORE.

Examples:
  shardroute diff nutcracker.yml --add redis3:6379,name=server3
  shardroute diff old.yml new.yml --keys keys.txt --list
  shardroute diff old.yml new.yml --max-moved 25%
  shardroute diff old.yml new.yml --all-pools --max-moved 1%
  shardroute diff old.yml new.yml --qps 10000 --reads-per-request 10 --hit-rate 99% --db-capacity 8000
  shardroute diff nodes.conf --fail 10.0.0.1:6379";

const FOR_ONE_POOL: [&str; 14] = [
    "pool",
    "after_pool",
    "fail",
    "keys",
    "load",
    "scan",
    "traffic",
    "html",
    "qps",
    "add",
    "remove",
    "replace",
    "weight",
    "set",
];

/// Show what a change would move, from where to where
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("counted").args(["keys", "load", "scan", "traffic"]).multiple(true))]
pub struct Args {
    #[command(flatten)]
    sides: SidesArgs,
    /// Take a node down, as an outage would. This option may be repeated
    #[arg(long, value_name = "NODE")]
    fail: Vec<String>,
    /// Count the keys in this file, which has one key per line. Use - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "workload")]
    keys: Option<Source>,
    #[command(flatten)]
    load: LoadArgs,
    /// Read and write keys as hex
    #[arg(long, requires = "counted")]
    hex: bool,
    /// Print each key that moves, as KEY<TAB>FROM<TAB>TO, in place of the summary
    #[arg(long, requires = "counted", conflicts_with = "qps")]
    list: bool,
    /// Exit with status 1 if more than this share of the keys, such as 25%, would move or become cache misses
    #[arg(long, value_name = "SHARE", value_parser = units::parse_limit)]
    max_moved: Option<f64>,
    /// Assume that a named server keeps its data when its address changes, so its keys are still cache hits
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

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let inputs =
        [("BEFORE", Some(&args.sides.before)), ("AFTER", args.sides.after.as_ref()), ("--keys", args.keys.as_ref())];
    check_one_stdin(inputs.into_iter().chain(args.load.inputs()))?;
    if args.all_pools {
        return pools::run(&args, out);
    }
    let mut request = request(&args)?;
    let [before, after] = request.resolve()?;
    stderr::warnings(warnings(&before, &after));
    let mut diff = request.run_on(|counter| count(counter, [&before, &after], &args, out))?;
    flags::in_notes(&mut diff.notes);
    let workloads: Vec<_> = args.keys.iter().map(Source::label).chain(args.load.labels()).collect();
    args.html.save(args.sides.sources(), &workloads, || Ok(Report::diff(&before, &after, &diff, &[])))?;
    let written = match (args.list, args.json) {
        (true, _) => {
            diff.notes.iter().for_each(stderr::note);
            Ok(())
        }
        (false, true) => json::document(out, &diff),
        (false, false) => out.print(View::diff(&diff)),
    };
    let written = written.and_then(|()| out.flush());
    let findings: Vec<_> = [over_limit(&diff, args.max_moved), overload(&diff)].into_iter().flatten().collect();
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

fn overload(diff: &Diff) -> Option<String> {
    let database = diff.database.as_ref().filter(|database| database.fits == Some(false))?;
    Some(over_capacity(database.reads_after, database.capacity?))
}

fn request(args: &Args) -> Result<DiffRequest> {
    let (before, after) = args.sides.load()?;
    let edit = args.edits.parse(after.as_ref().unwrap_or(&before))?;
    Ok(DiffRequest {
        before,
        after,
        edit,
        fail: args.fail.clone(),
        whole_load: args.load.whole_load,
        // `count` prints the keys as they pass, so that the list is never held in memory.
        list: false,
        max_moved: args.max_moved,
        readdressed_keep_data: args.readdressed_keep_data,
        qps: args.traffic.qps,
        hit_rate: args.traffic.hit_rate,
        reads_per_request: args.traffic.reads_per_request,
        db_capacity: args.traffic.db_capacity,
    })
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

/// Streams `--keys` or `--load`, and prints the keys that move if `--list` asks for them.
fn count(
    counter: &mut DiffCounter<'_>,
    [before, after]: [&Router; 2],
    args: &Args,
    out: &mut Output,
) -> Outcome<Option<LoadSummary>> {
    let format = KeyFormat::new(out, args.json, args.hex);
    let mut add = |rows: &[Entry<'_>], measures| {
        let mut moved = (Vec::new(), Vec::new());
        counter.add_rows_with(rows, measures, |key, owners| moved.extend(args.list.then_some((key, owners))))?;
        let (keys, owners) = moved;
        format.check(keys.iter().copied())?;
        let written = list::write(out, format, &keys, &owners);
        // A limit is judged on every key, even once the reader has left.
        if args.max_moved.is_some() { Status::Success.after(written).map(drop) } else { Ok(written?) }
    };
    let Some(source) = &args.keys else {
        let mut subject = args.sides.subject(before, Some(after), args.hex);
        subject.needs_keys |= args.list;
        return args.load.stream(subject, add);
    };
    read_key_file(source, args.hex, |keys| {
        add(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>(), Measures::KEYS)
    })?;
    Ok(Some(LoadSummary::default()))
}
