//! What a hand-over asks of a cluster's master.

use std::{
    collections::BTreeSet,
    sync::LazyLock,
    time::{Duration, Instant},
};

use redis::{Pipeline, ServerError, Value, cmd, pipe};
use shardroute::{ErrorKind, Result, Slot, cluster::SlotSet, slot};

use super::{Info, Packed, Session, is_own_key, on_key};
use crate::{
    Connection,
    cluster::read_own_view,
    connection::says,
    migrate::{
        engine::{
            Key, Store,
            hand_over::{GiveUp, Master},
            portion,
        },
        waiting::{GOSSIP, patiently},
    },
};

pub(super) const LABEL: &str = "shardroute:copy:";
pub(super) const LEASE: &str = "shardroute:lease:";
const LABEL_TEXT: &str = "Unless this node owns this slot, its keys in it are copies.";
/// A figure of `INFO` that every write raises. It also drops after a save, which at worst has a switch done again.
const WRITES: &str = "rdb_changes_since_last_save";
/// `GETKEYSINSLOT` has no cursor, so a slot with more keys than this is found by scanning the whole server.
const MAX_LISTED: u64 = 50_000;
/// About as many keys as are listed at once, over several slots.
const PAGE: u64 = 1000;
/// A source that takes longer than this to go on after giving slots up may have been failed over meanwhile.
const PROMPT: Duration = Duration::from_millis(500);

/// A target has this long to take slots, and the time of a few exchanges.
const TAKE_LEASE: Duration = Duration::from_millis(200);
const TAKE_EXCHANGES: u32 = 10;

/// For each slot, the lowest number that lands on it as a hash tag.
static TAGS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut tags = vec![0; Slot::COUNT];
    let mut left = Slot::COUNT;
    for number in 1.. {
        let tag = &mut tags[usize::from(slot(number.to_string()).get())];
        if *tag == 0 {
            *tag = number;
            left -= 1;
        }
        if left == 0 {
            break;
        }
    }
    tags
});

/// A key that starts with `prefix`, and lands on the slot.
pub fn key_in_slot(prefix: &str, slot: u16) -> String {
    format!("{prefix}{{{}}}", TAGS[usize::from(slot)])
}

fn labels(slots: &[u16]) -> Vec<String> {
    slots.iter().map(|&slot| key_in_slot(LABEL, slot)).collect()
}

#[derive(Default)]
pub(super) struct ClusterState {
    id: String,
    max_pause: Duration,
    database: u32,
    /// The connection that paused the writes, and whose own write is held until that pause ends.
    pauser: Option<Connection>,
    /// Its count of writes when that pause began.
    writes: u64,
    /// When we last asked it to give slots up.
    gave_up: Option<Instant>,
    /// The key of the lease that we watch.
    lease: Option<String>,
    /// The labels of the slots that are being copied.
    labels: Vec<String>,
}

#[derive(Default)]
pub struct Cursor {
    /// How many keys each slot had at the start.
    counts: Vec<u64>,
    /// How many slots have been listed.
    listed: usize,
    /// Where the scan for the large slots has got to, once they are all that is left.
    scan: Option<u64>,
}

impl Session {
    /// Makes this a session with the master that has this node ID.
    pub fn in_cluster(mut self, id: &str, max_pause: Duration) -> Self {
        self.cluster = ClusterState { id: id.into(), max_pause, ..ClusterState::default() };
        self
    }

    /// Makes its commands reach the slots that it is importing.
    pub fn importing(mut self) -> Self {
        self.asking = true;
        self
    }

    /// Records another master as the owner of slots. The server refuses if it owns one, and has keys in it.
    pub fn assign(&mut self, slots: &[u16], owner: &str) -> Result<()> {
        set_slots(&mut self.connection, slots, &["NODE", owner])
    }

    pub fn mark_migrating(&mut self, slots: &[u16], target: &str) -> Result<()> {
        set_slots(&mut self.connection, slots, &["MIGRATING", target])
    }

    /// Deletes the keys of slots that it does not own, if it has a command for that. Says whether it has.
    pub fn flush_slots(&mut self, slots: &[u16]) -> Result<bool> {
        let reply = self.connection.call(cmd("COMMAND").arg("INFO").arg("cluster|flushslot"))?;
        let has_command = matches!(reply.as_sequence(), Some([Value::Array(_)]));
        let owned = self.owned_slots()?;
        if !has_command || slots.iter().any(|&slot| owned.contains(slot)) {
            return Ok(false);
        }
        let commands = for_each_slot("FLUSHSLOT", slots, &["ASYNC"]);
        self.connection.query_each::<()>("CLUSTER FLUSHSLOT", &commands).map(|_| true)
    }

