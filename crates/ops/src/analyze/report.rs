//! From the counts to the result.

use alloc::{format, string::String, vec, vec::Vec};
use core::cmp::Reverse;

use super::{
    Analysis, Analyzer, BigKey, HeavyTag, HotKey, LocalCache, NodeLoad, Skew, SlotLoad, Sums, TopErrors, UnownedLoad,
    advice, check_top,
    heavy::{Counter, Heavy},
};
use shardroute_core::{
    ErrorKind, Result,
    text::{percent, text_or_hex},
    workload::{Measure, Measures},
};

const SIGNIFICANCE: f64 = 0.01;

impl Analyzer {
    /// The result, with lists of up to `top` entries. It is an error if there were no rows.
    pub fn finish(&self, top: usize) -> Result<Analysis> {
        check_top(top)?;
        let mut analysis = Report::new(self)?.analysis(top);
        analysis.advice = advice::give(&self.router, &analysis);
        Ok(analysis)
    }
}

pub(super) struct Report<'a> {
    pub analyzer: &'a Analyzer,
    /// The figures that the rows came with, and those of the result.
    given: Measures,
    pub measures: Measures,
    pub rows: u64,
    /// Whether some key has more than one row, among the rows that keys are counted from.
    repeats: bool,
    /// For keys, bytes and requests, the load in each bin.
    pub loads: [Vec<u64>; 3],
    /// The fair share of each bin that has an address.
    fair_shares: Vec<f64>,
}

impl<'a> Report<'a> {
    fn new(analyzer: &'a Analyzer) -> Result<Self> {
        let Analyzer { router, bins, state } = analyzer;
        let [rows, mut keys, bytes, mut requests]: [Vec<u64>; 4] =
            core::array::from_fn(|at| state.by_bin.iter().map(|sums| sums.0[at]).collect());
        let Some(given) = state.mix.measures().filter(|_| state.rows > 0) else {
            return Err(ErrorKind::InvalidArgument.error("got no keys, expected at least one"));
        };
        let mut repeats = false;
        // Beside a log, which names the stored keys again, each row of sizes is taken for another key.
        if rows.iter().any(|&rows| rows > 0) && !(given.keys && state.mix.has_log) {
            let heavy = if state.hot_keys.counters().is_empty() { &state.big_keys } else { &state.hot_keys };
            let distinct = state.distinct.count(&rows, heavy.counters());
            repeats = distinct != rows || heavy.counters().iter().any(|counter| counter.rows > 1);
            for (bin, keys) in keys.iter_mut().enumerate() {
                *keys = if given.keys { keys.saturating_sub(rows[bin] - distinct[bin]) } else { distinct[bin] };
            }
        }
        let measures =
            Measures { keys: true, requests: given.requests || (given == Measures::KEYS && repeats), ..given };
        if !measures.requests {
            requests.fill(0);
        }
        let mut fair_shares = vec![0.0; state.addrs.len()];
        for (fair_share, &bin) in router.fair_shares().into_iter().zip(bins).filter(|&(fair_share, _)| fair_share > 0.0)
        {
            fair_shares[bin as usize] += fair_share;
        }
        Ok(Self { analyzer, given, measures, rows: state.rows, repeats, loads: [keys, bytes, requests], fair_shares })
    }

