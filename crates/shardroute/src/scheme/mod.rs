//! One short file for each system that we match.
//!
//! A scheme reads its options, labels its nodes, and assembles a tag rule, a hash and a placement.

mod codis;
mod dalli;
mod directory;
mod go_redis;
mod jedis;
mod jump;
mod labels;
mod layered;
mod libketama;
mod libmemcached;
mod modulo;
mod nginx;
mod node_hashring;
mod phpredis;
mod points;
mod predis;
mod pymemcache;
pub(crate) mod range;
mod redis_cluster;
mod rendezvous;
mod slots;
mod spec;
mod spymemcached;
mod twemproxy;
mod uhashring;
mod weights;

use alloc::format;

pub(crate) use spec::{OnFailure, Rules, Setting, Spec};
pub(crate) use weights::Weights;

use crate::{ErrorKind, Result, lookup::Lookup, text};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scheme {
    pub name: &'static str,
    /// How many slots it has, if its nodes list the ones that they own.
    pub slots: Option<usize>,
    pub build: fn(&mut Spec<'_>) -> Result<Lookup>,
}

impl Scheme {
    const fn new(name: &'static str, build: fn(&mut Spec<'_>) -> Result<Lookup>) -> Self {
        Self { name, slots: None, build }
    }

    const fn with_slots(self, slots: usize) -> Self {
        Self { slots: Some(slots), ..self }
    }
}

const SCHEMES: &[Scheme] = &[
    Scheme::new("redis-cluster", redis_cluster::build).with_slots(crate::Slot::COUNT),
    Scheme::new("twemproxy", twemproxy::build),
    Scheme::new("libketama", libketama::build),
    Scheme::new("libmemcached", libmemcached::build),
    Scheme::new("jedis", jedis::build),
    Scheme::new("modulo", modulo::build),
    Scheme::new("codis", codis::build).with_slots(1024),
    Scheme::new("nginx", nginx::build),
    Scheme::new("spymemcached", spymemcached::build),
    Scheme::new("node-hashring", node_hashring::build),
    Scheme::new("uhashring", uhashring::build),
    Scheme::new("pymemcache", pymemcache::build),
    Scheme::new("go-redis", go_redis::build),
    Scheme::new("dalli", dalli::build),
    Scheme::new("predis", predis::build),
    Scheme::new("phpredis", phpredis::build),
    Scheme::new("jump", jump::build),
    Scheme::new("rendezvous", rendezvous::build),
    Scheme::new("range", range::build),
    Scheme::new("layered", layered::build),
];

/// The name of every scheme.
pub fn names() -> impl Iterator<Item = &'static str> + Clone {
    SCHEMES.iter().map(|scheme| scheme.name)
}

pub(crate) fn find(name: &str) -> Result<&'static Scheme> {
    SCHEMES.iter().find(|scheme| scheme.name == name).ok_or_else(|| {
        let message = format!("got {}; {}", text::quote(name), text::expected(name, names()));
        ErrorKind::InvalidTopology.error(message).at("scheme")
    })
}
