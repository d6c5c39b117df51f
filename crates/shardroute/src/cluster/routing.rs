//! The router that follows from a view.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use super::{Health, Member, View, member::UNKNOWN_HOST};
use crate::{ErrorKind, Node, Result, Router, Topology, address, text::quote};

impl View {
    /// A router over the masters, sorted by address. A failed master is listed for as long as it owns slots.
    ///
    /// `asked` is the host that gave this view, which stands in for an empty one.
    pub fn router(&self, asked: Option<&str>) -> Result<Router> {
        let addrs = Addresses::new(self, asked);
        let mut replicas: BTreeMap<_, Vec<_>> = BTreeMap::new();
        // `CLUSTER SLOTS` leaves out the replicas that are loading, too.
        for replica in self.members.iter().filter(|member| member.is_reachable() && member.health != Health::Loading) {
            replicas.entry(replica.master.as_ref()).or_default().push(addrs.of(replica));
        }
        let masters = self.members.iter().filter(|m| !m.slots.is_empty() || (m.is_master && m.is_reachable()));
        let (mut nodes, mut warnings) = (Vec::new(), Vec::new());
        for master in masters {
            let mut node = Node::new(addrs.of(master));
            node.name = (master.id != master.addr(None)).then(|| master.id.clone());
            node.replicas = replicas.remove(&Some(&master.id)).unwrap_or_default();
            node.replicas.sort();
            node.slots = Some(master.slots.clone());
            warnings.extend(warning(master, &node.addr, asked));
            nodes.push(node);
        }
        if nodes.is_empty() {
            let message = "the reply lists no master; has the cluster been created, and given its slots?";
            return Err(ErrorKind::InvalidTopology.error(message));
        }
        let is_empty = |node: &Node| node.slots.as_ref().is_none_or(Vec::is_empty);
        nodes.sort_by(|a, b| (&a.addr, is_empty(a)).cmp(&(&b.addr, is_empty(b))));
        // A server that came back with a new ID shares its address with its old self for a while.
        nodes.dedup_by(|next, kept| next.addr == kept.addr && is_empty(next));
        let addrs: Vec<_> = nodes.iter().map(|node| quote(&node.addr)).collect();
        let router = Router::new(Topology::new("redis-cluster", nodes)).map_err(|error| match error.node() {
            Some(index) => error.at(format!("node {}", addrs[index])),
            None => error,
        });
        Ok(router?.with_warnings(warnings))
    }
}

/// Gives each member its address, and tells apart those that have no host and share a port.
struct Addresses<'a> {
    asked: Option<&'a str>,
    uses: BTreeMap<(&'a str, u16), usize>,
}

impl<'a> Addresses<'a> {
    fn new(view: &'a View, asked: Option<&'a str>) -> Self {
        let mut uses = BTreeMap::new();
        let listed = view.members.iter().filter(|member| member.is_reachable() || !member.slots.is_empty());
        for member in listed.filter(|member| member.host.is_empty() || member.host == UNKNOWN_HOST) {
            *uses.entry((member.host.as_str(), member.port)).or_default() += 1;
        }
        Self { asked, uses }
    }

    fn of(&self, member: &Member) -> String {
        match self.uses.get(&(member.host.as_str(), member.port)) {
            Some(2..) => format!("{}:{}", member.ip.as_ref().unwrap_or(&member.id), member.port),
            _ => member.addr(self.asked),
        }
    }
}

fn warning(master: &Member, addr: &str, asked: Option<&str>) -> Option<String> {
    let problem = match address::host(addr) {
        _ if master.health == Health::Failed => "has failed and still owns slots",
        _ if master.port == 0 => "has lost its address and still owns slots",
        "" => "has no host; give the one that was asked as `host` (--host)",
        UNKNOWN_HOST => "cannot be reached: the cluster prefers hostnames, and this node announces none",
        _ if addr != master.addr(asked) => "stands in for a node that has no endpoint, and whose port others share",
        _ => return None,
    };
    Some(format!("{} {problem}", quote(addr)))
}
