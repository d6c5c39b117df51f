//! Bringing servers into the cluster: as masters, as replicas, and in place of masters.

use std::{
    collections::BTreeSet,
    net::ToSocketAddrs,
    time::{Duration, Instant},
};

use redis::{Value, cmd};
use shardroute::{ErrorKind, Result};
use shardroute_core::{ServerFault, address};

use super::{
    Resharding,
    goal::{Goal, ShardId},
    state::State,
    survey::{Seen, Survey},
};
use crate::migrate::{
    Observer,
    waiting::{GOSSIP, MOMENT, interruptibly, patiently, pause},
};

/// A replica may be this long without a link or a copy under way. A master waits 5 seconds for others, by default.
const UNLINKED: Duration = Duration::from_secs(60);
/// A manual failover lapses after 5 seconds, and is then asked for again.
const FAILOVER: Duration = Duration::from_secs(6);
const FAILOVER_TRIES: usize = 5;

/// What is left to do before slots move, by the plan's addresses.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Arrivals {
    /// Servers that are not in the cluster.
    pub joining: Vec<String>,
    /// Servers that are to replicate a shard's master, and do not yet.
    pub attaching: Vec<(String, ShardId)>,
    /// Shards that are to be failed over.
    pub replacing: Vec<ShardId>,
}

impl Arrivals {
    /// The first of them, in words.
    pub fn first(&self, goal: &Goal) -> Option<String> {
        let joining = self.joining.iter().map(|addr| format!("{addr} is not in the cluster"));
        let replacing =
            self.replacing.iter().map(|&shard| format!("{} is not its shard's master", goal.shards[shard].addr));
        let attaching = self
            .attaching
            .iter()
            .map(|(addr, shard)| format!("{addr} is not a replica of {}", goal.shards[*shard].addr));
        joining.chain(replacing).chain(attaching).next()
    }

    /// Refuses a server that is in use, here or in another cluster.
    pub fn find(goal: &Goal, survey: &Survey, state: &State) -> Result<Self> {
        let mut arrivals = Self::default();
        let ours: Vec<_> = goal.entrants().filter_map(|addr| Some((survey.ids.get(addr)?, addr))).collect();
        for addr in goal.entrants().filter(|addr| survey.listed_at(addr).is_none()) {
            let seen = survey.at(addr)?;
            let is_ours = |id: &String| survey.roster.member(id).is_some() || ours.iter().any(|(own, _)| *own == id);
            let knows_others = seen.view.members.iter().any(|other| !other.handshake && !is_ours(&other.id));
            if knows_others || !seen.me.slots.is_empty() {
                let message = "it belongs to another cluster, expected a new node with no slots and no peers";
                return Err(ErrorKind::Unsafe.error(message).at(addr));
            }
            if let Some((_, other)) = ours.iter().find(|(id, other)| **id == seen.me.id && *other != addr) {
                return Err(ErrorKind::Unsafe.error(format!("{addr} and {other} are the same server")));
            }
            arrivals.joining.push(addr.clone());
        }

        for (index, shard) in
            goal.shards.iter().enumerate().filter(|(_, shard)| !shard.after.is_empty() || shard.before.is_empty())
        {
            let master = state.masters[index].as_ref();
            for addr in shard.followers() {
                let listed = survey.listed_at(addr);
                let line = listed.map(|line| survey.members.get(&line.id).map_or(line, |seen| &seen.me));
                let is_heir = *addr == shard.addr;
                match line {
                    Some(line) if Some(&line.id) == master => continue,
                    Some(line) if line.master.is_some() && line.master.as_ref() == master => {}
                    // The cluster itself moves spare replicas to masters that have none, and a master's to its heir.
                    Some(line) if !is_heir && (!line.is_master || !line.is_reachable()) => {}
                    Some(line)
                        if !line.is_master
                            || !line.slots.is_empty()
                            || state.masters.contains(&Some(line.id.clone())) =>
                    {
                        let message = format!(
                            "it serves another shard, so it cannot replicate {}; move it with CLUSTER REPLICATE",
                            shard.lineage[0]
                        );
                        return Err(ErrorKind::Unsafe.error(message).at(addr));
                    }
                    _ => arrivals.attaching.push((addr.clone(), index)),
                }
                arrivals.replacing.extend(is_heir.then_some(index));
            }
        }
        Ok(arrivals)
    }
}

