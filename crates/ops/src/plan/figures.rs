//! What a workload adds to a plan: each node's load, and the data and time that the moves take.

use alloc::{format, sync::Arc, vec::Vec};

use hashbrown::HashMap;

use super::{
    Balance, HeavySlot, MemoryBalance, Plan,
    amounts::Amounts,
    load::{TOLERANCE, best_possible},
    memory::too_low,
    sample::{Forecast, MAX_MARGIN},
};
use crate::units;
use shardroute_core::{
    Result, Router, keyspaces,
    text::{self, percent},
    workload::Measure,
};

/// A master that ends with more than this many times its fair share of the data, and has gained some, gets a warning.
const CROWDED: f64 = 1.25;

/// The load on each node of the two sides, by index, and what changes address.
#[derive(Clone, Debug)]
pub(super) struct Totals {
    sides: [Router; 2],
    keyspaces: [Vec<Arc<str>>; 2],
    nodes: [Vec<Amounts>; 2],
    moved: Amounts,
    pub all: Amounts,
}

impl Totals {
    pub fn new(before: &Router, after: &Router) -> Self {
        let nodes = [before, after].map(|side| alloc::vec![Amounts::default(); side.nodes().len()]);
        Self {
            sides: [before.clone(), after.clone()],
            keyspaces: keyspaces([before, after]),
            nodes,
            moved: Amounts::default(),
            all: Amounts::default(),
        }
    }

    /// Counts an amount that has these owners before and after.
    pub fn add(&mut self, owners: [i32; 2], amounts: Amounts) {
        let [from, to] = [0, 1].map(|side| {
            let node = self.sides[side].node(owners[side])?;
            self.nodes[side][node.index] += amounts;
            Some(&self.keyspaces[side][node.index])
        });
        if from.is_some() || to.is_some() {
            self.all += amounts;
        }
        if from.is_some() && from != to {
            self.moved += amounts;
        }
    }

    /// The busiest node's load over its fair share.
    fn peak(&self, side: usize, by: Measure) -> f64 {
        let router = &self.sides[side];
        let nodes = router.nodes().iter().zip(router.fair_shares()).filter(|(_, fair_share)| *fair_share > 0.0);
        let over = nodes
            .map(|(node, fair_share)| self.nodes[side][node.index].of(by) as f64 / self.all.of(by) as f64 / fair_share);
        over.fold(0.0, f64::max)
    }
}

impl Plan {
    /// `totals` starts from the router with the replacements made. `heaviest` is the load that cannot be divided.
    pub(super) fn add_totals(&mut self, totals: &Totals, by: Measure, heaviest: u64, bandwidth: Option<u64>) {
        let mut loads = [HashMap::new(), HashMap::new()];
        for (side, loads) in loads.iter_mut().enumerate() {
            for (keyspace, amounts) in totals.keyspaces[side].iter().zip(&totals.nodes[side]) {
                *loads.entry(&**keyspace).or_insert(0) += amounts.of(by);
            }
        }
        for replacement in &self.replacements {
            let load = loads[0].remove(replacement.to.as_str());
            loads[0].extend(load.map(|load| (replacement.from.as_str(), load)));
        }
        for node in &mut self.nodes {
            let load = |side: usize| Some(loads[side].get(node.addr.as_str()).copied().unwrap_or(0));
            node.load_before = load(0);
            node.load_after = load(1);
        }
        let summary = &mut self.summary;
        summary.keys = (totals.all.keys > 0).then_some(totals.moved.keys);
        summary.bytes = (totals.all.bytes > 0).then_some(totals.moved.bytes);
        summary.bandwidth = summary.bytes.and(bandwidth);
        summary.seconds = seconds(summary.bytes, bandwidth);
        let best = best_possible(heaviest as f64 / totals.all.of(by) as f64, &totals.sides[1].fair_shares());
        let before = totals.peak(0, by);
        let after = totals.peak(1, by);
        self.balance = Some(Balance { by, before, after, best, heavy_slots: Vec::new(), sample: None, memory: None });
    }

    /// Follows [`add_totals`](Self::add_totals). Turns the peak in a sample into the one to expect of other traffic.
    pub(super) fn add_forecast(&mut self, forecast: Option<Forecast>) {
        let Some((balance, Forecast { sampling, optimism })) = self.balance.as_mut().zip(forecast) else { return };
        balance.after += optimism;
        if let Some(needed) = sampling.needed {
            self.warnings.push(format!(
                "the sample is too thin: with {} requests, the busiest node's load may be {} from the prediction; \
                 about {needed} requests are needed to be within {:.0}%",
                sampling.requests,
                percent(sampling.margin),
                100.0 * MAX_MARGIN,
            ));
        }
        balance.sample = Some(sampling);
    }

