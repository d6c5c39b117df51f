//! Which scheme and options explain where keys were seen.

mod infer;
mod result;

use alloc::{format, string::String, vec, vec::Vec};

use hashbrown::{HashMap, HashSet};
pub use result::{Identification, Match, Verdict};

use shardroute_core::{
    ErrorKind, Node, Result, Router, Topology, address,
    document::limits,
    rebalance,
    scheme::{self, Protocol},
    text::{self, quote},
};

/// More observations than this add time and no certainty.
const MAX_KEYS: usize = 20_000;
/// A few keys in the wrong place are usual: they were written before the last change, or while a node was down.
const FITS: f64 = 0.95;
/// Among more addresses than this, two keys for each is the least that is worth building every ring for.
const FEW_ADDRS: usize = 100;
/// How many topologies are listed after those that tie for first.
const RUNNERS_UP: usize = 5;

/// Works out which scheme and options put keys where they were seen.
#[derive(Clone, Debug, Default)]
pub struct IdentifyRequest {
    /// A topology that gives the nodes' order, names and weights. Without one, the nodes are the addresses seen.
    pub hint: Option<Topology>,
}

impl IdentifyRequest {
    /// A request whose hint is only a list of nodes.
    pub fn with_nodes(nodes: Vec<Node>) -> Self {
        // Every scheme is tried on the hint's nodes, so any will do here.
        Self { hint: Some(Topology::new("modulo", nodes)) }
    }

    /// Ranks the schemes by how many of the observations they explain.
    pub fn run(&self, observed: &Identifier) -> Result<Identification> {
        observed.identify(self.hint.as_ref())
    }
}

/// Collects where keys were seen, and then tries every scheme with its usual options.
///
/// ```
/// use shardroute::{Identifier, Router};
///
/// let secret = Router::from_json(r#"{"scheme": "dalli", "nodes": ["a:11211", "b:11211", "c:11211"]}"#)?;
/// let mut identifier = Identifier::default();
/// for key in (0..200).map(|n| format!("user:{n}")) {
///     identifier.observe(key.as_bytes(), &secret.route(&key).unwrap().addr)?;
/// }
/// assert_eq!(identifier.identify(None)?.matches[0].name, "dalli");
/// # Ok::<(), shardroute::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Identifier {
    addrs: HashMap<String, usize>,
    keys: Vec<Vec<u8>>,
    /// For each key, the number that `addrs` gives its address.
    seen_at: Vec<usize>,
    observed: u64,
    /// How many keys each address has: as many as were observed, unless we were told.
    counts: Vec<u64>,
    /// What the servers speak, and the database that the keys are in, if that is known.
    servers: Option<(Protocol, u32)>,
}

impl Identifier {
    /// Notes that a key was found at an address. Past 20,000, an even sample is kept.
    pub fn observe(&mut self, key: &[u8], addr: &str) -> Result<()> {
        let known = self.addrs.len();
        let addr_index = *self.addrs.entry_ref(addr).or_insert(known);
        limits::NODES.check(self.addrs.len())?;
        self.observed += 1;
        self.counts.resize(self.addrs.len(), 0);
        self.counts[addr_index] += 1;
        // Files are often one server's keys after another's, so the first 20,000 would not do.
        let at = (xxhash_rust::xxh64::xxh64(&self.observed.to_le_bytes(), 0) % self.observed) as usize;
        if self.keys.len() < MAX_KEYS {
            self.keys.push(key.into());
            self.seen_at.push(addr_index);
        } else if at < MAX_KEYS {
            self.keys[at] = key.into();
            self.seen_at[at] = addr_index;
        }
        Ok(())
    }

    /// Says how many keys an address has in all, once some of them have been observed. Weights are inferred from that.
    pub fn holds(&mut self, addr: &str, keys: u64) {
        self.addrs.get(addr).into_iter().for_each(|&index| self.counts[index] = keys);
    }

    /// Says what the servers speak, which rules some schemes out, and which database the keys are in.
    #[doc(hidden)]
    pub fn seen_on(&mut self, protocol: Protocol, database: u32) {
        self.servers = Some((protocol, database));
    }

    /// How well the topology that a cluster itself reports explains the observations.
    #[doc(hidden)]
    pub fn confirm(&self, router: &Router) -> Identification {
        let share = if self.keys.is_empty() { 1.0 } else { self.explained(router).0 };
        let observations = self.keys.len();
        let summary = format!(
            "These servers are a Redis Cluster, whose own slot table explains {} of {observations} observations.",
            text::percent(share)
        );
        Identification { verdict: Verdict::One, summary, observations, matches: vec![Match::new(router, share)] }
    }

