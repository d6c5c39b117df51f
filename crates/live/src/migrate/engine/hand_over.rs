//! Handing slots from one master of a cluster to another: copy, follow, pause, switch, and delete last.
//!
//! 1. The target is marked as importing. The source is never marked, so no client is sent to the copies.
//! 2. The keys are copied, and then those that client tracking reports as changed are copied again.
//! 3. The source's writes are paused, the last changes are copied, and the target's replicas confirm them.
//! 4. The source gives the slots up, in a transaction that fails if the pause has ended. Then the target takes them.
//! 5. Once every node knows, the source's copies are deleted.
//!
//! Until step 4 the source has every key, and after it the target and its replicas do. The source goes first, so at no
//! moment do both accept writes.
//!
//! Both ends keep a *label* key in each slot. It means that, unless this node owns the slot, its keys there are only
//! copies. Keys with no label may be the only ones, as the classic protocol leaves them, and are never deleted.

use std::collections::BTreeSet;

use shardroute::{Error, ErrorKind, Result, Slot, cluster::SlotSet, slot};

use super::{Batch, Key, Pace, Store, batches::Batches, store::copy};

/// The source is paused once a round of catching up has this few keys.
const FEW_KEYS: usize = 64;
const MAX_CATCH_UP_ROUNDS: usize = 8;
/// How many pauses, or leases, may end too early before a hand-over is given up.
const MAX_ATTEMPTS: usize = 3;

/// A master of a cluster. Its [`Store`] calls also reach the slots that it is importing.
pub trait Master: Store {
    /// Where a listing of slots has got to.
    type Cursor: Default;

    fn id(&self) -> &str;

    fn require_master(&mut self) -> Result<()>;

    fn owned_slots(&mut self) -> Result<SlotSet>;

    /// The databases that hold keys, and always 0.
    fn databases(&mut self) -> Result<BTreeSet<u32>>;

    fn select(&mut self, database: u32) -> Result<()>;

    /// The next of these slots' keys in the selected database, without labels and leases.
    fn list(&mut self, slots: &[u16], cursor: &mut Self::Cursor) -> Result<Option<Vec<Key>>>;

    /// Those of the slots that hold a key. It must own them, or have been told to [`reveal`](Self::reveal) them.
    fn occupied(&mut self, slots: &[u16]) -> Result<Vec<u16>>;

    /// Fails if it owns any of them.
    fn import(&mut self, slots: &[u16], from: &str) -> Result<()>;

    /// Lets the keys of slots that it has given up be counted, which may mark them as importing.
    fn reveal(&mut self, slots: &[u16], owner: &str) -> Result<()>;

    fn clear_marks(&mut self, slots: &[u16]) -> Result<()>;

    /// Each later [`Store::restore`] puts back any of these labels that has gone, and then fails with [`lost_copies`].
    fn label(&mut self, slots: &[u16]) -> Result<()>;

    fn labelled(&mut self, slots: &[u16]) -> Result<Vec<u16>>;

    fn unlabel(&mut self, slots: &[u16]) -> Result<()>;

    /// Deletes every key of slots that it is importing, and the labels last.
    fn discard(&mut self, slots: &[u16]) -> Result<()>;

    /// Starts a lease in which to take slots, kept in a key of this one. It ends far sooner than a failover can.
    fn start_lease(&mut self, slot: u16) -> Result<()>;

    /// Pauses writes, and starts a lease in which to give slots up. If the pause ends, in whatever way, so does the lease.
    fn pause_writes(&mut self, slot: u16) -> Result<()>;

    fn resume_writes(&mut self) -> Result<()>;

    /// Stops serving the slots, keeps their keys, and resumes writes, unless the lease has ended.
    fn give_up(&mut self, slots: &[u16], to: &str) -> Result<GiveUp>;

    /// Fails unless it has promptly gone on as a master after giving slots up, with no failover under way.
    fn require_resumed(&mut self) -> Result<()>;

