//! Which servers in two topologies of one cluster are the same: by node ID, and then by any address that they announce.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use crate::{
    Router, Topology,
    address::is_node_id,
    router::significant_bytes,
    text::{list, quote},
};

/// Comes before the old server's ID in the name of a server that an edit puts in its place.
const REPLACES: &str = "replaces:";

/// A node ID belongs to one server, so a replacement cannot keep it.
pub(crate) fn mark_replacements(before: &Router, edited: &mut Topology) {
    for (old, new) in before.nodes().iter().zip(&mut edited.nodes) {
        if before.is_cluster() && old.addr != new.addr {
            new.name = new.name.take().map(|name| if is_node_id(&name) { format!("{REPLACES}{name}") } else { name });
        }
    }
}

/// The name that a node shares with the server that it replaces.
pub(crate) fn lineage(name: &str) -> &str {
    name.strip_prefix(REPLACES).filter(|id| is_node_id(id)).unwrap_or(name)
}

/// The later of two topologies, with each server spelt as the earlier spells it.
#[derive(Clone, Debug)]
pub struct Respelled {
    /// The later topology.
    pub router: Router,
    /// Addresses that pass to a new server while their old server lives on at another.
    pub reused: Vec<String>,
    /// Names the pairs of addresses that only a node ID ties together.
    pub note: Option<String>,
}

impl Respelled {
    /// Changes nothing unless both are a Redis Cluster.
    pub fn new(before: &Router, after: &Router) -> Self {
        let mut respelled = Self { router: after.clone(), reused: Vec::new(), note: None };
        if !before.is_cluster() || !after.is_cluster() {
            return respelled;
        }
        let old = servers(before);
        let new = servers(after);
        let mut pairs = pair_up(&old, &new);
        pair_up_replicas([before, after], &mut pairs);
        let taken: BTreeSet<_> = pairs.values().copied().collect();
        let reused = new.keys().filter(|addr| !pairs.contains_key(*addr) && taken.contains(*addr));
        respelled.reused = reused.map(|&addr| addr.into()).collect();
        respelled.router = after.with_addresses(|addr| match pairs.get(addr) {
            Some(&known) => Some(known.into()),
            None => taken.contains(addr).then(|| format!("{addr} (another node)")),
        });

        let unannounced = pairs.iter().filter(|&(to, from)| {
            let old = &old[from];
            let new = &new[to];
            old.id.is_some() && old.id == new.id && !old.announces(to) && !new.announces(from)
        });
        let unannounced: Vec<_> = unannounced.map(|(to, from)| format!("{} is {}", quote(to), quote(from))).collect();
        if !unannounced.is_empty() {
            respelled.note = Some(format!(
                "The node IDs say that {}. A node that is readdressed under the same ID is taken to keep its data. \
                 To put a new server in a node's place, use `replace`, or remove the ID.",
                list(unannounced, "and")
            ));
        }
        respelled
    }
}

#[derive(Default)]
struct Server<'a> {
    id: Option<&'a str>,
    /// Its addresses, each reduced to what counts in it.
    spellings: BTreeSet<Vec<u8>>,
}

impl Server<'_> {
    fn announces(&self, addr: &str) -> bool {
        self.spellings.contains(&Vec::from_iter(significant_bytes(addr)))
    }
}

type Servers<'a> = BTreeMap<&'a str, Server<'a>>;

/// Masters and replicas, by address.
fn servers(router: &Router) -> Servers<'_> {
    let mut servers = Servers::new();
    for node in router.nodes().iter().filter(|node| node.is_configured()) {
        for addr in node.replicas.iter().chain([&node.addr]) {
            servers.entry(addr).or_default().spellings.insert(significant_bytes(addr).collect());
        }
        servers.entry(&node.addr).or_default().id = node.name.as_deref().filter(|name| is_node_id(name));
    }
    for alias in router.aliases().iter() {
        let Some(server) = servers.get_mut(alias.addr.as_str()) else { continue };
        if is_node_id(&alias.spelling) {
            server.id.get_or_insert(&alias.spelling);
        } else {
            server.spellings.insert(significant_bytes(&alias.spelling).collect());
        }
    }
    servers
}

/// A saved topology has no IDs for replicas. Where a master is spelt in a new way, its replicas will be too, so as many
/// unknown ones as have gone are taken for the same servers.
fn pair_up_replicas<'a>([before, after]: [&'a Router; 2], pairs: &mut BTreeMap<&'a str, &'a str>) {
    let masters: BTreeMap<_, _> = before.nodes().iter().map(|node| (node.addr.as_str(), node)).collect();
    let taken: BTreeSet<_> = pairs.values().copied().collect();
    for new in after.nodes().iter().filter(|_| before.aliases().is_empty() || after.aliases().is_empty()) {
        let old_addr = pairs.get(new.addr.as_str()).filter(|&&addr| addr != new.addr);
        let Some(old) = old_addr.and_then(|addr| masters.get(addr)) else { continue };
        let gone: Vec<_> = old.replicas.iter().map(String::as_str).filter(|addr| !taken.contains(addr)).collect();
        let unknown: Vec<_> =
            new.replicas.iter().map(String::as_str).filter(|addr| !pairs.contains_key(addr)).collect();
        if gone.len() == unknown.len() {
            pairs.extend(unknown.into_iter().zip(gone));
        }
    }
}

/// For each server of `new` that is also in `old`, its address there.
fn pair_up<'a>(old: &Servers<'a>, new: &Servers<'a>) -> BTreeMap<&'a str, &'a str> {
    type Clues = fn(&str, &Server<'_>) -> Vec<Vec<u8>>;
    let surest_first: [Clues; 3] = [
        |_, server| server.id.iter().map(|&id| id.into()).collect(),
        |addr, _| [addr.into()].into(),
        |_, server| server.spellings.iter().cloned().collect(),
    ];
    let mut pairs = BTreeMap::new();
    let mut taken = BTreeSet::new();
    for clues in surest_first {
        // A clue that several servers share, such as a load balancer's name, tells nothing.
        let sole_holders = |servers: &Servers<'a>| {
            let mut holders = BTreeMap::new();
            for (&addr, server) in servers {
                for clue in clues(addr, server) {
                    holders.entry(clue).and_modify(|only| *only = None).or_insert(Some(addr));
                }
            }
            holders
        };
        let old_holders = sole_holders(old);
        for (clue, to) in sole_holders(new) {
            if let (Some(&Some(from)), Some(to)) = (old_holders.get(&clue), to)
                && !pairs.contains_key(to)
                && taken.insert(from)
            {
                pairs.insert(to, from);
            }
        }
    }
    pairs
}