    /// Ranks the schemes. A hint gives the nodes' order, names and weights; without one they are the addresses seen.
    pub fn identify(&self, hint: Option<&Topology>) -> Result<Identification> {
        if self.keys.is_empty() {
            return Err(
                ErrorKind::InvalidWorkload.error("got no observations, expected a key and its address on each line")
            );
        }
        let addrs = self.addrs.len();
        let observed = self.observed;
        if hint.is_none() && addrs > FEW_ADDRS && observed < 2 * addrs as u64 {
            return Err(ErrorKind::InvalidWorkload.error(format!(
                "got {addrs} different addresses in {observed} observations, expected several keys at each; \
                 does the key come first, and then its address?"
            )));
        }
        let nodes = self.nodes(hint)?;
        let guesses = hint.cloned().into_iter().chain(scheme::likely_topologies(&nodes, &self.keys));
        let routers = guesses.filter_map(|guess| self.build(guess));
        let mut tried = HashSet::new();
        let mut matches = self.matches(routers.chain(self.slot_tables(&nodes)), &mut tried);
        let plain = matches.iter().map(|each| each.share).fold(0.0, f64::max);
        let inferred = (plain < 1.0).then(|| self.infer(&nodes, plain)).flatten();
        if let Some(inferred) = &inferred {
            let guesses = scheme::likely_topologies(&inferred.weigh(&nodes), &self.keys).into_iter();
            let guesses = guesses.map(|guess| match &inferred.prefix {
                Some(prefix) => guess.with(infer::PREFIX_OPTION, prefix.as_str()),
                None => guess,
            });
            matches.extend(self.matches(guesses.filter_map(|guess| self.build(guess)), &mut tried));
        }
        // The sort is stable, and the guesses come with the commoner first.
        matches.sort_by(|a, b| b.share.total_cmp(&a.share));
        let best = matches.first().map_or(0.0, |best| best.share);
        let tied = matches.iter().take_while(|other| other.share == best).count();
        // If one node has nearly all keys, any scheme that happens to favour it explains most of them.
        let fits = best >= FITS && 1.0 - best <= (1.0 - self.fullest_share()) / 2.0;
        let verdict = if !fits {
            Verdict::Nothing
        } else if tied > 1 {
            Verdict::Several
        } else {
            Verdict::One
        };
        let summary = result::summarise(verdict, &matches[..tied], self.keys.len(), inferred.as_ref());
        matches.truncate(if fits { tied } else { 0 } + RUNNERS_UP);
        Ok(Identification { verdict, summary, observations: self.keys.len(), matches })
    }

    /// The share of the observations that sending every key to one node would explain.
    fn fullest_share(&self) -> f64 {
        let mut held = vec![0usize; self.addrs.len()];
        self.seen_at.iter().for_each(|&seen| held[seen] += 1);
        held.into_iter().max().unwrap_or(0) as f64 / self.keys.len() as f64
    }

    /// `None` if the scheme refuses the topology, or is for other servers.
    fn build(&self, topology: Topology) -> Option<Router> {
        let router = Router::new(topology.clone()).ok()?;
        let Some((protocol, database)) = self.servers else { return Some(router) };
        let has_option = router.topology().options.iter().any(|(name, _)| name == "redis");
        match router.protocol() {
            Some(known) => (known == protocol).then_some(router),
            // A proxy for either kind has to be told which it is.
            None if has_option => {
                let database = Some(database).filter(|&database| database != 0);
                Router::new(topology.with("redis", protocol == Protocol::Redis).with("redis_db", database)).ok()
            }
            None => Some(router),
        }
    }

    /// `tried` has the scheme and fingerprint of each router so far.
    fn matches(&self, routers: impl Iterator<Item = Router>, tried: &mut HashSet<(String, String)>) -> Vec<Match> {
        let mut matches = Vec::new();
        // Within a scheme, options that change no owner are not worth telling apart.
        for router in routers.filter(|router| tried.insert((router.topology().scheme.clone(), router.fingerprint()))) {
            let (share, reordered) = self.explained(&router);
            let reordered = reordered.map(|other| Match::new(&other, self.explained(&other).0));
            matches.extend(reordered.filter(|other| other.share >= FITS));
            matches.push(Match::new(&router, share));
        }
        matches
    }

