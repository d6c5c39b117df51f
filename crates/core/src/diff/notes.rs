//! What else is worth knowing about a change: waste, and what breaks besides placement.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use hashbrown::HashSet;

use super::{Diff, keyspaces::changes_a_database, outage, ramp::Stretch};
use crate::{
    Node, Router,
    address::is_node_id,
    key::tag::TagRule,
    placement::Placement,
    scheme::Trap,
    text::{list, percent, quote, quote_bytes},
    workload::Measure,
};

type Note = fn(&Diff, [&Router; 2]) -> Option<String>;

pub(super) fn annotate(mut diff: Diff, routers @ [before, after]: [&Router; 2]) -> Diff {
    // A node that is assigned other slots or ranges has changed.
    let is_assigned = after.slot_owners().is_some() || after.refers_to_nodes();
    let has_ramp = routers.iter().any(|router| router.lookup().as_ramp().is_some());
    if has_ramp || (is_assigned && before.scheme().name == after.scheme().name) {
        diff.between_unchanged = 0.0;
    }
    if loses_database(routers) || protocols(routers).is_some() || hash_keys(routers).is_some() {
        let had_owner: f64 = diff.nodes.iter().map(|node| node.before).sum();
        diff.cold = diff.cold.max(if had_owner > 1.0 - 1e-9 { 1.0 } else { had_owner });
        diff.cold_if_emptied = 0.0;
    }
    outage::describe(&mut diff, routers);
    let opens_gap = after.is_cluster() && before.unowned_slots().is_empty() && !after.unowned_slots().is_empty();
    diff.stops_cluster = opens_gap || diff.outage.as_ref().is_some_and(|outage| outage.cluster_down);
    diff.ramp_obstacle = ramp_obstacle(routers);
    let notes: [Note; _] = [
        needless_moves,
        traps,
        going_back,
        doubling,
        tags,
        database_number,
        protocol,
        hash_key,
        new_ids,
        cross_slot,
        coverage,
        carried,
        listen,
    ];
    for note in notes {
        diff.notes.extend(note(&diff, routers));
    }
    diff
}

/// A ramp picks only a key's server. Whatever else changes for a server that is on both sides changes at once.
fn ramp_obstacle(routers @ [before, after]: [&Router; 2]) -> Option<&'static str> {
    let obstacle = if hash_keys(routers).is_some() {
        return Some("every request gets a new key at once");
    } else if before.slot_count().is_some() && before.scheme().name == after.scheme().name {
        "both sides are one cluster, whose slots are migrated together with their keys"
    } else if loses_database(routers) || changes_a_database(routers) || protocols(routers).is_some() {
        "a server that is on both sides changes its database or its protocol for every key at once"
    } else {
        return None;
    };
    let old: HashSet<_> = before.nodes().iter().filter(|node| node.is_up()).map(|node| &node.addr).collect();
    after.nodes().iter().any(|node| node.is_up() && old.contains(&node.addr)).then_some(obstacle)
}

/// The tag rules before and after, if there were tags and the rule changes.
pub(super) fn tag_change(routers: [&Router; 2]) -> Option<[TagRule; 2]> {
    let rules = routers.map(|router| router.lookup().tag_rule());
    (rules[0].delimiters().is_some() && rules[0] != rules[1]).then_some(rules)
}

fn modulus(router: &Router) -> Option<u64> {
    if let Placement::Modulo(modulo) = &router.lookup().as_hashed()?.placement { Some(modulo.modulus()) } else { None }
}

fn needless_moves(diff: &Diff, routers @ [before, after]: [&Router; 2]) -> Option<String> {
    if diff.between_unchanged == 0.0 {
        return None;
    }
    let cause = if before.scheme().name != after.scheme().name {
        "the two schemes place keys differently"
    } else if changes_options(routers) {
        "the options change"
    } else if renames(routers) {
        "their names change"
    } else if routers.iter().all(|router| modulus(router).is_some()) {
        "a modulo pool deals every key afresh when its size or order changes"
    } else {
        "in this scheme a node's keys also depend on the others' number, order or weights"
    };
    let share = percent(diff.between_unchanged);
    let measure = diff.measure.name();
    Some(format!("{share} of {measure} move between nodes that did not change, because {cause}."))
}

