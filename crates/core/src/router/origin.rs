//! What the text that a router was read from says, beyond its topology.

use alloc::{string::String, sync::Arc, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Alias, Router};

/// It is not part of the document, and an edit keeps only `pool`, `failed` and `hash_key`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The name of the pool, in a format that has pools.
    pub pool: Option<String>,
    /// Where clients reach a proxy's pool.
    pub listen: Option<String>,
    /// The addresses at which one node stands for several masters.
    pub shared_addresses: Vec<String>,
    /// The masters that have failed and still own slots. Clients go on routing keys to them.
    pub failed: Vec<String>,
    /// What a proxy makes each request's key from, such as nginx's `$request_uri`.
    pub hash_key: Option<String>,
}

impl Router {
    /// Says where clients reach this pool of a proxy, so that a diff can tell which pool they get afterwards.
    pub fn with_listen(mut self, listen: Option<String>) -> Self {
        Arc::make_mut(&mut self.0).origin.listen = listen;
        self
    }

    /// Says at which addresses one node stands for several masters of a cluster. No plan is made for such a router.
    pub fn with_shared_addresses(mut self, addrs: Vec<String>) -> Self {
        Arc::make_mut(&mut self.0).origin.shared_addresses = addrs;
        self
    }

    /// Says what a proxy makes each request's key from, so that a diff can tell when the keys themselves change.
    pub fn with_hash_key(mut self, hash_key: Option<String>) -> Self {
        Arc::make_mut(&mut self.0).origin.hash_key = hash_key;
        self
    }

    /// Says which pool of its file this is, so that a report can name it.
    #[doc(hidden)]
    pub fn with_pool(mut self, pool: Option<String>) -> Self {
        Arc::make_mut(&mut self.0).origin.pool = pool;
        self
    }

    pub(crate) fn with_failed(mut self, addrs: Vec<String>) -> Self {
        Arc::make_mut(&mut self.0).origin.failed = addrs;
        self
    }

    /// Its origin and its aliases, to travel beside its document.
    #[doc(hidden)]
    pub fn save_origin(&self) -> String {
        crate::document::to_json(&(self.origin(), self.aliases().as_slice()))
    }

    /// Takes what [`save_origin`](Self::save_origin) gave.
    #[doc(hidden)]
    pub fn restore_origin(mut self, saved: &str) -> Option<Self> {
        let (origin, aliases): (Origin, Vec<Alias>) = serde_json::from_str(saved).ok()?;
        Arc::make_mut(&mut self.0).origin = origin;
        Some(self.with_aliases(Arc::new(aliases)))
    }

    #[doc(hidden)]
    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }
}
