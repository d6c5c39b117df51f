//! A modulo pool grows from two servers to three and goes back, while its clients never stop.

use std::{cell::RefCell, collections::BTreeMap, mem, rc::Rc, time::Duration};

use fastrand::Rng;
use shardroute::Result;

use super::{
    Link, STREAM, Shard, SmallBatches, World,
    pool_server::{PoolWorld, connect, keys, owner},
    set,
};
use crate::migrate::{
    Report,
    engine::{
        Key,
        pool::{LargeKeys, LiveServer, UntrackedCommands},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Kill,
    /// The pauses end, and are renewed a moment later.
    Lapse,
    Flush(usize),
    Failover(usize),
}

const FAULTS: [Fault; 6] =
    [Fault::Kill, Fault::Lapse, Fault::Flush(0), Fault::Flush(2), Fault::Failover(1), Fault::Failover(2)];

struct Write {
    shard: usize,
    key: Key,
    value: Option<u64>,
}

struct Service {
    shards: [Shard; 3],
    rng: Rng,
    truth: BTreeMap<Key, u64>,
    is_on_new_topology: bool,
    is_held: [bool; 3],
    /// These have not been acknowledged.
    held_writes: Vec<Write>,
    stream_commands: [u64; 3],
    /// Whether a held write has run too late to be copied. The cleanup must then refuse.
    has_straggler: bool,
    /// Whether the pause has lapsed since the run last began to look at this shard. It cannot always see that in time.
    has_lapsed: [bool; 3],
    has_flushed: bool,
    is_migrating: bool,
    steps: usize,
    faults: Vec<(usize, Fault)>,
    story: String,
}

type Shared = Rc<RefCell<Service>>;

impl Service {
    fn check_every_key(&self) {
        for key in keys() {
            let found = self.shards[owner(&key, self.is_on_new_topology)].data.keys.get(&key);
            let name = String::from_utf8_lossy(&key);
            assert_eq!(found, self.truth.get(&key), "{name} at step {}, {}", self.steps, self.story);
        }
    }

    fn client_writes(&mut self) {
        let key = self.rng.choice(keys()).unwrap();
        let value = (self.rng.u8(..3) > 0).then(|| self.rng.u64(1..));
        let write = Write { shard: owner(&key, self.is_on_new_topology), key, value };
        if self.is_held[write.shard] { self.held_writes.push(write) } else { self.run(write) }
    }

    fn run(&mut self, Write { shard, key, value }: Write) {
        if owner(&key, self.is_on_new_topology) == shard {
            set(&mut self.truth, &key, value);
        } else if self.has_straggler || value.is_none() {
            // A second one could undo the first, and this test is not about those.
            return;
        } else {
            self.has_straggler = true;
        }
        self.stream_commands[shard] += u64::from(key.starts_with(STREAM));
        self.shards[shard].client_writes(&key, value);
    }

    fn run_held_writes(&mut self, shard: usize) {
        let (own, others): (Vec<_>, _) = mem::take(&mut self.held_writes).into_iter().partition(|w| w.shard == shard);
        self.held_writes = others;
        own.into_iter().for_each(|write| self.run(write));
    }

    fn switch(&mut self) {
        for key in keys() {
            let [old, new] = [false, true].map(|is_new| owner(&key, self.is_on_new_topology != is_new));
            let copy = self.shards[new].data.keys.get(&key).copied();
            if self.has_lapsed[old] && copy != self.truth.get(&key).copied() {
                self.has_straggler = true;
                set(&mut self.truth, &key, copy);
            }
        }
        self.is_on_new_topology = !self.is_on_new_topology;
        self.is_migrating = false;
    }

    fn end_run(&mut self) {
        self.shards.iter_mut().for_each(|shard| shard.generation += 1);
        self.is_held = [false; 3];
        (0..3).for_each(|shard| self.run_held_writes(shard));
    }

    fn strike(&mut self, fault: Fault) {
        // A flush is a write, so it would be held. A failover loses the very last changes, as it would a client's.
        let is_copying = self.is_migrating && !self.is_held.contains(&true);
        match fault {
            Fault::Kill => self.end_run(),
            Fault::Lapse => {
                self.has_lapsed = self.is_held;
                (0..3).for_each(|shard| self.run_held_writes(shard));
            }
            Fault::Flush(shard) if is_copying => {
                self.truth.retain(|key, _| owner(key, self.is_on_new_topology) != shard);
                self.shards[shard].data = Default::default();
                self.shards[shard].replica = Default::default();
                self.has_flushed = true;
            }
            Fault::Failover(shard) if is_copying => self.shards[shard].promote_replica(),
            Fault::Flush(_) | Fault::Failover(_) => {}
        }
    }
}

impl World for Service {
    fn shard(&mut self, index: usize) -> &mut Shard {
        &mut self.shards[index]
    }

    fn step(world: &Shared) {
        let mut service = world.borrow_mut();
        service.steps += 1;
        if service.rng.u8(..8) == 0 {
            service.client_writes();
        }
        let step = service.steps;
        if let Some(&(_, fault)) = service.faults.iter().find(|&&(at, _)| at == step) {
            service.strike(fault);
        }
        service.check_every_key();
    }
}

impl PoolWorld for Service {
    fn watch(&mut self) {}

    fn unlink_watched(&mut self, shard: usize, keys: &[Key]) -> bool {
        self.shards[shard].data.keys.retain(|key, _| !keys.contains(key));
        true
    }
}

impl LiveServer for Link<Service> {
    fn hold_writes(&mut self, _: Duration) -> Result<()> {
        self.change(|service| service.is_held[self.shard] = true)
    }

    fn drop_held_clients(&mut self) -> Result<()> {
        self.change(|service| service.held_writes.retain(|write| write.shard != self.shard))
    }

    fn release_writes(&mut self) -> Result<()> {
        self.change(|service| {
            service.is_held[self.shard] = false;
            service.run_held_writes(self.shard);
        })
    }

    fn untracked_commands(&mut self) -> Result<UntrackedCommands> {
        self.change(|service| {
            service.has_lapsed[self.shard] = false;
            UntrackedCommands { on_streams: Some(service.stream_commands[self.shard]), swaps: 0 }
        })
    }
}

fn migrate(world: &Shared, is_back: bool) -> Result<()> {
    let mut pool = connect(world)?;
    if is_back {
        pool.go_back();
    }
    pool.turn_records();
    pool.require_copyable()?;
    let census = pool.take_census(&SmallBatches, |_, _, _, _| Ok(()))?;
    let has_flushed = world.borrow().has_flushed && world.borrow().is_on_new_topology == is_back;
    pool.require_followable(&census, has_flushed, &SmallBatches)?;
    let mut follower = pool.start_following(&census, false)?;
    world.borrow_mut().is_migrating = true;
    loop {
        while follower.needs_full_copy() {
            pool.copy_everything(&mut follower, &SmallBatches)?;
        }
        pool.look_for_changes(&mut follower)?;
        pool.catch_up(&mut follower, LargeKeys::Wait, &SmallBatches)?;
        pool.prepare_switch(&mut follower, &SmallBatches)?;
        pool.hold_writes(Duration::MAX)?;
        if pool.drain(&mut follower, &SmallBatches)? {
            break;
        }
        pool.release_writes(false)?;
    }
    world.borrow_mut().switch();
    pool.release_writes(true)?;
    pool.confirm_switch()
}

fn cleanup(world: &Shared, abandon: bool) -> Result<()> {
    let mut pool = connect(world)?;
    let copies = pool.choose_copies(abandon);
    let census = pool.take_census(&SmallBatches, |_, _, _, _| Ok(()))?;
    pool.require_deletable(copies, &census, false, &SmallBatches)?;
    pool.delete(copies, &census, &SmallBatches, &mut Report::default())
}

/// Runs `migrate --live` until the clients have switched. Returns the last error if they never do.
fn migrate_until_switched(world: &Shared, is_back: bool) -> Result<()> {
    let mut outcome = Ok(());
    for _ in 0..5 {
        outcome = migrate(world, is_back);
        let mut service = world.borrow_mut();
        service.is_migrating = false;
        service.end_run();
        if service.is_on_new_topology != is_back {
            return Ok(());
        }
    }
    outcome
}

/// Returns how many exchanges the migrations took.
fn play(seed: u64, goes_back: bool, faults: &[(usize, Fault)]) -> usize {
    let mut shards: [Shard; 3] = Default::default();
    keys().iter().for_each(|key| shards[owner(key, false)].client_writes(key, Some(0)));
    let story = format!("seed {seed}, goes back: {goes_back}, faults {faults:?}");
    let world = Rc::new(RefCell::new(Service {
        shards,
        rng: Rng::with_seed(seed),
        truth: keys().into_iter().map(|key| (key, 0)).collect(),
        is_on_new_topology: false,
        is_held: [false; 3],
        held_writes: Vec::new(),
        stream_commands: [0; 3],
        has_straggler: false,
        has_lapsed: [false; 3],
        has_flushed: false,
        is_migrating: false,
        steps: 0,
        faults: faults.into(),
        story: story.clone(),
    }));
    migrate_until_switched(&world, false).expect(&story);
    let goes_back = goes_back && !world.borrow().has_straggler;
    if goes_back {
        migrate_until_switched(&world, true).expect(&story);
    }
    let steps = world.borrow().steps;
    world.borrow_mut().faults.clear();

    // A run that was killed has not confirmed its switch, and so the cleanup looks for a write on the new side.
    keys().into_iter().for_each(|key| {
        let mut service = world.borrow_mut();
        let shard = owner(&key, service.is_on_new_topology);
        service.run(Write { shard, key, value: Some(1) });
    });
    let cleaned = cleanup(&world, goes_back);
    let service = world.borrow();
    service.check_every_key();
    assert_eq!(cleaned.is_err(), service.has_straggler, "{cleaned:?}; {story}");
    if cleaned.is_ok() {
        let held: usize = service.shards.iter().map(|shard| shard.data.keys.len()).sum();
        assert_eq!(held, service.truth.len(), "{story}");
    }
    steps
}

#[test]
fn a_live_move_and_the_way_back_lose_nothing_to_a_fault_at_any_step() {
    for step in 1..=play(0, true, &[]) {
        FAULTS.iter().for_each(|&fault| _ = play(0, true, &[(step, fault)]));
    }
}

#[test]
fn a_live_move_loses_nothing_to_random_faults() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let faults = [(); 3].map(|()| (rng.usize(1..500), rng.choice(FAULTS).unwrap()));
        play(seed, rng.bool(), &faults);
    }
}
