//! A plan in terms of shards, which keep their identity through a failover.

use std::collections::{HashMap, HashSet};

use shardroute::{ErrorKind, Node, Result, address::is_node_id, cluster::SlotSet, plan::Plan, text::quote};

/// A place in [`Goal::shards`].
pub(super) type ShardId = usize;

#[derive(Debug, Default)]
pub(super) struct Shard {
    /// The address by which the plan's moves know it.
    pub addr: String,
    /// The node ID that its master had, if the plan says.
    pub id: Option<String>,
    /// The address that its master had, and then those of the servers that may have taken over.
    pub lineage: Vec<String>,
    pub before: SlotSet,
    pub after: SlotSet,
    /// The replicas that the plan brings in.
    pub new_replicas: Vec<String>,
}

impl Shard {
    /// Whether the server at `addr` is to take over from the master.
    pub fn is_replaced(&self) -> bool {
        self.lineage[0] != self.addr
    }

    /// The servers that are to replicate its master, if only so as to take over.
    pub fn followers(&self) -> impl Iterator<Item = &String> {
        self.is_replaced().then_some(&self.addr).into_iter().chain(&self.new_replicas)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SlotMove {
    pub slot: u16,
    pub batch: usize,
    pub from: ShardId,
    pub to: ShardId,
}

#[derive(Debug)]
pub(super) struct Goal {
    pub shards: Vec<Shard>,
    /// In the plan's order.
    pub moves: Vec<SlotMove>,
    pub batches: usize,
}

impl Goal {
    pub fn new(plan: &Plan) -> Result<Self> {
        let slots = |node: &Node| SlotSet::from_ranges(node.slots.as_deref().unwrap_or_default());
        let heirs: HashMap<_, _> = plan.replacements.iter().map(|step| (&step.from, &step.to)).collect();
        let known: HashSet<_> =
            plan.before.nodes.iter().flat_map(|node| node.replicas.iter().chain([&node.addr])).collect();

        let mut shards = Vec::new();
        for node in plan.before.nodes.iter().filter(|node| node.is_up()) {
            let heir = heirs.get(&node.addr).copied();
            shards.push(Shard {
                addr: heir.unwrap_or(&node.addr).clone(),
                id: node.name.clone().filter(|name| is_node_id(name)),
                lineage: [&node.addr].into_iter().chain(heir).chain(&node.replicas).cloned().collect(),
                before: slots(node)?,
                ..Shard::default()
            });
        }
        for node in plan.after.nodes.iter().filter(|node| node.is_up()) {
            let index = shards.iter().position(|shard| shard.addr == node.addr).unwrap_or_else(|| {
                shards.push(Shard { addr: node.addr.clone(), lineage: vec![node.addr.clone()], ..Shard::default() });
                shards.len() - 1
            });
            let shard = &mut shards[index];
            shard.after = slots(node)?;
            shard.new_replicas = node.replicas.iter().filter(|replica| !known.contains(replica)).cloned().collect();
            shard.lineage.extend(shard.new_replicas.clone());
        }
        let is_bystander = |shard: &Shard| {
            (&shard.before | &shard.after).is_empty() && known.contains(&shard.addr) && shard.followers().count() == 0
        };
        shards.retain(|shard| !is_bystander(shard));

        let by_addr: HashMap<_, _> = shards.iter().enumerate().map(|(index, shard)| (&shard.addr, index)).collect();
        let find = |addr: &String| {
            let unknown = || ErrorKind::InvalidPlan.error(format!("a move names {}, which is no master", quote(addr)));
            by_addr.get(addr).copied().ok_or_else(unknown)
        };
        let mut moves = Vec::new();
        for (batch, step) in plan.batches.iter().enumerate().flat_map(|(n, b)| b.moves.iter().map(move |m| (n, m))) {
            let (from, to) = (find(&step.from)?, find(&step.to)?);
            moves.extend(step.slots().map(|slot| SlotMove { slot, batch, from, to }));
        }
        Ok(Self { shards, moves, batches: plan.batches.len() })
    }

    /// The shards that the plan expects to find in the cluster.
    pub fn founders(&self) -> impl Iterator<Item = &Shard> {
        self.shards.iter().filter(|shard| !shard.before.is_empty())
    }

    /// The servers that may have to be joined to the cluster.
    pub fn entrants(&self) -> impl Iterator<Item = &String> {
        self.shards.iter().flat_map(|shard| {
            shard.lineage.first().filter(|_| shard.before.is_empty()).into_iter().chain(shard.followers())
        })
    }
}
