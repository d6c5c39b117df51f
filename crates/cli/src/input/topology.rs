//! From a TOPOLOGY argument to a router.

use shardroute::{Error, ErrorKind, Result, Router, limits};
use shardroute_core::address;
use shardroute_formats::{ParseOptions, parse, pick_pools};
use shardroute_live::{Url, cluster::read_router};

use super::{live::AccessArgs, source::Source};

/// The arguments of a command that takes one topology.
#[derive(clap::Args)]
pub struct TopologyArgs {
    /// A topology document, nutcracker.yml, a saved CLUSTER reply, or a node's redis:// URL. Use - for standard input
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
    /// The pool to read, if the file has several
    #[arg(long, value_name = "NAME")]
    pub pool: Option<String>,
    /// The host that a saved cluster reply came from, if the reply leaves that host empty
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
        parse_url(source, self.pool.as_deref())
    }

    /// Loads two topologies to compare, with their passwords hidden alike.
    pub fn load_pair(&self, before: &Source, after: &Source, after_pool: Option<&str>) -> Result<[Router; 2]> {
        let before_text = read_unless_url(before)?;
        let after_text = read_unless_url(after)?;
        let texts = [before_text.as_deref(), after_text.as_deref()];
        let pools = pick_pools(texts, self.pool.as_deref(), after_pool);
        let before = self.build(before, texts[0], pools[0])?.hide_credentials();
        let after = self.build(after, texts[1], pools[1])?.hide_credentials_like(&before);
        Ok([before, after])
    }

    /// Like [`load`](Self::load), for text that has been read.
    pub fn parse(&self, source: &Source, text: &[u8]) -> Result<Router> {
        self.build(source, Some(text), self.pool.as_deref()).map(Router::hide_credentials)
    }

    /// For a caller that has to match addresses as they are written, and hides their passwords itself.
    pub fn load_as_written(&self, source: &Source) -> Result<Router> {
        self.build(source, read_unless_url(source)?.as_deref(), self.pool.as_deref())
    }

    /// Asks the cluster if the source is a URL, and otherwise parses its text.
    fn build(&self, source: &Source, text: Option<&[u8]>, pool: Option<&str>) -> Result<Router> {
        if let Some(url) = parse_url(source, pool)? {
            return read_router(&self.access.access(Some(&url))?, &url);
        }
        let options = ParseOptions { pool, host: self.host.as_deref() };
        parse(text.unwrap_or_default(), &options).map_err(|error| error.within(source))
    }
}

fn read_unless_url(source: &Source) -> Result<Option<Vec<u8>>> {
    source.url_scheme().is_none().then(|| read(source)).transpose()
}

pub fn read(source: &Source) -> Result<Vec<u8>> {
    let is_address = matches!(source, Source::File(path) if address::split_port(&path.to_string_lossy()).is_some());
    let advise = |error: Error| match error.kind() {
        ErrorKind::Io if is_address => ErrorKind::Io.error(format!("{error}; write a server as redis://HOST:PORT")),
        _ => error,
    };
    source.read(limits::TEXT).map_err(|error| advise(error).within(source))
}

fn parse_url(source: &Source, pool: Option<&str>) -> Result<Option<Url>> {
    let (Source::File(text), Some(_)) = (source, source.url_scheme()) else { return Ok(None) };
    let url = Url::parse(&text.to_string_lossy()).map_err(|error| error.within(source))?;
    if pool.is_some() {
        return Err(ErrorKind::InvalidArgument.error("got --pool, but a cluster has no pools").within(source));
    }
    Ok(Some(url))
}
