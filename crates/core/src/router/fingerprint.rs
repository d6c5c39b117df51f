//! A short proof that two routers agree. Users store these, so the bytes that are hashed must never change.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;
use md5::{Digest, Md5};

use super::Router;
use crate::{
    lookup::{Hashed, Lookup},
    placement::{Level, NO_OWNER, Nested, Owner, Placement, RangeOrder, Ranges, Runs},
};

/// How many bytes of runs are gathered before they are hashed.
const BUFFER: usize = 8192;

impl Router {
    /// `1:` and 32 hex digits, equal for two routers that hash keys alike and give each position the same address.
    ///
    /// It covers nothing else: not replicas, spelt-out defaults, or a node order that placement ignores.
    pub fn fingerprint(&self) -> String {
        self.0.derived.fingerprint.get_or_init(|| self.hash_placement().into()).clone()
    }

    fn hash_placement(&self) -> String {
        if let Some(side) = self.lookup().as_ramp().and_then(|ramp| ramp.only_side()) {
            return side.router.fingerprint();
        }
        let mut writer = Writer { router: self.as_written(), digest: Md5::new() };
        match self.lookup() {
            Lookup::Hashed(hashed) => writer.hashed(hashed),
            Lookup::Rehashed(rehashed) => {
                writer.piece(if rehashed.printed { "rehashed; printed" } else { "rehashed" });
                rehashed.stored_prefix.iter().for_each(|prefix| writer.piece(&**prefix));
                for (hash, owner) in rehashed.nodes() {
                    writer.piece(hash.id().map(u32::to_le_bytes).as_flattened());
                    writer.owner(*owner);
                }
            }
            Lookup::Retried(retried) => {
                writer.piece("retried");
                writer.numbered(retried.buckets.runs());
            }
            Lookup::WeightedFurc(furc) => {
                writer.piece("weighted furc");
                writer.piece(&furc.salt);
                writer.numbered(furc.nodes.iter().map(|&(owner, limit)| (limit.into(), owner)));
            }
            Lookup::Prefixes(prefixes) => {
                writer.piece(format!("prefixes; case insensitive {}", prefixes.case_insensitive));
                let clusters: Vec<_> =
                    prefixes.clusters.iter().map(|(_, cluster)| cluster.router.fingerprint()).collect();
                for route in &prefixes.routes {
                    writer.piece(&route.prefix);
                    writer.piece(format!("removed {}; {}", route.remove_prefix, clusters[route.cluster]));
                }
            }
            Lookup::Ramp(ramp) => {
                // Only the ratio of the steps counts.
                writer.piece(format!("ramp {}", ramp.seed));
                writer.number(ramp.parts()[1].to_bits());
                ramp.sides.iter().for_each(|side| writer.piece(side.router.fingerprint()));
            }
            Lookup::Ranges(ranges) => writer.ranges(ranges),
            Lookup::Layers(layers) => {
                writer.piece(format!("layered; {} fields", layers.fields.len()));
                writer.piece(&layers.separator);
                writer.level(&layers.root, &mut HashMap::new());
            }
        }
        format!("1:{}", hex::encode(writer.digest.finalize()))
    }
}

struct Writer<'a> {
    router: &'a Router,
    digest: Md5,
}

impl<'a> Writer<'a> {
    /// With its length in front, so that no two lists of pieces run together alike.
    fn piece(&mut self, bytes: impl AsRef<[u8]>) {
        self.number(bytes.as_ref().len() as u64);
        self.digest.update(bytes);
    }

    fn number(&mut self, number: u64) {
        self.digest.update(number.to_le_bytes());
    }

