//! Balancing by requests. Their counts are a sample of the traffic that the plan will meet, and not that traffic itself.

use alloc::{vec, vec::Vec};

use super::{
    Sampling,
    amounts::Amounts,
    estimate,
    load::{Problem, TOLERANCE, best_possible},
    stretches::{Stretches, Target},
};

/// A sample is too thin if the peak may miss its prediction by more than this share of it.
pub(super) const MAX_MARGIN: f64 = 0.1;
/// The standard errors in a margin.
const MARGIN_WIDTH: f64 = 3.0;
/// A unit with more than this part of an average node's load is placed on its own.
const HEAVY: f64 = 0.25;
/// The share of all data that is worth moving to save one range.
const RANGE_PRICE: f64 = 0.002;
/// The ranges that a plan may add by picking single units to save data, however small its sample.
const PICKED_RANGES: usize = 32;
/// A large sample supports more: one for this many requests.
const REQUESTS_FOR_A_RANGE: f64 = 1000.0;
/// How many times the sample is cut in two at random, to plan on each half and test on the other.
const SPLITS: u64 = 4;

pub(super) struct Sample<'a> {
    problem: &'a Problem<'a>,
    requests: u64,
    /// Each unit's requests, with a burst counted as one.
    counts: Vec<u64>,
    /// How many requests there are for each of `counts`.
    burst: f64,
    /// Whether the workload says how much data each unit holds.
    has_sizes: bool,
    /// Whether an edit asks for a change, so that none has to be proved necessary.
    is_edited: bool,
}

/// A plan's owners, and what to expect of them.
pub(super) struct Fit {
    pub owners: Vec<usize>,
    pub forecast: Forecast,
}

pub(super) struct Forecast {
    pub sampling: Sampling,
    /// How much higher the peak is on traffic that the plan has not seen.
    pub optimism: f64,
}

impl<'a> Sample<'a> {
    pub fn new(problem: &'a Problem<'a>, units: &[Amounts], burst: f64, is_edited: bool) -> Self {
        let mut carried = 0.5;
        let count = |unit: &Amounts| {
            carried += unit.requests as f64 / burst;
            let whole = libm::floor(carried);
            carried -= whole;
            whole as u64
        };
        let Amounts { requests, bytes, .. } = units.iter().copied().sum();
        Self { problem, requests, counts: units.iter().map(count).collect(), burst, has_sizes: bytes > 0, is_edited }
    }

    /// `even` is as in [`Problem::solve`].
    pub fn fit(&self, even: bool) -> Fit {
        // Even a plan that picked up the noise of every unit would then be within the tolerance.
        let noise: f64 = self.counts.iter().map(|&count| libm::sqrt(count as f64)).sum();
        if noise <= TOLERANCE * total(&self.counts) {
            return self.forecast(self.problem.solve(even), 0.0);
        }
        let stretched = self.by_stretches(&self.counts);
        if stretched == self.problem.owners {
            return self.forecast(stretched, 0.0);
        }
        let picked = self.has_sizes.then(|| self.by_picking(&self.counts));
        match picked.filter(|picked| self.is_better(picked, &stretched)) {
            Some(picked) => self.forecast(picked, self.optimism(Self::by_picking)),
            None => self.forecast(stretched, self.optimism(Self::by_stretches)),
        }
    }

    /// The share of future requests that each unit can be expected to get.
    pub fn expected_shares(&self) -> Vec<f64> {
        estimate::shares(self.problem.owners, self.problem.fair_shares.len(), &self.counts)
    }

    pub fn forecast(&self, owners: Vec<usize>, optimism: f64) -> Fit {
        Fit { forecast: Forecast { sampling: self.sampling(&owners), optimism }, owners }
    }

    /// Whether picked units save more data than their ranges cost, and leave the load as even.
    fn is_better(&self, picked: &[usize], stretched: &[usize]) -> bool {
        let Problem { owners: today, costs, .. } = self.problem;
        let ranges = |owners: &[usize]| owners.chunk_by(|a, b| a == b).count();
        let price = |owners: &[usize]| {
            let moved: f64 =
                (0..owners.len()).filter(|&unit| owners[unit] != today[unit]).map(|unit| costs[unit]).sum();
            moved / owners.len() as f64 + RANGE_PRICE * ranges(owners) as f64
        };
        let even_enough = self.peak(stretched, &self.counts) * (1.0 + TOLERANCE / 2.0);
        let allowed = PICKED_RANGES.max((total(&self.counts) / REQUESTS_FOR_A_RANGE) as usize);
        ranges(picked).saturating_sub(ranges(today)) <= allowed
            && price(picked) < price(stretched)
            && self.peak(picked, &self.counts) <= even_enough
    }

