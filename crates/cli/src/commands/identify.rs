//! `shardroute identify`

use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
};

use shardroute::{ErrorKind, Identification, Identifier, IdentifyRequest, Node, Result, Topology, Verdict, limits};
use shardroute_core::text::quote;
use shardroute_formats::read_observed;
use shardroute_live::{
    Url,
    cluster::read_router,
    scan,
    servers::{self, Server},
};
use shardroute_report::View;

use crate::{
    input::{
        edits::parse_node,
        load::DEFAULT_RATE,
        source::{Source, check_one_stdin},
        topology::ReadOptions,
    },
    output::{Output, file, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
With no hint, the nodes are the addresses seen. The exit status is 1 if no scheme fits.

Examples:
  shardroute identify --scan 10.0.0.1:11211 10.0.0.2:11211 10.0.0.3:11211 --out pool.json
  shardroute identify --observed seen.tsv
  shardroute identify --observed seen.tsv 10.0.0.1:11211,name=a,weight=2 10.0.0.2:11211,name=b
  shardroute identify --observed seen.tsv nutcracker.yml --json";

/// Work out which scheme and options put keys where they were seen
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A topology, or two or more nodes. It gives the order, names and weights of the nodes
    #[arg(required_if_eq("scan", "true"))]
    hint: Vec<OsString>,
    /// A file of KEY<TAB>ADDR lines, or a CSV or TSV with key and addr. Use - for standard input
    #[arg(long, value_name = "FILE", required_unless_present = "scan")]
    observed: Option<Source>,
    /// Read those keys as hex
    #[arg(long, requires = "observed")]
    hex: bool,
    /// Observe keys on the hint's own servers, Redis or memcached. Write each address as the client has it
    #[arg(long, conflicts_with = "observed")]
    scan: bool,
    /// Write the topology that fits best to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the matches, each with its topology document, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ReadOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let mut found = match &args.observed {
        Some(source) => from_file(&args, source)?,
        None => from_servers(&args)?,
    };
    for each in &mut found.matches {
        each.topology.hide_credentials();
    }
    let best = found.matches.first().filter(|_| found.verdict != Verdict::Nothing).map(|best| &best.topology);
    let saved = best.zip(args.out.as_deref()).map(|(best, path)| save(best, path)).transpose()?;
    let written = match args.json {
        true => json::document(out, &found),
        false => write(out, &found, best.filter(|_| saved.is_none())),
    };
    Status::finding_if(found.verdict == Verdict::Nothing).after(written)
}

fn from_file(args: &Args, source: &Source) -> Result<Identification> {
    let request = read_hint(args)?;
    let mut observed = Identifier::default();
    let read = source.read(limits::TEXT).and_then(|bytes| read_observed(&bytes, args.hex, &mut observed));
    read.and_then(|()| request.run(&observed)).map_err(|error| error.within(source))
}

fn from_servers(args: &Args) -> Result<Identification> {
    let (request, urls) = read_servers(args)?;
    let nodes = request.hint.iter().flat_map(|hint| &hint.nodes).filter(|node| node.is_up());
    let database = request.hint.as_ref().and_then(|hint| hint.option("redis_db").or(hint.option("db"))?.as_u64());
    let mut found = Vec::new();
    for (index, node) in nodes.enumerate() {
        let mut access = args.options.access.access(urls.get(index).and_then(Option::as_ref))?;
        access = database.into_iter().fold(access, |access, database| access.with_database(database as u32));
        let server = Server::find(&access, node, None)?;
        if server.is_in_cluster() {
            let router = read_router(&access, &Url::parse(&format!("redis://{}", server.endpoint()))?)?;
            return observe(&servers::of(&access, &router)?).map(|observed| observed.confirm(&router));
        }
        found.push(server);
    }
    if found.len() < 2 {
        return Err(ErrorKind::InvalidArgument.error("got one server, expected every server of the pool"));
    }
    request.run(&observe(&found)?)
}

fn observe(servers: &[Server]) -> Result<Identifier> {
    let mut observed = Identifier::default();
    scan::observe(servers, DEFAULT_RATE, &mut observed)?;
    Ok(observed)
}

/// The hint, and the URL that each of its nodes was given as. Such a node is named by its host and port alone.
fn read_servers(args: &Args) -> Result<(IdentifyRequest, Vec<Option<Url>>)> {
    if let [only] = &args.hint[..]
        && (only == "-" || Path::new(only).exists())
    {
        return Ok((read_hint(args)?, Vec::new()));
    }
    let server = |argument: &OsString| match args.options.url(&argument.clone().into())? {
        Some(url) => Ok((Node::new(url.addr()), Some(url))),
        None => Ok((parse_node(&argument.to_string_lossy())?, None)),
    };
    let (nodes, urls): (_, Vec<_>) = args.hint.iter().map(server).collect::<Result<_>>()?;
    let database = |url: &Option<Url>| url.as_ref().map_or(0, Url::database);
    if urls.iter().any(|url| database(url) != database(&urls[0])) {
        return Err(ErrorKind::InvalidArgument.error("got different databases, expected the same one in every URL"));
    }
    Ok((IdentifyRequest::with_nodes(nodes), urls))
}

fn read_hint(args: &Args) -> Result<IdentifyRequest> {
    match &args.hint[..] {
        [] => Ok(IdentifyRequest::default()),
        [topology] => {
            let source = Source::from(topology.clone());
            check_one_stdin([("the hint", Some(&source)), ("--observed", args.observed.as_ref())])?;
            Ok(IdentifyRequest { hint: Some(args.options.load_as_written(&source)?.topology().clone()) })
        }
        nodes => {
            let nodes = nodes.iter().map(|node| parse_node(&node.to_string_lossy())).collect::<Result<Vec<_>>>()?;
            Ok(IdentifyRequest::with_nodes(nodes))
        }
    }
}

/// Replaces only a topology document, so that a slip cannot cost the user a pool's own file or the observations.
fn save(topology: &Topology, path: &Path) -> Result<()> {
    let name = quote(&path.to_string_lossy());
    let refuse = |problem: String| ErrorKind::InvalidArgument.error(format!("{name} {problem}")).at("--out");
    if path.as_os_str() == "-" {
        return Err(refuse("is not a file; leave the option out to print the topology".into()));
    }
    let old = path.is_file().then(|| Source::File(path.into()).read(limits::TEXT)).transpose()?.unwrap_or_default();
    if !old.is_empty() && Topology::from_json(&String::from_utf8_lossy(&old)).is_err() {
        return Err(refuse("holds something that is not a topology document; expected a new file".into()));
    }
    let mut document = Vec::new();
    let written = json::document(&mut document, topology).and_then(|()| file::replace(path, &document));
    written.map_err(|error| refuse(format!("cannot be written: {error}")))?;
    stderr::note(format_args!("wrote the {} topology to {name}", topology.scheme));
    Ok(())
}

fn write(out: &mut Output, found: &Identification, topology: Option<&Topology>) -> io::Result<()> {
    out.print(View::identification(found))?;
    if let Some(topology) = topology {
        writeln!(out)?;
        json::document(out, topology)?;
    }
    Ok(())
}