    fn addr(&self, owner: Owner) -> &'a str {
        self.router.node(owner).map_or("", |node| &node.addr)
    }

    fn owner(&mut self, owner: Owner) {
        self.piece(self.addr(owner));
    }

    fn numbered(&mut self, owners: impl IntoIterator<Item = (u64, Owner)>) {
        for (number, owner) in owners {
            self.number(number);
            self.owner(owner);
        }
    }

    fn hashed(&mut self, hashed: &Hashed) {
        self.piece(hashed.locator.id());
        match &hashed.placement {
            Placement::Jump(owners) => {
                self.piece("jump");
                owners.iter().for_each(|&owner| self.owner(owner));
            }
            Placement::Furc(owners) => {
                self.piece("furc");
                owners.iter().for_each(|&owner| self.owner(owner));
            }
            Placement::Resumed(resumed) => {
                self.piece(format!("resumed {} {}", resumed.shift, resumed.retries));
                self.numbered(resumed.buckets.runs());
            }
            Placement::Xorshift(xorshift) => {
                let mut nodes: Vec<_> = xorshift.nodes().collect();
                nodes.sort_by_key(|&(seed, _)| seed);
                self.piece("xorshift");
                self.numbered(nodes);
            }
            Placement::Rendezvous(rendezvous) => {
                // Only the ratios of the weights count.
                let heaviest = rendezvous.nodes().map(|(_, weight, _)| weight).fold(0.0, f64::max);
                self.piece("rendezvous");
                for (seed, weight, owner) in rendezvous.nodes() {
                    self.numbered([(seed, owner)]);
                    self.number((weight / heaviest).to_bits());
                }
            }
            _ => hashed.runs().iter().for_each(|runs| self.runs(runs)),
        }
    }

    /// What [`numbered`](Self::numbered) would write for the last position of each stretch that has one address.
    ///
    /// A ring has millions of them. Each address's piece is therefore made once, in a table that fits the cache.
    fn runs(&mut self, runs: &Runs<'_>) {
        let mut pieces = Vec::new();
        let mut by_addr = HashMap::new();
        let mut spans = Vec::new();
        for owner in NO_OWNER..self.router.nodes().len() as Owner {
            let addr = self.addr(owner);
            spans.push(*by_addr.entry(addr).or_insert_with(|| {
                let start = pieces.len();
                pieces.extend((addr.len() as u64).to_le_bytes());
                pieces.extend(addr.as_bytes());
                (start, pieces.len())
            }));
        }
        let mut buffer = Vec::new();
        let mut runs = runs.iter().map(|(_, last, owner)| (last, spans[(owner - NO_OWNER) as usize])).peekable();
        while let Some((last, span)) = runs.next() {
            if runs.peek().is_none_or(|next| next.1 != span) {
                buffer.extend_from_slice(&last.to_le_bytes());
                buffer.extend_from_slice(&pieces[span.0..span.1]);
            }
            if buffer.len() >= BUFFER {
                self.digest.update(&buffer);
                buffer.clear();
            }
        }
        self.digest.update(buffer);
    }

    fn ranges(&mut self, ranges: &Ranges) {
        for table in &ranges.tables {
            // Each position at which the address changes.
            let mut changes: Vec<(&[u8], &str)> = Vec::new();
            for range in &table.ranges {
                changes.pop_if(|gap| gap.0 == range.start);
                changes.push((&range.start, self.addr(ranges.owner_of(Some(range)))));
                changes.extend(range.end.as_deref().map(|end| (end, "")));
            }
            changes.dedup_by_key(|change| change.1);
            self.piece(if table.by == RangeOrder::Number { "range by number" } else { "range by bytes" });
            self.piece(&table.prefix);
            self.number(changes.len() as u64);
            for (position, addr) in changes {
                self.piece(position);
                self.piece(addr);
            }
        }
    }

    /// `known` holds each nested pool's fingerprint, since many buckets may share a pool.
    fn level(&mut self, level: &Level, known: &mut HashMap<*const Lookup, String>) {
        match level {
            Level::Hash { field, hash, buckets } => {
                self.piece(format!("hash {field} {} {}", hash.id(), buckets.len()));
                buckets.iter().for_each(|level| self.level(level, known));
            }
            Level::Match { field, cases, otherwise } => {
                self.piece(format!("match {field} {}", cases.len()));
                for (value, level) in cases {
                    self.piece(value);
                    self.level(level, known);
                }
                self.level(otherwise, known);
            }
            Level::Node(owner) => self.piece(format!("node {}", self.addr(*owner))),
            Level::Pool(Nested { router: pool, .. }) => {
                let fingerprint = known.entry(pool.lookup()).or_insert_with(|| pool.fingerprint());
                self.piece(format!("pool {fingerprint}"));
            }
        }
    }
}
