//! Two slots go from one shard to another.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use fastrand::Rng;
use shardroute::{Result, cluster::SlotSet, slot};

use super::{Link, Shard, SmallBatches, World, refused, set};
use crate::migrate::engine::{
    Key, Store,
    hand_over::{Ends, GiveUp, Master, purge, slot_set},
};

const SOURCE: usize = 0;
const TARGET: usize = 1;
/// A manual failover takes this many of our exchanges.
const FAILOVER_STEPS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Kill,
    /// We or a server stand still until every pause and lease has ended.
    Stall,
    /// We are suspended, our connections are closed, and a second run finishes before we go on.
    SecondRun,
    Unpause,
    /// Someone lifts the pause, and a client's write gets in before the lease is ended.
    UnpauseAndWrite,
    Crash(usize),
    ManualFailover(usize),
    Evict,
    Flush(usize),
}

const FAULTS: [Fault; 12] = [
    Fault::Kill,
    Fault::Stall,
    Fault::SecondRun,
    Fault::Unpause,
    Fault::UnpauseAndWrite,
    Fault::Crash(SOURCE),
    Fault::Crash(TARGET),
    Fault::ManualFailover(SOURCE),
    Fault::ManualFailover(TARGET),
    Fault::Evict,
    Fault::Flush(SOURCE),
    Fault::Flush(TARGET),
];

#[derive(Default)]
struct Node {
    shard: Shard,
    owns: BTreeSet<u16>,
    /// What its replica thinks that it owns, which follows by gossip.
    replica_owns: BTreeSet<u16>,
    importing: BTreeSet<u16>,
    is_paused: bool,
    /// Whether it has taken a write since it was last paused.
    has_written: bool,
    has_lease: bool,
    /// The step at which a manual failover completes. Until then it holds writes.
    failing_over: Option<usize>,
}

struct Cluster {
    nodes: [Node; 2],
    is_valkey: bool,
    rng: Rng,
    truth: BTreeMap<Key, u64>,
    steps: usize,
    faults: Vec<(usize, Fault)>,
    /// What a failure prints.
    story: String,
}

type Shared = Rc<RefCell<Cluster>>;

fn keys() -> Vec<Key> {
    ["{a}1", "{a}2", "{a}3", "stream{a}", "{b}1", "{b}2", "stream{b}"].map(Key::from).into()
}

fn slots() -> [u16; 2] {
    ["a", "b"].map(|tag| slot(tag).get())
}

impl Cluster {
    fn new(is_valkey: bool, seed: u64, faults: &[(usize, Fault)]) -> Shared {
        let truth: BTreeMap<_, _> = keys().into_iter().map(|key| (key, 0)).collect();
        let mut source = Node { owns: slots().into(), replica_owns: slots().into(), ..Node::default() };
        source.shard.data.keys = truth.clone();
        source.shard.replica = source.shard.data.clone();
        let story = format!("Valkey: {is_valkey}, seed {seed}, faults {faults:?}");
        let nodes = [source, Node::default()];
        Rc::new(RefCell::new(Self {
            nodes,
            is_valkey,
            rng: Rng::with_seed(seed),
            truth,
            steps: 0,
            faults: faults.into(),
            story,
        }))
    }

    fn owner(&self, slot: u16) -> Option<usize> {
        let owners: Vec<_> =
            [SOURCE, TARGET].into_iter().filter(|&node| self.nodes[node].owns.contains(&slot)).collect();
        assert!(owners.len() < 2, "both ends serve slot {slot}; {}", self.story);
        owners.first().copied()
    }

    fn check_every_key(&self) {
        for key in keys() {
            if let Some(owner) = self.owner(slot(&key).get()) {
                let found = self.nodes[owner].shard.data.keys.get(&key);
                let name = String::from_utf8_lossy(&key);
                assert_eq!(found, self.truth.get(&key), "{name} at step {}; {}", self.steps, self.story);
            }
        }
    }

    fn client_writes(&mut self, key: &Key) {
        let Some(owner) = self.owner(slot(key).get()) else { return };
        if !self.nodes[owner].is_paused && self.nodes[owner].failing_over.is_none() {
            let value = (self.rng.u8(..4) > 0).then_some(self.steps as u64);
            set(&mut self.truth, key, value);
            self.nodes[owner].shard.client_writes(key, value);
            self.nodes[owner].has_written = true;
        }
    }

    fn clients_write_everything(&mut self) {
        keys().iter().for_each(|key| self.client_writes(key));
    }

