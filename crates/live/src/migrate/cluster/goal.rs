//! A plan in terms of shards, which keep their identity through a failover.

use std::collections::{HashMap, HashSet};

use shardroute::{ErrorKind, Node, Result, cluster::SlotSet, plan::Plan};
use shardroute_core::{address::is_node_id, text::quote};

/// An index in [`Goal::shards`].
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
    /// The servers that the plan makes its replicas, and that it had elsewhere in the cluster.
    pub moved_replicas: Vec<String>,
    /// How many replicas the plan leaves it with.
    pub replica_count: usize,
}

impl Shard {
    /// Whether the server at `addr` is to take over from the master.
    pub fn is_replaced(&self) -> bool {
        self.lineage[0] != self.addr
    }

    pub fn is_drained(&self) -> bool {
        self.after.is_empty() && !self.before.is_empty()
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
    /// The masters that `after` no longer has, and the replicas of those that were drained. `cleanup` takes them out.
    pub retired: Vec<String>,
    /// The replicas that `after` no longer has, of shards that go on.
    pub dropped_replicas: Vec<String>,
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
            let gained = node.replicas.iter().filter(|replica| !shard.lineage.contains(replica)).cloned();
            (shard.moved_replicas, shard.new_replicas) = gained.partition(|replica| known.contains(replica));
            shard.lineage.extend(shard.new_replicas.clone());
            shard.replica_count = node.replicas.len();
        }
        // A replica that moves would otherwise lead us to the wrong successor, should its old master die.
        let moved: HashSet<_> = shards.iter().flat_map(|shard| shard.moved_replicas.clone()).collect();
        for shard in shards.iter_mut().filter(|shard| !shard.after.is_empty()) {
            let replicas = shard.lineage.split_off(1);
            shard.lineage.extend(replicas.into_iter().filter(|replica| !moved.contains(replica)));
        }
        let is_bystander = |shard: &Shard| {
            (&shard.before | &shard.after).is_empty()
                && known.contains(&shard.addr)
                && shard.followers().chain(&shard.moved_replicas).count() == 0
        };
        shards.retain(|shard| !is_bystander(shard));

        let by_addr: HashMap<_, _> = shards.iter().enumerate().map(|(index, shard)| (&shard.addr, index)).collect();
        let find = |addr: &String| {
            let unknown = || ErrorKind::InvalidPlan.error(format!("a move names {}, which is no master", quote(addr)));
            by_addr.get(addr).copied().ok_or_else(unknown)
        };
        let mut moves = Vec::new();
        for (batch, step) in plan.batches.iter().enumerate().flat_map(|(n, b)| b.moves.iter().map(move |m| (n, m))) {
            let from = find(&step.from)?;
            let to = find(&step.to)?;
            moves.extend(step.slots().map(|slot| SlotMove { slot, batch, from, to }));
        }
        let (retired, dropped_replicas) = departures(plan);
        Ok(Self { shards, moves, batches: plan.batches.len(), retired, dropped_replicas })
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

/// The plan's `retired` servers, and its `dropped_replicas`.
fn departures(plan: &Plan) -> (Vec<String>, Vec<String>) {
    let after: Vec<_> = plan.after.nodes.iter().filter(|node| node.is_configured()).collect();
    let kept: HashSet<_> = after.iter().flat_map(|node| node.replicas.iter().chain([&node.addr])).collect();
    // A topology that was written by hand may not speak of replicas at all.
    let lists_replicas = after.iter().any(|node| !node.replicas.is_empty());
    let mut retired = Vec::new();
    let mut dropped_replicas = Vec::new();
    for node in plan.before.nodes.iter().filter(|node| node.is_configured()) {
        let is_kept = after.iter().any(|other| other.addr == node.addr);
        let goes_on = is_kept || plan.replacements.iter().any(|step| step.from == node.addr);
        let replicas = node.replicas.iter().filter(|replica| !kept.contains(replica)).cloned();
        match (goes_on, lists_replicas) {
            (false, _) => retired.extend(replicas),
            (true, true) => dropped_replicas.extend(replicas),
            (true, false) => {}
        }
        retired.extend((!kept.contains(&node.addr)).then(|| node.addr.clone()));
    }
    (retired, dropped_replicas)
}