fn changes_options([before, after]: [&Router; 2]) -> bool {
    before.outline().options != after.outline().options || before.packed_tables() != after.packed_tables()
}

/// Whether a server gets another name, in a scheme that places it by its name.
fn renames([before, after]: [&Router; 2]) -> bool {
    let addrs: HashSet<_> = before.nodes().iter().map(|node| &node.addr).collect();
    let names: HashSet<_> = before.nodes().iter().map(|node| (&node.addr, &node.name)).collect();
    let is_renamed = |node: &Node| addrs.contains(&node.addr) && !names.contains(&(&node.addr, &node.name));
    after.hashes_names() && after.nodes().iter().any(is_renamed)
}

fn traps(diff: &Diff, routers @ [before, after]: [&Router; 2]) -> Option<String> {
    if diff.between_unchanged == 0.0 || before.scheme().name != after.scheme().name {
        return None;
    }
    let is_sprung = |trap: Trap| match trap {
        Trap::Option(name) => before.outline().option(name) != after.outline().option(name),
        Trap::Renaming => renames(routers),
        Trap::Resizing => !changes_options(routers) && !renames(routers),
    };
    let sprung: Vec<_> = after.scheme().traps.iter().filter(|trap| is_sprung(trap.0)).map(|trap| trap.1).collect();
    (!sprung.is_empty()).then(|| sprung.join(" "))
}

fn going_back(diff: &Diff, routers: [&Router; 2]) -> Option<String> {
    (diff.moved > 0.0 && Stretch::between(routers)?.goes_back()).then(|| {
        "This goes back along a ramp. Keys return to servers that may still hold their old values, which have missed \
         every write and delete since, so reads may be stale and not cold. Delete those keys there first, unless they \
         have expired."
            .into()
    })
}

fn doubling(diff: &Diff, [before, after]: [&Router; 2]) -> Option<String> {
    let old = modulus(before)?;
    let new = modulus(after)?;
    let [count, grown] =
        [before, after].map(|router| router.nodes().iter().filter(|node| node.is_configured()).count());
    // A count of keys can pass a half by chance when the pool is doubled already.
    let is_worse = diff.moved > if new == 2 * old { 0.6 } else { 0.5 };
    (is_worse && grown > count).then(|| {
        let order = if after.scheme().sorts_nodes { "names that sort" } else { "are listed" };
        format!(
            "Doubling the pool from {count} to {} nodes would move only 50%, and nothing between old nodes, \
             if the new ones have the same weights and {order} after the old.",
            2 * count
        )
    })
}

fn tags(diff: &Diff, routers: [&Router; 2]) -> Option<String> {
    let [old, new] = tag_change(routers)?.map(TagRule::delimiters);
    let pair = quote_bytes(&old?);
    let change = match new {
        _ if new == old && diff.untagged_keys.unwrap_or(0) == 0 => return None,
        _ if new == old => format!("The two sides read some tags in {pair} differently, such as an empty one"),
        Some(new) => format!("Tags in {pair} stop keeping keys together; only tags in {} do", quote_bytes(&new)),
        None => format!("Tags in {pair} stop keeping keys together"),
    };
    let noun = if diff.measure == Measure::Requests { "requests" } else { "keys" };
    Some(match diff.untagged_keys {
        Some(count) => format!("{change}. That affects {count} of your {noun}."),
        None => format!("{change}. Give your own keys to count those that have one."),
    })
}

fn loses_database(routers: [&Router; 2]) -> bool {
    matches!(routers.map(Router::database), [Some(old), Some(new)] if old != new)
}

fn database_number(_: &Diff, routers: [&Router; 2]) -> Option<String> {
    Some(match routers.map(Router::database) {
        [Some(old @ 1..), _] if routers[1].is_cluster() => format!(
            "The keys are in database {old}, and Redis Cluster has only database 0: every key has to be copied there, \
             and SELECT is refused."
        ),
        [Some(old), Some(new)] if old != new => format!(
            "The database changes from {old} to {new}, so even keys that stay on their server will not be found."
        ),
        [Some(old @ 1..), None]
            if routers[0].scheme().splits_multi_key_commands && routers[1].lookup().as_ramp().is_none() =>
        {
            format!(
                "The keys are in database {old}, which the proxy selected. Clients now have to select it themselves."
            )
        }
        _ => return None,
    })
}

