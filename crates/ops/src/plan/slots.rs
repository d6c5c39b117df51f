//! A plan between two topologies with the same slots.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashSet;

use super::{
    MaxMemory, Options, Plan, Replacement,
    amounts::Amounts,
    assemble::{by_addr, replaced, slot_addrs},
    batches::batches,
    figures::Totals,
    load::Problem,
    memory::Bounded,
    planner::balances,
    refuse,
    sample::Sample,
    slot_load::SlotLoad,
};
use shardroute_core::rebalance::{Cluster, holds_slots_while_down};
use shardroute_core::{
    Edit, Respelled, Result, Router, State, diff_by_address,
    scheme::ReplacementCommands,
    text::{self, quote},
    workload::Measure,
};

/// Moving a quarter of an average slot's data is worth it to save a range.
const RANGE_COST: f64 = 0.25;

/// Reaches `after`, or else makes the edit and balances. `load` has each slot's amounts, if there is a workload.
pub(super) fn plan(
    before: &Router,
    after: Option<&Router>,
    edit: &Edit,
    load: Option<&SlotLoad>,
    options: &Options,
    max_memory: Option<MaxMemory>,
) -> Result<Plan> {
    if let Some(node) = before.nodes().iter().find(|node| node.holds_slots() && node.state == State::Down) {
        return Err(holds_slots_while_down(node));
    }
    let respelled = after.map(|after| Respelled::new(before, after));
    if let Some(addr) = respelled.as_ref().and_then(|after| after.reused.first()) {
        return Err(refuse(format!(
            "{} is one node before and another after, while the first lives on at another address; \
             plan from a fresh view of the cluster",
            quote(addr)
        )));
    }
    let after = respelled.as_ref().map(|after| &after.router);
    let by = load.map(|load| load.slots.iter().copied().sum::<Amounts>().measure(options.by)).transpose()?;
    let sizes = load.map_or(&[][..], |load| &load.slots);
    let replacements = replacements(before, after, edit)?;
    let start = replaced(before, &replacements)?;
    let balances = after.is_none() && balances(edit);
    let mut forecast = None;
    let after = match after {
        Some(after) => after.clone(),
        None if !balances => start.edit(&Edit { options: edit.options.clone(), ..Edit::default() })?,
        None => {
            let mut edited = before.edited_topology(edit)?;
            for (node, started) in edited.nodes.iter_mut().zip(start.nodes()) {
                node.replicas.clone_from(&started.replicas);
                node.state = if started.is_configured() { node.state } else { State::Removed };
            }
            let cluster = Cluster::new(&start, edited)?;
            let owners = match load.zip(by) {
                Some((load, by)) => {
                    let problem = Problem::new(&cluster.owners, &cluster.fair_shares, &load.slots, by, RANGE_COST);
                    let limits = max_memory.map(|max| max.limits(&cluster.fair_shares, &load.slots)).transpose()?;
                    let bound = |owners, loads: &[f64]| {
                        let Some(limits) = &limits else { return Ok(owners) };
                        let Problem { owners: today, fair_shares, .. } = problem;
                        Bounded { today, fair_shares, loads, slots: &load.slots, limits }.fit(owners)
                    };
                    if by == Measure::Requests {
                        let sample = Sample::new(&problem, &load.slots, load.burst(), !edit.is_empty());
                        let fit = sample.fit(false);
                        let owners = bound(fit.owners, &sample.expected_shares())?;
                        forecast = Some(sample.forecast(owners.clone(), fit.forecast.optimism).forecast);
                        owners
                    } else {
                        bound(problem.solve(false), &problem.loads)?
                    }
                }
                None => cluster.balanced(),
            };
            Router::new(cluster.with_owners(&owners))?
        }
    };

    let limits = max_memory.map(|max| max.limits(&after.fair_shares(), sizes)).transpose()?;
    let old = slot_addrs(&start);
    let new = slot_addrs(&after);
    check_coverage(&old, &new)?;
    let mut plan = Plan::assemble([before, &start, &after], replacements, batches(&old, &new, options.batch));
    plan.warnings.extend(respelled.and_then(|after| after.note));
    plan.warnings.extend(replica_warning(&plan));
    plan.warnings.extend(idle_warning(&plan, edit).filter(|_| balances));
    if let Some((SlotLoad { slots, .. }, by)) = load.zip(by) {
        let mut totals = Totals::new(&start, &after);
        let [old, new] = [&start, &after].map(|side| side.slot_owners().unwrap_or_default());
        slots.iter().enumerate().for_each(|(slot, &amounts)| totals.add([old[slot], new[slot]], amounts));
        let heaviest = slots.iter().map(|slot| slot.of(by)).max().unwrap_or(0);
        plan.add_totals(&totals, totals.all.measure(Some(by))?, heaviest, options.bandwidth);
        plan.add_forecast(forecast);
        plan.add_slot_figures(slots, &after);
        plan.add_memory(&totals, limits.as_deref())?;
        if balances {
            plan.warn_if_uneven(limits.is_some());
        }
    }
    Ok(plan)
}

