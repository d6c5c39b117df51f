//! One short file for each system that we match.
//!
//! A scheme reads its options, labels its nodes, and assembles a tag rule, a hash and a placement.

mod codis;
mod dalli;
mod directory;
mod django_redis;
mod envoy;
mod go_redis;
mod gomemcache;
mod guesses;
mod jedis;
mod jump;
mod labels;
mod layered;
mod libketama;
mod libmemcached;
mod mcrouter;
mod memcached_proxy;
mod memjs;
mod modulo;
mod nesting;
mod nginx;
mod node_hashring;
mod php_memcache;
mod phpredis;
mod points;
mod predis;
mod pymemcache;
mod python_memcached;
mod ramp;
pub(crate) mod range;
mod redis_cluster;
mod redis_rb;
mod rendezvous;
mod slots;
mod spec;
mod spymemcached;
mod twemproxy;
mod uhashring;
mod weights;

use alloc::{format, vec::Vec};

use guesses::{Clues, Guesses};
pub(crate) use spec::{OnFailure, Rules, Setting, Spec};
pub(crate) use weights::Weights;

use crate::{ErrorKind, Node, Result, Topology, lookup::Lookup, text};

/// Everything that we know of one system.
#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    /// What a topology calls it.
    pub name: &'static str,
    pub(crate) build: fn(&mut Spec<'_>) -> Result<Lookup>,
    /// How many slots it has, if its nodes list the ones that they own.
    pub slots: Option<usize>,
    /// Whether its servers are one cluster: they agree on who owns each slot, redirect clients, and vote on failovers.
    pub is_cluster: bool,
    /// Whether a dashboard owns its slot table, so that slots must be moved by a plan's script and not by `migrate`.
    pub has_dashboard: bool,
    /// How an operator replaces one of its masters, if it has slots.
    pub replacement: Option<ReplacementCommands>,
    /// What its servers speak, unless that can be either.
    pub protocol: Option<Protocol>,
    /// Whether it is a proxy that splits MGET, MSET and DEL across servers.
    pub splits_multi_key_commands: bool,
    /// Whether it sorts its nodes by name, so that the order in which they are listed does not matter.
    pub sorts_nodes: bool,
    /// What a diff says when a change within the scheme moves keys for a reason that is easy to miss.
    pub(crate) traps: &'static [(Trap, &'static str)],
    /// Whether a node's name is the URL that the system connects to. It then refuses a password there.
    pub(crate) names_are_urls: bool,
    guesses: fn(&Clues) -> Guesses,
    /// 1 for the commonest. Of two schemes that explain the same keys, `identify` names the commoner first.
    popularity: u8,
}

/// A kind of change that moves more keys than it seems to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Trap {
    /// This option changes.
    Option(&'static str),
    /// A server gets another name.
    Renaming,
    /// Nodes come, go or change their weights, and keys move between the others.
    Resizing,
}

/// The commands that a plan names for each step of replacing a master.
#[derive(Clone, Copy, Debug)]
pub struct ReplacementCommands {
    /// Make the new server a replica of the old one.
    pub replicate: &'static str,
    /// Promote it.
    pub fail_over: &'static str,
    /// Remove the old server.
    pub retire: &'static str,
}

/// What a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// RESP, as Redis and Valkey do.
    Redis,
    /// memcached's.
    Memcached,
}

impl Protocol {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Redis => "Redis",
            Self::Memcached => "memcached",
        }
    }
}

impl Scheme {
    const fn new(name: &'static str, build: fn(&mut Spec<'_>) -> Result<Lookup>) -> Self {
        Self {
            name,
            build,
            slots: None,
            is_cluster: false,
            has_dashboard: false,
            replacement: None,
            protocol: None,
            splits_multi_key_commands: false,
            sorts_nodes: false,
            traps: &[],
            names_are_urls: false,
            guesses: |_| Guesses::default(),
            popularity: u8::MAX,
        }
    }
}

const SCHEMES: &[Scheme] = &[
    redis_cluster::SCHEME,
    twemproxy::SCHEME,
    libketama::SCHEME,
    libmemcached::SCHEME,
    jedis::SCHEME,
    modulo::SCHEME,
    codis::SCHEME,
    nginx::SCHEME,
    spymemcached::SCHEME,
    node_hashring::SCHEME,
    uhashring::SCHEME,
    pymemcache::SCHEME,
    go_redis::SCHEME,
    dalli::SCHEME,
    predis::SCHEME,
    phpredis::SCHEME,
    envoy::SCHEME,
    mcrouter::SCHEME,
    memcached_proxy::SCHEME,
    redis_rb::SCHEME,
    django_redis::SCHEME,
    memjs::SCHEME,
    php_memcache::SCHEME,
    python_memcached::SCHEME,
    gomemcache::SCHEME,
    jump::SCHEME,
    rendezvous::SCHEME,
    range::SCHEME,
    layered::SCHEME,
    ramp::SCHEME,
];

/// The same without their guesses, so that a build that never identifies a scheme leaves out the code for those.
static FOR_ROUTING: [Scheme; SCHEMES.len()] = {
    let mut schemes = [SCHEMES[0]; SCHEMES.len()];
    let mut index = 0;
    while index < schemes.len() {
        schemes[index] = Scheme { guesses: |_| Guesses::default(), ..SCHEMES[index] };
        index += 1;
    }
    schemes
};

/// The name of every scheme.
pub fn names() -> impl Iterator<Item = &'static str> + Clone {
    FOR_ROUTING.iter().map(|scheme| scheme.name)
}

/// The topologies that are worth trying for these nodes and keys, the commoner first. Some are invalid, or the same.
pub fn likely_topologies(nodes: &[Node], keys: &[Vec<u8>]) -> Vec<Topology> {
    let clues = Clues::new(nodes, keys);
    let mut schemes = SCHEMES.to_vec();
    schemes.sort_by_key(|scheme| scheme.popularity);
    schemes.iter().flat_map(|scheme| (scheme.guesses)(&clues).topologies(scheme.name, nodes)).collect()
}

/// The name of every scheme whose nodes list the slots that they own.
pub fn names_with_slots() -> impl Iterator<Item = &'static str> {
    FOR_ROUTING.iter().filter(|scheme| scheme.slots.is_some()).map(|scheme| scheme.name)
}

/// The scheme with this name.
pub fn find(name: &str) -> Result<&'static Scheme> {
    FOR_ROUTING.iter().find(|scheme| scheme.name == name).ok_or_else(|| {
        let message = format!("got {}; {}", text::quote(name), text::expected(name, names()));
        ErrorKind::InvalidTopology.error(message).at("scheme")
    })
}