    /// Deletes lists of keys, each of which is all in one slot.
    fn unlink_in_slot(&mut self, slots: Vec<Vec<Key>>) -> Result<()> {
        let commands = slots.iter().map(|keys| cmd("UNLINK").arg(keys).take());
        for (keys, reply) in slots.iter().zip(self.on_keys(commands, 0)?) {
            match reply {
                // One of them has expired, and an importing slot refuses a command for which only some keys exist.
                Value::ServerError(error) if error.code() == "TRYAGAIN" => self.unlink(keys)?,
                reply => self.connection.convert(&cmd("UNLINK"), reply)?,
            }
        }
        Ok(())
    }

    /// Returns once its replicas have all that it has been sent, by anyone. `WAIT` covers only our own writes.
    pub fn wait_until_replicated(&mut self, slot: u16) -> Result<()> {
        if self.replicas > 0 {
            let key = key_in_slot(LEASE, slot);
            self.set_own(&[&key], &["1", "PX", "1000"])?;
            self.unlink(&[key.into()])?;
        }
        self.wait_for_replicas()
    }

    /// Adds commands that put back any label which has gone. Each of their replies is 1 if it did.
    ///
    /// They travel with a batch, so that even if we are killed, its keys cannot be left without their labels.
    pub(super) fn add_relabelling(&self, commands: &mut Packed) {
        let is_elsewhere = self.cluster.database != 0;
        if is_elsewhere {
            commands.add("SELECT", |command| command.arg(0));
        }
        for label in &self.cluster.labels {
            commands.add("ASKING", |command| command);
            commands.add("SETNX", |command| command.arg(label).arg(LABEL_TEXT));
        }
        if is_elsewhere {
            commands.add("SELECT", |command| command.arg(self.cluster.database));
        }
    }

    /// `EXEC` fails if a watched key has expired, which makes the server itself keep the time limit.
    fn watch_lease(&mut self, slot: u16, length: Duration) -> Result<()> {
        self.unwatch()?;
        let lease = key_in_slot(LEASE, slot);
        self.set_own(&[&lease], &["1", "PX", &length.as_millis().to_string()])?;
        // A key that had expired before it was watched would not make EXEC fail.
        let replies = self.on_keys(["WATCH", "EXISTS"].map(|name| on_key(name, lease.as_bytes())), 0)?;
        let exists = self.convert_all::<Value>("WATCH", replies)?.last() == Some(&Value::Int(1));
        self.cluster.lease = exists.then_some(lease);
        Ok(())
    }

    fn unwatch(&mut self) -> Result<()> {
        self.connection.query(&cmd("UNWATCH"))
    }
}

impl Master for Session {
    type Cursor = Cursor;

    fn id(&self) -> &str {
        &self.cluster.id
    }

    fn require_master(&mut self) -> Result<()> {
        Info::read(&mut self.connection, "replication")?.require_still_master()
    }

    fn owned_slots(&mut self) -> Result<SlotSet> {
        Ok(read_own_view(&mut self.connection)?.1.slot_set())
    }

    fn databases(&mut self) -> Result<BTreeSet<u32>> {
        Ok(Info::read(&mut self.connection, "keyspace")?.databases().into_keys().chain([0]).collect())
    }

    fn select(&mut self, database: u32) -> Result<()> {
        if database != self.cluster.database {
            self.connection.query::<()>(cmd("SELECT").arg(database))?;
            self.cluster.database = database;
        }
        Ok(())
    }

    fn list(&mut self, slots: &[u16], cursor: &mut Cursor) -> Result<Option<Vec<Key>>> {
        if cursor.counts.is_empty() {
            cursor.counts = count_keys(&mut self.connection, slots)?;
        }
        let counted: Vec<_> = slots.iter().copied().zip(cursor.counts.iter().copied()).collect();
        if cursor.listed < slots.len() {
            let page = portion(&counted[cursor.listed..], usize::MAX, PAGE, |&(_, count)| count);
            cursor.listed += page.len();
            let small: Vec<_> = page.iter().filter(|(_, count)| *count <= MAX_LISTED).map(|&(slot, _)| slot).collect();
            // A slot may have grown since it was counted, and a list that was cut short could miss an old key.
            let keys = list_keys(&mut self.connection, &small, i32::MAX as usize)?.into_iter().flatten();
            return Ok(Some(keys.filter(|key| !is_own_key(key)).collect()));
        }
        let large: Vec<_> = counted.iter().filter(|(_, count)| *count > MAX_LISTED).map(|&(slot, _)| slot).collect();
        if large.is_empty() || cursor.scan == Some(0) {
            return Ok(None);
        }
        let (next, mut keys): (u64, Vec<Key>) =
            self.connection.query(cmd("SCAN").arg(cursor.scan.unwrap_or(0)).arg("COUNT").arg(PAGE))?;
        cursor.scan = Some(next);
        keys.retain(|key| large.contains(&slot(key).get()) && !is_own_key(key));
        Ok(Some(keys))
    }

