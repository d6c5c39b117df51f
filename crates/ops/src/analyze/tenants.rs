//! Who is using the space and the traffic: the lists of prefixes, and the one thing behind a skew.

use alloc::{string::String, vec, vec::Vec};

use shardroute_core::workload::{Measure, Measures, Ttl, ValueType};

use super::{
    Culprit, Finding, PrefixLoad, Skew, TtlLoad, TypeLoad, advice::TOLERABLE, heavy::Heavy, prefixes::Group,
    report::Report,
};

/// How many of the heaviest tags, namespaces and patterns are tried as the cause of a skew.
const SUSPECTS: usize = 20;
/// A namespace with less of the load than this is not pointed out.
const LARGE: f64 = 0.25;
/// What has more of the load than this is the workload itself, and explains nothing.
const NEARLY_ALL: f64 = 0.99;

struct Suspect {
    kind: Culprit,
    name: Vec<u8>,
    by_bin: Vec<u64>,
}

impl Report<'_> {
    /// What the prefixes are ranked by.
    pub(super) fn prefix_measure(&self) -> Measure {
        let requests = self.measures.requests && self.analyzer.state.prefixes.has_requests();
        Measures { requests, ..self.measures }.most_informative()
    }

    pub(super) fn prefix_loads(&self, groups: &[Group], top: usize, ranks: bool) -> Vec<PrefixLoad> {
        let state = &self.analyzer.state;
        let measure = self.prefix_measure();
        let order = self.listed_bins();
        let knows_ttls = state.by_ttl.iter().any(|&[keys, _]| keys > 0);
        let load = |group: &Group| {
            let [keys, bytes, requests, ..] = group.total.0;
            let by_bin = group.by_bin(measure as usize, state.by_bin.len());
            PrefixLoad {
                prefix: String::from_utf8_lossy(&group.name).into(),
                keys: self.counts_keys_by_rows().then_some(keys),
                bytes,
                requests: if self.measures.requests { requests } else { 0 },
                share: self.share(measure, group.total.0[measure as usize]),
                bytes_without_ttl: knows_ttls.then_some(group.total.lasting_bytes()),
                by_node: order.iter().map(|&bin| by_bin[bin]).collect(),
                ratio_without: self.ratio_without(measure, &by_bin).filter(|_| ranks),
            }
        };
        groups.iter().take(top).map(load).collect()
    }

    pub(super) fn types(&self) -> Vec<TypeLoad> {
        let types = ValueType::ALL.into_iter().zip(self.analyzer.state.by_type).filter(|(_, [keys, _])| *keys > 0);
        let mut types: Vec<_> = types.map(|(r#type, [keys, bytes])| TypeLoad { r#type, keys, bytes }).collect();
        types.sort_by_key(|each| core::cmp::Reverse(each.bytes));
        types
    }

    pub(super) fn ttls(&self) -> Vec<TtlLoad> {
        let ttls = Ttl::ALL.into_iter().zip(self.analyzer.state.by_ttl).filter(|(_, [keys, _])| *keys > 0);
        ttls.map(|(ttl, [keys, bytes])| TtlLoad { ttl, keys, bytes }).collect()
    }

    /// For requests and for bytes, or else for keys: what causes the skew, and who has most.
    pub(super) fn findings(&self, skews: &[Skew]) -> Vec<Finding> {
        let main = self.measures.most_informative();
        let both = (main == Measure::Requests && self.measures.bytes).then_some(Measure::Bytes);
        let mut findings = Vec::new();
        for measure in [main].into_iter().chain(both) {
            let namespaces = self.analyzer.state.prefixes.namespaces(measure as usize);
            let skew = skews.iter().find(|skew| skew.measure == measure && skew.ratio >= TOLERABLE);
            let cause = skew.and_then(|skew| self.cause(skew, &namespaces));
            let largest = self.largest(measure, &namespaces);
            let is_news = |largest: &Finding| cause.as_ref().is_none_or(|cause| cause.share < 0.8 * largest.share);
            let largest = largest.filter(is_news);
            findings.extend(cause.into_iter().chain(largest));
        }
        findings
    }

    /// The busiest node's load over its fair share, were these amounts gone. `None` if next to nothing would be left.
    fn ratio_without(&self, measure: Measure, by_bin: &[u64]) -> Option<f64> {
        let loads = self.loads[measure as usize].iter().zip(by_bin);
        let left: Vec<_> = loads.map(|(load, gone)| load.saturating_sub(*gone)).collect();
        let (_, ratio) = self.busiest(&left)?;
        (self.share(measure, by_bin.iter().sum()) < NEARLY_ALL).then_some(ratio)
    }

    /// The narrowest of the suspects that come close to explaining most, if it explains at least half of the excess.
    fn cause(&self, skew: &Skew, namespaces: &[Group]) -> Option<Finding> {
        let measure = skew.measure;
        let explained = |suspect: Suspect| {
            let ratio = self.ratio_without(measure, &suspect.by_bin)?;
            let finding = Finding {
                measure,
                kind: suspect.kind,
                name: String::from_utf8_lossy(&suspect.name).into(),
                share: self.share(measure, suspect.by_bin.iter().sum()),
                overloads: Some(skew.busiest.clone()),
                ratio_without: Some(ratio),
            };
            Some(((skew.ratio - ratio) / (skew.ratio - 1.0), finding))
        };
        // Among a handful of keys, any one of them tips the balance.
        let stands_out = |(_, finding): &(f64, Finding)| finding.share * self.rows as f64 > 2.5;
        let suspects = self.suspects(measure, namespaces).into_iter();
        let findings: Vec<_> = suspects.filter_map(explained).filter(stands_out).collect();
        let most = findings.iter().map(|(part, _)| *part).fold(0.0, f64::max);
        findings.into_iter().find(|(part, _)| *part >= (0.85 * most).max(0.5)).map(|(_, finding)| finding)
    }

    /// The narrowest kinds come first.
    fn suspects(&self, measure: Measure, namespaces: &[Group]) -> Vec<Suspect> {
        let state = &self.analyzer.state;
        let bins = state.by_bin.len();
        let (keys, tags) = match measure {
            Measure::Keys => (None, &state.crowded_tags),
            Measure::Bytes => (Some(&state.big_keys), &state.big_tags),
            Measure::Requests => (Some(&state.hot_keys), self.hot_tags()),
        };
        let mut suspects = Vec::new();
        for (kind, heavy) in keys.map(|keys| (Culprit::Key, keys)).into_iter().chain([(Culprit::Tag, tags)]) {
            for counter in heavy.top(SUSPECTS) {
                let mut by_bin = vec![0; bins];
                by_bin[counter.bin as usize] = counter.seen;
                suspects.push(Suspect { kind, name: heavy.name(counter).into(), by_bin });
            }
        }
        let patterns = state.prefixes.patterns(measure as usize);
        for group in patterns.iter().take(SUSPECTS).chain(namespaces.iter().take(SUSPECTS)) {
            let by_bin = group.by_bin(measure as usize, bins);
            suspects.extend(is_named(&group.name).then(|| Suspect {
                kind: Culprit::Prefix,
                name: group.name.clone(),
                by_bin,
            }));
        }
        suspects
    }

    /// A tenant that is known by an ID, or else a namespace, that holds a large part of the load.
    fn largest(&self, measure: Measure, namespaces: &[Group]) -> Option<Finding> {
        let state = &self.analyzer.state;
        let is_traffic = measure == Measure::Requests && !self.is_list();
        let heads: &Heavy = if is_traffic { &state.hot_heads } else { &state.big_heads };
        let head = heads.top(1).into_iter().map(|head| ([heads.name(head), b"*"].concat(), head.seen));
        let namespace = namespaces.iter().take(1).filter(|group| is_named(&group.name));
        let namespace = namespace.map(|group| (group.name.clone(), group.total.0[measure as usize]));
        let mut shares = head.chain(namespace).map(|(name, amount)| (name, self.share(measure, amount)));
        let stands_out = |share: f64| (LARGE..NEARLY_ALL).contains(&share) && share * self.rows as f64 > 2.5;
        let (name, share) = shares.find(|&(_, share)| stands_out(share))?;
        let name = String::from_utf8_lossy(&name).into();
        Some(Finding { measure, kind: Culprit::Prefix, name, share, overloads: None, ratio_without: None })
    }
}

/// Whether a pattern has more to it than folded IDs.
fn is_named(pattern: &[u8]) -> bool {
    pattern.iter().any(|byte| !byte.is_ascii_punctuation())
}
