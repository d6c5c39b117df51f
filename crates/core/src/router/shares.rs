//! How much of the keys each node gets.

use alloc::{vec, vec::Vec};

use super::Router;
use crate::{lookup::Lookup, placement::Placement};

impl Router {
    /// The share that each node's weight entitles it to, by index.
    pub fn fair_shares(&self) -> Vec<f64> {
        let weights = self.nodes().iter().map(|node| self.effective_weight(node));
        let total: f64 = weights.clone().sum();
        weights.map(|weight| if total > 0.0 { weight / total } else { 0.0 }).collect()
    }

    /// Each node's share of keys, by index.
    ///
    /// That is exact where positions can be counted, and of the ids in a `range` topology. Elsewhere it is the expected
    /// share. In a `layered` topology it is for keys that match no case, and with prefix routes for keys that match none.
    pub fn shares(&self) -> Vec<f64> {
        self.0.derived.shares.get_or_init(|| self.count_shares().into()).clone()
    }

    fn count_shares(&self) -> Vec<f64> {
        let mut amounts = vec![0.0; self.nodes().len() + 1];
        let mut add = |owner: i32, amount: f64| amounts[(owner + 1) as usize] += amount;
        match self.lookup() {
            Lookup::Hashed(hashed) => match (hashed.runs(), &hashed.placement) {
                (Some(runs), _) => runs.count(|owner, count| add(owner, count as f64)),
                (None, Placement::Resumed(resumed)) => resumed.share_out(&mut add),
                (None, Placement::Jump(owners) | Placement::Furc(owners)) => {
                    owners.iter().for_each(|&owner| add(owner, 1.0))
                }
                (None, _) => self.nodes().iter().for_each(|node| add(node.owner(), self.effective_weight(node))),
            },
            Lookup::Rehashed(rehashed) => rehashed.nodes().iter().for_each(|&(_, owner)| add(owner, 1.0)),
            Lookup::Retried(_) => self.nodes().iter().for_each(|node| add(node.owner(), self.effective_weight(node))),
            Lookup::Ranges(ranges) => {
                let pieces = crate::diff::range_pieces(ranges, ranges).unwrap_or_default();
                pieces.iter().for_each(|piece| add(piece.owners[0], piece.amount as f64));
            }
            Lookup::WeightedFurc(furc) => furc.share_out(&mut add),
            Lookup::Layers(layers) => layers.root.share_out(1.0, &mut add),
            Lookup::Prefixes(prefixes) => {
                prefixes.catch_all().iter().for_each(|cluster| cluster.share_out(1.0, &mut add))
            }
            Lookup::Ramp(ramp) => {
                ramp.sides.iter().zip(ramp.parts()).for_each(|(side, part)| side.share_out(part, &mut add))
            }
        }
        let total: f64 = amounts.iter().sum();
        amounts[1..].iter().map(|amount| if total > 0.0 { amount / total } else { 0.0 }).collect()
    }
}
