//! Connections to a cluster's nodes, and asking them all what they see.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Mutex,
    time::Instant,
};

use shardroute::{Error, ErrorKind, Result, cluster::Member};
use shardroute_core::address;

use super::{
    goal::Goal,
    state::{Stage, State},
    survey::{Seen, Survey},
};
use crate::{
    Access, Connection,
    cluster::read_own_view,
    migrate::{
        Options, lock,
        server::{Info, RunLock, Session},
        waiting::{MOMENT, patiently, pause},
    },
};

pub(super) struct Nodes {
    pub access: Access,
    options: Options,
    /// Every connection takes this, once there is one.
    run_lock: Mutex<Option<RunLock>>,
    idle: Mutex<HashMap<String, Vec<Connection>>>,
    /// Each address that has answered, with its ID.
    ids: Mutex<BTreeMap<String, String>>,
    /// The plan's addresses, which are asked first. One that is gone for good has its last error, and is not asked again.
    seeds: Mutex<BTreeMap<String, Option<Error>>>,
}

impl Nodes {
    pub fn new(goal: &Goal, access: &Access, options: &Options) -> Self {
        let seeds = goal.shards.iter().flat_map(|shard| shard.lineage.clone()).map(|addr| (addr, None)).collect();
        let access = access.clone().with_database(0);
        Self {
            access,
            options: options.clone(),
            run_lock: Mutex::default(),
            idle: Mutex::default(),
            ids: Mutex::default(),
            seeds: Mutex::new(seeds),
        }
    }

    /// Shuts other runs out of every node that answers, or fails if one is at work.
    pub fn lock(&self, goal: &Goal) -> Result<()> {
        let survey = self.survey(goal)?;
        self.renew_lock();
        survey.members.values().chain(survey.outsiders.values()).try_for_each(|seen| self.with(&seen.addr, |_| Ok(())))
    }

    /// Goes on under a new name. A server that stalled may still have commands of ours to carry out, and this keeps us
    /// from working on it until it has.
    pub fn renew_lock(&self) {
        lock(&self.idle).clear();
        *lock(&self.run_lock) = Some(RunLock::new());
    }

    fn connect(&self, addr: &str) -> Result<Connection> {
        let mut connection = self.access.connect(addr)?;
        let run_lock = lock(&self.run_lock).clone();
        run_lock.map(|run_lock| run_lock.take(&mut connection, 0)).transpose()?;
        Ok(connection)
    }

    /// A new connection to a master, for the engine.
    pub fn session(&self, master: &Seen) -> Result<Session> {
        let session = Session::new(self.connect(&master.addr)?, &self.access, self.options.allow_eviction)?;
        Ok(session.in_cluster(&master.me.id, self.options.cluster.max_pause))
    }

    pub fn may_evict(&self) -> bool {
        self.options.allow_eviction
    }

    /// Refuses a target that this many more bytes would bring near its limit.
    pub fn require_room(&self, addr: &str, bytes: u64) -> Result<()> {
        self.info(addr, "memory")?.memory(self.options.allow_eviction).require_room(bytes)
    }

    /// Lends a connection, which is to be left in database 0. One that met an error is not used again.
    pub fn with<T>(&self, addr: &str, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = lock(&self.idle).get_mut(addr).and_then(Vec::pop);
        let mut connection = idle.map_or_else(|| self.connect(addr), Ok)?;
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

    /// A master that has just restarted refuses keys for two seconds.
    pub fn wait_for_restarts(&self, goal: &Goal) {
        let started = Instant::now();
        let is_down = |survey: Survey| survey.masters().any(|seen| !seen.is_up);
        while started.elapsed() < MOMENT && self.survey(goal).is_ok_and(is_down) {
            pause(started);
        }
    }

    /// The state of a cluster that is up, and that the plan fits.
    pub fn look(&self, goal: &Goal) -> Result<(Survey, State)> {
        patiently(MOMENT, || {
            let survey = match self.survey(goal) {
                Ok(survey) => survey,
                Err(error) => return Ok(Err(error)),
            };
            let state = State::assess(goal, &survey)?;
            // A master may see it as down only because of a half-moved slot, which we are here to finish.
            let is_whole = state.count(Stage::Closing) == 0;
            let is_witness = |seen: &&Seen| is_whole && !seen.me.slots.is_empty() && seen.me.open_slots.is_empty();
            if let Some(seen) = survey.masters().filter(is_witness).find(|seen| !seen.is_up) {
                return Err(ErrorKind::Unsafe
                    .error("it sees the cluster as down; see `shardroute check`")
                    .at(&seen.addr));
            }
            Ok(Ok((survey, state)))
        })?
    }

    /// Asks the plan's servers, and then the rest of their cluster, but no node of any other.
    pub fn survey(&self, goal: &Goal) -> Result<Survey> {
        let mut survey = Survey { ids: lock(&self.ids).clone(), ..Survey::default() };
        let mut seeds = lock(&self.seeds);
        for (addr, last_error) in seeds.iter() {
            match last_error {
                Some(error) => _ = survey.silent.insert(addr.clone(), error.clone()),
                None => self.ask(addr, &mut survey),
            }
        }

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
            let is_back = seeds.get(&addr).is_some_and(Option::is_some);
            if !survey.outsiders.contains_key(&member.id) && (is_back || !survey.silent.contains_key(&addr)) {
                survey.silent.remove(&addr);
                self.ask(&addr, &mut survey);
            }
        }
        let answers = std::mem::take(&mut survey.outsiders).into_iter();
        (survey.members, survey.outsiders) = answers.partition(|(id, _)| view.member(id).is_some());
        survey.roster = view;
        // Waiting for a dead host to time out would slow every batch.
        for (addr, last_error) in seeds.iter_mut() {
            let is_expected = survey.listed_at(addr).is_some_and(Member::is_reachable);
            *last_error = survey.silent.get(addr).filter(|_| !is_expected).cloned();
        }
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
