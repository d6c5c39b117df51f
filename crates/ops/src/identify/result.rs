//! What an identification says.

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;

use shardroute_core::{
    Router, Topology,
    text::{percent, quote},
};

use super::infer::Inferred;

/// The topologies that explain some observations best.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Identification {
    /// Whether one topology fits, or several, or none.
    pub verdict: Verdict,
    /// The same in words, with what to try next.
    pub summary: String,
    /// How many observations were used.
    pub observations: usize,
    /// Best first: all that tie for first, and a few more.
    pub matches: Vec<Match>,
}

/// How an identification came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// One topology explains at least 95% of the observations, and more than any other.
    One,
    /// Several do so equally.
    Several,
    /// None does.
    Nothing,
}

/// A topology, and how much it explains.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "SchemeMatch"))]
#[non_exhaustive]
pub struct Match {
    /// The share of the observations that it explains.
    pub share: f64,
    /// Its scheme and the options that are not at their defaults, in a few words.
    pub name: String,
    /// Its document.
    pub topology: Topology,
}

impl Match {
    pub(super) fn new(router: &Router, share: f64) -> Self {
        let options = router.chosen_options().filter(|(_, value)| !value.is_array() && !value.is_object());
        let mut words: Vec<_> = options
            .map(|(name, value)| format!("{name}={}", value.as_str().map_or_else(|| format!("{value}"), String::from)))
            .collect();
        words.insert(0, router.topology().scheme.clone());
        for (has, what) in [
            (router.nodes().iter().any(|n| n.name.is_some()), "named"),
            (router.nodes().iter().any(|n| n.weight.is_some()), "weighted"),
        ] {
            words.extend(has.then(|| format!("({what})")));
        }
        Self { share, name: words.join(" "), topology: router.topology().clone() }
    }
}

pub(super) fn summarise(verdict: Verdict, best: &[Match], observations: usize, inferred: Option<&Inferred>) -> String {
    let Some(Match { name, share, topology }) = best.first() else {
        return "Nothing fits: no scheme takes these nodes.".into();
    };
    let explains = format!("{} of {observations} observations", percent(*share));
    let traced = topology.nodes.iter().any(|node| node.slots.is_some());
    let mut caveat =
        String::from(if traced { " Its slot ranges are inferred; ask the servers for the real ones." } else { "" });
    if let Some(Inferred { weights, prefix }) = inferred {
        if weights.iter().any(|&weight| weight > 1) {
            let weights: Vec<_> = weights.iter().map(|weight| format!("{weight}")).collect();
            caveat +=
                &format!(" The weights {} are inferred; the client may have a multiple of them.", weights.join(":"));
        }
        caveat.extend(prefix.iter().map(|prefix| format!(" The prefix {} is stored, but not hashed.", quote(prefix))));
    }
    match verdict {
        Verdict::One => format!("{name} explains {explains}.{caveat}"),
        Verdict::Several => format!(
            "{} topologies fit equally, each explaining {explains}. They may differ on other keys, or once the nodes \
             change: pick the one for your client, or observe more keys, some with tags and some not ASCII.{caveat}",
            best.len()
        ),
        Verdict::Nothing => format!(
            "Nothing fits: the best, {name}, explains only {explains}. Most schemes hash each node's name or its address \
             as the client spells it: give those as a hint, with every node and any weights."
        ),
    }
}