    /// By cross-validation. Two halves differ by twice as much as the whole sample differs from the truth.
    fn optimism(&self, plan: fn(&Self, &[u64]) -> Vec<usize>) -> f64 {
        let mut gaps = 0.0;
        for seed in 0..SPLITS {
            let [first, second] = self.halves(seed);
            for (seen, unseen) in [(&first, &second), (&second, &first)] {
                let owners = plan(self, seen);
                gaps += self.peak(&owners, unseen) - self.peak(&owners, seen);
            }
        }
        (gaps / (2 * SPLITS) as f64 / 2.0).max(0.0)
    }

    /// Tosses a coin for each request. Past 64 of them, 64 tosses are scaled to have the same spread.
    fn halves(&self, seed: u64) -> [Vec<u64>; 2] {
        let split = |(unit, &count): (u64, &u64)| {
            let coins = xxhash_rust::xxh64::xxh64(&unit.to_le_bytes(), seed);
            let heads = match count {
                ..64 => (coins & ((1 << count) - 1)).count_ones().into(),
                _ => {
                    let spread = (f64::from(coins.count_ones()) - 32.0) * libm::sqrt(count as f64) / 8.0;
                    (libm::round(count as f64 / 2.0 + spread) as u64).min(count)
                }
            };
            (heads, count - heads)
        };
        let (first, second) = (0..).zip(&self.counts).map(split).unzip();
        [first, second]
    }

    /// Moves the units that have the most load for their size.
    fn by_picking(&self, counts: &[u64]) -> Vec<usize> {
        let loads = estimate::shares(self.problem.owners, self.problem.fair_shares.len(), counts);
        Problem { loads, costs: self.problem.costs.clone(), ..*self.problem }.solve(true)
    }

    /// Moves heavy units apart, and then evens out the rest in long stretches.
    fn by_stretches(&self, counts: &[u64]) -> Vec<usize> {
        let Problem { owners: today, fair_shares, costs, .. } = self.problem;
        let requests = total(counts);
        let loads = estimate::shares(today, fair_shares.len(), counts);
        let mut holds = vec![false; fair_shares.len()];
        today.iter().for_each(|&owner| holds[owner] = true);
        let has_newcomer = holds.iter().zip(*fair_shares).any(|(&holds, &fair_share)| !holds && fair_share > 0.0);
        let must_change =
            self.is_edited || holds.iter().zip(*fair_shares).any(|(&holds, &fair_share)| holds != (fair_share > 0.0));
        if !must_change && !self.shows_overload(counts, &loads) {
            return today.to_vec();
        }

        let serving = fair_shares.iter().filter(|&&fair_share| fair_share > 0.0).count() as f64;
        let is_heavy: Vec<_> = loads.iter().map(|&load| load > HEAVY / serving).collect();
        let (owners, heavy_loads) = self.assign_heavy(&loads, &is_heavy);
        let level = level(&heavy_loads, fair_shares);
        let peak = ratios(&heavy_loads, fair_shares).fold(1.0, f64::max);
        let target = |node: usize| {
            let fair_share = fair_shares[node];
            let error = standard_error(fair_share, requests);
            // Below a peak that cannot be lowered, more evenness only moves data. But a newcomer is to be filled.
            let max = if has_newcomer {
                level * fair_share
            } else {
                (peak * fair_share - 2.0 * error).max(level * fair_share)
            };
            Target {
                max: max.max(heavy_loads[node]),
                fill: level * fair_share,
                slack: (error / 2.0).clamp(fair_share * TOLERANCE / 5.0, fair_share * TOLERANCE),
                is_new: !holds[node],
                drains: fair_share == 0.0,
            }
        };
        let targets: Vec<_> = (0..fair_shares.len()).map(target).collect();
        let owners = Stretches::new(owners, &is_heavy, &loads, costs, &targets).balance();

        let expected_peak =
            |owners: &[usize]| ratios(&self.by_node(owners, loads.iter().copied()), fair_shares).fold(0.0, f64::max);
        let helps = expected_peak(&owners) < expected_peak(today) * (1.0 - TOLERANCE / 5.0);
        if must_change || helps { owners } else { today.to_vec() }
    }

    /// Whether some node is further above the best possible than both the tolerance and chance allow.
    fn shows_overload(&self, counts: &[u64], loads: &[f64]) -> bool {
        let Problem { owners, fair_shares, .. } = self.problem;
        let best = best_possible(loads.iter().copied().fold(0.0, f64::max), fair_shares);
        // Chance puts any one of the nodes this many errors too high in about one sample of 50.
        let errors = libm::sqrt(2.0 * libm::log(10.0 * fair_shares.len() as f64));
        self.node_shares(owners, counts).into_iter().zip(*fair_shares).any(|(share, &fair_share)| {
            let allowed = (best * fair_share * TOLERANCE).max(errors * standard_error(fair_share, total(counts)));
            share > best * fair_share + allowed
        })
    }