    fn occupied(&mut self, slots: &[u16]) -> Result<Vec<u16>> {
        let mut occupied = BTreeSet::new();
        for database in self.databases()? {
            self.select(database)?;
            // A lease is no data, and there is at most one in a slot.
            let listed = slots.iter().zip(list_keys(&mut self.connection, slots, 2)?);
            let has_data = |keys: &[Key]| keys.iter().any(|key| !key.starts_with(LEASE.as_bytes()));
            occupied.extend(listed.filter(|(_, keys)| has_data(keys)).map(|(&slot, _)| slot));
        }
        self.select(0)?;
        Ok(occupied.into_iter().collect())
    }

    fn import(&mut self, slots: &[u16], from: &str) -> Result<()> {
        set_slots(&mut self.connection, slots, &["IMPORTING", from])
    }

    fn reveal(&mut self, slots: &[u16], owner: &str) -> Result<()> {
        // Valkey hides nothing, and would take a slot that it was importing from a node that does not claim it.
        if self.info.replicates_slot_marks() { Ok(()) } else { self.import(slots, owner) }
    }

    fn clear_marks(&mut self, slots: &[u16]) -> Result<()> {
        set_slots(&mut self.connection, slots, &["STABLE"])
    }

    fn label(&mut self, slots: &[u16]) -> Result<()> {
        self.cluster.labels = labels(slots);
        self.set_own(&labels(slots), &[LABEL_TEXT])
    }

    fn labelled(&mut self, slots: &[u16]) -> Result<Vec<u16>> {
        let exists: Vec<bool> = self.on_each_key("EXISTS", &labels(slots))?;
        Ok(slots.iter().zip(exists).filter(|(_, exists)| *exists).map(|(&slot, _)| slot).collect())
    }

    fn unlabel(&mut self, slots: &[u16]) -> Result<()> {
        let leases = slots.iter().map(|&slot| key_in_slot(LEASE, slot));
        let keys: Vec<_> = leases.chain(labels(slots)).collect();
        self.on_each_key::<()>("UNLINK", &keys).map(drop)
    }

    fn discard(&mut self, slots: &[u16]) -> Result<()> {
        if slots.is_empty() {
            return Ok(());
        }
        for database in self.databases()? {
            self.select(database)?;
            let mut left = slots.to_vec();
            while !left.is_empty() {
                let mut listed = list_keys(&mut self.connection, &left, (8 * PAGE as usize / left.len()).max(8))?;
                listed.iter_mut().for_each(|keys| keys.retain(|key| !is_own_key(key)));
                (left, listed) = left.into_iter().zip(listed).filter(|(_, keys)| !keys.is_empty()).unzip();
                self.unlink_in_slot(listed)?;
            }
        }
        self.select(0)?;
        self.unlabel(slots)
    }

    fn start_lease(&mut self, slot: u16) -> Result<()> {
        self.watch_lease(slot, TAKE_LEASE + self.round_trip * TAKE_EXCHANGES)
    }

    fn pause_writes(&mut self, slot: u16) -> Result<()> {
        let mut pauser = self.cluster.pauser.take().map_or_else(|| self.access.connect(self.addr()), Ok)?;
        self.watch_lease(slot, self.cluster.max_pause)?;
        let too_slow = || ErrorKind::Io.error("it was too slow to start a switch").at(pauser.addr());
        let lease = self.cluster.lease.take().ok_or_else(too_slow)?;
        // The second command is held by the first, and so ends the lease as soon as writes flow again.
        let mut commands = pipe();
        commands.cmd("CLIENT").arg("PAUSE").arg(self.cluster.max_pause.as_millis() as u64).arg("WRITE");
        commands.cmd("UNLINK").arg(lease);
        pauser.send(&commands.get_packed_pipeline())?;
        let reply = pauser.receive()?;
        pauser.convert::<()>(&cmd("CLIENT PAUSE"), reply)?;
        self.cluster.pauser = Some(pauser);
        self.cluster.writes = Info::read(&mut self.connection, "persistence")?.number(WRITES);
        Ok(())
    }

