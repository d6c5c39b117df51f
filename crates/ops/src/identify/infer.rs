//! Weights, and a prefix that the client stores but does not hash, for observations that the plain guesses miss.
//!
//! The servers' key counts suggest the weights, roughly, since a ring shares keys out unevenly. A ring whose weights
//! are nearly right explains most keys, so the best of those are then adjusted one weight at a time.

use alloc::{string::String, vec, vec::Vec};

use shardroute_core::{Node, Router, Topology, scheme};

use super::{FITS, Identifier};

/// The option of the schemes whose clients leave their prefix out of the hash.
pub(super) const PREFIX_OPTION: &str = "stored_prefix";
const LONGEST_PREFIX: usize = 64;
/// With fewer observations than this for each node, one of so many guesses may fit by chance.
const MIN_FOR_EACH_NODE: usize = 25;
/// How many observations every guess is tried on, and how many the best are adjusted on.
const SCREENED: usize = 300;
const ADJUSTED_ON: usize = 3000;
const FINALISTS: usize = 4;
/// The lightest node is given each weight up to the first of these in screening, and to the second in adjusting.
const SCALES: [u64; 2] = [4, 12];
/// How many nodes' worth of routers adjusting may build.
const EFFORT: usize = 30_000;

/// What was inferred.
#[derive(Clone, Debug)]
pub(super) struct Inferred {
    /// One for each node, or none.
    pub weights: Vec<u64>,
    pub prefix: Option<String>,
}

impl Inferred {
    pub fn weigh(&self, nodes: &[Node]) -> Vec<Node> {
        let mut nodes = nodes.to_vec();
        nodes.iter_mut().zip(&self.weights).for_each(|(node, &weight)| node.weight = Some(weight.into()));
        nodes
    }
}

#[derive(Clone)]
struct Guess {
    topology: Topology,
    inferred: Inferred,
    share: f64,
}

/// Some of the observations: keys, and the indexes of the nodes that they were seen at.
struct Sample<'a> {
    keys: Vec<&'a [u8]>,
    owners: Vec<i32>,
}

impl Sample<'_> {
    fn explained(&self, router: &Router, prefix: Option<&str>) -> f64 {
        let prefix = prefix.unwrap_or_default().as_bytes();
        let keys: Vec<_> = self.keys.iter().map(|key| key.strip_prefix(prefix).unwrap_or(key)).collect();
        let routed = router.route_indexes(&keys);
        routed.iter().zip(&self.owners).filter(|(routed, seen)| routed == seen).count() as f64 / keys.len() as f64
    }

    /// Whether one share is above another by more than some stray keys would put it.
    fn is_clearly_above(&self, share: f64, other: f64) -> bool {
        let count = self.keys.len() as f64;
        (share - other) * count > 1.5 + 2.0 * libm::sqrt((1.0 - share) * count)
    }
}

struct Search<'a> {
    nodes: &'a [Node],
    /// Each node's keys over those of the node that has fewest. Empty if the user has given weights.
    ratios: Vec<f64>,
    sample: Sample<'a>,
    effort: usize,
}

impl Identifier {
    /// `None` unless some inference fits, and explains clearly more than the share `plain`.
    pub(super) fn infer(&self, nodes: &[Node], plain: f64) -> Option<Inferred> {
        if self.keys.len() < MIN_FOR_EACH_NODE * nodes.len() {
            return None;
        }
        let sample = self.sample(nodes, ADJUSTED_ON);
        let trivial = self.fullest_share();
        let mut search = Search { nodes, ratios: self.ratios(nodes), sample, effort: EFFORT };
        let mut finalists = self.screen(&search);
        finalists.retain(|guess| guess.share > trivial + (1.0 - trivial) / 4.0);
        let mut best: Option<Guess> = None;
        for guess in finalists.into_iter().take(FINALISTS) {
            if best.as_ref().is_none_or(|best| best.share < 1.0) {
                let guess = search.adjust(guess);
                best = best.filter(|best| !search.sample.is_clearly_above(guess.share, best.share)).or(Some(guess));
            }
        }
        let fits = |best: &Guess| best.share >= FITS && 1.0 - best.share <= (1.0 - trivial) / 10.0;
        best.filter(|best| fits(best) && search.sample.is_clearly_above(best.share, plain)).map(|best| best.inferred)
    }

