//! The steps of a scheme that hands the key to a topology inside it.

use alloc::format;

use super::Explanation;
use crate::{
    Router,
    placement::{Prefixes, Ramp},
    text::{quote, quote_bytes},
};

impl Explanation {
    pub(super) fn ramp(&mut self, ramp: &Ramp, key: &[u8]) {
        let hashed = ramp.tag(key).map_or("the key".into(), |tag| format!("its tag {}", quote_bytes(tag)));
        let step = ramp.step_of(key);
        let side = if step <= ramp.step { "after" } else { "before" };
        self.step(
            "ramp",
            format!("{hashed} changes over at step {step} of {}, and this is step {}", ramp.steps, ramp.step),
        );
        let router = &ramp.side_of(key).router;
        self.step("topology", format!("`{side}`, which is {}, routes the key", router.scheme().name));
        self.nested(router, key);
    }

    pub(super) fn prefixes(&mut self, prefixes: &Prefixes, key: &[u8]) {
        let Some((route, (cluster, forwarded))) = prefixes.route_of(key).zip(prefixes.forward(key)) else {
            return self.step("route", "none; the key starts with no route's prefix, and there is no catch-all");
        };
        let matched = match &*route.prefix {
            "" => "the catch-all route".into(),
            prefix => format!("the longest prefix that matches, {},", quote(prefix)),
        };
        self.step("route", format!("{matched} leads to the cluster {}", quote(&prefixes.clusters[route.cluster].0)));
        if forwarded != key {
            self.step("spelling", format!("the prefix is removed, so the key is stored as {}", quote_bytes(forwarded)));
        }
        self.nested(&cluster.router, forwarded);
    }

    /// Takes over what an inner router says, apart from the key and the node.
    pub(super) fn nested(&mut self, router: &Router, key: &[u8]) {
        let Self { tag, tag_hex, hash, position, slot, point, steps, .. } = router.explain(key);
        self.steps.extend(steps.into_iter().filter(|step| !["key", "node", "replicas"].contains(&&*step.name)));
        *self = Self { tag, tag_hex, hash, position, slot, point, ..core::mem::take(self) };
    }
}
