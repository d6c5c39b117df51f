//! Connections to a cluster's nodes, and asking them all what they see.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use redis::{Value, cmd};
use shardroute::{
    ErrorKind, Result, address,
    cluster::{Member, View},
};
use shardroute_formats::cluster::read_nodes;

use super::{
    goal::Goal,
    survey::{Seen, Survey},
};
use crate::{
    Access, Connection,
    connection::says,
    migrate::{Observer, info::Info, lock},
};

/// How long gossip may take. A node pings each other one at least every 7.5 seconds, by default.
pub(super) const GOSSIP: Duration = Duration::from_secs(30);
/// How long a contradiction may be put down to having asked the nodes at different moments.
pub(super) const MOMENT: Duration = Duration::from_secs(3);

pub(super) struct Nodes {
    pub access: Access,
    idle: Mutex<HashMap<String, Vec<Connection>>>,
    /// Each address that has answered, with its ID.
    ids: Mutex<BTreeMap<String, String>>,
    /// The addresses that are asked first: the plan's, less those that are gone for good.
    seeds: Mutex<BTreeSet<String>>,
}

impl Nodes {
    pub fn new(goal: &Goal, access: &Access) -> Self {
        let seeds = goal.shards.iter().flat_map(|shard| shard.lineage.clone()).collect();
        let access = access.clone().with_database(0);
        Self { access, idle: Mutex::default(), ids: Mutex::default(), seeds: Mutex::new(seeds) }
    }

    /// Lends a connection, which is to be left in database 0. One that met an error is not used again.
    pub fn with<T>(&self, addr: &str, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = lock(&self.idle).get_mut(addr).and_then(Vec::pop);
        let mut connection = idle.map_or_else(|| self.access.connect(addr), Ok)?;
        let result = work(&mut connection);
        connection.set_timeout(self.access.timeout());
        match result {
            Ok(_) => lock(&self.idle).entry(addr.into()).or_default().push(connection),
            Err(_) => drop(lock(&self.idle).remove(addr)),
        }
        result
    }

    pub fn info(&self, addr: &str, section: &str) -> Result<Info> {
        self.with(addr, |connection| Info::read(connection, section))
    }

    pub fn setting(&self, addr: &str, name: &str) -> Result<Option<String>> {
        self.with(addr, |connection| connection.setting(name))
    }

    /// Asks the plan's servers, and then the rest of their cluster, but no node of any other.
    pub fn survey(&self, goal: &Goal) -> Result<Survey> {
        let mut survey = Survey { ids: lock(&self.ids).clone(), ..Survey::default() };
        let mut seeds = lock(&self.seeds);
        seeds.iter().for_each(|addr| self.ask(addr, &mut survey));

        let planned: Vec<_> = goal.founders().flat_map(|shard| &shard.lineage).collect();
        let named = goal.founders().filter_map(|shard| shard.id.as_ref());
        let ids: BTreeSet<_> = planned.iter().filter_map(|&addr| survey.ids.get(addr)).chain(named).collect();
        let known = |seen: &Seen| seen.view.members.iter().filter(|member| ids.contains(&member.id)).count();
        let newest = |seen: &Seen| seen.view.members.iter().map(|member| member.epoch).max();
        let witnesses = survey.outsiders.values().filter(|seen| known(seen) > 0);
        let witness = witnesses.max_by_key(|seen| (known(seen), !seen.me.slots.is_empty(), newest(seen)));
        let Some(Seen { addr, view, .. }) = witness.cloned() else {
            return Err(match planned.first() {
                Some(addr) => survey.silence(addr),
                None => ErrorKind::InvalidPlan.error("no node has slots in `before`, so there is no cluster to change"),
            });
        };

        for member in view.members.iter().filter(|member| member.is_reachable()) {
            let addr = member.addr(Some(address::host(&addr)));
            if !survey.outsiders.contains_key(&member.id) && !survey.silent.contains_key(&addr) {
                self.ask(&addr, &mut survey);
            }
        }
        let answers = std::mem::take(&mut survey.outsiders).into_iter();
        (survey.members, survey.outsiders) = answers.partition(|(id, _)| view.member(id).is_some());
        survey.roster = view;
        // Waiting for a dead host to time out would slow every batch.
        seeds.retain(|addr| {
            !survey.silent.contains_key(addr) || survey.listed_at(addr).is_some_and(Member::is_reachable)
        });
        lock(&self.ids).clone_from(&survey.ids);
        Ok(survey)
    }

    fn ask(&self, addr: &str, survey: &mut Survey) {
        let ask = |connection: &mut Connection| {
            let (view, me) = read_own_view(connection)?;
            Ok(Seen { addr: addr.into(), me, view, is_up: connection.sees_cluster_up()? })
        };
        // A server closes connections that are idle, and some when its role changes.
        let was_connected = lock(&self.idle).contains_key(addr);
        match self.with(addr, ask).or_else(|error| if was_connected { self.with(addr, ask) } else { Err(error) }) {
            Ok(seen) => {
                survey.ids.insert(addr.into(), seen.me.id.clone());
                survey.outsiders.entry(seen.me.id.clone()).or_insert(seen);
            }
            Err(error) => drop(survey.silent.insert(addr.into(), error)),
        }
    }
}

/// A node's view, and its own line of it.
pub(super) fn read_own_view(connection: &mut Connection) -> Result<(View, Member)> {
    let command = cmd("CLUSTER").arg("NODES").take();
    let text: String = match connection.call(&command)? {
        Value::ServerError(error) if says(&error, "cluster support disabled") => {
            let message = "it is not a cluster node; start it with cluster-enabled yes";
            return Err(ErrorKind::Unsafe.error(message).at(connection.addr()));
        }
        reply => connection.convert(&command, reply)?,
    };
    let view = read_nodes(&text).map_err(|error| error.within(connection.addr()))?;
    let me = view.myself().cloned();
    Ok((view, me.ok_or_else(|| ErrorKind::Io.error("its CLUSTER NODES has no myself line").at(connection.addr()))?))
}

/// Sleeps between polls, for longer as the wait goes on.
pub(super) fn pause(since: Instant) {
    thread::sleep((since.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)));
}

/// Tries until it works, or else gives the last error.
pub(super) fn patiently<T>(limit: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(_) if started.elapsed() < limit => pause(started),
            result => return result,
        }
    }
}

/// The same, for a wait that Ctrl-C may end.
pub(super) fn interruptibly<T>(
    limit: Duration,
    observer: &dyn Observer,
    mut attempt: impl FnMut() -> Result<T>,
) -> Result<T> {
    patiently(limit, || match attempt() {
        Err(_) if observer.is_interrupted() => Ok(observer.check_interrupt().and_then(|()| attempt())),
        result => result.map(Ok),
    })?
}