    fn sample(&self, nodes: &[Node], wanted: usize) -> Sample<'_> {
        let mut indexes = vec![-1; self.addrs.len()];
        for (index, node) in (0..).zip(nodes) {
            self.addrs.get(&node.addr).into_iter().for_each(|&seen| indexes[seen] = index);
        }
        let picked = self.keys.iter().zip(&self.seen_at).step_by((self.keys.len() / wanted).max(1));
        let (keys, owners) = picked.map(|(key, &seen)| (&key[..], indexes[seen])).unzip();
        Sample { keys, owners }
    }

    fn ratios(&self, nodes: &[Node]) -> Vec<f64> {
        if nodes.iter().any(|node| node.weight.is_some()) {
            return Vec::new();
        }
        let counts = nodes.iter().map(|node| self.addrs.get(&node.addr).map_or(0, |&seen| self.counts[seen]));
        let fewest = counts.clone().filter(|&count| count > 0).min().unwrap_or(1);
        counts.map(|count| count as f64 / fewest as f64).collect()
    }

    /// Each start of the text that nearly all keys start with.
    fn prefixes(&self) -> Vec<String> {
        let mut sorted: Vec<_> = self.keys.iter().collect();
        sorted.sort_unstable();
        // What more than half of the keys start with, the middle one does too.
        let middle = sorted[sorted.len() / 2];
        let is_shared = |start: &&[u8]| {
            sorted.iter().filter(|key| key.starts_with(start)).count() as f64 >= FITS * sorted.len() as f64
        };
        let starts = (1..middle.len().min(LONGEST_PREFIX + 1)).map(|length| &middle[..length]);
        starts.take_while(is_shared).filter_map(|start| str::from_utf8(start).ok()).map(String::from).collect()
    }

    /// Every scheme with each likely set of weights and each prefix, best first.
    fn screen(&self, search: &Search<'_>) -> Vec<Guess> {
        let sample = self.sample(search.nodes, SCREENED.max(5 * search.nodes.len()));
        let prefixes = self.prefixes();
        let scales = if search.nodes.len() > 32 { 1 } else { SCALES[0] };
        let mut weightings = vec![Vec::new()];
        weightings.extend((1..=scales).map(|scale| search.scaled(scale)).filter(|all| all.iter().any(|&one| one > 1)));
        let mut guesses = Vec::new();
        for weights in weightings {
            let weighted = Inferred { weights, prefix: None };
            let nodes = weighted.weigh(search.nodes);
            let topologies = scheme::likely_topologies(&nodes, &self.keys).into_iter();
            let topologies = topologies.filter(|topology| weighted.weights.is_empty() || topology.nodes == nodes);
            for router in topologies.filter_map(|topology| self.build(topology)) {
                let takes_prefix = router.topology().options.iter().any(|(name, _)| name == PREFIX_OPTION);
                let prefixes = prefixes.iter().filter(|_| takes_prefix).map(|prefix| Some(prefix.as_str()));
                let shares =
                    [None].into_iter().chain(prefixes).map(|prefix| (sample.explained(&router, prefix), prefix));
                let best = shares.reduce(|best, next| if next.0 > best.0 { next } else { best });
                guesses.extend(best.map(|(share, prefix)| Guess {
                    topology: router.topology().clone(),
                    inferred: Inferred { prefix: prefix.map(String::from), ..weighted.clone() },
                    share,
                }));
            }
        }
        guesses.sort_by(|a, b| b.share.total_cmp(&a.share));
        guesses
    }
}

impl Search<'_> {
    /// The weights that match the key counts best, if the lightest is `scale`.
    fn scaled(&self, scale: u64) -> Vec<u64> {
        self.ratios.iter().map(|ratio| (libm::round(ratio * scale as f64) as u64).clamp(1, 1000)).collect()
    }

    /// Larger weights are taken only if they are clearly better.
    fn adjust(&mut self, guess: Guess) -> Guess {
        let screened = self.with_weights(&guess, guess.inferred.weights.clone());
        if self.ratios.is_empty() {
            return screened;
        }
        let mut best = self.climb(screened);
        for scale in 1..=SCALES[1] {
            if best.share == 1.0 || self.effort == 0 {
                break;
            }
            let start = self.with_weights(&guess, self.scaled(scale));
            let found = self.climb(start);
            if self.sample.is_clearly_above(found.share, best.share) {
                best = found;
            }
        }
        best
    }

    /// Raises or lowers one weight by 1, for as long as that helps.
    fn climb(&mut self, mut best: Guess) -> Guess {
        let nodes = self.nodes.len();
        let mut steps = (0..nodes).flat_map(|node| [(node, 1), (node, -1)]).cycle();
        let mut fruitless = 0;
        while best.share < 1.0
            && self.effort > 0
            && fruitless < 2 * nodes
            && let Some((node, step)) = steps.next()
        {
            let mut weights = best.inferred.weights.clone();
            weights.resize(nodes, 1);
            weights[node] = weights[node].saturating_add_signed(step).max(1);
            let next = self.with_weights(&best, weights);
            fruitless += 1;
            if self.sample.is_clearly_above(next.share, best.share) {
                best = next;
                fruitless = 0;
            }
        }
        best
    }

    fn with_weights(&mut self, guess: &Guess, weights: Vec<u64>) -> Guess {
        self.effort = self.effort.saturating_sub(self.nodes.len());
        let inferred = Inferred { weights, prefix: guess.inferred.prefix.clone() };
        let topology = Topology { nodes: inferred.weigh(&guess.topology.nodes), ..guess.topology.clone() };
        let router = Router::new(topology.clone());
        let share = router.map_or(0.0, |router| self.sample.explained(&router, inferred.prefix.as_deref()));
        Guess { topology, inferred, share }
    }
}
