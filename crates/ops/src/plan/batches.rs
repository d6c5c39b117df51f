//! The order of the moves.

use alloc::{collections::VecDeque, vec, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{Batch, Move};

/// How many sources share a batch, so that they can work at once without cutting every range into crumbs.
const SOURCES: usize = 8;

/// Slots that go from one node to another. Nodes are indexes into [`Schedule::addrs`].
#[derive(Clone, Copy)]
struct Parcel {
    first: usize,
    count: usize,
    from: usize,
    to: usize,
}

#[derive(Default)]
struct Schedule<'a> {
    addrs: Vec<&'a str>,
    /// What each source has yet to give. They take turns.
    queues: VecDeque<VecDeque<Parcel>>,
    /// How many slots each node has at this point.
    held: Vec<usize>,
    /// How many it has yet to get.
    awaited: Vec<usize>,
}

/// Batches of at most `size` slots that lead from each slot's old owner to its new one.
///
/// No node both gives and takes within a batch, so its sources can run at once and never wait on each other.
pub(super) fn batches(old: &[Option<&str>], new: &[Option<&str>], size: usize) -> Vec<Batch> {
    let mut schedule = Schedule::new(old, new);
    let mut batches = Vec::new();
    while !schedule.queues.is_empty() {
        let parcels = Some(schedule.fill(size, true)).filter(|parcels| !parcels.is_empty());
        let mut parcels = parcels.unwrap_or_else(|| schedule.fill(1, false));
        parcels.sort_by_key(|parcel| parcel.first);
        parcels.dedup_by(|next, kept| {
            let continues = (kept.first + kept.count, kept.from, kept.to) == (next.first, next.from, next.to);
            kept.count += if continues { next.count } else { 0 };
            continues
        });
        let to_move = |Parcel { first, count, from, to }| Move {
            first: first as u16,
            last: (first + count - 1) as u16,
            from: schedule.addrs[from].into(),
            to: schedule.addrs[to].into(),
        };
        batches.push(Batch::of(parcels.into_iter().map(to_move).collect()));
    }
    batches
}

impl<'a> Schedule<'a> {
    fn new(old: &[Option<&'a str>], new: &[Option<&'a str>]) -> Self {
        let pairs: Vec<_> = old.iter().zip(new).map(|(old, new)| old.zip(*new)).collect();
        let mut addrs = Vec::new();
        let mut indexes = HashMap::new();
        let mut parcels = Vec::new();
        let mut first = 0;
        for run in pairs.chunk_by(|a, b| a == b) {
            if let Some(ends) = run[0] {
                let [from, to] = <[&str; 2]>::from(ends).map(|addr| {
                    *indexes.entry(addr).or_insert_with(|| {
                        addrs.push(addr);
                        addrs.len() - 1
                    })
                });
                parcels.push(Parcel { first, count: run.len(), from, to });
            }
            first += run.len();
        }
        let mut held = vec![0; addrs.len()];
        let mut awaited = vec![0; addrs.len()];
        let mut queues = vec![VecDeque::new(); addrs.len()];
        for parcel in parcels {
            held[parcel.from] += parcel.count;
            if parcel.from != parcel.to {
                awaited[parcel.to] += parcel.count;
                queues[parcel.from].push_back(parcel);
            }
        }
        Self { addrs, queues: queues.into_iter().filter(|queue| !queue.is_empty()).collect(), held, awaited }
    }

    /// Redis turns a master that loses its last slot into a replica. So with `keep_one`, one that has slots to come
    /// is not emptied first.
    fn fill(&mut self, size: usize, keep_one: bool) -> Vec<Parcel> {
        let turn = size.div_ceil(self.queues.len().min(SOURCES));
        let mut givers = HashSet::new();
        let mut takers = HashSet::new();
        let mut parcels = Vec::new();
        let mut waiting = Vec::new();
        let mut room = size;
        while room > 0 {
            let Some(mut queue) = self.queues.pop_front() else { break };
            let Parcel { first, count, from, to } = queue[0];
            let spare = self.held[from] - usize::from(keep_one && self.awaited[from] > 0);
            let count = count.min(turn).min(room).min(spare);
            if count == 0 || takers.contains(&from) || givers.contains(&to) {
                waiting.push(queue);
                continue;
            }
            parcels.push(Parcel { first, count, from, to });
            givers.insert(from);
            takers.insert(to);
            self.held[from] -= count;
            self.held[to] += count;
            self.awaited[to] -= count;
            room -= count;
            queue[0].first += count;
            queue[0].count -= count;
            if queue[0].count == 0 {
                queue.pop_front();
            }
            if !queue.is_empty() {
                self.queues.push_back(queue);
            }
        }
        self.queues.extend(waiting);
        parcels
    }
}
