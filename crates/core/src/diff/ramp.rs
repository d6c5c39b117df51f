//! Comparing two steps of one ramp, whose figures follow from those of the whole change.

use super::{Diff, Method, positions, tally::Tally};
use crate::{
    Router,
    placement::{Owner, Ramp},
};

/// Where a router stands on a ramp, which may be its own or that of the router that it is compared with.
struct Stand<'a> {
    ramp: Option<&'a Ramp>,
    step: u64,
    steps: u64,
}

impl<'a> Stand<'a> {
    fn on(ramp: &Ramp, router: &'a Router) -> Option<Self> {
        let is_side = |side: usize, other: &Router| ramp.sides[side].router.topology() == other.as_written().topology();
        match router.lookup().as_ramp() {
            Some(own) if (0..2).all(|side| is_side(side, &own.sides[side].router)) => {
                Some(Self { ramp: Some(own), step: own.step, steps: own.steps })
            }
            _ => {
                (0..2).find(|&side| is_side(side, router)).map(|side| Self { ramp: None, step: side as u64, steps: 1 })
            }
        }
    }

    /// The router's own owner for that of one side of the ramp.
    fn owner(&self, side: usize, owner: Owner) -> Owner {
        self.ramp.map_or(owner, |ramp| ramp.sides[side].outer(owner))
    }
}

/// Two routers that stand on one ramp.
pub(super) struct Stretch<'a> {
    routers: [&'a Router; 2],
    ramp: &'a Ramp,
    stands: [Stand<'a>; 2],
}

impl<'a> Stretch<'a> {
    pub fn between(routers: [&'a Router; 2]) -> Option<Self> {
        routers.iter().filter_map(|router| router.lookup().as_ramp()).find_map(|ramp| {
            Some(Self { routers, ramp, stands: [Stand::on(ramp, routers[0])?, Stand::on(ramp, routers[1])?] })
        })
    }

    /// How far each router has come, out of the last number.
    fn progress(&self) -> [u64; 3] {
        let [from, to] = &self.stands;
        [from.step * to.steps, to.step * from.steps, from.steps * to.steps]
    }

    pub fn goes_back(&self) -> bool {
        let [from, to, _] = self.progress();
        to < from
    }

    /// Exact if the whole change is, since the step at which a key changes over says nothing of its owners.
    pub fn diff(&self) -> Option<Diff> {
        let [from, to, all] = self.progress();
        let changing = if self.goes_back() { [1, 0] } else { [0, 1] };
        let parts = [([1, 1], from.min(to)), (changing, from.abs_diff(to)), ([0, 0], all - from.max(to))];
        let mut tally = Tally::new(self.routers[0], self.routers[1]);
        let mut add = |old, new, count: u128| {
            for (sides, part) in parts.into_iter().filter(|&(_, part)| part > 0) {
                let [from, to] = [0, 1].map(|i| self.stands[i].owner(sides[i], [old, new][sides[i]]));
                tally.add(from, to, count * u128::from(part));
            }
        };
        positions::overlay(self.ramp.ends(), &mut add)?;
        Some(tally.finish(Method::Exact))
    }
}