impl Resharding {
    pub(super) fn bring_in(&self, survey: &Survey, state: &State, observer: &dyn Observer) -> Result<()> {
        let arrivals = Arrivals::find(&self.goal, survey, state)?;
        for addr in &arrivals.joining {
            self.require_no_data(addr)?;
            self.copy_functions(survey, addr, observer)?;
        }
        self.introduce(&arrivals.joining, observer)?;
        arrivals.joining.iter().for_each(|addr| observer.note(&format!("{addr} has joined the cluster")));

        let (survey, state) = self.nodes.look(&self.goal)?;
        for (addr, shard) in &arrivals.attaching {
            let master = state.master(&self.goal, &survey, *shard)?;
            // The server refuses if it has keys or slots.
            self.nodes.with(addr, |replica| replica.query::<()>(cmd("CLUSTER").arg("REPLICATE").arg(&master.me.id)))?;
            observer.note(&format!("{addr} is now a replica of {}", master.addr));
        }
        // A replica that an earlier run attached may still be copying.
        let is_replica =
            |addr: &&String| survey.listed_at(addr).is_some_and(|line| !line.is_master && line.is_reachable());
        let is_attached = |addr: &&String| arrivals.attaching.iter().any(|(other, _)| other == *addr);
        let is_usable =
            |addr: &&String| survey.at(addr).is_ok() || survey.silence(addr).fault() == Some(ServerFault::Loading);
        let followers = self.goal.shards.iter().flat_map(|shard| shard.followers());
        for addr in followers.filter(|addr| is_attached(addr) || is_replica(addr) && is_usable(addr)) {
            self.wait_for_copy(addr, observer)?;
        }
        arrivals.replacing.iter().try_for_each(|&shard| self.fail_over(shard, observer))
    }

    pub(super) fn require_no_data(&self, addr: &str) -> Result<()> {
        match self.nodes.info(addr, "keyspace")?.databases().into_values().sum::<u64>() {
            0 => Ok(()),
            keys => {
                Err(ErrorKind::Unsafe.error(format!("it holds data ({keys} keys), expected an empty node")).at(addr))
            }
        }
    }

    /// `FCALL` would otherwise fail for the keys that move.
    fn copy_functions(&self, survey: &Survey, addr: &str, observer: &dyn Observer) -> Result<()> {
        let Some(master) = survey.masters().find(|seen| !seen.me.slots.is_empty()) else { return Ok(()) };
        let dump = |addr| self.nodes.with(addr, |server| server.call(cmd("FUNCTION").arg("DUMP")));
        // With no functions, a payload is only its version and checksum.
        let functions =
            |reply| if let Value::BulkString(payload) = reply { Some(payload).filter(|p| p.len() > 10) } else { None };
        if let (Some(payload), None) = (functions(dump(&master.addr)?), functions(dump(addr)?)) {
            self.nodes.with(addr, |server| server.query::<()>(cmd("FUNCTION").arg("RESTORE").arg(payload)))?;
            observer.note(&format!("{addr} has been given the functions of {}", master.addr));
        }
        Ok(())
    }

    /// Has each entrant meet every node that it does not know, or that does not know it, which is quicker than gossip.
    fn introduce(&self, joining: &[String], observer: &dyn Observer) -> Result<()> {
        let mut met = BTreeSet::new();
        interruptibly(GOSSIP * 2, observer, || {
            let survey = self.nodes.survey(&self.goal)?;
            let mut outcome = joining.iter().try_for_each(|addr| survey.at(addr).map(drop));
            for entrant in self.goal.entrants().filter_map(|addr| survey.at(addr).ok()) {
                let waiting = |problem: String| Err(ErrorKind::Io.error(problem).at(&entrant.addr));
                let knows = |seen: &Seen, other: &Seen| seen.view.member(&other.me.id).is_some();
                for other in survey.members.values().filter(|other| !knows(entrant, other) || !knows(other, entrant)) {
                    outcome = waiting(format!("it has not met {}; check that their bus ports are open", other.addr));
                    let pair = (entrant.me.id.clone(), other.me.id.clone());
                    if !met.contains(&pair) {
                        if let Err(error) = self.meet(&survey, entrant, other) {
                            return Ok(Err(error));
                        }
                        met.insert(pair);
                    }
                }
                outcome = outcome
                    .and_then(|()| if entrant.is_up { Ok(()) } else { waiting("it sees the cluster as down".into()) });
            }
            outcome.map(Ok)
        })?
    }