    fn nodes(&self, hint: Option<&Topology>) -> Result<Vec<Node>> {
        let mut seen: Vec<_> = self.addrs.keys().collect();
        seen.sort_by(|a, b| address::natural_order(a, b));
        let Some(hint) = hint else { return Ok(seen.into_iter().map(Node::new).collect()) };
        let nodes: Vec<_> = hint.nodes.iter().filter(|node| node.is_configured()).collect();
        let listed: HashSet<_> = nodes.iter().map(|node| &node.addr).collect();
        if let Some(stranger) = seen.iter().find(|addr| !listed.contains(*addr)) {
            let expected = text::list(nodes.iter().map(|node| quote(&node.addr)), "or");
            let message = format!("keys were seen at {}, which is not a node; expected {expected}", quote(stranger));
            return Err(ErrorKind::UnknownNode.error(message));
        }
        Ok(nodes
            .into_iter()
            .map(|node| Node { name: node.name.clone(), weight: node.weight.clone(), ..Node::new(&node.addr) })
            .collect())
    }

    /// The share that a router explains; and if its nodes only seem to be out of order, the router with them in order.
    fn explained(&self, router: &Router) -> (f64, Option<Router>) {
        let addr_index: Vec<_> = router.nodes().iter().map(|node| self.addrs.get(&node.addr).copied()).collect();
        let mut pairs: HashMap<(usize, usize), usize> = HashMap::new();
        for (owner, &seen) in router.route_indexes(&self.keys).into_iter().zip(&self.seen_at).filter(|pair| pair.0 >= 0)
        {
            *pairs.entry((owner as usize, seen)).or_default() += 1;
        }
        let share = |count: usize| count as f64 / self.keys.len() as f64;
        let explained = share(
            pairs.iter().filter(|((owner, seen), _)| addr_index[*owner] == Some(*seen)).map(|(_, count)| count).sum(),
        );

        let mut usual = vec![(0, 0); addr_index.len()];
        pairs.iter().for_each(|(&(owner, seen), &count)| usual[owner] = usual[owner].max((count, seen)));
        let is_permutation = usual.iter().map(|&(_, seen)| seen).collect::<HashSet<_>>().len() == usual.len();
        let convincing =
            self.keys.len() >= 8 * usual.len() && share(usual.iter().map(|&(count, _)| count).sum()) >= FITS;
        let reordered = (explained < FITS && is_permutation && convincing).then(|| {
            let node = |&(_, seen): &(usize, usize)| {
                Some(router.nodes()[addr_index.iter().position(|addr_index| *addr_index == Some(seen))?].clone())
            };
            Router::new(Topology { nodes: usual.iter().map(node).collect::<Option<_>>()?, ..router.topology().clone() })
                .ok()
        });
        (explained, reordered.flatten())
    }

    /// For each slot scheme, an even split, and the table that the observations themselves trace out.
    fn slot_tables(&self, nodes: &[Node]) -> Vec<Router> {
        let even = scheme::names_with_slots().map(|scheme| {
            let mut topology = Topology::new(scheme, nodes.to_vec());
            rebalance::split_slots(&mut topology).and_then(|()| Router::new(topology))
        });
        let traced =
            |even: Router| if self.explained(&even).0 == 1.0 { even } else { self.trace_slots(&even).unwrap_or(even) };
        even.flatten().map(traced).collect()
    }

    /// Any observations fit some table, so one counts only if it has few runs for the number of slots seen.
    fn trace_slots(&self, even: &Router) -> Option<Router> {
        let mut runs: Vec<_> = self
            .keys
            .iter()
            .zip(&self.seen_at)
            .map(|(key, &seen)| Some((even.slot(key)?, seen)))
            .collect::<Option<_>>()?;
        runs.sort_unstable();
        runs.dedup_by_key(|run| run.0);
        let slots_seen = runs.len();
        // Where one node has nearly all keys, even a random order has few runs.
        let mut held = vec![0; self.addrs.len()];
        runs.iter().for_each(|&(_, seen)| held[seen] += 1);
        let by_chance = slots_seen - held.iter().map(|count| count * count).sum::<usize>() / slots_seen;
        runs.dedup_by_key(|run| run.1);
        if runs.len() * 8 > slots_seen || (runs.len() - 1) * 3 > by_chance {
            return None;
        }
        runs[0].0 = 0;
        let mut slots = vec![Vec::new(); self.addrs.len()];
        let ends = runs[1..].iter().map(|run| run.0).chain([even.slot_count()? as u16]);
        runs.iter().zip(ends).for_each(|(&(first, seen), end)| slots[seen].push([first, end - 1]));
        let mut topology = even.topology().clone();
        topology
            .nodes
            .iter_mut()
            .for_each(|node| node.slots = self.addrs.get(&node.addr).map(|&seen| slots[seen].clone()));
        Router::new(topology).ok()
    }
}
