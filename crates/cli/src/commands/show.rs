//! `shardroute show`

use std::io::{self, Write};

use shardroute::{Node, Router, State, document::Value};
use shardroute_core::{
    address::is_node_id,
    text::{percent, slot_range},
};
use shardroute_report::Report;

use crate::{
    input::{edits::EditArgs, topology::TopologyArgs},
    output::{
        CAUTION, FAINT, Output, STRONG, counted, escape, grouped,
        html::HtmlArgs,
        json, stderr,
        table::{
            self, Cell,
            Column::{Left, Right},
        },
    },
    status::{Outcome, Status},
};

const MOST_NODES: usize = 100;

const EXAMPLES: &str = "\
Examples:
  shardroute show nutcracker.yml
  redis-cli cluster nodes | shardroute show - --fingerprint
  shardroute show nutcracker.yml --add redis3:6379,name=server3 --json > after.json";

/// List a topology's nodes and their shares of the keys
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    /// Print only the fingerprint, which is equal for topologies that route alike
    #[arg(long)]
    fingerprint: bool,
    /// Print the topology document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten)]
    edits: EditArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let edit = args.edits.parse()?;
    let router = shardroute::apply_edit(args.topology.load()?, &edit)?;
    args.html.save(|| Ok(Report::topology(&router, &[])))?;
    match (args.fingerprint, args.json) {
        (true, true) => json::document(out, &serde_json::json!({"fingerprint": router.fingerprint()}))?,
        (true, false) => writeln!(out, "{}", router.fingerprint())?,
        (false, true) => json::document(out, router.topology())?,
        (false, false) => {
            write_summary(out, &router)?;
            write_nodes(out, &router)?;
        }
    }
    // Last, where a long table cannot scroll them away.
    out.flush()?;
    stderr::warnings(router.warnings());
    Ok(Status::Success)
}

fn write_summary(out: &mut Output, router: &Router) -> io::Result<()> {
    let topology = router.topology();
    let options = topology.options.iter().filter(|(_, value)| !value.is_null()).map(|(option, value)| match value {
        Value::String(text) => format!("{option}={}", escape::value(text.as_bytes())),
        // Ranges and layers would fill the screen.
        Value::Array(_) | Value::Object(_) if value.to_string().len() > 60 => format!("{option}=(see --json)"),
        other => format!("{option}={other}"),
    });
    let configured = || router.nodes().iter().filter(|node| node.is_configured());
    let mut nodes = counted(configured().count() as u64, "node");
    if let replicas @ 1.. = configured().map(|node| node.replicas.len() as u64).sum() {
        nodes += &format!(" and {}", counted(replicas, "replica"));
    }
    let slots = router.slot_count().map(|all| {
        let owned = router.nodes().iter().filter(|node| node.is_up()).filter_map(slot_count).sum();
        format!("{} of {} owned", grouped(owned), grouped(all as u64))
    });
    let facts = [
        ("scheme", out.paint(STRONG, &topology.scheme)),
        ("options", escape::prose(&options.collect::<Vec<_>>().join(" "))),
        ("nodes", nodes),
        ("slots", slots.unwrap_or_default()),
        ("fingerprint", router.fingerprint()),
    ];
    for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        let label = out.paint(FAINT, format_args!("{label:11}"));
        writeln!(out, "{label}  {fact}")?;
    }
    Ok(())
}

fn write_nodes(out: &mut Output, router: &Router) -> io::Result<()> {
    let shares = router.shares();
    let largest = shares.iter().copied().fold(0.0, f64::max);
    let columns = [
        Right("#"),
        Left("ADDRESS"),
        Left("NAME"),
        Left("STATE"),
        Right("WEIGHT"),
        Right("SLOTS"),
        Left("RANGES"),
        Left("REPLICAS"),
        Right("SHARE"),
        Left(""),
    ];
    let rows = router.nodes().iter().zip(shares).map(|(node, share)| {
        let state = match node.state {
            State::Up => "",
            State::Down => "down",
            State::Removed => "removed",
        };
        [
            Cell::new(node.index).styled(FAINT),
            Cell::addr(&node.addr),
            Cell::optional(node.name.as_deref().map(short_name)),
            Cell::new(state).styled(CAUTION),
            Cell::optional(node.weight.as_ref()),
            Cell::optional(slot_count(node).map(grouped)),
            Cell::optional(node.slots.as_ref().map(|ranges| table::few(ranges.iter().copied().map(slot_range)))),
            Cell::new(table::few(node.replicas.iter().map(|addr| escape::owner(Some(addr))))),
            Cell::new(percent(share)),
            Cell::bar(share, largest),
        ]
    });
    table::write(out, columns, rows, MOST_NODES)
}

fn slot_count(node: &Node) -> Option<u64> {
    node.slots.as_ref().map(|_| node.slot_count().into())
}

/// A cluster's node IDs would fill half of the line.
fn short_name(name: &str) -> String {
    if is_node_id(name) { format!("{}…", &name[..8]) } else { escape::value(name.as_bytes()).into() }
}
