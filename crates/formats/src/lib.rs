//! Builds a [`Router`] from text in any format that shardroute reads, recognised by its content.
//!
//! ```
//! use shardroute_formats::{ParseOptions, parse};
//!
//! let text = "
//! alpha:
//!   listen: 127.0.0.1:22121
//!   hash: crc16
//!   servers:
//!    - redis1:6379:1 server1
//!    - redis2:6379:1 server2
//! ";
//! let router = parse(text.as_bytes(), &ParseOptions::default())?;
//! assert_eq!(router.nodes()[1].addr, "redis2:6379");
//! # Ok::<(), shardroute::Error>(())
//! ```

#![no_std]

extern crate alloc;

mod binary;
pub mod cluster;
mod codis;
mod configmap;
mod envoy;
mod format;
mod libketama;
mod mcrouter;
mod nginx;
mod nutcracker;
mod observed;
mod pools;
mod printed;
pub mod resp;
mod text;
pub mod workload;
mod yaml;

use alloc::{string::String, vec::Vec};

use format::Format;
pub use observed::read_observed;
use shardroute::{ErrorKind, Result, Router};
pub use text::decode;
pub use workload::rdb::payload;
pub use yaml::plain_value;

/// What some formats need besides their text.
#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions<'a> {
    /// Which pool, where a file holds several.
    pub pool: Option<&'a str>,
    /// The host that was asked, for a cluster reply that leaves a node's own host out.
    pub host: Option<&'a str>,
}

/// Builds a router from a topology document (JSON or YAML), nutcracker.yml, a cluster's reply or nodes.conf, a Codis
/// export, an nginx.conf, an Envoy or mcrouter configuration, a libketama server file, or a Kubernetes ConfigMap that
/// holds one of them.
pub fn parse(bytes: &[u8], options: &ParseOptions<'_>) -> Result<Router> {
    let format = Format::of(bytes)?;
    let only_pool = || format.pools().ok().filter(|names| names.len() == 1)?.pop();
    let pool = options.pool.map(String::from).or_else(only_pool);
    Ok(format.router(options)?.with_pool(pool))
}

/// The names that `pool` can pick from, in the file's order. There are none in a format that holds one topology.
///
/// ```
/// let nginx = b"upstream pages { server a; } upstream images { server b; }";
/// assert_eq!(shardroute_formats::pools(nginx)?, ["pages", "images"]);
/// assert!(shardroute_formats::pools(b"{scheme: jump, nodes: [a]}")?.is_empty());
/// # Ok::<(), shardroute::Error>(())
/// ```
pub fn pools(bytes: &[u8]) -> Result<Vec<String>> {
    Format::of(bytes)?.pools()
}

/// Every pool of a file, with its name. A file that holds one topology is refused.
pub fn parse_pools(bytes: &[u8], host: Option<&str>) -> Result<Vec<(String, Router)>> {
    let names = pools(bytes)?;
    if names.is_empty() {
        let message = "got a single topology, expected a file of pools such as nutcracker.yml";
        return Err(ErrorKind::InvalidArgument.error(message));
    }
    let read = |name: String| parse(bytes, &ParseOptions { pool: Some(&name), host }).map(|router| (name, router));
    names.into_iter().map(read).collect()
}

/// Which pool to read from each side of a change, given the text of each side that is a file.
///
/// `pool` is for both sides, unless there is an `after_pool` or only one side has pools.
///
/// ```
/// let sides: [Option<&[u8]>; 2] = [Some(b"upstream pages { server a; }"), Some(b"{scheme: jump, nodes: [a]}")];
/// assert_eq!(shardroute_formats::pick_pools(sides, Some("pages"), None), [Some("pages"), None]);
/// ```
pub fn pick_pools<'a>(
    texts: [Option<&[u8]>; 2],
    pool: Option<&'a str>,
    after_pool: Option<&'a str>,
) -> [Option<&'a str>; 2] {
    if pool.is_none() || after_pool.is_some() {
        return [pool, after_pool];
    }
    // A malformed file counts as having pools, so that its own error is the one reported.
    let has_pools = |text: &[u8]| !pools(text).is_ok_and(|names| names.is_empty());
    match texts.map(|text| text.is_some_and(has_pools)) {
        [true, false] => [pool, None],
        [false, true] => [None, pool],
        _ => [pool, pool],
    }
}
