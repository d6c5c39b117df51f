//! Our weighted rendezvous hashing, as docs/rendezvous.md specifies it.
//!
//! Each node draws a 32-bit number from the position and its own seed. The draw becomes an exponential waiting time,
//! divided by the node's weight, and the shortest wait wins. Among equal weights that is simply the highest draw, so a
//! lookup finds each weight's highest in SIMD lanes, and works out a wait for those alone.

use alloc::vec::Vec;
use core::cmp::Ordering;

use super::{NO_OWNER, Owner, least};

const LANES: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Rendezvous {
    classes: Vec<Class>,
}

/// The nodes of one weight, by ascending seed.
#[derive(Clone, Debug)]
struct Class {
    weight: f64,
    nodes: Vec<(u64, Owner)>,
    /// The low and the high halves of the seeds. The last block is filled up with copies of the last seed.
    blocks: Vec<[[u32; LANES]; 2]>,
}

/// A node's claim to a position. The least one wins.
#[derive(Clone, Copy, Debug)]
struct Claim {
    wait: f64,
    draw: u32,
    seed: u64,
    owner: Owner,
}

impl Claim {
    fn new(draw: u32, weight: f64, (seed, owner): (u64, Owner)) -> Self {
        Self { wait: wait(draw) / weight, draw, seed, owner }
    }

    fn order(&self, other: &Self) -> Ordering {
        self.wait.total_cmp(&other.wait).then(other.draw.cmp(&self.draw)).then(self.seed.cmp(&other.seed))
    }
}

impl Rendezvous {
    /// Takes each node's seed, weight and owner. One of weight 0 takes no part.
    pub fn new(nodes: impl IntoIterator<Item = (u64, f64, Owner)>) -> Self {
        let mut nodes: Vec<_> = nodes.into_iter().filter(|&(_, weight, _)| weight > 0.0).collect();
        nodes.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let class = |nodes: &[(u64, f64, Owner)]| {
            let halves = |block: &[(u64, f64, Owner)]| {
                [0, 32].map(|shift| core::array::from_fn(|lane| (block[lane.min(block.len() - 1)].0 >> shift) as u32))
            };
            let blocks = nodes.chunks(LANES).map(halves).collect();
            Class { weight: nodes[0].1, nodes: nodes.iter().map(|&(seed, _, owner)| (seed, owner)).collect(), blocks }
        };
        Self { classes: nodes.chunk_by(|a, b| a.1 == b.1).map(class).collect() }
    }

    #[inline]
    pub fn owner(&self, position: u64) -> Owner {
        let Some((first, rest)) = self.classes.split_first() else { return NO_OWNER };
        let (draw, node) = first.highest(position);
        if rest.is_empty() {
            return node.1;
        }
        let mut best = Claim::new(draw, first.weight, node);
        for class in rest {
            let (draw, node) = class.highest(position);
            // A wait is at least 1 - x, so most claims are seen to lose before it is worked out.
            if f64::from(!draw) <= best.wait * class.weight * (1.001 * 4_294_967_296.0) {
                best = core::cmp::min_by(best, Claim::new(draw, class.weight, node), Claim::order);
            }
        }
        best.owner
    }

