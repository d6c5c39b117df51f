//! A workload from every key of every server, with its size, type and TTL. It only reads.

mod memcached;
mod redis;

use std::{collections::HashSet, num::NonZeroU64};

use shardroute::{
    Error, ErrorKind, Identifier, Node, Result, Router,
    workload::{Covers, Entry, LoadSummary},
};
use shardroute_core::{scheme::Protocol, text::percent};
use shardroute_formats::workload::Rows;
use shardroute_report::words::{counted, grouped};

use crate::{parallel::read_in_turns, servers::Server};

/// How many servers are read at once.
const WIDTH: usize = 32;
/// About how many keys `observe` takes from all Redis servers together, and the fewest from each.
const OBSERVED: usize = 20_000;
const MIN_OBSERVED: usize = 50;

/// Reads these servers of a topology, sending each at most `rate` commands a second. The rows have keys and bytes.
pub fn scan<E: From<Error>>(
    router: &Router,
    servers: &[Server],
    rate: NonZeroU64,
    mut each: impl FnMut(&[Entry<'_>]) -> Result<(), E>,
) -> Result<LoadSummary, E> {
    let read = |server: &Server, send: &mut dyn FnMut(Rows) -> Result<()>| match server.protocol {
        Protocol::Redis => redis::scan(server, rate, send),
        Protocol::Memcached => memcached::dump(server, send).map(|()| redis::Origin::Master),
    };
    let mut keys = 0;
    let mut strays = 0;
    let origins = read_in_turns(servers, WIDTH, read, |index, rows| {
        let entries = rows.entries();
        let is_stray = |owner: &Option<&Node>| owner.is_none_or(|node| node.addr != servers[index].addr);
        keys += entries.len() as u64;
        strays += router.route_many(&entries).into_iter().filter(is_stray).count() as u64;
        if entries.is_empty() { Ok(()) } else { each(&entries) }
    })?;
    if keys == 0 {
        return Err(no_keys(servers).into());
    }
    let count = |wanted| origins.iter().filter(|&&origin| origin == wanted).count();
    let from_replicas = count(redis::Origin::Replica);
    let despite_replicas = count(redis::Origin::MasterAfterAll);
    let elsewhere = keys_in_other_databases(servers);
    let notes = [
        (from_replicas > 0, format!("Shards that were read from a replica: {from_replicas} of {}.", servers.len())),
        (despite_replicas > 0, format!("Masters that were read since no replica could be: {despite_replicas}.")),
        (elsewhere > 0, format!("Keys left out for being in the servers' other databases: {}.", grouped(elsewhere))),
        (strays > 0, stray_note(strays, keys)),
    ];
    let notes = notes.into_iter().filter(|note| note.0).map(|note| note.1).collect();
    Ok(LoadSummary { notes, covers: Covers::EveryNode, ..LoadSummary::default() })
}

fn no_keys(servers: &[Server]) -> Error {
    let mut message = format!("got no keys from {}, expected some", counted(servers.len() as u64, "server"));
    if keys_in_other_databases(servers) > 0 {
        message += "; other databases have keys, so name one in the topology or in the servers' URLs";
    }
    ErrorKind::InvalidWorkload.error(message)
}

fn keys_in_other_databases(servers: &[Server]) -> u64 {
    let mut seen: HashSet<_> = servers.iter().map(|server| (server.identity(), server.access.database())).collect();
    let databases =
        servers.iter().flat_map(|server| server.databases().map(|(number, keys)| ((server.identity(), number), keys)));
    databases.filter(|&(database, _)| seen.insert(database)).map(|(_, keys)| keys).sum()
}

fn stray_note(strays: u64, keys: u64) -> String {
    let share = strays as f64 / keys as f64;
    let advice = if share > 0.2 { " If the topology may be wrong, try `identify --scan`." } else { "" };
    format!(
        "Keys found on a server that does not own them: {} ({}). They count where the topology puts them.{advice}",
        grouped(strays),
        percent(share)
    )
}

/// Notes where some of each server's keys are, and how many it has.
pub fn observe(servers: &[Server], rate: NonZeroU64, identifier: &mut Identifier) -> Result<()> {
    let Some(first) = servers.first() else { return Ok(()) };
    require_one_pool(servers)?;
    identifier.seen_on(first.protocol, first.access.database());
    let wanted = (OBSERVED / servers.len()).max(MIN_OBSERVED);
    let read = |server: &Server, send: &mut dyn FnMut(Rows) -> Result<()>| match server.protocol {
        Protocol::Redis => redis::sample(server, rate, wanted, send).map(Some),
        Protocol::Memcached => memcached::dump(server, send).map(|()| None),
    };
    let mut any_keys = false;
    let counts = read_in_turns(servers, WIDTH, read, |index, rows| {
        let entries = rows.entries();
        any_keys |= !entries.is_empty();
        entries.iter().try_for_each(|entry| identifier.observe(entry.key, &servers[index].addr))
    })?;
    if !any_keys && !first.is_in_cluster() {
        return Err(no_keys(servers));
    }
    for (server, keys) in servers.iter().zip(counts) {
        keys.into_iter().for_each(|keys| identifier.holds(&server.addr, keys));
    }
    Ok(())
}

fn require_one_pool(servers: &[Server]) -> Result<()> {
    let mut seen = HashSet::new();
    for server in servers {
        let first = &servers[0];
        let message = if server.protocol != first.protocol {
            format!("it speaks another protocol than {}, expected servers of one pool", first.endpoint)
        } else if !seen.insert((server.identity(), server.access.database())) {
            "this server is given twice, expected each server of the pool once".into()
        } else {
            continue;
        };
        return Err(ErrorKind::InvalidArgument.error(message).at(&server.endpoint));
    }
    Ok(())
}