    fn meet(&self, survey: &Survey, entrant: &Seen, other: &Seen) -> Result<()> {
        let line = survey.roster.member(&other.me.id).unwrap_or(&other.me);
        // A node that has met nobody does not know its own IP, and MEET takes no names.
        let resolved = || {
            let host = address::host(&other.addr).trim_matches(['[', ']']);
            Some((host, 0).to_socket_addrs().ok()?.next()?.ip().to_string())
        };
        let ip = line.ip.clone().or_else(resolved);
        let ip = ip.ok_or_else(|| ErrorKind::Io.error("its IP address is not known").at(&other.addr))?;
        let command = cmd("CLUSTER").arg("MEET").arg(ip).arg(line.port).arg(line.bus_port).take();
        self.nodes.with(&entrant.addr, |entrant| entrant.query(&command))
    }

    /// There is no limit to the wait while the copy is under way.
    pub(super) fn wait_for_copy(&self, addr: &str, observer: &dyn Observer) -> Result<()> {
        let started = Instant::now();
        let mut last_copying = Instant::now();
        let mut noted = false;
        loop {
            let info = patiently(MOMENT, || self.nodes.info(addr, "replication"))?;
            if info.text("master_link_status") == "up" || info.text("role") == "master" {
                return Ok(());
            }
            if info.number("master_sync_in_progress") == 1 {
                last_copying = Instant::now();
            } else if last_copying.elapsed() > UNLINKED {
                let message = "it has not begun to copy its master; see its log, and check its masterauth";
                return Err(ErrorKind::Unsafe.error(message).at(addr));
            }
            if started.elapsed() > MOMENT && !std::mem::replace(&mut noted, true) {
                observer.note(&format!("waiting for {addr} to copy its master"));
            }
            observer.check_interrupt()?;
            pause(started);
        }
    }

    /// A manual failover pauses the master's clients until the replica has every write, so none is lost.
    fn fail_over(&self, shard: ShardId, observer: &dyn Observer) -> Result<()> {
        let addr = &self.goal.shards[shard].addr;
        // The masters vote, and only for a node that they know as a replica.
        let agreed = |is_master: bool| {
            let survey = self.nodes.survey(&self.goal)?;
            let id = &survey.at(addr)?.me.id;
            let agrees = |seen: &&Seen| {
                seen.view.member(id).is_some_and(|line| if is_master { line.is_master } else { line.master.is_some() })
            };
            let role = if is_master { "a master" } else { "a replica" };
            survey.members.values().find(|seen| !agrees(seen)).map_or(Ok(()), |seen| {
                Err(ErrorKind::Unsafe.error(format!("{} does not see it as {role}", seen.addr)).at(addr))
            })
        };
        let is_promoted = || self.nodes.info(addr, "replication")?.require_ready_master();
        for _ in 0..FAILOVER_TRIES {
            if is_promoted().is_err() {
                interruptibly(GOSSIP, observer, || agreed(false))?;
                observer.check_interrupt()?;
                self.nodes.with(addr, |replica| replica.query::<()>(cmd("CLUSTER").arg("FAILOVER")))?;
            }
            if patiently(FAILOVER, is_promoted).is_ok() {
                patiently(GOSSIP, || agreed(true))?;
                observer.note(&format!("{addr} has taken over from {}", self.goal.shards[shard].lineage[0]));
                return Ok(());
            }
        }
        Err(ErrorKind::Unsafe.error("it was not promoted; see its log").at(addr))
    }
}
