//! Our weighted rendezvous hashing, as docs/rendezvous.md specifies it.
//!
//! Each node draws a 32-bit number from the position and its own seed. The draw becomes an exponential waiting time,
//! divided by the node's weight, and the shortest wait wins. Among equal weights that is simply the highest draw, so a
//! lookup finds each weight's highest in SIMD lanes, and works out a wait for those alone.

#[cfg(feature = "tuned")]
mod lanes;

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::{BitXor, Shr};

use super::{NO_OWNER, Owner};
use crate::sort::sort_by;

#[derive(Clone, Debug)]
pub(crate) struct Rendezvous {
    classes: Vec<Class>,
}

/// The nodes of one weight, by ascending seed.
#[derive(Clone, Debug)]
struct Class {
    weight: f64,
    nodes: Vec<(u64, Owner)>,
    #[cfg(feature = "tuned")]
    seeds: lanes::Seeds,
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
        sort_by(&mut nodes, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let class = |nodes: &[(u64, f64, Owner)]| Class {
            weight: nodes[0].1,
            nodes: nodes.iter().map(|&(seed, _, owner)| (seed, owner)).collect(),
            #[cfg(feature = "tuned")]
            seeds: lanes::Seeds::new(&nodes.iter().map(|node| node.0).collect::<Vec<_>>()),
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
        let mut claims = Vec::new();
        let mut draws = Vec::new();
        for class @ Class { weight, nodes, .. } in &self.classes {
            draws.extend(class.draws(position));
            super::keep_best(&mut draws, count, |a, b| b.cmp(a));
            claims.extend(draws.drain(..).map(unranked).map(|(draw, index)| Claim::new(draw, *weight, nodes[index])));
        }
        super::best(claims, count, Claim::order).map(|claim| claim.owner)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (u64, f64, Owner)> {
        self.classes.iter().flat_map(|class| class.nodes.iter().map(|&(seed, owner)| (seed, class.weight, owner)))
    }
}

impl Class {
    /// The highest draw, and the first node that has it.
    #[inline]
    fn highest(&self, position: u64) -> (u32, (u64, Owner)) {
        let (draw, index) = unranked(match self.nodes.len() {
            #[cfg(feature = "tuned")]
            9.. => self.seeds.highest(crate::cpu::simd::best(), position),
            _ => self.draws(position).fold(0, u64::max),
        });
        (draw, self.nodes[index])
    }

    /// Each node's draw, [`ranked`].
    #[inline]
    fn draws(&self, position: u64) -> impl Iterator<Item = u64> {
        self.nodes.iter().zip(0..).map(move |(node, index)| ranked(draw_of(position, node.0), index))
    }
}

/// Greater for a higher draw, and then for an earlier node.
#[inline(always)]
fn ranked(draw: u32, index: u32) -> u64 {
    u64::from(draw) << 32 | u64::from(!index)
}

#[inline(always)]
fn unranked(ranked: u64) -> (u32, usize) {
    ((ranked >> 32) as u32, !(ranked as u32) as usize)
}

#[inline(always)]
fn draw_of(position: u64, seed: u64) -> u32 {
    draw((position ^ seed) as u32, ((position ^ seed) >> 32) as u32)
}

#[inline(always)]
fn draw<W: Word>(low: W, high: W) -> W {
    let mixed = low.times(0x9E37_79B1);
    let mixed = (mixed ^ (mixed >> 16)).plus(high).times(0x85EB_CA6B);
    (mixed ^ (mixed >> 15)).times(0xC2B2_AE35)
}

/// A 32-bit word, or a vector of them, with arithmetic that wraps.
trait Word: Copy + BitXor<Output = Self> + Shr<u32, Output = Self> {
    fn plus(self, other: Self) -> Self;

    fn times(self, factor: u32) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn times(self, factor: u32) -> Self {
        self.wrapping_mul(factor)
    }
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
                    let all: Vec<_> = placement.ranking(position, usize::MAX).collect();
                    assert_eq!(placement.owner(position), all.first().copied().unwrap_or(NO_OWNER));
                    assert!(placement.ranking(position, 3).eq(all.into_iter().take(3)));
                }
            }
        }
    }
}