    fn analysis(&self, top: usize) -> Analysis {
        let state = &self.analyzer.state;
        let [keys, bytes, requests] = self.in_bin(self.fair_shares.len());
        // With one row for each key, no key had any weight before its counter was made.
        let keys_are_exact = !self.repeats && self.keys_margin() == 0.0;
        let key_error = |error| if keys_are_exact { 0 } else { error };
        let hot_error = |error| if state.mix.has_log && self.given.keys { error } else { key_error(error) };
        let hot_key = |counter: &Counter| {
            let ((key, key_hex), truncated, addr) = self.identify(&state.hot_keys, counter);
            let share = self.share(Measure::Requests, counter.seen);
            let error = hot_error(counter.error);
            HotKey { key, key_hex, truncated, addr, requests: counter.seen, share, error }
        };
        let big_key = |counter: &Counter| {
            let ((key, key_hex), truncated, addr) = self.identify(&state.big_keys, counter);
            let share = self.share(Measure::Bytes, counter.seen);
            let error = key_error(counter.error);
            BigKey { key, key_hex, truncated, addr, bytes: counter.seen, share, error }
        };
        let heat = if self.measures.requests { Measure::Requests } else { Measure::Keys };
        let bin_of = |node: usize| self.analyzer.bins[node] as usize;
        let uncovered = state.coverage.uncovered(&self.analyzer.router, bin_of, &Measure::ALL);
        let ranks = uncovered.is_empty();
        let skew: Vec<_> = Measure::ALL.into_iter().filter(|_| ranks).filter_map(|by| self.skew(by)).collect();
        let main = self.prefix_measure() as usize;
        Analysis {
            measures: self.measures,
            rows: self.rows,
            keys: self.total(Measure::Keys),
            keys_margin: self.keys_margin(),
            bytes: self.total(Measure::Bytes),
            requests: self.total(Measure::Requests),
            nodes: self.nodes(),
            unowned: UnownedLoad { keys, bytes, requests },
            uncovered,
            findings: self.findings(&skew),
            skew,
            prefixes: self.prefix_loads(&state.prefixes.patterns(main), top, ranks),
            namespaces: self.prefix_loads(&state.prefixes.namespaces(main), top, ranks),
            types: self.types(),
            ttls: self.ttls(),
            hot_keys: self.hottest(top).into_iter().map(hot_key).collect(),
            big_keys: state.big_keys.top(top).into_iter().map(big_key).collect(),
            hot_tags: self.tags(self.hot_tags(), heat, top),
            big_tags: self.tags(&state.big_tags, Measure::Bytes, top),
            hot_slots: self.slots(top),
            top_errors: TopErrors {
                hot_keys: if self.measures.requests { hot_error(state.hot_keys.floor) } else { 0 },
                big_keys: key_error(state.big_keys.floor),
                hot_tags: self.hot_tags().floor,
                big_tags: state.big_tags.floor,
                prefixes: state.prefixes.errors[main],
            },
            local_cache: if ranks { self.local_cache() } else { Vec::new() },
            advice: Vec::new(),
            notes: state.notes.iter().cloned().chain(self.notes()).collect(),
        }
    }

    pub fn is_list(&self) -> bool {
        self.given == Measures::KEYS
    }

    /// Whether adding up some rows' keys counts each key once.
    pub fn counts_keys_by_rows(&self) -> bool {
        self.given.keys && !self.repeats
    }

    fn keys_margin(&self) -> f64 {
        let state = &self.analyzer.state;
        if self.given.keys && state.mix.has_log { 0.0 } else { state.distinct.margin() }
    }