    /// Has its replicas record the new owner of a slot that it has given up, if it has a way to.
    fn tell_replicas(&mut self, slot: u16, owner: &str) -> Result<()>;

    /// Claims slots that it is importing, and removes their labels. Returns `false` if the lease has ended.
    ///
    /// Valkey takes the first slot even then, so the source's replicas must have been told of that one.
    fn take(&mut self, slots: &[u16]) -> Result<bool>;

    /// Claims slots again that it gave up, and that nobody took.
    fn take_back(&mut self, slots: &[u16]) -> Result<()>;
}

#[derive(Clone, Copy, Debug)]
pub enum GiveUp {
    Done,
    /// Nothing was done.
    LeaseEnded,
    /// It was done, but someone lifted the pause in that very instant, and a write slipped in first.
    DoneAfterWrite,
}

/// The two ends of a hand-over. Changes to the source must be tracked from before the first call.
pub struct Ends<'a, M> {
    pub source: &'a mut M,
    pub target: &'a mut M,
}

/// What has to be copied again before the switch.
#[derive(Default)]
struct Backlog {
    changed: BTreeSet<Key>,
    untracked: BTreeSet<Key>,
}

impl<M: Master> Ends<'_, M> {
    /// Marks the slots as importing, and deletes the copies that an earlier run left in them.
    ///
    /// Returns the slots in which the target has keys that are not copies. The classic protocol has to finish those.
    pub fn prepare(&mut self, slots: &[u16]) -> Result<Vec<u16>> {
        discard_copies(self.target, slots, self.source.id())
    }

    /// Undoes a hand-over that did not get as far as the switch. Returns what [`prepare`](Self::prepare) does.
    pub fn roll_back(&mut self, slots: &[u16]) -> Result<Vec<u16>> {
        let half_moved = self.prepare(slots)?;
        let unmoved = without(slots, &half_moved);
        self.source.unlabel(&unmoved)?;
        self.target.clear_marks(&unmoved)?;
        Ok(half_moved)
    }

    /// Moves slots that [`prepare`](Self::prepare) has left empty on the target. The source keeps its copies.
    pub fn hand_over(&mut self, slots: &[u16], pace: &dyn Pace) -> Result<()> {
        self.source.changes()?;
        self.target.label(slots)?;
        self.source.label(slots)?;
        let mut backlog = Backlog::default();
        self.copy_all(slots, &mut backlog, pace)?;
        // A replica that was promoted with the copies and not their labels would keep them, and they could come back.
        self.source.wait_for_replicas()?;
        for _ in 0..MAX_ATTEMPTS {
            self.catch_up(slots, &mut backlog, pace)?;
            if self.switch(slots, &mut backlog, pace)? {
                return Ok(());
            }
        }
        let message = format!(
            "its writes were paused {MAX_ATTEMPTS} times, and each pause ended before the last changes had been copied. \
             Either someone sends it CLIENT UNPAUSE, or a large stream or busy key needs a longer --max-pause"
        );
        Err(ErrorKind::Unsafe.error(message).at(self.source.addr()))
    }

    fn copy_all(&mut self, slots: &[u16], backlog: &mut Backlog, pace: &dyn Pace) -> Result<()> {
        self.in_each_database(|ends| {
            let mut cursor = M::Cursor::default();
            while let Some(keys) = ends.source.list(slots, &mut cursor)? {
                let mut batches = Batches::measure(ends.source, &keys)?;
                while let Some(batch) = ends.next_batch(&mut batches, pace.burst())? {
                    backlog.untracked.extend(copy(ends.source, ends.target, batch, true)?.untracked);
                    pace.advance(batch.weight())?;
                    ends.collect_changes(slots, backlog)?;
                }
            }
            Ok(())
        })
    }

    /// Does as much as it can before the pause.
    fn catch_up(&mut self, slots: &[u16], backlog: &mut Backlog, pace: &dyn Pace) -> Result<()> {
        let mut previous = usize::MAX;
        for _ in 0..MAX_CATCH_UP_ROUNDS {
            self.collect_changes(slots, backlog)?;
            if backlog.changed.len() <= FEW_KEYS || backlog.changed.len() >= previous {
                break;
            }
            previous = backlog.changed.len();
            self.copy_changed(backlog, pace)?;
        }
        self.target.wait_for_replicas()
    }

    /// Returns `false`, with the source still the owner, if the pause ended too early.
    fn switch(&mut self, slots: &[u16], backlog: &mut Backlog, pace: &dyn Pace) -> Result<bool> {
        self.source.pause_writes(slots[0])?;
        if let Err(error) = self.drain(slots, backlog, pace) {
            // If this fails too, the pause ends by itself.
            _ = self.source.resume_writes();
            return Err(error);
        }
        match self.source.give_up(slots, self.target.id())? {
            GiveUp::Done => {}
            GiveUp::LeaseEnded => return Ok(false),
            GiveUp::DoneAfterWrite if self.take_back(slots).is_ok_and(|taken| taken.is_empty()) => {
                return Err(ErrorKind::Io.error("its pause was lifted during a switch").at(self.source.addr()));
            }
            GiveUp::DoneAfterWrite => return Err(slipped_write(self.source.addr(), slots)),
        }
        self.source.require_resumed()?;
        self.take(slots).map(|()| true)
    }

    /// Has the target take slots. Its lease must have started before the source was last seen to be a master.
    ///
    /// The source's replicas do not know that it has given the slots up. One that was promoted would serve them, and
    /// its writes would be lost when the target took them.
    fn take(&mut self, slots: &[u16]) -> Result<()> {
        let slots = &mut slots.to_vec();
        for _ in 0..MAX_ATTEMPTS {
            self.source.tell_replicas(slots[0], self.target.id())?;
            if self.target.take(slots)? {
                return self.source.require_master().map_err(|error| failed_in_switch(&error, slots));
            }
            slots.rotate_left(1);
            self.target.start_lease(slots[0])?;
            self.source.require_master()?;
        }
        Err(ErrorKind::Io.error("it was too slow to take its slots").at(self.target.addr()))
    }

    fn drain(&mut self, slots: &[u16], backlog: &mut Backlog, pace: &dyn Pace) -> Result<()> {
        self.collect_changes(slots, backlog)?;
        backlog.changed.append(&mut backlog.untracked);
        self.copy_changed(backlog, pace)?;
        self.target.wait_for_replicas()?;
        if self.target.labelled(slots)?.len() < slots.len() {
            return Err(lost_copies(self.target.addr()));
        }
        self.target.memory()?.require_no_eviction()?;
        self.target.start_lease(slots[0])
    }

    fn collect_changes(&mut self, slots: &[u16], backlog: &mut Backlog) -> Result<()> {
        let changes = self.source.changes()?;
        if changes.flushed {
            return Err(ErrorKind::Io.error("it was flushed while its keys were being copied").at(self.source.addr()));
        }
        backlog.changed.extend(changes.keys.into_iter().filter(|key| slots.contains(&slot(key).get())));
        Ok(())
    }

    /// Tracking names no database, so each key is copied in all of them.
    fn copy_changed(&mut self, backlog: &mut Backlog, pace: &dyn Pace) -> Result<()> {
        let keys: Vec<_> = std::mem::take(&mut backlog.changed).into_iter().collect();
        if keys.is_empty() {
            return Ok(());
        }
        self.in_each_database(|ends| {
            let mut batches = Batches::measure(ends.source, &keys)?;
            while let Some(batch) = ends.next_batch(&mut batches, u64::MAX)? {
                let copied = copy(ends.source, ends.target, batch, true)?;
                ends.target.unlink(&copied.gone)?;
                backlog.untracked.extend(copied.untracked);
                pace.charge(batch.bytes);
            }
            Ok(())
        })
    }

    fn next_batch<'k>(&mut self, batches: &mut Batches<'k>, burst: u64) -> Result<Option<Batch<'k>>> {
        batches.next(&[self.source.memory()?], Some(&self.target.memory()?), burst)
    }

    fn in_each_database(&mut self, mut work: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        // A database that a client has emptied is no longer listed on the source.
        for database in &self.source.databases()? | &self.target.databases()? {
            self.source.select(database)?;
            self.target.select(database)?;
            work(self)?;
        }
        self.source.select(0)?;
        self.target.select(0)
    }

    /// Finds an owner for slots that the source has given up, and the target has not taken.
    ///
    /// The source takes a slot back if it still has its keys, unless the target has served it. The target removes its
    /// label as it starts to serve, so keys with no label are newer than the source's.
    pub fn recover(&mut self, slots: &[u16]) -> Result<()> {
        self.target.import(slots, self.source.id())?;
        let served = without(&self.target.occupied(slots)?, &self.target.labelled(slots)?);
        self.source.reveal(slots, self.target.id())?;
        let returning = without(&self.source.occupied(slots)?, &served);
        self.take_back(&returning)?;
        let leaving = without(slots, &returning);
        let Some(&first) = leaving.first() else { return Ok(()) };
        self.target.start_lease(first)?;
        self.source.require_master()?;
        self.take(&leaving)
    }

    /// Returns the slots for which it is too late: Valkey takes an importing slot once its source stops claiming it.
    fn take_back(&mut self, slots: &[u16]) -> Result<Vec<u16>> {
        self.target.clear_marks(slots)?;
        let owned = self.target.owned_slots()?;
        let (taken, free): (Vec<_>, Vec<_>) = slots.iter().partition(|&&slot| owned.contains(slot));
        self.source.take_back(&free)?;
        Ok(taken)
    }
}

