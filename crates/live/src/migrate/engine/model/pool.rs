//! A modulo pool grows from two servers to three, under an operator who runs the commands in any order.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use fastrand::Rng;
use shardroute::Result;

use super::{
    Shard, SmallBatches, World,
    pool_server::{PoolWorld, connect, keys, owner},
    set,
};
use crate::migrate::{
    Report,
    engine::{
        Key,
        pool::{Copies, Inventory, OnConflict, Phase, Resolution},
    },
};

const NEW_SERVER: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Migrate,
    /// `migrate --on-conflict source`
    Refresh,
    Switch,
    Write,
    Cleanup,
    Abandon,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Kill,
    /// We are suspended, our connections are closed, and the operator copies, switches and writes before we go on.
    SecondRun,
    Write,
    Failover(usize),
    RestartEmpty,
    Evict,
}

const FAULTS: [Fault; 7] = [
    Fault::Kill,
    Fault::SecondRun,
    Fault::Write,
    Fault::Failover(0),
    Fault::Failover(NEW_SERVER),
    Fault::RestartEmpty,
    Fault::Evict,
];

struct Deployment {
    shards: [Shard; 3],
    rng: Rng,
    truth: BTreeMap<Key, u64>,
    has_switched: bool,
    /// Whether `migrate` has said that clients may switch, and nothing that it could not have seen has happened since.
    may_switch: bool,
    /// Whether a client has written since the run last wrote a key.
    has_late_write: bool,
    /// Whether any old copy has been deleted.
    is_cleaning: bool,
    /// The keys that have been written to since the last `WATCH`.
    written: Vec<Key>,
    steps: usize,
    faults: Vec<(usize, Fault)>,
    story: String,
}

type Shared = Rc<RefCell<Deployment>>;

impl Deployment {
    fn new(seed: u64, story: String, faults: &[(usize, Fault)]) -> Shared {
        let mut shards: [Shard; 3] = Default::default();
        keys().iter().for_each(|key| shards[owner(key, false)].client_writes(key, Some(0)));
        Rc::new(RefCell::new(Self {
            shards,
            rng: Rng::with_seed(seed),
            truth: keys().into_iter().map(|key| (key, 0)).collect(),
            has_switched: false,
            may_switch: false,
            has_late_write: false,
            is_cleaning: false,
            written: Vec::new(),
            steps: 0,
            faults: faults.into(),
            story,
        }))
    }

    fn check_every_key(&self) {
        for key in keys() {
            let [old, new] = [false, true].map(|is_new| self.shards[owner(&key, is_new)].data.keys.get(&key));
            let expected = self.truth.get(&key);
            let is_right = match (self.has_switched, self.is_cleaning) {
                (true, _) => new == expected,
                (false, false) => old == expected,
                // A cleanup that was run too early hides keys from the old clients, but must not destroy their writes.
                (false, true) => old == expected || (old.is_none() && new == expected),
            };
            let name = String::from_utf8_lossy(&key);
            assert!(
                is_right,
                "{name} is {old:?} and {new:?}, expected {expected:?}; step {}, {}",
                self.steps, self.story
            );
        }
    }

    fn client_writes(&mut self) {
        let key = self.rng.choice(keys()).unwrap();
        let value = (self.rng.u8(..3) > 0).then(|| self.rng.u64(1..));
        set(&mut self.truth, &key, value);
        self.shards[owner(&key, self.has_switched)].client_writes(&key, value);
        self.written.push(key);
        self.may_switch = false;
        self.has_late_write = true;
    }

    fn has_begun_cleanup(&self) -> bool {
        let mut records = self.shards.iter().filter_map(|shard| shard.data.record.as_ref());
        self.is_cleaning || records.any(|record| record.phase == Phase::Cleaning)
    }

    fn close_connections(&mut self) {
        self.shards.iter_mut().for_each(|shard| shard.generation += 1);
    }

    fn strike(&mut self, fault: Fault) {
        // Once the new server has the only copies, losing them is no fault of the migration.
        let is_spare = !self.has_switched && !self.has_begun_cleanup();
        let new_server = &self.shards[NEW_SERVER];
        let is_being_filled = new_server.data.keys.len() > new_server.replica.keys.len();
        match fault {
            Fault::Kill | Fault::SecondRun => self.close_connections(),
            Fault::Write => self.client_writes(),
            Fault::Failover(shard) => self.shards[shard].promote_replica(),
            Fault::RestartEmpty if is_spare => {
                self.shards[NEW_SERVER].replica = Default::default();
                self.shards[NEW_SERVER].promote_replica();
                self.may_switch = false;
                self.has_late_write = true;
            }
            // Once the copy is whole, an eviction is like any other.
            Fault::Evict if is_spare && is_being_filled => {
                let shard = &mut self.shards[NEW_SERVER];
                shard.evicted += u64::from(shard.data.keys.pop_first().is_some());
            }
            Fault::RestartEmpty | Fault::Evict => {}
        }
    }
}

impl World for Deployment {
    fn shard(&mut self, index: usize) -> &mut Shard {
        &mut self.shards[index]
    }