/// Those that the edit asks for, or else the masters that `after` has at another address.
fn replacements(before: &Router, after: Option<&Router>, edit: &Edit) -> Result<Vec<Replacement>> {
    let ReplacementCommands { replicate, fail_over, retire } =
        before.scheme().replacement.expect("a scheme with slots says how to replace a master");
    let mut pairs: Vec<(String, String)> = Vec::new();
    if let Some(after) = after {
        let change = diff_by_address(before, after);
        let flows = change.failovers.iter().chain(&change.readdresses);
        pairs.extend(flows.filter_map(|flow| Some((flow.from.as_deref()?.into(), flow.to.as_deref()?.into()))));
    } else {
        for (node, to) in &edit.replace {
            let found = before.find_nodes(node).map_err(|error| error.at("replace"))?;
            pairs.extend(found.iter().map(|node| (node.addr.clone(), before.known_as(to).into())));
        }
    }
    let masters = by_addr(before.nodes());
    let replacement = |(from, to): (String, String)| {
        let attached = masters.get(from.as_str()).is_some_and(|master| master.replicas.contains(&to));
        let steps = [
            format!("Have {to} replicate {from} ({replicate})."),
            format!("Wait until {to} has copied the data (INFO shows master_link_status:up)."),
            format!("Fail over to {to} ({fail_over})."),
            format!("Retire {from} once clients have followed ({retire})."),
        ];
        Replacement { steps: steps.into_iter().skip(attached.into()).collect(), from, to }
    };
    Ok(pairs.into_iter().filter(|(from, to)| from != to).map(replacement).collect())
}

fn check_coverage(old: &[Option<&str>], new: &[Option<&str>]) -> Result<()> {
    match (0..old.len()).find(|&slot| old[slot].is_some() != new[slot].is_some()) {
        Some(slot) if old[slot].is_some() => Err(refuse(format!(
            "no serving node owns slot {slot} afterwards, so its keys would be lost; give every slot an owner"
        ))),
        Some(slot) => Err(refuse(format!(
            "no node owns slot {slot} today, so it cannot be moved; assign it first, as `redis-cli --cluster fix` does"
        ))),
        None => Ok(()),
    }
}

/// Names the receivers that have fewer replicas than is usual among today's masters.
fn replica_warning(plan: &Plan) -> Option<String> {
    let peers = plan.before.nodes.iter().filter(|node| node.is_up() && node.holds_slots());
    let mut counts: Vec<_> = peers.map(|node| node.replicas.len()).collect();
    counts.sort_unstable();
    let usual = *counts.get(counts.len() / 2)?;
    let mut receivers: HashSet<_> = plan.moves().map(|step| &step.to).collect();
    receivers.extend(plan.replacements.iter().map(|replacement| &replacement.to));
    let short = plan.after.nodes.iter().filter(|node| node.is_up() && receivers.contains(&node.addr));
    let short = short.filter(|node| node.replicas.len() < usual);
    let short: Vec<_> = short.map(|node| format!("{} has {}", quote(&node.addr), node.replicas.len())).collect();
    (!short.is_empty()).then(|| {
        format!(
            "slots go to a master with fewer replicas than its peers' {usual}: {}; \
             attach replicas first, or name them as in ADDR,replica=ADDR",
            text::list(short, "and")
        )
    })
}

/// Names the empty masters that get slots although the edit does not mention them. They may be spares.
fn idle_warning(plan: &Plan, edit: &Edit) -> Option<String> {
    let named: HashSet<_> = edit.add.iter().map(|node| &node.addr).chain(edit.weights.iter().map(|w| &w.0)).collect();
    let receivers: HashSet<_> = plan.moves().map(|step| &step.to).collect();
    let idle = plan.before.nodes.iter().filter(|node| node.is_up() && !node.holds_slots());
    let idle = idle.filter(|node| !node.name.iter().chain([&node.addr]).any(|word| named.contains(word)));
    let idle: Vec<_> = idle.filter(|node| receivers.contains(&node.addr)).map(|node| quote(&node.addr)).collect();
    (!idle.is_empty()).then(|| {
        format!("an empty master gets its share too: {}; a weight of 0 keeps one empty", text::list(idle, "and"))
    })
}
