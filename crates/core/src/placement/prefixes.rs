//! Envoy's prefix routes: the longest prefix that a key starts with picks its cluster.

use alloc::{string::String, vec::Vec};

use super::{NO_OWNER, Nested, Owner};

#[derive(Clone, Debug)]
pub(crate) struct Prefixes {
    /// Longest first. The catch-all route, if there is one, is the last, and has the empty prefix.
    pub routes: Vec<PrefixRoute>,
    /// Each with its name.
    pub clusters: Vec<(String, Nested)>,
    pub case_insensitive: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct PrefixRoute {
    /// In lower case, if case does not count.
    pub prefix: String,
    pub remove_prefix: bool,
    /// An index into [`Prefixes::clusters`].
    pub cluster: usize,
}

impl Prefixes {
    pub fn route_of(&self, key: &[u8]) -> Option<&PrefixRoute> {
        self.routes.iter().find(|route| {
            let prefix = route.prefix.as_bytes();
            let matches = |head: &[u8]| head == prefix || (self.case_insensitive && head.eq_ignore_ascii_case(prefix));
            key.get(..prefix.len()).is_some_and(matches)
        })
    }

    /// A key's cluster, and the key as that cluster gets it.
    pub fn forward<'a>(&self, key: &'a [u8]) -> Option<(&Nested, &'a [u8])> {
        let route = self.route_of(key)?;
        Some((&self.clusters[route.cluster].1, if route.remove_prefix { &key[route.prefix.len()..] } else { key }))
    }

    /// The cluster of a key that starts with no prefix.
    pub fn catch_all(&self) -> Option<&Nested> {
        Some(self.forward(b"")?.0)
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        self.forward(key).map_or(NO_OWNER, |(cluster, key)| cluster.owner(key))
    }
}
