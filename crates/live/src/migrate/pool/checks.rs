//! The checks of a pool that need more than the engine's view of a server.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    thread,
    time::{Duration, Instant},
};

use shardroute::{ErrorKind, Result, Slot};
use shardroute_core::text;
use shardroute_report::words::counted;

use super::servers::all_keys;
use crate::{
    cluster::read_own_view,
    migrate::{
        Observer, Options, Verification,
        engine::{
            Store,
            pool::{Census, Inventory, Pool},
        },
        meter::Meter,
        server::{Intake, RECORD, Session, probe, slots::count_strays},
        waiting::{MOMENT, patiently},
    },
};

/// A small pool is checked in a millisecond or two, which would be too short a time to notice a writer in.
const MIN_WATCH: Duration = Duration::from_millis(200);

pub(super) const GOING_BACK: &str =
    "this is the way back, so \"old\" below means the plan's new topology, and \"new\" its old one";

/// The checks that come before any keys are copied. The moving keys are added to the `inventory`, if there is one.
pub(super) fn check_copy(
    pool: &mut Pool<Session>,
    options: &Options,
    inventory: Option<&mut Inventory>,
    observer: &dyn Observer,
) -> Result<Census> {
    pool.turn_records();
    pool.require_copyable()?;
    require_cluster_as_planned(pool, observer)?;
    let census = take_census(pool, inventory, observer)?;
    if !options.pool.allow_strays {
        pool.require_keys_fit_plan(&census)?;
    }
    require_readable_payloads(pool, &census)?;
    pool.require_room(&census)?;
    if !census.routes.is_empty() {
        observer.note("each new owner can read its sources' payloads");
    }
    if !census.routes.is_empty() && !options.allow_eviction {
        observer.note("each new owner has the memory for its part, and no server has to evict a key");
    }
    warn_of_other_databases(pool, "stay behind; --db picks another database", observer);
    Ok(census)
}

pub(super) fn require_cluster_as_planned(pool: &mut Pool<Session>, observer: &dyn Observer) -> Result<()> {
    let Some(cluster) = [&pool.before, &pool.after].into_iter().find(|side| side.is_cluster()) else { return Ok(()) };
    for server in pool.servers.iter_mut().filter(|server| server.is_in_cluster()) {
        let addr = server.addr().to_owned();
        let refuse = |problem: String| Err(ErrorKind::Unsafe.error(problem).at(&addr));
        if !server.connection.sees_cluster_up()? {
            return refuse("its cluster is down, or has not been created; see `shardroute check`".into());
        }
        // Its own entry gives the slots that it owns, whatever address the plan knows it by.
        let (_, own) = read_own_view(&mut server.connection)?;
        if !own.open_slots.is_empty() {
            return refuse("it has a slot migration open; finish that first".into());
        }
        let planned = |slot| cluster.router.owner(slot).is_ok_and(|owner| owner.is_some_and(|node| node.addr == addr));
        let owned = own.slot_set();
        if let Some(slot) = (0..Slot::COUNT as u16).find(|&slot| planned(slot) != owned.contains(slot)) {
            let (plan, cluster) = if planned(slot) { ("gives", "does not own") } else { ("does not give", "owns") };
            return refuse(format!(
                "the plan is stale: it {plan} this node slot {slot}, which it {cluster}. If the keys have \
                 not been copied yet, plan again from the cluster's URL. If clients have switched, shut the old pool \
                 down, and delete each key that starts with {RECORD}"
            ));
        }
    }
    observer.note("the cluster is up, has the plan's slots, and has no migration open");
    Ok(())
}

/// Refuses a key that its new owner could not take.
fn take_census(
    pool: &mut Pool<Session>,
    mut inventory: Option<&mut Inventory>,
    observer: &dyn Observer,
) -> Result<Census> {
    let mut intakes = BTreeMap::new();
    pool.take_census(&Meter::new("scanning", all_keys(pool), observer), |pool, route, keys, sizes| {
        inventory.as_mut().map(|inventory| inventory.add(route[0], keys, sizes)).transpose()?;
        let [source, target] = pool.ends(route[0], route[1]);
        let intake = match intakes.entry(route) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Intake::between(&mut source.connection, &mut target.connection)?),
        };
        intake.check(source, keys, sizes)
    })
}

fn require_readable_payloads(pool: &mut Pool<Session>, census: &Census) -> Result<()> {
    for &(source, target) in census.routes.keys() {
        let [source, target] = pool.ends(source, target);
        if let Some(payload) = probe::payload(&mut source.connection)? {
            // In a cluster, the record's key has a hash tag that this node owns.
            probe::require_readable(
                &mut target.connection,
                target.record_key.as_deref().unwrap_or_default(),
                &payload,
                source.addr(),
            )?;
        }
    }
    Ok(())
}

pub(super) fn watch_for_writers(
    tracked_since: Instant,
    options: &Options,
    observer: &dyn Observer,
    require_none: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if options.pool.skip_tracking {
        observer.warn("without client tracking, a writer is noticed only by reading each key a second time");
        return Ok(());
    }
    wait_for_writers(tracked_since);
    require_none()?;
    observer.note("no client wrote to the keys in question during these checks");
    Ok(())
}

pub(super) fn wait_for_writers(tracked_since: Instant) {
    thread::sleep(MIN_WATCH.saturating_sub(tracked_since.elapsed()));
}

/// `fate` ends the sentence about those keys.
pub(super) fn warn_of_other_databases(pool: &Pool<Session>, fate: &str, observer: &dyn Observer) {
    for server in pool.ids().filter(|&id| pool.before.has(id)).map(|id| &pool.servers[id]) {
        let others = server.info.databases().into_iter().filter(|&(database, _)| database != server.database());
        let others: Vec<_> =
            others.map(|(database, keys)| format!("{} in database {database}", counted(keys, "key"))).collect();
        if !others.is_empty() {
            observer.warn(&format!("{} has {}, which {fate}", server.addr(), text::list(others, "and")));
        }
    }
}

pub(super) fn warn_of_extra_keys(pool: &Pool<Session>, census: &Census, observer: &dyn Observer) {
    if pool.phase().is_some() || census.routes.is_empty() {
        return;
    }
    for (server, holdings) in pool.servers.iter().zip(&census.servers) {
        if let Some(example) = holdings.extra.example() {
            observer.warn(&format!(
                "{} already has {} that no old server has, such as {example}; the new topology lets clients see those",
                server.addr(),
                counted(holdings.extra.count, "key")
            ));
        }
    }
}

/// Redis 8 leaves a master's keys in other masters' slots out of `SCAN`, so those can be counted but not named.
pub(super) fn count_hidden_keys(pool: &mut Pool<Session>, found: &mut Verification) -> Result<()> {
    let mut count =
        || -> Result<u64> { pool.servers.iter_mut().map(|server| count_strays(&mut server.connection)).sum() };
    // After an atomic migration, the source deletes its keys in the background.
    let wait_until_none = patiently(MOMENT, || match count() {
        Ok(1..) => Err(ErrorKind::Unsafe.error("there are strays")),
        result => Ok(result),
    });
    found.strays.count = found.strays.count.max(wait_until_none.unwrap_or_else(|_| count())?);
    Ok(())
}
