//! `shardroute verify`

use serde::{Deserialize, de::IgnoredAny};
use shardroute::Result;
use shardroute_live::{
    cluster::read_router,
    migrate::{Verification, verify_plan, verify_topology},
};

use super::{consent::parse_plan, options::ServerArgs, terminal::Terminal, view};
use crate::{
    input::{
        source::Source,
        topology::{self, ReadOptions},
    },
    output::{Output, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
It only reads. Given a pool's plan, it compares each moving key's old and new copies, both ways: values, types, TTLs,
field TTLs, and streams' IDs and groups. Given a topology, or a cluster's plan, it finds keys on servers that do not own
them. It exits 1 if it finds anything.

Examples:
  shardroute verify plan.json
  shardroute verify nutcracker.yml --json
  shardroute verify redis://10.0.0.1:6379";

/// Compare a migration's copies, or find keys on the wrong server
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A plan file, or a topology as a file or a node's redis:// URL. Use - for standard input
    #[arg(value_name = "PLAN_OR_TOPOLOGY")]
    source: Source,
    /// Print what was found as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    servers: ServerArgs,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let terminal = Terminal::default();
    let found = terminal.showing_progress(|| verify(&args, &terminal))?;
    let written = if args.json { json::document(out, &found) } else { view::verification(out, &found) };
    Status::finding_if(!found.ok).after(written)
}

fn verify(Args { source, servers, read, .. }: &Args, terminal: &Terminal) -> Result<Verification> {
    let options = servers.options(&read.access)?;
    let url = read.url(source)?;
    let access = read.access.access(url.as_ref())?;
    if let Some(url) = url {
        return verify_topology(&read_router(&access, &url)?, &access, &options, terminal);
    }
    let bytes = topology::read(source)?;
    if is_plan(&bytes) {
        let plan = parse_plan(&bytes).map_err(|error| error.within(source))?;
        return verify_plan(&plan, &access, &options, terminal);
    }
    verify_topology(&read.parse(source, &bytes)?, &access, &options, terminal)
}

fn is_plan(bytes: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Fields {
        before: Option<IgnoredAny>,
        scheme: Option<IgnoredAny>,
    }
    let fields = shardroute_formats::decode(bytes).ok().and_then(|text| serde_json::from_str::<Fields>(text).ok());
    fields.is_some_and(|fields| fields.before.is_some() && fields.scheme.is_none())
}
