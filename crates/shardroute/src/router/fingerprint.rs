//! A short proof that two routers agree.

use alloc::{format, string::String};

use md5::{Digest, Md5};

use super::Router;

impl Router {
    /// `1:` and 32 hex digits, equal for two routers that hash keys alike and give each position the same address.
    ///
    /// It covers nothing else: not replicas, spelt-out defaults, or a node order that placement ignores.
    pub fn fingerprint(&self) -> String {
        // Users store these, so the bytes that are hashed must never change. Every piece has its length in front.
        fn piece(digest: &mut Md5, bytes: &[u8]) {
            digest.update((bytes.len() as u64).to_le_bytes());
            digest.update(bytes);
        }
        let mut digest = Md5::new();
        piece(&mut digest, self.lookup().locator.id().as_bytes());
        let addr = |owner| self.node(owner).map_or("", |node| &node.addr);
        let runs = self.lookup().runs();
        let mut runs = runs.iter().peekable();
        while let Some((_, last, owner)) = runs.next() {
            if runs.peek().is_none_or(|&(_, _, next)| addr(next) != addr(owner)) {
                digest.update(last.to_le_bytes());
                piece(&mut digest, addr(owner).as_bytes());
            }
        }
        format!("1:{}", hex::encode(digest.finalize()))
    }
}
