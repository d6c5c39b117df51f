//! From a TOPOLOGY argument to a router.

use shardroute::{Error, ErrorKind, Result, Router, limits};
use shardroute_formats::{ParseOptions, parse};

use super::{live::AccessArgs, source::Source};

/// The arguments of a command that takes one topology.
#[derive(clap::Args)]
pub struct TopologyArgs {
    /// A topology document, nutcracker.yml, saved CLUSTER NODES or nodes.conf; - is standard input
    #[arg(id = "topology", value_name = "TOPOLOGY")]
    pub source: Source,
    #[command(flatten)]
    pub options: ReadOptions,
}

impl TopologyArgs {
    pub fn load(&self) -> Result<Router> {
        self.options.load(&self.source)
    }
}

/// What some formats need besides their text.
#[derive(Clone, clap::Args)]
pub struct ReadOptions {
    /// Which pool, where a file holds several
    #[arg(long, value_name = "NAME")]
    pub pool: Option<String>,
    /// The host that was asked, for a cluster reply that leaves its own host out
    #[arg(long)]
    pub host: Option<String>,
    #[command(flatten)]
    pub access: AccessArgs,
}

impl ReadOptions {
    pub fn load(&self, source: &Source) -> Result<Router> {
        self.parse(source, &read(source)?, self.pool.as_deref())
    }

    /// Loads two topologies to compare. `--pool` need only apply to one, as when the other is a document.
    pub fn load_pair(&self, first: &Source, second: &Source) -> Result<[Router; 2]> {
        let load = |source| {
            let text = read(source)?;
            match self.parse(source, &text, self.pool.as_deref()) {
                Err(refusal) if has_no_pools(&refusal) => Ok((self.parse(source, &text, None)?, Some(refusal))),
                parsed => parsed.map(|router| (router, None)),
            }
        };
        match (load(first)?, load(second)?) {
            ((_, Some(refusal)), (_, Some(_))) => Err(refusal),
            ((first, _), (second, _)) => Ok([first, second]),
        }
    }

    fn parse(&self, source: &Source, text: &[u8], pool: Option<&str>) -> Result<Router> {
        parse(text, &ParseOptions { pool, host: self.host.as_deref() }).map_err(|error| error.within(source))
    }
}

fn read(source: &Source) -> Result<Vec<u8>> {
    let text = match source.url_scheme() {
        Some(_) => Err(ErrorKind::Unsupported.error("got a URL, expected a file; save the output of CLUSTER NODES")),
        None => source.read(limits::TEXT),
    };
    text.map_err(|error| error.within(source))
}

fn has_no_pools(error: &Error) -> bool {
    error.kind() == ErrorKind::InvalidArgument && error.message().contains("this is a single topology")
}
