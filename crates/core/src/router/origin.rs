//! What the text that a router was read from says, beyond its topology.

use alloc::{string::String, sync::Arc, vec::Vec};

use super::Router;

/// It is not part of the document, and an edit does not keep it.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// Where clients reach a proxy's pool.
    pub listen: Option<String>,
    /// The addresses at which one node stands for several masters.
    pub shared_addresses: Vec<String>,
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

    #[doc(hidden)]
    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }
}