    /// In a transaction, so that a run which is late cannot end someone else's pause.
    fn resume_writes(&mut self) -> Result<()> {
        self.cluster.pauser = None;
        self.transaction("CLIENT UNPAUSE", pipe().cmd("CLIENT").arg("UNPAUSE")).map(drop)
    }

    fn give_up(&mut self, slots: &[u16], to: &str) -> Result<GiveUp> {
        let mut commands = pipe();
        commands.cmd("INFO").arg("persistence");
        // SETSLOT refuses a slot that has keys while the server still owns it, and DELSLOTS does not.
        commands.cmd("CLUSTER").arg("DELSLOTS").arg(slots);
        // Valkey crashes on SETSLOT in a transaction. It hears of the new owner from the target.
        if !self.info.replicates_slot_marks() {
            slots.iter().for_each(|slot| _ = commands.cmd("CLUSTER").arg("SETSLOT").arg(slot).arg("NODE").arg(to));
        }
        commands.cmd("CLIENT").arg("UNPAUSE");
        self.cluster.gave_up = Some(Instant::now());
        let Some(mut replies) = self.transaction("CLUSTER DELSLOTS", &mut commands)? else {
            self.cluster.pauser = None;
            return Ok(GiveUp::LeaseEnded);
        };
        let info: String = self.connection.convert(&cmd("INFO"), replies.swap_remove(0))?;
        let has_written = Info::parse(self.addr(), &info).number(WRITES) != self.cluster.writes;
        Ok(if has_written { GiveUp::DoneAfterWrite } else { GiveUp::Done })
    }

    /// A manual failover has a pause of its own, which goes on holding the pauser's write.
    fn require_resumed(&mut self) -> Result<()> {
        self.cluster.pauser.as_mut().map(Connection::receive).transpose()?;
        if self.cluster.gave_up.is_none_or(|sent| sent.elapsed() > PROMPT) {
            return Err(ErrorKind::Io.error("it stalled during a switch").at(self.addr()));
        }
        self.require_master()
    }

    fn tell_replicas(&mut self, slot: u16, owner: &str) -> Result<()> {
        if self.info.replicates_slot_marks() { self.assign(&[slot], owner) } else { Ok(()) }
    }

    fn take(&mut self, slots: &[u16]) -> Result<bool> {
        let Some(lease) = self.cluster.lease.take() else { return Ok(false) };
        let id = self.cluster.id.clone();
        // Deleting the lease makes this a write, which a manual failover holds until it has demoted the server.
        let mut commands = pipe();
        commands.cmd("ASKING").cmd("MULTI").cmd("UNLINK").arg(lease);
        // Valkey cannot have SETSLOT in a transaction. It gets one afterwards, since only that has it tell the others.
        let (announced, slots) = slots.split_at(usize::from(self.info.replicates_slot_marks()));
        if announced.is_empty() {
            slots.iter().for_each(|slot| _ = commands.cmd("CLUSTER").arg("SETSLOT").arg(slot).arg("NODE").arg(&id));
        } else if !slots.is_empty() {
            commands.cmd("CLUSTER").arg("DELSLOTS").arg(slots).cmd("CLUSTER").arg("ADDSLOTS").arg(slots);
            commands.cmd("CLUSTER").arg("BUMPEPOCH");
        }
        commands.cmd("EXEC");
        // These follow at once, before any client's write. With no ASKING, they work only if the slots were taken.
        let executed = commands.len() - 1;
        labels(slots).iter().for_each(|label| _ = commands.cmd("UNLINK").arg(label));
        for &slot in announced {
            commands.cmd("CLUSTER").arg("SETSLOT").arg(slot).arg("NODE").arg(&id);
            commands.cmd("UNLINK").arg(key_in_slot(LABEL, slot));
        }
        let mut replies = self.connection.pipeline(&commands)?;
        if matches!(replies.last(), Some(Value::ServerError(_))) && matches!(replies[executed], Value::Array(_)) {
            // Its replicas were slow to confirm the SETSLOT.
            self.assign(announced, &id)?;
            self.unlabel(announced)?;
        }
        let Some(replies) = self.connection.convert(&cmd("EXEC"), replies.swap_remove(executed))? else {
            return Ok(false);
        };
        self.convert_all::<()>("CLUSTER SETSLOT NODE", replies).map(|_| true)
    }

