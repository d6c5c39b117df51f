//! Which scheme and options explain where keys were seen.

mod result;

use alloc::{format, string::String, vec, vec::Vec};

use hashbrown::{HashMap, HashSet};
pub use result::{Identification, Match, Verdict};

use shardroute_core::{
    ErrorKind, Node, Result, Router, Topology, address,
    document::limits,
    rebalance, scheme,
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
}

impl Identifier {
    /// Notes that a key was found at an address. Past 20,000, an even sample is kept.
    pub fn observe(&mut self, key: &[u8], addr: &str) -> Result<()> {
        let known = self.addrs.len();
        let addr_index = *self.addrs.entry_ref(addr).or_insert(known);
        limits::NODES.check(self.addrs.len())?;
        self.observed += 1;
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
        let mut tried = HashSet::new();
        let mut matches = Vec::new();
        for router in guesses.filter_map(|guess| Router::new(guess).ok()).chain(self.slot_tables(&nodes)) {
            // Within a scheme, options that change no owner are not worth telling apart.
            if tried.insert((router.topology().scheme.clone(), router.fingerprint())) {
                let (share, reordered) = self.explained(&router);
                matches.extend(
                    reordered.map(|other| Match::new(&other, self.explained(&other).0)).filter(|m| m.share >= FITS),
                );
                matches.push(Match::new(&router, share));
            }
        }
        // The sort is stable, and the guesses come with the commoner first.
        matches.sort_by(|a, b| b.share.total_cmp(&a.share));
        let best = matches.first().map_or(0.0, |best| best.share);
        let tied = matches.iter().take_while(|other| other.share == best).count();
        let verdict = if best < FITS {
            Verdict::Nothing
        } else if tied > 1 {
            Verdict::Several
        } else {
            Verdict::One
        };
        let summary = result::summarise(verdict, &matches[..tied], self.keys.len());
        matches.truncate(if best < FITS { 0 } else { tied } + RUNNERS_UP);
        Ok(Identification { verdict, summary, observations: self.keys.len(), matches })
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
        runs.dedup_by_key(|run| run.1);
        if runs.len() * 8 > slots_seen {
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
