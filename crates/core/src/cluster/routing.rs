//! The router that follows from a view.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{Health, Member, View, member::UNKNOWN_HOST};
use crate::{ErrorKind, Node, Result, Router, Topology, address, router::Alias, sort::sort_by, text::quote};

impl View {
    /// A router over the masters, sorted by address. A failed master is listed for as long as it owns slots.
    ///
    /// `asked` is the host that gave this view, which stands in for an empty one.
    pub fn router(&self, asked: Option<&str>) -> Result<Router> {
        let addrs = Addresses::new(self, asked);
        let mut nodes = Vec::new();
        let mut indexes = HashMap::new();
        let mut warnings = Vec::new();
        let mut failed = Vec::new();
        for master in self.members.iter().filter(|m| !m.slots.is_empty() || (m.is_master && m.is_reachable())) {
            let mut node = Node::new(addrs.of(master));
            node.name = (master.id != master.addr(None)).then(|| master.id.clone());
            node.slots = Some(master.slots.clone());
            warnings.extend(warning(master, &node.addr, asked));
            if master.health == Health::Failed {
                failed.push(node.addr.clone());
            }
            indexes.insert(master.id.clone(), nodes.len());
            nodes.push(node);
        }
        // `CLUSTER SLOTS` leaves out the replicas that are loading, too.
        for replica in self.members.iter().filter(|member| member.is_reachable() && member.health != Health::Loading) {
            if let Some(index) = replica.master.as_ref().and_then(|id| indexes.get(id).copied()) {
                nodes[index].replicas.push(addrs.of(replica));
            }
        }
        nodes.iter_mut().for_each(|node| sort_by(&mut node.replicas, Ord::cmp));
        if nodes.is_empty() {
            let message = "the reply lists no master; has the cluster been created, and given its slots?";
            return Err(ErrorKind::InvalidTopology.error(message));
        }
        let is_empty = |node: &Node| node.slots.as_ref().is_none_or(Vec::is_empty);
        sort_by(&mut nodes, |a, b| (&a.addr, is_empty(a)).cmp(&(&b.addr, is_empty(b))));
        // A server that came back with a new ID shares its address with its old self for a while.
        nodes.dedup_by(|next, kept| next.addr == kept.addr && is_empty(next));
        let aliases = Arc::new(addrs.aliases(self));
        let addrs: Vec<_> = nodes.iter().map(|node| node.addr.clone()).collect();
        let topology = Topology { scheme: "redis-cluster".into(), options: Vec::new(), nodes };
        let router = Router::new(topology).map_err(|error| match error.node() {
            Some(index) => error.at(format!("node {}", quote(&addrs[index]))),
            None => error,
        })?;
        Ok(router.with_warnings(warnings).with_aliases(aliases).with_failed(failed))
    }
}

/// Gives each member its address, and tells apart those that have no host and share a port.
struct Addresses<'a> {
    asked: Option<&'a str>,
    /// The addresses with no host that several members have.
    shared: HashSet<String>,
}

impl<'a> Addresses<'a> {
    fn new(view: &View, asked: Option<&'a str>) -> Self {
        let mut seen = HashSet::new();
        let mut shared = HashSet::new();
        for member in view.members.iter().filter(|member| member.is_reachable() || !member.slots.is_empty()) {
            if let Some(addr) = hostless_addr(member).filter(|addr| !seen.insert(addr.clone())) {
                shared.insert(addr);
            }
        }
        Self { asked, shared }
    }

    /// Each member's ID, and each of its hosts with each of its ports.
    fn aliases(&self, view: &View) -> Vec<Alias> {
        let mut aliases = Vec::new();
        for member in view.members.iter().filter(|member| member.is_reachable() || !member.slots.is_empty()) {
            let addr = self.of(member);
            let mut add = |spelling| aliases.push(Alias { spelling, addr: addr.clone() });
            add(member.id.clone());
            for host in [&member.ip, &member.hostname].into_iter().flatten() {
                add(format!("{host}:{}", member.port));
                if let Some(port) = member.tls_port {
                    add(format!("{host}:{port}"));
                }
            }
        }
        aliases
    }

    fn of(&self, member: &Member) -> String {
        match hostless_addr(member).and_then(|addr| self.shared.get(&addr)) {
            Some(_) => format!("{}:{}", member.ip.as_ref().unwrap_or(&member.id), member.port),
            None => member.addr(self.asked),
        }
    }
}

fn hostless_addr(member: &Member) -> Option<String> {
    (member.host.is_empty() || member.host == UNKNOWN_HOST).then(|| member.addr(None))
}

fn warning(master: &Member, addr: &str, asked: Option<&str>) -> Option<String> {
    let problem = match address::host(addr) {
        _ if master.health == Health::Failed => "has failed and still owns slots",
        _ if master.port == 0 => "has lost its address and still owns slots",
        "" => "has no host; give the one that was asked as `host`",
        UNKNOWN_HOST => "cannot be reached: the cluster prefers hostnames, and this node announces none",
        _ if addr != master.addr(asked) => "stands in for a node that has no endpoint, and whose port others share",
        _ => return None,
    };
    Some(format!("{} {problem}", quote(addr)))
}
