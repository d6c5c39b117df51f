//! `shardroute new`

use shardroute::{Result, Router, Topology};
use shardroute_core::text;

use crate::{
    input::edits::{NODE_FORM, parse_node, parse_options},
    output::{Output, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Examples:
  shardroute new redis-cluster a:6379 b:6379 c:6379 d:6379 e:6379 f:6379 --replicas 1
  shardroute new twemproxy redis1:6379,name=server1 redis2:6379,name=server2,weight=2 --set hash=md5";

/// Print a topology document for a list of nodes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = format!("The system to follow: {}", text::list(shardroute::schemes(), "or")))]
    scheme: String,
    #[arg(value_name = "NODE", required = true, help = format!("The nodes, each as {NODE_FORM}"))]
    nodes: Vec<String>,
    /// The number of replicas for each master. They are picked from the nodes as redis-cli --cluster create does
    #[arg(long, value_name = "N", default_value_t = 0)]
    replicas: usize,
    /// Set an option of the scheme. This option may be repeated
    #[arg(long, value_name = "OPTION=VALUE")]
    set: Vec<String>,
    /// Print JSON, which is also the default here
    #[arg(long = "json")]
    _json: bool,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let nodes = args.nodes.iter().map(|node| parse_node(node).map_err(|error| error.at("NODE")));
    let topology = Topology::new(args.scheme, nodes.collect::<Result<Vec<_>>>()?);
    let options = parse_options(&args.set)?;
    let topology = options.into_iter().fold(topology, |topology, (option, value)| topology.with(&option, value));
    let router = Router::create(topology, args.replicas)?;
    stderr::warnings(router.warnings());
    json::document(out, router.topology())?;
    Ok(Status::Success)
}