    fn step(world: &Shared) {
        let mut deployment = world.borrow_mut();
        deployment.steps += 1;
        let step = deployment.steps;
        let Some(index) = deployment.faults.iter().position(|&(at, _)| at == step) else { return };
        let (_, fault) = deployment.faults.remove(index);
        deployment.strike(fault);
        deployment.check_every_key();
        drop(deployment);
        if fault == Fault::SecondRun {
            [Action::Migrate, Action::Switch, Action::Write, Action::Write]
                .iter()
                .for_each(|&action| act(world, action));
            world.borrow_mut().close_connections();
        }
    }

    fn note_restore(&mut self) {
        self.has_late_write = false;
    }
}

impl PoolWorld for Deployment {
    fn watch(&mut self) {
        self.written.clear();
    }

    fn unlink_watched(&mut self, shard: usize, keys: &[Key]) -> bool {
        // The real WATCH misses a change to a stream's groups, so one in that last instant is left out of the model.
        let is_watched = |key: &Key| keys.contains(key) && owner(key, self.has_switched) == shard;
        if self.written.iter().any(is_watched) {
            return false;
        }
        self.is_cleaning |= keys.iter().any(|key| owner(key, false) == shard);
        self.shards[shard].data.keys.retain(|key, _| !keys.contains(key));
        true
    }
}

fn migrate(world: &Shared, winner: Option<OnConflict>) -> Result<()> {
    let resolution = Resolution { winner, discard_changes: false };
    let mut pool = connect(world)?;
    pool.require_copyable()?;
    let mut inventory = Inventory::default();
    let census = pool.take_census(&SmallBatches, |_, [source, _], keys, sizes| inventory.add(source, keys, sizes))?;
    pool.require_no_writers(resolution)?;
    let resolution = pool.check_resolution(&census, resolution, &SmallBatches)?;
    pool.copy(&census, inventory, resolution, [&SmallBatches; 2], &mut Report::default())
}

fn cleanup(world: &Shared, copies: Copies) -> Result<()> {
    let mut pool = connect(world)?;
    let census = pool.take_census(&SmallBatches, |_, _, _, _| Ok(()))?;
    pool.require_deletable(copies, &census, false, &SmallBatches)?;
    pool.delete(copies, &census, &SmallBatches, &mut Report::default())
}

fn act(world: &Shared, action: Action) {
    let mut deployment = world.borrow_mut();
    let has_switched = deployment.has_switched;
    match action {
        Action::Switch => deployment.has_switched |= deployment.may_switch,
        Action::Write => deployment.client_writes(),
        // Nothing can show that clients have switched, until one of them writes.
        Action::Abandon if has_switched => {}
        Action::Migrate | Action::Refresh => {
            deployment.has_late_write = false;
            drop(deployment);
            let is_finished = migrate(world, (action == Action::Refresh).then_some(OnConflict::Source)).is_ok();
            deployment = world.borrow_mut();
            deployment.may_switch = is_finished && !deployment.has_late_write && !deployment.is_cleaning;
        }
        Action::Cleanup | Action::Abandon => {
            drop(deployment);
            _ = cleanup(world, if action == Action::Cleanup { Copies::Old } else { Copies::New });
            deployment = world.borrow_mut();
            deployment.may_switch &= action == Action::Cleanup;
        }
    }
    deployment.check_every_key();
}

/// Ends with the runbook, which has to finish unless a cleanup came too early. Returns how many exchanges came before.
fn play(seed: u64, actions: &[Action], faults: &[(usize, Fault)]) -> usize {
    let world = Deployment::new(seed, format!("seed {seed}, {actions:?}, faults {faults:?}"), faults);
    actions.iter().for_each(|&action| act(&world, action));
    let steps = world.borrow().steps;
    world.borrow_mut().faults.clear();
    if world.borrow().has_begun_cleanup() && !world.borrow().has_switched {
        return steps;
    }
    [Action::Refresh, Action::Switch, Action::Write, Action::Cleanup].iter().for_each(|&action| act(&world, action));

    let deployment = world.borrow();
    let held: usize = deployment.shards.iter().map(|shard| shard.data.keys.len()).sum();
    let records = deployment.shards.iter().filter(|shard| shard.data.record.is_some()).count();
    assert_eq!((deployment.has_switched, held, records), (true, deployment.truth.len(), 0), "{}", deployment.story);
    steps
}

#[test]
fn a_pool_loses_nothing_to_a_fault_at_any_step() {
    use Action::*;
    let runbook: &[_] = &[Migrate, Switch, Write, Write, Migrate, Refresh, Cleanup];
    let too_early: &[_] = &[Migrate, Cleanup, Cleanup];
    let second_thoughts: &[_] = &[Migrate, Write, Write, Refresh, Abandon];
    for (seed, actions) in (0..).zip([runbook, too_early, second_thoughts]) {
        for step in 1..=play(seed, actions, &[]) {
            FAULTS.iter().for_each(|&fault| _ = play(seed + step as u64, actions, &[(step, fault)]));
        }
    }
}

#[test]
fn a_pool_loses_nothing_to_commands_in_any_order() {
    use Action::*;
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let actions =
            [(); 8].map(|()| rng.choice([Migrate, Migrate, Refresh, Switch, Switch, Write, Cleanup, Abandon]).unwrap());
        let faults = [(); 3].map(|()| (rng.usize(1..600), rng.choice(FAULTS).unwrap()));
        play(seed, &actions, &faults);
    }
}