/// The servers' protocols before and after, if both are known and they differ.
fn protocols([before, after]: [&Router; 2]) -> Option<[&'static str; 2]> {
    let old = before.protocol()?;
    let new = after.protocol()?;
    (old != new).then_some([old.name(), new.name()])
}

fn protocol(_: &Diff, routers: [&Router; 2]) -> Option<String> {
    let [old, new] = protocols(routers)?;
    Some(format!("The servers change from {old} to {new}, so clients need another protocol."))
}

/// What a proxy hashes before and after, if both are known and they differ.
fn hash_keys(routers: [&Router; 2]) -> Option<[&str; 2]> {
    let [old, new] = routers.map(|router| router.origin().hash_key.as_deref());
    Some([old?, new?]).filter(|[old, new]| old != new)
}

fn hash_key(_: &Diff, routers: [&Router; 2]) -> Option<String> {
    let [old, new] = hash_keys(routers)?.map(quote);
    Some(format!(
        "The hash key changes from {old} to {new}, so every request gets a new key, and may go to any server. \
         The share that moves counts only the change of servers."
    ))
}

fn new_ids(_: &Diff, routers: [&Router; 2]) -> Option<String> {
    fn id(node: &Node) -> Option<(&str, &str)> {
        Some((&node.addr, node.name.as_deref().filter(|name| is_node_id(name) && node.holds_slots())?))
    }
    let [old, new] = routers.map(|router| router.nodes().iter().filter_map(id).collect::<BTreeMap<_, _>>());
    let renewed = new.iter().filter(|(addr, id)| old.get(*addr).is_some_and(|old| old != *id));
    let renewed: Vec<_> = renewed.map(|(addr, _)| quote(addr)).collect();
    (!renewed.is_empty()).then(|| {
        format!(
            "The node ID changes at {}. These figures take the data to be there still, but a node that was reset or \
             made afresh is empty.",
            list(renewed, "and")
        )
    })
}

fn cross_slot(_: &Diff, [before, after]: [&Router; 2]) -> Option<String> {
    if before.is_cluster() {
        return None;
    }
    let today = if before.scheme().splits_multi_key_commands {
        format!("{} splits MGET, MSET and DEL across servers", before.scheme().name)
    } else {
        "Today it is enough that they share a server".into()
    };
    after.is_cluster().then(|| {
        format!(
            "Multi-key commands become cross-slot: Redis Cluster refuses a command, transaction or script with CROSSSLOT \
             unless its keys share a slot. {today}; now they need a common {{tag}}, or a client that splits the command."
        )
    })
}

fn coverage(diff: &Diff, [_, after]: [&Router; 2]) -> Option<String> {
    let serves_some = diff.outage.as_ref().is_none_or(|outage| outage.unreachable < 1.0);
    (after.is_cluster() && diff.orphaned > 0.0 && serves_some).then(|| {
        "Some slots have no owner. With cluster-require-full-coverage at its default, the other masters then refuse \
         their keys too, and every read misses; these figures are for a cluster that has it off."
            .into()
    })
}

fn carried(diff: &Diff, _: [&Router; 2]) -> Option<String> {
    let migrates = diff.slots.iter().any(|slots| slots.from.is_some() && slots.to.is_some());
    migrates.then(|| {
        "A migration takes each slot's keys along. Keys go cold only if their slots are reassigned without one.".into()
    })
}

fn listen(_: &Diff, routers: [&Router; 2]) -> Option<String> {
    let [old, new] = routers.map(|router| router.origin().listen.as_deref().map(quote));
    let (old, new) = old.zip(new).filter(|(old, new)| old != new)?;
    Some(format!("`listen` changes from {old} to {new}. These figures are for clients that follow it."))
}