    fn gossip(&mut self) {
        // A master that is being failed over talks only to its replica, for the few milliseconds that it takes.
        if self.nodes.iter().any(|node| node.failing_over.is_some()) {
            return;
        }
        let [source, target] = &mut self.nodes;
        if self.is_valkey {
            target.owns.extend(target.importing.extract_if(.., |slot| !source.owns.contains(slot)));
        }
        // A replica hears that its master has lost a slot only from the slot's new owner.
        source.replica_owns = &(&source.replica_owns - &target.owns) | &source.owns;
        target.replica_owns = target.owns.clone();
    }

    fn promote(&mut self, index: usize, claims: BTreeSet<u16>) {
        let node = &mut self.nodes[index];
        node.shard.promote_replica();
        // A Valkey replica keeps a mark until it hears that its master has taken the slot.
        node.importing = if self.is_valkey { &(&node.importing | &node.owns) - &claims } else { BTreeSet::new() };
        node.importing.retain(|_| index == TARGET);
        node.is_paused = false;
        node.failing_over = None;
        node.replica_owns.clone_from(&claims);
        node.owns.clone_from(&claims);
        // It has the highest epoch, so the other end loses those slots, and deletes their keys.
        let other = &mut self.nodes[1 - index];
        for lost in other.owns.extract_if(.., |slot| claims.contains(slot)) {
            other.shard.data.keys.retain(|key, _| slot(key).get() != lost);
        }
    }

    fn end_pause(&mut self) {
        self.nodes[SOURCE].is_paused = false;
        self.nodes[SOURCE].has_lease = false;
    }

    fn close_connections(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.shard.generation += 1);
    }

    fn strike(&mut self, fault: Fault) {
        match fault {
            Fault::Kill | Fault::SecondRun => self.close_connections(),
            Fault::Stall => {
                self.end_pause();
                self.nodes[TARGET].has_lease = false;
                self.clients_write_everything();
            }
            Fault::Unpause => {
                self.end_pause();
                self.clients_write_everything();
            }
            // A Valkey target can take the slots by itself before we take them back. The engine can only report that.
            Fault::UnpauseAndWrite if self.is_valkey => {}
            Fault::UnpauseAndWrite => {
                self.nodes[SOURCE].is_paused = false;
                self.client_writes(&keys()[0]);
                self.nodes[SOURCE].is_paused = self.nodes[SOURCE].has_lease;
            }
            // An election takes seconds, and no master votes for a replica that claims a slot with a newer owner.
            Fault::Crash(index) => {
                self.clients_write_everything();
                self.nodes.iter_mut().for_each(|node| node.has_lease = false);
                self.promote(index, &self.nodes[index].replica_owns - &self.nodes[1 - index].owns);
            }
            Fault::ManualFailover(index) => {
                self.gossip();
                self.nodes[index].failing_over = Some(self.steps + FAILOVER_STEPS);
            }
            // Only while the keys are copies: after that, the target evicts as any owner would.
            Fault::Evict if self.nodes[SOURCE].owns.len() == 2 && !self.nodes[SOURCE].is_paused => {
                let target = &mut self.nodes[TARGET].shard;
                target.evicted += u64::from(target.data.keys.pop_first().is_some());
            }
            Fault::Flush(index) if self.nodes[SOURCE].owns.len() == 2 && !self.nodes[SOURCE].is_paused => {
                let node = &mut self.nodes[index];
                node.shard.data = Default::default();
                node.shard.replica = Default::default();
                node.shard.changes.flushed = true;
                node.has_lease = false;
                self.truth.retain(|_, _| index == TARGET);
            }
            Fault::Evict | Fault::Flush(_) => {}
        }
    }

    fn finish_failovers(&mut self, by_step: usize) {
        for index in [SOURCE, TARGET] {
            if self.nodes[index].failing_over.is_some_and(|step| step <= by_step) {
                self.nodes[index].shard.replica = self.nodes[index].shard.data.clone();
                self.promote(index, self.nodes[index].replica_owns.clone());
            }
        }
    }

    /// Holds one of our writes for as long as a manual failover lasts, and then the server is a replica.
    fn require_writable(&mut self, index: usize) -> Result<&mut Node> {
        if self.nodes[index].failing_over.is_some() {
            self.finish_failovers(usize::MAX);
            return refused("it is now a replica");
        }
        Ok(&mut self.nodes[index])
    }
}

impl World for Cluster {
    fn shard(&mut self, index: usize) -> &mut Shard {
        &mut self.nodes[index].shard
    }

