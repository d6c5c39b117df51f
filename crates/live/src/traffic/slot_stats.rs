//! Two readings of `CLUSTER SLOT-STATS`, subtracted.
//!
//! Nothing there counts requests. So the commands of all masters are shared out among the slots by CPU time.

use std::{
    collections::{BTreeMap, HashMap},
    thread,
    time::Instant,
};

use redis::{Value, cmd};
use shardroute::{
    Error, ErrorKind, Result, Slot, slot,
    workload::{Covers, Detail, Entry, LoadSummary, Measures},
};

use super::{TrafficOptions, no_traffic, seconds};
use crate::{
    Connection,
    parallel::all_at_once,
    servers::{self, Server},
};

/// With more slots than this unaccounted for, the others give a false picture.
const MAX_DROPPED: usize = Slot::COUNT / 20;

/// What one master has counted so far.
struct Reading {
    at: Instant,
    commands: u64,
    slots: BTreeMap<u16, Counters>,
}

#[derive(Clone, Copy)]
struct Counters {
    cpu_microseconds: u64,
    keys: u64,
    /// Only Redis has it, and only if it was started with the setting.
    bytes: Option<u64>,
}

impl Reading {
    /// `None` if the server lacks the command, refuses it, or does not count CPU time.
    fn take(connection: &mut Connection) -> Result<Option<Self>> {
        let info = servers::read_info(connection)?;
        let at = Instant::now();
        let reply = connection.call(cmd("CLUSTER").arg("SLOT-STATS").arg("SLOTSRANGE").arg(0).arg(Slot::COUNT - 1))?;
        let commands = servers::field(&info, "total_commands_processed").and_then(|count| count.parse().ok());
        let (Value::Array(slots), Some(commands)) = (reply, commands) else { return Ok(None) };
        let counters = |slot| {
            let (slot, figures): (u16, HashMap<String, u64>) = redis::from_redis_value(slot).ok()?;
            let [cpu, keys, bytes] = ["cpu-usec", "key-count", "memory-bytes"].map(|name| figures.get(name).copied());
            (usize::from(slot) < Slot::COUNT).then_some((slot, Counters { cpu_microseconds: cpu?, keys: keys?, bytes }))
        };
        Ok(slots.into_iter().map(counters).collect::<Option<_>>().map(|slots| Self { at, commands, slots }))
    }
}

/// Each master, with its first reading.
pub(super) struct Counting(Vec<(Connection, Reading)>);

/// `None` unless every master counts.
pub(super) fn start(servers: &[Server]) -> Result<Option<Counting>> {
    let first = all_at_once(servers, |server| {
        let mut connection = server.connect()?;
        Ok(Reading::take(&mut connection)?.map(|reading| (connection, reading)))
    })?;
    Ok(first.into_iter().collect::<Option<_>>().map(Counting))
}

impl Counting {
    pub fn finish<E: From<Error>>(
        self,
        options: TrafficOptions,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<LoadSummary, E> {
        let readings = all_at_once(self.0, |(mut connection, first)| {
            thread::sleep(options.duration.saturating_sub(first.at.elapsed()));
            let second = Reading::take(&mut connection)?.filter(|second| second.commands > first.commands);
            let message = "its statistics were reset or turned off while we measured; measure again";
            Ok([first, second.ok_or_else(|| ErrorKind::Io.error(message).at(connection.addr()))?])
        })?;
        // Two of the commands were ours.
        let commands: u64 =
            readings.iter().map(|[first, second]| (second.commands - first.commands).saturating_sub(2)).sum();
        let (slots, dropped) = subtract(&readings)?;
        let cpu: u64 = slots.iter().map(|(_, counters)| counters.cpu_microseconds).sum();
        if cpu == 0 {
            return Err(no_traffic(options.duration).into());
        }
        let has_bytes = !options.has_sizes && slots.iter().all(|(_, counters)| counters.bytes.is_some());
        let measures = Measures { keys: !options.has_sizes, bytes: has_bytes, requests: true };
        let keys = key_for_each_slot();
        let requests = apportion(commands, slots.iter().map(|(_, counters)| counters.cpu_microseconds), cpu);
        let row = |(&(slot, counters), requests): (&(u16, Counters), u64)| Entry {
            key: keys[usize::from(slot)].as_bytes(),
            keys: if measures.keys { counters.keys } else { 0 },
            bytes: counters.bytes.filter(|_| has_bytes).unwrap_or(0),
            requests,
            detail: Detail::Slot,
        };
        each(&slots.iter().zip(requests).map(row).collect::<Vec<_>>(), measures)?;

        let mut notes = vec![format!(
            "Requests are the {commands} commands of {}, shared among the slots by their CPU time in CLUSTER \
             SLOT-STATS. That names no keys; --monitor does.",
            seconds(options.duration)
        )];
        notes.extend((dropped > 0).then(|| format!("Slots left out for moving or being reset meanwhile: {dropped}.")));
        Ok(LoadSummary { notes, covers: Covers::EveryNode, duration: Some(options.duration), ..LoadSummary::default() })
    }
}

/// Each slot with the CPU time between the readings, and how many slots have no such figure.
fn subtract(readings: &[[Reading; 2]]) -> Result<(Vec<(u16, Counters)>, usize)> {
    let mut slots = Vec::new();
    for [first, second] in readings {
        slots.extend(second.slots.iter().filter_map(|(&slot, &now)| {
            let cpu_microseconds = now.cpu_microseconds.checked_sub(first.slots.get(&slot)?.cpu_microseconds)?;
            Some((slot, Counters { cpu_microseconds, ..now }))
        }));
    }
    let dropped = readings.iter().map(|[first, _]| first.slots.len()).sum::<usize>() - slots.len();
    if dropped > MAX_DROPPED {
        let message = format!("{dropped} slots moved or were reset while we measured; measure again once that is over");
        return Err(ErrorKind::InvalidWorkload.error(message));
    }
    Ok((slots, dropped))
}

/// Shares `amount` by weights that add up to `total`. Fractions are carried on, so that many quiet slots keep their load.
fn apportion(amount: u64, weights: impl Iterator<Item = u64>, total: u64) -> impl Iterator<Item = u64> {
    let total = u128::from(total);
    weights.scan(0, move |carried, weight| {
        let due = *carried + u128::from(amount) * u128::from(weight);
        *carried = due % total;
        Some((due / total) as u64)
    })
}

/// For each slot, the lowest number that falls in it.
fn key_for_each_slot() -> Vec<String> {
    let mut keys = vec![String::new(); Slot::COUNT];
    let mut missing = Slot::COUNT;
    let mut numbers = (0u32..).map(|number| number.to_string());
    while missing > 0
        && let Some(key) = numbers.next()
    {
        let first = &mut keys[usize::from(slot(&key).get())];
        if first.is_empty() {
            *first = key;
            missing -= 1;
        }
    }
    keys
}
