//! From a sample's counts to the share of future requests that each unit can be expected to get.

use alloc::{vec, vec::Vec};

/// A unit with fewer requests than this cannot be told from one that the sample happened to miss.
const TELLING: u64 = 4;
/// A unit with this many requests has its own count, whatever its neighbours have.
const CERTAIN: u64 = 16;
/// The share that is spread over all units, so that none is free to move.
const FLOOR: f64 = 1e-6;

/// Each unit's expected share. They add up to about 1.
pub(super) fn shares(owners: &[usize], nodes: usize, counts: &[u64]) -> Vec<f64> {
    let mut rare = vec![Group::default(); nodes];
    let mut light = vec![Group::default(); nodes];
    for (&owner, &count) in owners.iter().zip(counts) {
        if count < TELLING {
            rare[owner].add(count);
        }
        if count < CERTAIN {
            light[owner].add(count);
        }
    }
    let (mean, trust) = differences(&light);
    let total = counts.iter().map(|&count| count as f64).sum::<f64>();
    let share = |(&owner, &count): (&usize, &u64)| {
        let own = if count < TELLING { rare[owner].mean() } else { count as f64 };
        let node_mean = light[owner].mean();
        let shrunk_mean = mean + trust * (node_mean - mean);
        let expected = match count {
            CERTAIN.. => own,
            _ if node_mean > 0.0 => own * shrunk_mean / node_mean,
            _ => shrunk_mean,
        };
        if total > 0.0 { expected / total + FLOOR / counts.len() as f64 } else { 1.0 / counts.len() as f64 }
    };
    owners.iter().zip(counts).map(share).collect()
}

#[derive(Clone, Copy, Default)]
struct Group {
    units: f64,
    requests: f64,
}

impl Group {
    fn add(&mut self, count: u64) {
        self.units += 1.0;
        self.requests += count as f64;
    }

    fn mean(self) -> f64 {
        self.requests / self.units.max(1.0)
    }
}

/// The mean count of a unit, and how much of the groups' differences from it is more than chance (James and Stein).
fn differences(groups: &[Group]) -> (f64, f64) {
    let groups = groups.iter().filter(|group| group.units > 0.0);
    let units: f64 = groups.clone().map(|group| group.units).sum();
    let mean = groups.clone().map(|group| group.requests).sum::<f64>() / units.max(1.0);
    if mean == 0.0 {
        return (0.0, 0.0);
    }
    let gap = |group: &Group| (group.mean() - mean) * (group.mean() - mean) * group.units / mean;
    let chi_squared: f64 = groups.clone().map(gap).sum();
    let by_chance = groups.count() as f64;
    (mean, (1.0 - by_chance / chi_squared).max(0.0))
}