    /// Every unit's owner once the heavy ones are apart, and what those weigh on each node.
    fn assign_heavy(&self, loads: &[f64], is_heavy: &[bool]) -> (Vec<usize>, Vec<f64>) {
        let Problem { owners, fair_shares, costs, .. } = self.problem;
        let heavy: Vec<_> = (0..loads.len()).filter(|&unit| is_heavy[unit]).collect();
        let problem = Problem {
            owners: &heavy.iter().map(|&unit| owners[unit]).collect::<Vec<_>>(),
            fair_shares,
            loads: heavy.iter().map(|&unit| loads[unit]).collect(),
            costs: heavy.iter().map(|&unit| costs[unit]).collect(),
            range_cost: 0.0,
        };
        let placed = problem.solve(false);
        let mut owners = owners.to_vec();
        heavy.iter().zip(&placed).for_each(|(&unit, &owner)| owners[unit] = owner);
        (owners, problem.node_loads(&placed))
    }

    fn by_node(&self, owners: &[usize], amounts: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.problem.fair_shares.len()];
        owners.iter().zip(amounts).for_each(|(&owner, amount)| sums[owner] += amount);
        sums
    }

    fn node_shares(&self, owners: &[usize], counts: &[u64]) -> Vec<f64> {
        let requests = total(counts).max(1.0);
        self.by_node(owners, counts.iter().map(|&count| count as f64 / requests))
    }

    fn peak(&self, owners: &[usize], counts: &[u64]) -> f64 {
        ratios(&self.node_shares(owners, counts), self.problem.fair_shares).fold(0.0, f64::max)
    }

    /// How far this sample can be trusted about these owners.
    fn sampling(&self, owners: &[usize]) -> Sampling {
        let requests = self.requests;
        let fair_shares = self.problem.fair_shares;
        let independent = total(&self.counts);
        let shares = self.node_shares(owners, &self.counts);
        let errors = shares.iter().zip(fair_shares).map(|(&share, &fair_share)| {
            standard_error(share, independent).max(standard_error(fair_share, independent))
        });
        let fitted = ratios(&self.problem.node_loads(owners), fair_shares).fold(0.0, f64::max);
        let margin =
            MARGIN_WIDTH * ratios(&errors.collect::<Vec<_>>(), fair_shares).fold(0.0, f64::max) / fitted.max(1.0);
        // A thin sample's peak may be noise, so this asks for what an even cluster would need, and a fifth more.
        let errors_of_one: Vec<_> = fair_shares.iter().map(|&fair_share| standard_error(fair_share, 1.0)).collect();
        let times = MARGIN_WIDTH * ratios(&errors_of_one, fair_shares).fold(0.0, f64::max) / MAX_MARGIN;
        let needed = 1.2 * (times * times * self.burst).max(requests as f64);
        Sampling { requests, fitted, margin, needed: (margin > MAX_MARGIN).then(|| round_up(needed)) }
    }
}

fn total(counts: &[u64]) -> f64 {
    counts.iter().map(|&count| count as f64).sum()
}

/// Of the share of the requests that a node is seen to get.
fn standard_error(share: f64, requests: f64) -> f64 {
    libm::sqrt((share * (1.0 - share)).max(0.0) / requests.max(1.0))
}

/// Each serving node's amount over its fair share.
fn ratios(amounts: &[f64], fair_shares: &[f64]) -> impl Iterator<Item = f64> {
    amounts
        .iter()
        .zip(fair_shares)
        .filter(|&(_, &fair_share)| fair_share > 0.0)
        .map(|(amount, fair_share)| amount / fair_share)
}

/// The load over its fair share that every node can be brought to, but for those whose heavy units already exceed it.
fn level(heavy_loads: &[f64], fair_shares: &[f64]) -> f64 {
    let mut bounds = 0.0..1.0;
    for _ in 0..40 {
        let level = f64::midpoint(bounds.start, bounds.end);
        let held: f64 =
            heavy_loads.iter().zip(fair_shares).map(|(&heavy, fair_share)| heavy.max(level * fair_share)).sum();
        bounds = if held < 1.0 { level..bounds.end } else { bounds.start..level };
    }
    bounds.end
}

/// To two figures.
fn round_up(number: f64) -> u64 {
    let step = libm::pow(10.0, (libm::floor(libm::log10(number)) - 1.0).max(0.0));
    (libm::ceil(number / step) * step) as u64
}
