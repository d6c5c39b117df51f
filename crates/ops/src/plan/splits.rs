//! Split points that even out a workload over range tables.

use alloc::{format, vec::Vec};

use super::{Options, Plan, amounts::Amounts, figures::Totals, load::Problem, refuse, sample::Sample};
use shardroute_core::rebalance::fair_shares;
use shardroute_core::{
    Edit, KeyRange, RangeTable, Result, Router, State,
    text::quote,
    workload::{Entry, Measure},
};

/// A merged cell holds at most one part in this many of the load.
const RESOLUTION: u64 = 8192;
/// How many rows are taken in between two merges.
const BUFFER: usize = 1 << 16;
/// Keys that agree for this many bytes after their prefix are not parted.
const LONGEST_SPLIT: usize = 256;

/// The keys at, or once merged around, one position.
#[derive(Clone, Debug)]
struct Cell {
    /// The index of its table, and of its range there.
    range: (usize, usize),
    position: Vec<u8>,
    amounts: Amounts,
}

/// Where a workload lies in the tables, in memory that does not grow with it.
#[derive(Clone, Debug, Default)]
pub(super) struct Sketch {
    cells: Vec<Cell>,
    /// How many cells the last merge left.
    merged: usize,
    total: Amounts,
    unowned: u64,
}

impl Sketch {
    pub fn add(&mut self, router: &Router, entries: &[Entry<'_>], by: Option<Measure>) {
        for entry in entries {
            let Some(cell) = cell(router, entry) else {
                self.unowned += 1;
                continue;
            };
            self.total += cell.amounts;
            self.cells.push(cell);
            if self.cells.len() >= 2 * self.merged + BUFFER {
                self.merge(self.total.measure(by).unwrap_or(Measure::Keys));
            }
        }
    }

    /// Joins light neighbours. Which of the two positions stays is drawn by load, so that errors do not add up.
    fn merge(&mut self, by: Measure) {
        self.cells.sort_by(|a, b| (a.range, &a.position).cmp(&(b.range, &b.position)));
        let max = self.total.of(by) / RESOLUTION;
        let seed = self.total.of(by);
        self.cells.dedup_by(|next, kept| {
            let load = kept.amounts.of(by).saturating_add(next.amounts.of(by));
            let joins = next.range == kept.range && (load <= max || next.position == kept.position);
            if joins {
                if xxhash_rust::xxh64::xxh64(&next.position, seed) % load.max(1) < next.amounts.of(by) {
                    core::mem::swap(&mut kept.position, &mut next.position);
                }
                kept.amounts += next.amounts;
            }
            joins
        });
        self.merged = self.cells.len();
    }

    /// The plan that makes an edit of the nodes, and gives each an equal part of the load.
    pub fn plan(mut self, before: &Router, edit: &Edit, options: &Options) -> Result<Plan> {
        let by = self.total.measure(options.by)?;
        let tables = before.range_tables().unwrap_or_default();
        let edited = before.edited_topology(edit)?;
        if let Some(node) = before.nodes().iter().find(|node| node.state == State::Down) {
            return Err(refuse(format!(
                "{} is down, so no keys can be moved off it; bring it back",
                quote(&node.addr)
            )));
        }
        // Each range gets a cell at its start, so that the cells cover it.
        for (t, table) in tables.iter().enumerate() {
            let start = |(r, range): (usize, &KeyRange)| Cell {
                range: (t, r),
                position: range.start.clone(),
                amounts: Amounts::default(),
            };
            self.cells.extend(table.ranges.iter().enumerate().map(start));
        }
        self.merge(by);
        self.cells.dedup_by(|next, kept| {
            let joins = next.range == kept.range && kept.amounts == Amounts::default();
            kept.amounts += if joins { next.amounts } else { Amounts::default() };
            joins
        });

        let old: Vec<_> = self.cells.iter().map(|cell| tables[cell.range.0].ranges[cell.range.1].node).collect();
        let units: Vec<_> = self.cells.iter().map(|cell| cell.amounts).collect();
        // A split is worth half a percent of the data.
        let fair_shares = fair_shares(&edited.nodes)?;
        let problem = Problem::new(&old, &fair_shares, &units, by, units.len() as f64 / 200.0);
        let (new, forecast) = if by == Measure::Requests {
            let fit = Sample::new(&problem, &units, 1.0, !edit.is_empty()).fit(true);
            (fit.owners, Some(fit.forecast))
        } else {
            (problem.solve(true), None)
        };
        let after = Router::new(edited.with_range_tables(&self.tables(tables, &new)))?;

        let mut totals = Totals::new(before, &after);
        (0..units.len()).for_each(|unit| totals.add([old[unit] as i32, new[unit] as i32], units[unit]));
        let mut plan = Plan::assemble([before, before, &after], Vec::new(), Vec::new());
        plan.add_totals(&totals, by, units.iter().map(|unit| unit.of(by)).max().unwrap_or(0), options.bandwidth);
        plan.add_forecast(forecast);
        if let Some(best) = plan.balance.as_ref().filter(|b| b.best > 1.0 + b.margin()).map(|balance| balance.best) {
            let heaviest = self.cells.iter().max_by_key(|cell| cell.amounts.of(by));
            plan.warnings.extend(heaviest.map(|cell| {
                let table = quote(&tables[cell.range.0].prefix);
                let by = by.name();
                format!(
                    "too heavy to balance: one object in the table {table} has {best:.2} times \
                     a node's fair share of {by}"
                )
            }));
        }
        plan.warn_if_uneven(false);
        if self.unowned > 0 {
            plan.warnings.push(format!("no range holds {} of the workload's rows, which are left out", self.unowned));
        }
        Ok(plan)
    }

    /// The tables in which each cell, up to the next, has this owner.
    fn tables(&self, old: &[RangeTable], owners: &[usize]) -> Vec<RangeTable> {
        let mut tables: Vec<_> = old.iter().map(|table| RangeTable { ranges: Vec::new(), ..table.clone() }).collect();
        let mut previous = None;
        for (Cell { range: (t, r), position, .. }, &node) in self.cells.iter().zip(owners) {
            let whole = &old[*t].ranges[*r];
            let ranges = &mut tables[*t].ranges;
            let inside = previous.replace((t, r)) == Some((t, r));
            let start = if inside { position } else { &whole.start };
            let touching = ranges.last_mut().filter(|last| inside || last.end.as_ref() == Some(start));
            match touching {
                Some(last) if last.node == node => {
                    last.end.clone_from(&whole.end);
                    continue;
                }
                Some(last) => last.end = Some(start.clone()),
                None => {}
            }
            ranges.push(KeyRange { start: start.clone(), end: whole.end.clone(), node });
        }
        tables
    }
}

fn cell(router: &Router, entry: &Entry<'_>) -> Option<Cell> {
    let (table, position) = router.range_position(entry.key)?;
    let ranges = &router.range_tables()?[table].ranges;
    let index = ranges.partition_point(|range| *range.start <= *position).checked_sub(1)?;
    let KeyRange { start, end, .. } = &ranges[index];
    end.as_deref().is_none_or(|end| *position < *end).then(|| Cell {
        range: (table, index),
        position: core::cmp::max(&position[..position.len().min(LONGEST_SPLIT)], start).into(),
        amounts: entry.into(),
    })
}