/// Deletes a source's labelled copies of slots that every node knows to be the `owner`'s.
///
/// Returns the slots in which it has other keys. Those are kept.
pub fn purge(source: &mut impl Master, slots: &[u16], owner: &str) -> Result<Vec<u16>> {
    let kept = discard_copies(source, slots, owner)?;
    source.clear_marks(slots)?;
    Ok(kept)
}

/// Marks the slots as importing, and empties those that are labelled. Returns the others that have keys.
fn discard_copies(server: &mut impl Master, slots: &[u16], owner: &str) -> Result<Vec<u16>> {
    server.import(slots, owner)?;
    let labelled = server.labelled(slots)?;
    server.discard(&labelled)?;
    server.occupied(&without(slots, &labelled))
}

pub fn without(slots: &[u16], others: &[u16]) -> Vec<u16> {
    let others: BTreeSet<_> = others.iter().collect();
    slots.iter().copied().filter(|slot| !others.contains(slot)).collect()
}

/// A flush of the target takes the labels along with the copies.
pub fn lost_copies(target: &str) -> Error {
    ErrorKind::Io.error("it has lost copies, as to FLUSHALL").at(target)
}

fn failed_in_switch(error: &Error, slots: &[u16]) -> Error {
    let slots = slot_set(slots.iter().copied());
    ErrorKind::Unsafe.error(format!(
        "{error}, just as the target took slots {slots}. The target has their keys. If a replica of the source was \
         promoted in the instant before that, what clients wrote to them on that replica may be lost"
    ))
}

fn slipped_write(source: &str, slots: &[u16]) -> Error {
    let message = format!(
        "its pause was lifted, as by CLIENT UNPAUSE, in the instant of a switch, and it could not take slots {} back. \
         What clients wrote to them in that instant may be lost",
        slot_set(slots.iter().copied())
    );
    ErrorKind::Unsafe.error(message).at(source)
}

pub fn slot_set(slots: impl IntoIterator<Item = u16>) -> SlotSet {
    slots.into_iter().filter_map(Slot::new).collect()
}
