//! `shardroute diff`

use shardroute::{CountedDiff, Diff, ErrorKind, Result, Router};

use crate::{
    input::{
        edits::{self, EditArgs},
        keys::read_key_file,
        source::{Source, check_one_stdin},
        topology::ReadOptions,
    },
    output::{self, Output, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Edits, and then --fail, apply to AFTER, or without it to a copy of BEFORE.

Examples:
  shardroute diff nutcracker.yml --add redis3:6379,name=server3
  shardroute diff old.yml new.yml --keys keys.txt
  shardroute diff nodes.conf --fail 10.0.0.1:6379";

/// Show what a change would move, from where to where
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The topology as it is; - is standard input
    before: Source,
    /// The topology as it would be
    after: Option<Source>,
    #[command(flatten)]
    options: ReadOptions,
    /// The pool of AFTER, where it is not that of BEFORE
    #[arg(long, value_name = "NAME", requires = "after")]
    after_pool: Option<String>,
    /// Take a node down, as an outage would; may be repeated
    #[arg(long, value_name = "NODE")]
    fail: Vec<String>,
    /// Count the keys of a file, one a line; - is standard input
    #[arg(long, value_name = "FILE")]
    keys: Option<Source>,
    /// Read those keys as hex
    #[arg(long, requires = "keys")]
    hex: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    edits: EditArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin([("BEFORE", Some(&args.before)), ("AFTER", args.after.as_ref()), ("--keys", args.keys.as_ref())])?;
    let [before, after] = load(&args)?;
    warn(&before, &after);
    let diff = match &args.keys {
        Some(source) => count(&before, &after, source, args.hex)?,
        None => shardroute::diff(&before, &after),
    };
    if args.json { json::document(out, &diff) } else { output::diff::write(out, &diff) }?;
    Ok(Status::Success)
}

fn load(args: &Args) -> Result<[Router; 2]> {
    let (options, edit) = (&args.options, args.edits.parse()?);
    let [before, after] = match (&args.after, &args.after_pool) {
        (Some(after), None) => options.load_pair(&args.before, after)?,
        (Some(after), pool) => {
            [options.load(&args.before)?, ReadOptions { pool: pool.clone(), ..options.clone() }.load(after)?]
        }
        (None, _) if edit.is_empty() && args.fail.is_empty() => {
            let message = "got nothing to compare with, expected a second topology, an edit such as --add, or --fail";
            return Err(ErrorKind::InvalidArgument.error(message));
        }
        (None, _) => options.load(&args.before).map(|before| [before.clone(), before])?,
    };
    let mut after = edits::apply(after, &edit)?;
    if !args.fail.is_empty() {
        after = after.without(&args.fail).map_err(|error| error.within("--fail"))?;
    }
    Ok([before, after])
}

/// Gives each warning once, with its side unless it holds for both.
fn warn(before: &Router, after: &Router) {
    let (old, new) = (before.warnings(), after.warnings());
    for warning in &old {
        stderr::warning(format_args!("{}{warning}", if new.contains(warning) { "" } else { "before: " }));
    }
    stderr::warnings(new.iter().filter(|warning| !old.contains(warning)).map(|warning| format!("after: {warning}")));
}

fn count(before: &Router, after: &Router, source: &Source, hex: bool) -> Outcome<Diff> {
    let mut counted = CountedDiff::new(before, after);
    read_key_file(source, hex, |keys| {
        counted.add(keys);
        Ok(())
    })?;
    Ok(counted.finish()?)
}