    /// Follows [`add_totals`](Self::add_totals), with each batch's part and the slots that are too heavy.
    pub(super) fn add_slot_figures(&mut self, slots: &[Amounts], after: &Router) {
        for batch in &mut self.batches {
            let moved: Amounts = batch.moves.iter().flat_map(|step| step.slots()).map(|s| slots[s as usize]).sum();
            batch.keys = self.summary.keys.and(Some(moved.keys));
            batch.bytes = self.summary.bytes.and(Some(moved.bytes));
            batch.seconds = seconds(batch.bytes, self.summary.bandwidth);
        }
        let Some(Balance { by, heavy_slots, sample, .. }) = &mut self.balance else { return };
        let total = slots.iter().copied().sum::<Amounts>().of(*by) as f64;
        let max_fair_share = after.fair_shares().into_iter().fold(0.0, f64::max);
        let slots = (0..).zip(slots).map(|(slot, amounts)| (slot, amounts.of(*by)));
        let slots = slots.map(|(slot, load)| HeavySlot { slot, load, share: load as f64 / total });
        // A count of requests is uncertain by about its square root.
        let doubt = |slot: &HeavySlot| if sample.is_some() { 2.0 * libm::sqrt(slot.load as f64) / total } else { 0.0 };
        *heavy_slots = slots.filter(|slot| slot.share - doubt(slot) > max_fair_share * (1.0 + 1e-9)).collect();
        heavy_slots.sort_by_key(|slot| core::cmp::Reverse(slot.load));
        if !heavy_slots.is_empty() {
            let named = heavy_slots.iter().map(|slot| format!("slot {} has {}", slot.slot, percent(slot.share)));
            self.warnings.push(format!(
                "too heavy to balance: {} of the {}, and no master's fair share is more than {}; \
                 a slot cannot be divided, so spread its keys over more hash tags, or cache them",
                text::list(named, "and"),
                by.name(),
                percent(max_fair_share),
            ));
        }
    }

    /// Follows [`add_totals`](Self::add_totals). `limits` has the bytes that each node may end with.
    pub(super) fn add_memory(&mut self, totals: &Totals, limits: Option<&[f64]>) -> Result<()> {
        let mut ends = totals.sides[1].nodes().iter().zip(&totals.nodes[1]).zip(limits.unwrap_or_default());
        if let Some(((node, held), _)) = ends.find(|((_, held), limit)| held.bytes as f64 > **limit) {
            let held = units::bytes(held.bytes);
            return Err(too_low(&format!("{} would end with {held}, which is more", text::quote(&node.addr))));
        }
        let is_other_measure = |balance: &&mut Balance| balance.by != Measure::Bytes && totals.all.bytes > 0;
        let Some(balance) = self.balance.as_mut().filter(is_other_measure) else { return Ok(()) };
        let [before, after] = [0, 1].map(|side| totals.nodes[side].iter().map(|node| node.bytes).max().unwrap_or(0));
        balance.memory = Some(MemoryBalance { before, after });
        let peak = totals.peak(1, Measure::Bytes);
        if limits.is_none() && peak > CROWDED && after > before {
            self.warnings.push(format!(
                "a master ends with {peak:.2} times its fair share of the data; to limit that, give `max_memory`"
            ));
        }
        Ok(())
    }

    /// Says so if balancing fell short of its goal.
    pub(super) fn warn_if_uneven(&mut self, has_memory_limit: bool) {
        let reason = match has_memory_limit {
            true => "no more even split was found within `max_memory`",
            false => "the load comes in too few pieces to find a more even split",
        };
        if let Some(Balance { by, after, best, .. }) =
            self.balance.as_ref().filter(|b| b.after > b.best * (1.0 + TOLERANCE + 2.0 * b.margin()))
        {
            self.warnings.push(format!(
                "the busiest node ends with {after:.2} times its fair share of {}, where the ideal is {best:.2}; {reason}",
                by.name()
            ));
        }
    }
}

impl Balance {
    /// How far its figures may be from the truth, as a share of them.
    pub(super) fn margin(&self) -> f64 {
        self.sample.as_ref().map_or(0.0, |sample| sample.margin)
    }
}

fn seconds(bytes: Option<u64>, bandwidth: Option<u64>) -> Option<f64> {
    Some(bytes? as f64 / bandwidth? as f64)
}
