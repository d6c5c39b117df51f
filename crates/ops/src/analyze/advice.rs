//! What to make of an analysis, in plain words.

use alloc::{format, string::String, vec::Vec};

use super::{Analysis, Skew};
use crate::units;
use shardroute_core::{
    Router,
    text::{percent, quote},
    workload::{Measure, coverage},
};

/// A node that is less than this far over its due is not worth moving data for.
const TOLERABLE: f64 = 1.05;
/// Reading, deleting or migrating a key of this size holds a server up noticeably.
const BIG_KEY: u64 = 10_000_000;

pub(super) fn give(router: &Router, analysis: &Analysis) -> Vec<String> {
    let mut advice = Vec::new();
    if !analysis.uncovered.is_empty() {
        advice.push(format!("The nodes are not ranked, because {}.", coverage::describe(&analysis.uncovered)));
    }
    if analysis.unowned.keys > 0 {
        let share = percent(analysis.unowned.keys as f64 / analysis.keys as f64);
        advice.push(format!("No node owns {share} of the keys, so requests for them fail. Fill the topology's gaps."));
    }
    let fair = analysis.nodes.iter().map(|node| node.due).fold(0.0, f64::max);
    if fair < 1.0 {
        // One cause often skews every figure, and is told once.
        let mut told = Vec::new();
        for skew in analysis.skew.iter().rev() {
            let lump = Lump::heaviest(analysis, skew.measure).filter(|lump| lump.share >= (fair / 2.0).min(0.2));
            advice.extend(lump.as_ref().map(|lump| lump.describe(skew.measure, fair)));
            if skew.ratio >= TOLERABLE && lump.is_none_or(|lump| lump.share <= fair) {
                let finding = (&skew.busiest, skew.beyond_chance);
                advice.extend((!told.contains(&finding)).then(|| uneven(router, analysis, skew)));
                told.push(finding);
            }
        }
    }
    if let Some(big) = analysis.big_keys.first().filter(|big| big.bytes >= BIG_KEY) {
        let (key, size) = (name(&big.key, &big.key_hex), units::bytes(big.bytes));
        advice.push(format!("The key {key} takes {size}, and stalls its node when read whole or moved. Split it."));
    }
    if advice.is_empty() {
        advice.push("No node is as much as 5% over its due, so there is nothing to rebalance.".into());
    }
    advice
}

/// Load that no placement can split.
struct Lump {
    name: String,
    share: f64,
    remedy: &'static str,
}

impl Lump {
    /// The heaviest key, or the tag or slot that is clearly more than one key or tag.
    fn heaviest(analysis: &Analysis, measure: Measure) -> Option<Self> {
        let lump = |name, share, remedy| Self { name, share, remedy };
        let key = match measure {
            Measure::Keys => None,
            Measure::Bytes => analysis.big_keys.first().map(|big| {
                lump(format!("key, {}", name(&big.key, &big.key_hex)), big.share, "Split it into several keys.")
            }),
            Measure::Requests => analysis.hot_keys.first().map(|hot| {
                let remedy = "Cache it in the clients, read it from replicas, or keep copies under several names.";
                lump(format!("key, {}", name(&hot.key, &hot.key_hex)), hot.share, remedy)
            }),
        };
        let tag = analysis.hot_tags.iter().chain(&analysis.big_tags).find(|tag| tag.measure == measure).map(|tag| {
            let remedy = "Use a finer tag, or none for keys that no command needs together.";
            lump(format!("tag, {}", name(&tag.tag, &tag.tag_hex)), tag.share, remedy)
        });
        let slot = analysis.hot_slots.first().filter(|_| measure == analysis.measures.most_telling()).map(|slot| {
            lump(format!("slot, {}", slot.slot), slot.share, "Rename some of the keys or tags that share it.")
        });
        let lumps = [key, tag, slot].into_iter().flatten();
        let heaviest = lumps.reduce(|part, whole| if whole.share > 1.25 * part.share { whole } else { part });
        // Among a handful of keys, each one is a large share.
        heaviest.filter(|lump| lump.share * analysis.keys as f64 > 1.5)
    }

    fn describe(&self, measure: Measure, fair: f64) -> String {
        let consequence = if self.share > fair {
            format!("more than any node's due of {}, so no rebalance will help", percent(fair))
        } else {
            "all on one node, and no rebalance will help to spread that".into()
        };
        let Self { name, share, remedy } = self;
        format!("One {name}, holds {} of {}: {consequence}. {remedy}", percent(*share), measure.name())
    }
}

fn uneven(router: &Router, analysis: &Analysis, skew: &Skew) -> String {
    let (measure, addr) = (skew.measure.name(), &skew.busiest);
    let due = analysis.nodes.iter().find(|node| node.addr == *addr).map_or(0.0, |node| node.due);
    let shares = router.nodes().iter().zip(router.shares());
    let given: f64 = shares.filter(|(node, _)| node.addr == *addr).map(|(_, share)| share).sum();
    let has_slots = router.slot_count().is_some();
    let cause = if skew.beyond_chance && given / due - 1.0 > (skew.ratio - 1.0) / 2.0 {
        let remedy = if has_slots { "`plan` can even out the slots" } else { "try other weights with `diff`" };
        format!(
            "The topology itself gives it {} of all positions, for a due of {}; {remedy}.",
            percent(given),
            percent(due)
        )
    } else {
        let cause = if skew.beyond_chance {
            "That is more than chance: the keys' names or sizes do not spread evenly"
        } else {
            "Chance explains that, with so few keys and tags or such unequal ones"
        };
        if has_slots {
            format!("{cause}. To reduce it, give this workload to `plan` with `by={measure}`.")
        } else {
            format!("{cause}.")
        }
    };
    format!("{} has {:.2} times its due of {measure}. {cause}", quote(addr), skew.ratio)
}

fn name(text: &Option<String>, hex: &Option<String>) -> String {
    match (text, hex) {
        (Some(text), _) => quote(text),
        (None, hex) => format!("{} in hex", quote(hex.as_deref().unwrap_or_default())),
    }
}