    /// The best `count` owners, best first.
    pub fn ranking(&self, position: u64, count: usize) -> impl Iterator<Item = Owner> {
        let claim = |(seed, weight, owner)| Claim::new(draw_of(position, seed), weight, (seed, owner));
        least(self.nodes().map(claim).collect(), count, Claim::order).map(|claim| claim.owner)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (u64, f64, Owner)> {
        self.classes.iter().flat_map(|class| class.nodes.iter().map(|&(seed, owner)| (seed, class.weight, owner)))
    }
}

impl Class {
    /// The highest draw, and the first node that has it.
    #[inline]
    fn highest(&self, position: u64) -> (u32, (u64, Owner)) {
        let best = if self.nodes.len() <= LANES / 2 {
            self.nodes.iter().zip(0..).map(|(node, index)| ranked(draw_of(position, node.0), index)).fold(0, u64::max)
        } else {
            crate::cpu::widest(
                #[inline(always)]
                || highest_in_lanes(&self.blocks, position),
            )
        };
        ((best >> 32) as u32, self.nodes[!(best as u32) as usize])
    }
}

/// Greater for a higher draw, and then for an earlier node.
#[inline(always)]
fn ranked(draw: u32, index: u32) -> u64 {
    u64::from(draw) << 32 | u64::from(!index)
}

/// Plain loops over lanes, which the compiler turns into vectors of whatever width it is given.
#[inline(always)]
fn highest_in_lanes(blocks: &[[[u32; LANES]; 2]], position: u64) -> u64 {
    let (mut highest, mut firsts) = ([0; LANES], [0; LANES]);
    for ([low, high], first) in blocks.iter().zip((0u32..).step_by(LANES)) {
        for lane in 0..LANES {
            let draw = draw(position as u32 ^ low[lane], (position >> 32) as u32 ^ high[lane]);
            firsts[lane] = if draw > highest[lane] { first } else { firsts[lane] };
            highest[lane] = highest[lane].max(draw);
        }
    }
    let top = highest.into_iter().fold(0, u32::max);
    let index = |lane: usize| if highest[lane] == top { firsts[lane] + lane as u32 } else { u32::MAX };
    ranked(top, (0..LANES).map(index).fold(u32::MAX, u32::min))
}

#[inline(always)]
fn draw_of(position: u64, seed: u64) -> u32 {
    draw((position ^ seed) as u32, ((position ^ seed) >> 32) as u32)
}

#[inline(always)]
fn draw(low: u32, high: u32) -> u32 {
    let mixed = low.wrapping_mul(0x9E37_79B1);
    let mixed = (mixed ^ (mixed >> 16)).wrapping_add(high).wrapping_mul(0x85EB_CA6B);
    (mixed ^ (mixed >> 15)).wrapping_mul(0xC2B2_AE35)
}

/// Close to `-ln(x)` for `x = (draw + 1) / 2^32`, and never rising with the draw.
///
/// It uses only the four operations that IEEE 754 rounds alike everywhere, which `ln` itself does not promise.
fn wait(draw: u32) -> f64 {
    let halvings = draw.leading_zeros();
    let mantissa = ((u64::from(draw) + 1) << halvings) as f64 / 4_294_967_296.0;
    let s = (1.0 - mantissa) / (1.0 + mantissa);
    let t = s * s;
    f64::from(halvings) * core::f64::consts::LN_2
        + 2.0 * s * (1.0 + t * (1.0 / 3.0 + t * (1.0 / 5.0 + t * (1.0 / 7.0 + t / 9.0))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_close_to_the_logarithm_and_falls_as_the_draw_rises() {
        let mut rng = fastrand::Rng::with_seed(5);
        let edges = (0..32).flat_map(|bit| [(1u32 << bit) - 1, 1 << bit]).chain([u32::MAX - 1]);
        for draw in edges.chain((0..10_000).map(|_| rng.u32(..u32::MAX))) {
            let exact = -libm::log((f64::from(draw) + 1.0) / 4_294_967_296.0);
            assert!((wait(draw) / exact - 1.0).abs() < 2e-6 && wait(draw + 1) < wait(draw), "{draw}");
        }
    }

    #[test]
    fn the_shortcuts_agree_with_ranking_every_node() {
        let mut rng = fastrand::Rng::with_seed(6);
        for count in (0..40).chain([300]) {
            for weights in [1, 3, 1000] {
                let placement =
                    Rendezvous::new((0..count).map(|owner| (rng.u64(..), rng.u32(1..=weights).into(), owner)));
                for position in (0..200).map(|_| rng.u64(..)) {
                    assert_eq!(placement.owner(position), placement.ranking(position, 1).next().unwrap_or(NO_OWNER));
                }
            }
        }
    }
}
