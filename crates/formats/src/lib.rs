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

pub mod cluster;
mod codis;
mod libketama;
mod nginx;
mod nutcracker;
mod observed;
mod pools;
pub mod resp;
mod text;
pub mod workload;
mod yaml;

use alloc::format;

pub use observed::read_observed;
use shardroute::{Error, ErrorKind, Result, Router, Topology, document, limits};
pub use text::decode;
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
/// export, an nginx.conf, or a libketama server file.
pub fn parse(bytes: &[u8], options: &ParseOptions<'_>) -> Result<Router> {
    limits::TEXT.check(bytes.len())?;
    let text = decode(bytes)?;
    let single = |router: Result<Router>| router.and_then(|router| pools::refuse_choice(options.pool).map(|()| router));
    let json = is_json(text).then(|| document::from_json(text));
    match json {
        Some(Ok(export)) if codis::recognises(&export) => return single(codis::read(&export)),
        Some(Ok(value)) if value.is_object() => return single(Topology::from_value(&value).and_then(Router::new)),
        Some(Err(error)) if error.kind() == ErrorKind::Limit => return Err(error),
        _ => {}
    }
    if let Some(view) = cluster::recognise(text) {
        return single(view.and_then(|view| view.router(options.host)));
    }
    if let Some(json) = json {
        return Err(json.err().unwrap_or_else(|| unknown_format(text)));
    }
    if nginx::recognises(text) {
        return nginx::read(text, options.pool);
    }
    if libketama::recognises(text) {
        return single(libketama::read(bytes));
    }
    if !has_yaml_key(text, &["scheme", "nodes", "servers", "listen"]) {
        return Err(unknown_format(text));
    }
    let yaml = yaml::parse(text)?;
    if nutcracker::recognises(&yaml) {
        return nutcracker::read(&yaml, options.pool);
    }
    single(Topology::from_value(&yaml.root.to_value()).and_then(Router::new))
}

/// YAML may open with a brace too, but then its first key has no quotes.
fn is_json(text: &str) -> bool {
    text.trim_start().strip_prefix(['{', '[']).is_some_and(|rest| !rest.trim_start().starts_with(char::is_alphabetic))
}

fn has_yaml_key(text: &str, keys: &[&str]) -> bool {
    keys.iter()
        .flat_map(|key| text.split(key).skip(1))
        .any(|rest| rest.trim_start_matches([' ', '"', '\'']).starts_with(':'))
}

/// The text itself is not quoted: it could be any file, with a password in it.
fn unknown_format(text: &str) -> Error {
    let found = if text.trim().is_empty() { "no text" } else { "text in no known format" };
    ErrorKind::UnknownFormat.error(format!(
        "got {found}, expected a topology document (JSON or YAML, with `scheme` and `nodes`), \
         nutcracker.yml, the output of CLUSTER NODES, SLOTS or SHARDS, nodes.conf, a Codis export, \
         an nginx.conf with an upstream block, or a libketama server file"
    ))
}