    fn take_back(&mut self, slots: &[u16]) -> Result<()> {
        if slots.is_empty() {
            return Ok(());
        }
        let (view, _) = read_own_view(&mut self.connection)?;
        let assigned: Vec<_> = slots.iter().filter(|&&slot| view.owner(slot).is_some()).collect();
        let mut commands = pipe();
        if !assigned.is_empty() {
            commands.cmd("CLUSTER").arg("DELSLOTS").arg(assigned);
        }
        commands.cmd("CLUSTER").arg("ADDSLOTS").arg(slots);
        // A dead target may have saved a claim to them, and would win with it when it restarted.
        commands.cmd("CLUSTER").arg("BUMPEPOCH");
        self.unwatch()?;
        self.transaction("CLUSTER ADDSLOTS", &mut commands).map(drop)
    }
}

fn for_each_slot(subcommand: &str, slots: &[u16], arguments: &[&str]) -> Pipeline {
    let mut commands = Pipeline::with_capacity(slots.len());
    slots.iter().for_each(|slot| _ = commands.cmd("CLUSTER").arg(subcommand).arg(slot).arg(arguments));
    commands
}

pub fn count_keys(server: &mut Connection, slots: &[u16]) -> Result<Vec<u64>> {
    server.query_each("CLUSTER COUNTKEYSINSLOT", &for_each_slot("COUNTKEYSINSLOT", slots, &[]))
}

/// Up to `max` keys of each slot.
pub fn list_keys(server: &mut Connection, slots: &[u16], max: usize) -> Result<Vec<Vec<Key>>> {
    server.query_each("CLUSTER GETKEYSINSLOT", &for_each_slot("GETKEYSINSLOT", slots, &[&max.to_string()]))
}

/// How many keys a master has outside its own slots. Redis 8 hides those from all but `DBSIZE`.
pub fn count_strays(master: &mut Connection) -> Result<u64> {
    let owned: Vec<_> = read_own_view(master)?.1.slot_set().iter().collect();
    let mut commands = for_each_slot("COUNTKEYSINSLOT", &owned, &[]);
    // In one transaction, since clients are writing.
    commands.atomic().cmd("DBSIZE");
    let mut strays = 0;
    in_each_database(master, |master, _| {
        let reply = master.pipeline(&commands)?.pop().unwrap_or(Value::Nil);
        let counts: Vec<u64> = master.convert(&cmd("EXEC"), reply)?;
        strays += counts.split_last().map_or(0, |(all, owned)| all.saturating_sub(owned.iter().sum()));
        Ok(())
    })?;
    Ok(strays)
}

/// Valkey can have several databases in a cluster, and its commands about a slot see only the selected one.
pub fn in_each_database(
    server: &mut Connection,
    mut work: impl FnMut(&mut Connection, u32) -> Result<()>,
) -> Result<()> {
    let info = Info::read(server, "keyspace")?;
    work(server, 0)?;
    for database in info.databases().into_keys().filter(|&database| database != 0) {
        server.query::<()>(cmd("SELECT").arg(database))?;
        work(server, database)?;
        server.query::<()>(cmd("SELECT").arg(0))?;
    }
    Ok(())
}

/// Sends `CLUSTER SETSLOT` for each slot, and again for those that were refused for a reason that passes.
pub fn set_slots(server: &mut Connection, slots: &[u16], arguments: &[&str]) -> Result<()> {
    let mut left = slots.to_vec();
    patiently(GOSSIP, || {
        let replies = match server.pipeline(&for_each_slot("SETSLOT", &left, arguments)) {
            Ok(replies) => replies,
            Err(error) => return Ok(Err(error)),
        };
        let refused = left.iter().zip(replies).filter_map(|(&slot, reply)| match reply {
            Value::ServerError(error) => Some((slot, error)),
            _ => None,
        });
        let (again, errors): (Vec<_>, Vec<_>) = refused.unzip();
        left = again;
        let refusal = |error| server.refusal(&format!("CLUSTER SETSLOT {}", arguments[0]), error);
        match (errors.iter().find(|error| !will_pass(error)), errors.first()) {
            (Some(error), _) => Ok(Err(refusal(error))),
            (None, Some(error)) => Err(refusal(error)),
            (None, None) => Ok(Ok(())),
        }
    })?
}

/// Valkey's replicas are slow to acknowledge, or a server is clearing up after an atomic migration.
fn will_pass(error: &ServerError) -> bool {
    error.code() == "NOREPLICAS" || ["in progress", "trim job", "atomic slot migration"].iter().any(|w| says(error, w))
}
