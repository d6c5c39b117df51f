//! Topologies that are valid, and are traps.

use alloc::{collections::BTreeSet, format, string::String, sync::Arc, vec::Vec};

use super::Router;
use crate::{
    Node,
    hash::Hash,
    lookup::{Hashed, Lookup},
    placement::Placement,
    scheme::Weights,
    text::{self, percent, quote},
};

/// A node with this many times its fair share is worth a warning. Chance alone seldom gives a ring more than 1.4.
const LOPSIDED: f64 = 2.0;

impl Router {
    /// What is wrong with this topology although the original accepts it, one sentence each.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.0.warnings.clone();
        if let Some(hashed) = self.lookup().as_hashed() {
            warnings.extend(self.spread(hashed));
            warnings.extend([self.clumping_hash(hashed), self.contested_point(hashed)].into_iter().flatten());
        }
        let nested = match self.lookup() {
            Lookup::Prefixes(prefixes) => {
                prefixes.clusters.iter().map(|(name, cluster)| (quote(name), cluster)).collect()
            }
            Lookup::Ramp(ramp) => ["before", "after"].map(String::from).into_iter().zip(&ramp.sides).collect(),
            _ => Vec::new(),
        };
        for (name, nested) in nested {
            warnings.extend(nested.router.warnings().into_iter().map(|warning| format!("in {name}: {warning}")));
        }
        warnings.extend([self.gaps(), self.ignored_weights(), self.repeated_address()].into_iter().flatten());
        warnings
    }

    /// Adds warnings about the text that the topology was read from.
    #[doc(hidden)]
    pub fn with_warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        warnings.into_iter().for_each(|warning| Arc::make_mut(&mut self.0).warnings.push(warning));
        self
    }

    fn serving(&self) -> impl Iterator<Item = &Node> {
        self.nodes().iter().filter(|node| self.effective_weight(node) > 0.0)
    }

    /// In a slot scheme shares are the operator's choice, so they get no warning.
    fn spread(&self, hashed: &Hashed) -> Vec<String> {
        if self.slot_count().is_some() {
            return Vec::new();
        }
        let shares = self.shares();
        match self.narrow_hash(hashed, &shares) {
            Some(cause) => [cause].into(),
            None => [self.lopsided(&shares), self.idle(&shares)].into_iter().flatten().collect(),
        }
    }

    fn contested_point(&self, hashed: &Hashed) -> Option<String> {
        let rivals = match &hashed.placement {
            Placement::Ring(ring) => ring.rivals,
            Placement::WideRing(ring) => ring.rivals,
            Placement::Buckets(buckets) => buckets.rivals,
            _ => None,
        };
        let [first, second] = rivals?.map(|owner| self.node(owner).map(|node| quote(&node.addr)));
        Some(format!(
            "{} and {} collide on a ring point, so a few keys depend on the order of the nodes; list them in the same \
             order for every client",
            first?, second?
        ))
    }

    fn gaps(&self) -> Option<String> {
        let gaps = self.unowned_slots();
        let count = self.slot_count()?;
        let unowned: u16 = gaps.iter().map(|[first, last]| last - first + 1).sum();
        let gaps = text::list(gaps.into_iter().map(text::slot_range), "and");
        (unowned > 0).then(|| format!("{unowned} of {count} slots have no owner: {gaps}"))
    }

    fn narrow_hash(&self, hashed: &Hashed, shares: &[f64]) -> Option<String> {
        let (Placement::Ring(ring), bits) = (&hashed.placement, hashed.locator.hash.bits()) else { return None };
        self.serving().nth(1).filter(|_| ring.points().last().is_some_and(|&top| u64::from(top) >> bits > 0))?;
        let busiest = self.serving().max_by(|a, b| shares[a.index].total_cmp(&shares[b.index]))?;
        let keys =
            if shares[busiest.index] == 1.0 { "every key".into() } else { percent(shares[busiest.index]) + " of keys" };
        Some(format!(
            "hash {} gives only {bits} bits and ketama's points span 32, so one server, {}, gets {keys}; \
             use a 32-bit hash such as md5 or murmur, or modula",
            self.hash_name(),
            quote(&busiest.addr),
        ))
    }

    fn lopsided(&self, shares: &[f64]) -> Option<String> {
        let total: f64 = self.serving().map(|node| self.effective_weight(node)).sum();
        let fair_share = |node: &Node| self.effective_weight(node) / total;
        let excess = |node: &Node| shares[node.index] - LOPSIDED * fair_share(node);
        let worst = self.serving().max_by(|a, b| excess(a).total_cmp(&excess(b))).filter(|node| excess(node) > 0.0)?;
        let addr = quote(&worst.addr);
        let share = percent(shares[worst.index]);
        let expected = percent(fair_share(worst));
        Some(format!("keys spread unevenly: {addr} gets {share} of them, where its weight calls for {expected}"))
    }

    fn idle(&self, shares: &[f64]) -> Option<String> {
        let mut idle = self.serving().filter(|node| shares[node.index] == 0.0).map(|node| quote(&node.addr)).peekable();
        idle.peek()?;
        Some(format!("no key goes to {}, whose part rounds down to nothing", text::list(idle, "or")))
    }

    /// FNV-1 mixes in the last byte after its last multiplication, and this prime is small.
    fn clumping_hash(&self, hashed: &Hashed) -> Option<String> {
        let clumps = hashed.locator.hash == Hash::Fnv1_64 && matches!(hashed.placement, Placement::Ring(_));
        self.serving().nth(1).filter(|_| clumps).map(|_| {
            "hash fnv1_64 puts keys that differ only near their end, such as user:1 and user:2, close together \
             on the ring, which can leave servers empty; md5 and murmur do not"
                .into()
        })
    }

    fn ignored_weights(&self) -> Option<String> {
        let weight = |node: &Node| node.weight.as_ref().map_or(1.0, |weight| weight.as_f64().max(1.0));
        let first = weight(self.serving().next()?);
        let ignored =
            matches!(self.0.rules.weights, Weights::Ignored(_)) && self.serving().any(|node| weight(node) != first);
        ignored.then(|| "the weights differ, and this distribution ignores them: every node gets an equal share".into())
    }

    fn repeated_address(&self) -> Option<String> {
        let mut seen = BTreeSet::new();
        let repeated = self.serving().find(|node| !seen.insert((&node.addr, &node.name)))?;
        Some(format!(
            "{} is a duplicate: it is listed more than once, and gets a share each time",
            quote(&repeated.addr)
        ))
    }
}
