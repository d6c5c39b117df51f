//! The other spellings of a cluster's servers: node IDs, and the IP addresses and hostnames that they announce.

use alloc::{string::String, sync::Arc, vec::Vec};

use serde::{Deserialize, Serialize};

use super::Router;

/// Another way to name the server that a topology has at `addr`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub spelling: String,
    pub addr: String,
}

/// What counts in an address: hostnames have no letter case, and an IPv6 host may come in brackets.
pub(crate) fn significant_bytes(spelling: &str) -> impl Iterator<Item = u8> {
    spelling.bytes().filter(|byte| !matches!(byte, b'[' | b']')).map(|byte| byte.to_ascii_lowercase())
}

impl Router {
    pub(crate) fn aliases(&self) -> &Arc<Vec<Alias>> {
        &self.0.aliases
    }

    /// For a router that has just been built, and so is not shared.
    pub(crate) fn with_aliases(mut self, aliases: Arc<Vec<Alias>>) -> Self {
        if let Some(built) = Arc::get_mut(&mut self.0) {
            built.aliases = aliases;
        }
        self
    }

    /// The topology's own address for a server. A spelling that is unknown, or that several announce, stays as it is.
    #[doc(hidden)]
    pub fn known_as<'a>(&'a self, spelling: &'a str) -> &'a str {
        let mut found = None;
        for alias in self.0.aliases.iter() {
            if alias.addr == spelling {
                return spelling;
            }
            if significant_bytes(&alias.spelling).eq(significant_bytes(spelling)) {
                if found.is_some_and(|addr| addr != alias.addr) {
                    return spelling;
                }
                found = Some(alias.addr.as_str());
            }
        }
        found.unwrap_or(spelling)
    }

    /// As [`known_as`](Self::known_as), but a document's own spelling counts too: Redis writes `[::1]:7000` as `::1:7000`.
    pub(super) fn listed_as<'a>(&'a self, spelling: &'a str) -> &'a str {
        let addrs = || self.nodes().iter().map(|node| node.addr.as_str());
        if addrs().any(|addr| addr == spelling) {
            return spelling;
        }
        let respelt = addrs().find(|addr| significant_bytes(addr).eq(significant_bytes(spelling)));
        respelt.unwrap_or_else(|| self.known_as(spelling))
    }

    /// The same placement, with the servers' addresses rewritten. Only for a scheme that does not hash them.
    pub(crate) fn with_addresses(&self, rewrite: impl Fn(&str) -> Option<String>) -> Self {
        let mut router = self.clone();
        let built = Arc::make_mut(&mut router.0);
        built.aliases = Arc::default();
        built.hidden = None;
        built.derived = Default::default();
        for node in &mut built.outline.nodes {
            for addr in node.replicas.iter_mut().chain([&mut node.addr]) {
                if let Some(rewritten) = rewrite(addr) {
                    *addr = rewritten;
                }
            }
        }
        router
    }
}