    pub fn hot_tags(&self) -> &'a Heavy {
        let state = &self.analyzer.state;
        if self.given.requests { &state.hot_tags } else { &state.crowded_tags }
    }

    fn in_bin(&self, bin: usize) -> [u64; 3] {
        self.loads.each_ref().map(|loads| loads[bin])
    }

    fn total(&self, measure: Measure) -> u64 {
        self.loads[measure as usize].iter().sum()
    }

    pub fn share(&self, measure: Measure, amount: u64) -> f64 {
        (amount as f64 / self.total(measure).max(1) as f64).min(1.0)
    }

    fn hottest(&self, count: usize) -> Vec<&Counter> {
        self.analyzer.state.hot_keys.top(if self.measures.requests { count } else { 0 })
    }

    /// A counter's name as text or hex, whether that is cut short, and its owner.
    fn identify(&self, heavy: &Heavy, counter: &Counter) -> ((Option<String>, Option<String>), bool, Option<String>) {
        let addr = self.analyzer.state.addrs.get(counter.bin as usize).cloned();
        (text_or_hex(heavy.name(counter)), counter.is_cut(), addr)
    }

    /// The bins that have an address, in the topology's order.
    pub fn listed_bins(&self) -> Vec<usize> {
        let mut is_unlisted = vec![true; self.fair_shares.len()];
        let bins = self.analyzer.bins.iter().map(|&bin| bin as usize);
        bins.filter(|&bin| is_unlisted.get_mut(bin).is_some_and(core::mem::take)).collect()
    }

    fn nodes(&self) -> Vec<NodeLoad> {
        let node = |bin: usize| {
            let [keys, bytes, requests] = self.in_bin(bin);
            NodeLoad { addr: self.analyzer.state.addrs[bin].clone(), keys, bytes, requests, due: self.fair_shares[bin] }
        };
        self.listed_bins().into_iter().map(node).collect()
    }

    /// The bin with the most load for its fair share, and that load over its fair share.
    pub fn busiest(&self, loads: &[u64]) -> Option<(usize, f64)> {
        let owned = loads[..self.fair_shares.len()].iter().sum::<u64>() as f64;
        let bins = self.fair_shares.iter().enumerate().filter(|&(_, &fair_share)| fair_share > 0.0 && owned > 0.0);
        bins.map(|(bin, fair_share)| (bin, loads[bin] as f64 / (owned * fair_share))).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn skew(&self, measure: Measure) -> Option<Skew> {
        let state = &self.analyzer.state;
        let loads = &self.loads[measure as usize];
        let (bin, ratio) = self.busiest(loads)?;
        let p_value = if measure == Measure::Keys && !self.counts_keys_by_rows() {
            // The sketch has counted rows. Only the sample has each key once.
            let (keys, lumps) = state.distinct.spread_over(loads.len());
            lumps.chance_of(&keys, &self.fair_shares)
        } else {
            state.lumps[measure as usize].chance_of(loads, &self.fair_shares)
        };
        Some(Skew { measure, busiest: state.addrs[bin].clone(), ratio, p_value, beyond_chance: p_value < SIGNIFICANCE })
    }

    fn tags(&self, heavy: &Heavy, measure: Measure, top: usize) -> Vec<HeavyTag> {
        let tag = |counter: &Counter| {
            let ((tag, tag_hex), truncated, addr) = self.identify(heavy, counter);
            let amount = counter.seen;
            let error = counter.error;
            HeavyTag { tag, tag_hex, truncated, addr, measure, amount, share: self.share(measure, amount), error }
        };
        heavy.top(top).into_iter().map(tag).collect()
    }

    fn slots(&self, top: usize) -> Vec<SlotLoad> {
        let measure = self.measures.most_informative();
        let load = |sums: &Sums| sums.0[1 + measure as usize];
        let mut slots: Vec<_> = (0..).zip(&self.analyzer.state.by_slot).filter(|(_, sums)| load(sums) > 0).collect();
        slots.sort_by_key(|(_, sums)| Reverse(load(sums)));
        let slot = |(slot, sums @ &Sums([_, keys, bytes, requests])): (u16, &Sums)| SlotLoad {
            slot,
            addr: self.analyzer.router.owner(slot).ok().flatten().map(|node| node.addr.clone()),
            keys: self.counts_keys_by_rows().then_some(keys),
            bytes,
            requests: if self.measures.requests { requests } else { 0 },
            share: self.share(measure, load(sums)),
        };
        slots.into_iter().take(top).map(slot).collect()
    }

    fn local_cache(&self) -> Vec<LocalCache> {
        let before = &self.loads[Measure::Requests as usize];
        let Some((busiest, _)) = self.busiest(before) else { return Vec::new() };
        let mut after = before.clone();
        let mut effects = Vec::new();
        for (keys, counter) in (1..).zip(self.hottest(100)) {
            after[counter.bin as usize] = after[counter.bin as usize].saturating_sub(counter.seen);
            if matches!(keys, 1 | 10 | 100) {
                let (next, ratio) = self.busiest(&after).unwrap_or((busiest, 1.0));
                let requests = before[busiest] - after[busiest];
                let share = requests as f64 / before[busiest].max(1) as f64;
                effects.push(LocalCache {
                    keys,
                    requests,
                    share,
                    busiest: self.analyzer.state.addrs[next].clone(),
                    ratio,
                });
            }
        }
        effects
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        let state = &self.analyzer.state;
        let repeated = match self.given {
            Measures::KEYS => "Some keys repeat, so each line counts as a request, and each key once.",
            Measures { keys: false, .. } => "Keys are those that the log names, each once; more may be stored.",
            _ => "Some keys have several rows. Their figures add up, and each key counts once.",
        };
        let margin = state.distinct.margin();
        let estimated = format!("The count of different keys is an estimate, within {} in all.", percent(margin));
        [self.repeats.then(|| repeated.into()), (self.repeats && margin > 0.0).then_some(estimated)]
            .into_iter()
            .flatten()
    }
}
