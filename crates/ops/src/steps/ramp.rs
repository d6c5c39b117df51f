//! How a change divides among the steps of a ramp.

use alloc::{vec, vec::Vec};

use shardroute_core::{Router, keyspaces, ramp_position, ramp_step};

use super::Sample;

/// The keys of a workload that get another server, by where on a ramp they change over.
pub(crate) struct Crossings {
    /// Ascending positions, each with its part of the change. Empty if there is no workload.
    parts: Vec<(u64, f64)>,
}

impl Crossings {
    pub fn new(routers: [&Router; 2], sample: &Sample) -> Self {
        let entries = sample.entries();
        let [old, new] = routers.map(|router| router.route_many(&entries));
        let [from, to] = keyspaces(routers);
        let mut parts = Vec::new();
        for (entry, owners) in entries.iter().zip(old.into_iter().zip(new)) {
            if matches!(owners, (Some(old), Some(new)) if from[old.index] != to[new.index]) {
                parts.push((ramp_position(routers, entry.key), entry.requests as f64));
            }
        }
        parts.sort_unstable_by_key(|&(position, _)| position);
        let total: f64 = parts.iter().map(|&(_, weight)| weight).sum();
        let together = parts.chunk_by(|a, b| a.0 == b.0);
        Self { parts: together.map(|keys| (keys[0].0, keys.iter().map(|key| key.1).sum::<f64>() / total)).collect() }
    }

    /// The part that the heaviest key or tag has, which no number of steps can divide.
    pub fn heaviest_part(&self) -> f64 {
        self.parts.iter().map(|&(_, part)| part).fold(0.0, f64::max)
    }

    /// Each step's part of the change.
    pub fn parts(&self, steps: u64) -> Vec<f64> {
        if self.parts.is_empty() {
            return vec![1.0 / steps as f64; steps as usize];
        }
        let mut parts = vec![0.0; steps as usize];
        self.parts.iter().for_each(|&(position, part)| parts[ramp_step(position, steps) as usize - 1] += part);
        parts
    }
}
