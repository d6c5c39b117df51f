//! What to make of an analysis, in plain words.

use alloc::{format, string::String, vec::Vec};

use super::{Analysis, Skew};
use crate::units;
use shardroute_core::{
    Router,
    text::{percent, quote},
    workload::{Measure, coverage},
};

/// A node that is less than this far over its fair share is not worth moving data for.
pub(super) const TOLERABLE: f64 = 1.05;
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
    let max_fair_share = analysis.nodes.iter().map(|node| node.due).fold(0.0, f64::max);
    if max_fair_share < 1.0 {
        // One cause often skews every figure, and is told once.
        let mut told = Vec::new();
        for skew in analysis.skew.iter().rev() {
            let hotspot = Hotspot::heaviest(analysis, skew.measure)
                .filter(|hotspot| hotspot.share >= (max_fair_share / 2.0).min(0.2));
            advice.extend(hotspot.as_ref().map(|hotspot| hotspot.describe(skew.measure, max_fair_share)));
            if skew.ratio >= TOLERABLE && hotspot.is_none_or(|hotspot| hotspot.share <= max_fair_share) {
                let finding = (&skew.busiest, skew.beyond_chance);
                advice.extend((!told.contains(&finding)).then(|| uneven(router, analysis, skew)));
                told.push(finding);
            }
        }
    }
    if let Some(big) = analysis.big_keys.first().filter(|big| big.bytes >= BIG_KEY) {
        let key = name(&big.key, &big.key_hex);
        let size = units::bytes(big.bytes);
        advice.push(format!("The key {key} takes {size}, and stalls its node when read whole or moved. Split it."));
    }
    if advice.is_empty() {
        advice.push("Every node is less than 5% above its fair share, so there is nothing to rebalance.".into());
    }
    advice
}

/// Load that no placement can split.
struct Hotspot {
    name: String,
    share: f64,
    remedy: &'static str,
}

impl Hotspot {
    /// The heaviest key, or the tag or slot that is clearly more than one key or tag.
    fn heaviest(analysis: &Analysis, measure: Measure) -> Option<Self> {
        let hotspot = |name, share, remedy| Self { name, share, remedy };
        let key = match measure {
            Measure::Keys => None,
            Measure::Bytes => analysis.big_keys.first().map(|big| {
                hotspot(format!("key, {}", name(&big.key, &big.key_hex)), big.share, "Split it into several keys.")
            }),
            Measure::Requests => analysis.hot_keys.first().map(|hot| {
                let remedy = "Cache it in the clients, read it from replicas, or keep copies under several names.";
                hotspot(format!("key, {}", name(&hot.key, &hot.key_hex)), hot.share, remedy)
            }),
        };
        let tag = analysis.hot_tags.iter().chain(&analysis.big_tags).find(|tag| tag.measure == measure).map(|tag| {
            let remedy = "Use a finer tag, or none for keys that no command needs together.";
            hotspot(format!("tag, {}", name(&tag.tag, &tag.tag_hex)), tag.share, remedy)
        });
        let slot = analysis.hot_slots.first().filter(|_| measure == analysis.measures.most_informative()).map(|slot| {
            hotspot(format!("slot, {}", slot.slot), slot.share, "Rename some of the keys or tags that share it.")
        });
        let hotspots = [key, tag, slot].into_iter().flatten();
        let heaviest = hotspots.reduce(|part, whole| if whole.share > 1.25 * part.share { whole } else { part });
        // Among a handful of keys, each one is a large share.
        heaviest.filter(|hotspot| hotspot.share * analysis.keys as f64 > 1.5)
    }

    fn describe(&self, measure: Measure, max_fair_share: f64) -> String {
        let consequence = if self.share > max_fair_share {
            format!("more than any node's fair share of {}, so no rebalance will help", percent(max_fair_share))
        } else {
            "all on one node, and no rebalance will help to spread that".into()
        };
        let Self { name, share, remedy } = self;
        format!("One {name}, holds {} of {}: {consequence}. {remedy}", percent(*share), measure.name())
    }
}

fn uneven(router: &Router, analysis: &Analysis, skew: &Skew) -> String {
    let measure = skew.measure.name();
    let addr = &skew.busiest;
    let fair_share = analysis.nodes.iter().find(|node| node.addr == *addr).map_or(0.0, |node| node.due);
    let shares = router.nodes().iter().zip(router.shares());
    let given: f64 = shares.filter(|(node, _)| node.addr == *addr).map(|(_, share)| share).sum();
    let has_slots = router.slot_count().is_some();
    let cause = if skew.beyond_chance && given / fair_share - 1.0 > (skew.ratio - 1.0) / 2.0 {
        let remedy = if has_slots { "`plan` can even out the slots" } else { "try other weights with `diff`" };
        format!(
            "The topology itself gives it {} of all positions, where its fair share is {}; {remedy}.",
            percent(given),
            percent(fair_share)
        )
    } else {
        let cause = if skew.beyond_chance {
            "That is more than chance can explain, because the keys' names or sizes do not spread evenly"
        } else {
            "Chance can explain that, because the keys and tags are few, or differ greatly in load"
        };
        if has_slots {
            format!("{cause}. To reduce it, give this workload to `plan` with `by={measure}`.")
        } else {
            format!("{cause}.")
        }
    };
    format!("{} has {:.2} times its fair share of {measure}. {cause}", quote(addr), skew.ratio)
}

fn name(text: &Option<String>, hex: &Option<String>) -> String {
    match (text, hex) {
        (Some(text), _) => quote(text),
        (None, hex) => format!("{} in hex", quote(hex.as_deref().unwrap_or_default())),
    }
}