    fn step(world: &Shared) {
        let mut cluster = world.borrow_mut();
        cluster.steps += 1;
        let step = cluster.steps;
        cluster.finish_failovers(step);
        let due: Vec<_> = cluster.faults.extract_if(.., |(at, _)| *at == step).map(|(_, fault)| fault).collect();
        due.iter().for_each(|&fault| cluster.strike(fault));
        cluster.check_every_key();
        if cluster.rng.u8(..3) == 0 {
            let key = cluster.rng.choice(keys()).unwrap();
            cluster.client_writes(&key);
        }
        if cluster.rng.u8(..4) == 0 {
            cluster.gossip();
        }
        drop(cluster);
        if due.contains(&Fault::SecondRun) {
            run_until_done(world);
            world.borrow_mut().close_connections();
        }
    }

    fn is_reachable(&self, shard: usize, key: &[u8]) -> bool {
        let node = &self.nodes[shard];
        node.owns.contains(&slot(key).get()) || node.importing.contains(&slot(key).get())
    }
}

impl Link<Cluster> {
    fn on_node<T>(&self, work: impl FnOnce(&mut Node) -> T) -> Result<T> {
        self.exchange(|cluster| Ok(work(&mut cluster.nodes[self.shard])))
    }

    fn write(&self, work: impl FnOnce(&mut Node)) -> Result<()> {
        self.exchange(|cluster| cluster.require_writable(self.shard).map(work))
    }
}

impl Master for Link<Cluster> {
    type Cursor = usize;

    fn id(&self) -> &str {
        self.addr()
    }

    fn require_master(&mut self) -> Result<()> {
        self.on_node(|_| ())
    }

    fn owned_slots(&mut self) -> Result<SlotSet> {
        self.on_node(|node| slot_set(node.owns.iter().copied()))
    }

    fn databases(&mut self) -> Result<BTreeSet<u32>> {
        Ok([0].into())
    }

    fn select(&mut self, _: u32) -> Result<()> {
        Ok(())
    }

    fn list(&mut self, slots: &[u16], listed: &mut usize) -> Result<Option<Vec<Key>>> {
        let Some(&next) = slots.get(*listed) else { return Ok(None) };
        *listed += 1;
        self.on_shard(|shard| Some(shard.data.keys.keys().filter(|key| slot(key).get() == next).cloned().collect()))
    }

    fn occupied(&mut self, slots: &[u16]) -> Result<Vec<u16>> {
        self.on_shard(|Shard { data, .. }| {
            let has_keys = |wanted: &u16| data.keys.keys().any(|key| slot(key).get() == *wanted);
            slots.iter().copied().filter(|slot| data.labels.contains(slot) || has_keys(slot)).collect()
        })
    }

    fn import(&mut self, slots: &[u16], _: &str) -> Result<()> {
        self.on_node(|node| match slots.iter().any(|slot| node.owns.contains(slot)) {
            true => refused("it already owns a slot"),
            false => {
                node.importing.extend(slots);
                Ok(())
            }
        })?
    }

    fn reveal(&mut self, _: &[u16], _: &str) -> Result<()> {
        self.on_node(|_| ())
    }

    fn clear_marks(&mut self, slots: &[u16]) -> Result<()> {
        self.on_node(|node| node.importing.retain(|slot| !slots.contains(slot)))
    }

    fn label(&mut self, slots: &[u16]) -> Result<()> {
        self.labels = slots.into();
        self.write(|node| node.shard.data.labels.extend(slots))
    }

    fn labelled(&mut self, slots: &[u16]) -> Result<Vec<u16>> {
        self.on_shard(|shard| slots.iter().copied().filter(|slot| shard.data.labels.contains(slot)).collect())
    }

    fn unlabel(&mut self, slots: &[u16]) -> Result<()> {
        self.write(|node| node.shard.data.labels.retain(|slot| !slots.contains(slot)))
    }

    fn discard(&mut self, slots: &[u16]) -> Result<()> {
        self.write(|node| node.shard.data.keys.retain(|key, _| !slots.contains(&slot(key).get())))?;
        self.unlabel(slots)
    }

    fn start_lease(&mut self, _: u16) -> Result<()> {
        self.write(|node| node.has_lease = true)
    }

    fn pause_writes(&mut self, slot: u16) -> Result<()> {
        self.start_lease(slot)?;
        self.on_node(|node| {
            node.is_paused = true;
            node.has_written = false;
        })
    }

