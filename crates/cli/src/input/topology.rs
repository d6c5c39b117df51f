//! From a TOPOLOGY argument to a router.

use shardroute::{Error, ErrorKind, Result, Router, limits};
use shardroute_core::address;
use shardroute_formats::{ParseOptions, parse, pools};
use shardroute_live::{Url, cluster::read_router};

use super::{live::AccessArgs, source::Source};

/// The arguments of a command that takes one topology.
#[derive(clap::Args)]
pub struct TopologyArgs {
    /// A topology document, nutcracker.yml, a saved CLUSTER reply, or a node's redis:// URL; - is standard input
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
    /// A router with any password in an address hidden, so that no command can print one.
    pub fn load(&self, source: &Source) -> Result<Router> {
        self.load_as_written(source).map(Router::hide_credentials)
    }

    /// The URL that was given in place of a file, if one was.
    pub fn url(&self, source: &Source) -> Result<Option<Url>> {
        match parse_url(source)? {
            Some(_) if self.pool.is_some() => Err(no_pools(source)),
            url => Ok(url),
        }
    }

    fn load_live(&self, url: &Url) -> Result<Router> {
        read_router(&self.access.access(Some(url))?, url)
    }

    /// Loads two topologies to compare, with their passwords hidden alike. `--pool` need only apply to one, as when the other is a document.
    pub fn load_pair(&self, first: &Source, second: &Source) -> Result<[Router; 2]> {
        let load = |source| {
            if let Some(url) = parse_url(source)? {
                return Ok((self.load_live(&url)?, self.pool.as_ref().map(|_| no_pools(source))));
            }
            let text = read(source)?;
            match self.parse_as_written(source, &text, self.pool.as_deref()) {
                Err(refusal) if self.pool.is_some() && pools(&text).is_ok_and(|names| names.is_empty()) => {
                    Ok((self.parse_as_written(source, &text, None)?, Some(refusal)))
                }
                parsed => parsed.map(|router| (router, None)),
            }
        };
        match (load(first)?, load(second)?) {
            ((_, Some(refusal)), (_, Some(_))) => Err(refusal),
            ((first, _), (second, _)) => Ok(hide_pair(first, second)),
        }
    }

    /// Like [`load`](Self::load), for text that has been read.
    pub fn parse(&self, source: &Source, text: &[u8], pool: Option<&str>) -> Result<Router> {
        self.parse_as_written(source, text, pool).map(Router::hide_credentials)
    }

    /// For a caller that has to match addresses as they are written, and hides their passwords itself.
    pub fn load_as_written(&self, source: &Source) -> Result<Router> {
        match self.url(source)? {
            Some(url) => self.load_live(&url),
            None => self.parse_as_written(source, &read(source)?, self.pool.as_deref()),
        }
    }

    pub fn parse_as_written(&self, source: &Source, text: &[u8], pool: Option<&str>) -> Result<Router> {
        parse(text, &ParseOptions { pool, host: self.host.as_deref() }).map_err(|error| error.within(source))
    }
}

pub fn hide_pair(before: Router, after: Router) -> [Router; 2] {
    let before = before.hide_credentials();
    let after = after.hide_credentials_like(&before);
    [before, after]
}

pub fn read(source: &Source) -> Result<Vec<u8>> {
    let is_address = matches!(source, Source::File(path) if address::split_port(&path.to_string_lossy()).is_some());
    let advise = |error: Error| match error.kind() {
        ErrorKind::Io if is_address => ErrorKind::Io.error(format!("{error}; write a server as redis://HOST:PORT")),
        _ => error,
    };
    source.read(limits::TEXT).map_err(|error| advise(error).within(source))
}

fn parse_url(source: &Source) -> Result<Option<Url>> {
    let (Source::File(text), Some(_)) = (source, source.url_scheme()) else { return Ok(None) };
    Url::parse(&text.to_string_lossy()).map(Some).map_err(|error| error.within(source))
}

fn no_pools(url: &Source) -> Error {
    ErrorKind::InvalidArgument.error("got --pool, but a cluster has no pools").within(url)
}
