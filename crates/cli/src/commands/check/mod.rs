//! `shardroute check`

use shardroute::{
    ErrorKind, Result,
    health::{self, Check, Evidence, Options, Severity},
};
use shardroute_core::text::list;
use shardroute_formats::{cluster::recognise, decode};
use shardroute_report::View;

use crate::{
    input::{
        at_flag,
        source::{Source, check_one_stdin},
        topology::{self, ReadOptions},
    },
    output::{Output, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Exits 1 if it finds an error or a warning, or if --fail would leave slots dark.

Examples:
  shardroute check redis://10.0.0.1:6379
  shardroute check node1.txt node2.txt node3.txt
  shardroute check nodes.conf --fail 10.0.0.1 --fail 10.0.0.2:6379";

/// Check a Redis Cluster's health, and what losing nodes would do to it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A node's URL, a topology document, or saved views (CLUSTER NODES, SLOTS or SHARDS); - is standard input
    #[arg(value_name = "TOPOLOGY", required = true)]
    sources: Vec<Source>,
    /// Predict the failure of a node (its address or ID), or of a whole host; may be repeated
    #[arg(long, value_name = "NODE|HOST")]
    fail: Vec<String>,
    #[arg(help = format!("Leave checks out, with commas between them: {}", list(Check::ALL.map(|(name, _)| name), "or")))]
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<Check>,
    /// List warnings, but do not exit 1 for them
    #[arg(long)]
    allow_warnings: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ReadOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin(args.sources.iter().map(|source| ("a TOPOLOGY", Some(source))))?;
    let evidence = gather(&args.sources, &args.options)?;
    let report = health::check(&evidence, &Options { fail: args.fail, skip: args.skip });
    let report = report.map_err(|error| at_flag(error, &["fail"]))?;
    let only_warnings = report.findings.iter().all(|finding| finding.severity == Severity::Warning)
        && report.outage.as_ref().is_none_or(|outage| outage.dark_slots.is_empty());
    let written = if args.json { json::document(out, &report) } else { out.print(View::health(&report)) };
    Status::finding_if(!(report.ok || (args.allow_warnings && only_warnings))).after(written)
}

fn gather(sources: &[Source], options: &ReadOptions) -> Result<Evidence> {
    let mut evidence = Evidence { host: options.host.clone(), ..Evidence::default() };
    for source in sources {
        let require_alone = |what| match sources.len() {
            1 => Ok(()),
            _ => Err(ErrorKind::InvalidArgument
                .error(format!("got {what} among other inputs, expected it alone; only saved views can be combined"))
                .within(source)),
        };
        if let Some(url) = options.url(source)? {
            require_alone("a URL")?;
            return shardroute_live::cluster::survey(&options.access.access(Some(&url))?, &url);
        }
        let text = topology::read(source)?;
        match decode(&text).ok().and_then(recognise).filter(|_| options.pool.is_none()) {
            Some(view) => evidence.views.push((source.to_string(), view.map_err(|error| error.within(source))?)),
            None => {
                let router = options.parse(source, &text, options.pool.as_deref())?;
                let evidence = Evidence::from_router(&router).map_err(|error| error.within(source))?;
                return require_alone("a topology document").map(|()| evidence);
            }
        }
    }
    Ok(evidence)
}
