//! `shardroute check`

use shardroute::{
    CheckRequest, ErrorKind, Result,
    health::{self, Check, Evidence},
};
use shardroute_core::text::list;
use shardroute_formats::{cluster::recognise, decode};
use shardroute_report::View;

use crate::{
    input::{
        source::{Source, check_one_stdin},
        topology::{self, ReadOptions},
    },
    output::{Output, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
The exit status is 1 if there is an error or a warning, or if --fail would leave slots that no node serves.

Examples:
  shardroute check redis://10.0.0.1:6379
  shardroute check node1.txt node2.txt node3.txt
  shardroute check nodes.conf --fail 10.0.0.1 --fail 10.0.0.2:6379";

/// Check a Redis Cluster's health, and what losing nodes would do to it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A node's URL, a topology document, or saved views (CLUSTER NODES, SLOTS or SHARDS). Use - for standard input
    #[arg(value_name = "TOPOLOGY", required = true)]
    sources: Vec<Source>,
    /// Predict the failure of a node (its address or ID), or of a whole host. This option may be repeated
    #[arg(long, value_name = "NODE|HOST")]
    fail: Vec<String>,
    #[arg(help = format!("Skip these checks, separated by commas: {}", list(Check::ALL.map(|(name, _)| name), "or")))]
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<Check>,
    /// Print warnings, but do not exit with status 1 because of them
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
    let report = health::check(&evidence, &CheckRequest { fail: args.fail, skip: args.skip })?;
    let written = if args.json { json::document(out, &report) } else { out.print(View::health(&report)) };
    Status::finding_if(if args.allow_warnings { report.has_errors() } else { !report.ok }).after(written)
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
                let router = options.parse(source, &text)?;
                let evidence = Evidence::from_router(&router).map_err(|error| error.within(source))?;
                return require_alone("a topology document").map(|()| evidence);
            }
        }
    }
    Ok(evidence)
}