    fn resume_writes(&mut self) -> Result<()> {
        self.on_node(|node| node.is_paused = false)
    }

    fn give_up(&mut self, slots: &[u16], _: &str) -> Result<GiveUp> {
        self.on_node(|node| {
            node.is_paused = false;
            if !std::mem::take(&mut node.has_lease) {
                return GiveUp::LeaseEnded;
            }
            assert!(slots.iter().all(|slot| node.shard.replica.labels.contains(slot)), "its replica has no labels");
            node.owns.retain(|slot| !slots.contains(slot));
            if node.has_written { GiveUp::DoneAfterWrite } else { GiveUp::Done }
        })
    }

    fn require_resumed(&mut self) -> Result<()> {
        self.write(|_| ())
    }

    fn tell_replicas(&mut self, _: u16, _: &str) -> Result<()> {
        self.on_node(|_| ())
    }

    fn take(&mut self, slots: &[u16]) -> Result<bool> {
        self.exchange(|cluster| {
            let node = cluster.require_writable(self.shard)?;
            if !std::mem::take(&mut node.has_lease) {
                return Ok(false);
            }
            node.owns.extend(slots);
            node.importing.retain(|slot| !slots.contains(slot));
            node.shard.data.labels.retain(|slot| !slots.contains(slot));
            // Its announcement comes before the vote in a failover that began after the source had gone on.
            cluster.nodes[SOURCE].replica_owns.retain(|slot| !slots.contains(slot));
            Ok(true)
        })
    }

    fn take_back(&mut self, slots: &[u16]) -> Result<()> {
        self.on_node(|node| node.owns.extend(slots))
    }
}

/// One run: it does what the slots' owners call for, as the loop over a real cluster does. Says whether it has finished.
fn run(world: &Shared) -> Result<bool> {
    let mut source = Link::open(world, SOURCE);
    let mut target = Link::open(world, TARGET);
    let owned_by =
        |owner| -> Vec<_> { slots().into_iter().filter(|&slot| world.borrow().owner(slot) == owner).collect() };
    let mut ends = Ends { source: &mut source, target: &mut target };
    let unclaimed = owned_by(None);
    let waiting = owned_by(Some(SOURCE));
    if !unclaimed.is_empty() {
        ends.recover(&unclaimed)?;
    } else if !waiting.is_empty() {
        assert_eq!(ends.roll_back(&waiting)?, [0; 0], "copies were taken for moved keys; {}", world.borrow().story);
        assert_eq!(ends.prepare(&waiting)?, [0; 0]);
        ends.hand_over(&waiting, &SmallBatches)?;
    } else {
        // Copies are deleted only once every node knows the new owner.
        world.borrow_mut().gossip();
        purge(&mut source, &slots(), "b")?;
        return Ok(true);
    }
    Ok(false)
}

fn run_until_done(world: &Shared) {
    for _ in 0..20 {
        let mut cluster = world.borrow_mut();
        cluster.finish_failovers(usize::MAX);
        cluster.end_pause();
        drop(cluster);
        if run(world).is_ok_and(|is_done| is_done) {
            return;
        }
    }
    panic!("it never finishes; {}", world.borrow().story);
}

/// Returns how many exchanges it took.
fn play(is_valkey: bool, seed: u64, faults: &[(usize, Fault)]) -> usize {
    let world = Cluster::new(is_valkey, seed, faults);
    run_until_done(&world);
    let cluster = world.borrow();
    cluster.check_every_key();
    assert_eq!(slots().map(|slot| cluster.owner(slot)), [Some(TARGET); 2], "{}", cluster.story);
    assert!(cluster.nodes[SOURCE].shard.data.keys.is_empty(), "copies are left; {}", cluster.story);
    cluster.steps
}

#[test]
fn a_hand_over_loses_nothing_to_a_fault_at_any_step() {
    for (is_valkey, seed) in (0..16).map(|seed| (seed % 2 == 0, seed)) {
        for step in 1..=play(is_valkey, seed, &[]) {
            FAULTS.iter().for_each(|&fault| _ = play(is_valkey, seed, &[(step, fault)]));
        }
    }
}

#[test]
fn a_hand_over_loses_nothing_to_three_faults_in_a_row() {
    for seed in 0..5000 {
        let mut rng = Rng::with_seed(seed);
        let mut step = rng.usize(..70);
        let faults = [(); 3].map(|()| {
            step += rng.usize(1..12);
            (step, rng.choice(FAULTS).unwrap())
        });
        play(rng.bool(), seed, &faults);
    }
}
