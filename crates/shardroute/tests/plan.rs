//! Plans that balance slot counts, or reach a given topology.

use std::collections::{BTreeMap, HashSet};

use shardroute::{
    Edit, Node, Router, Topology,
    plan::{Options, Plan, Planner, plan},
};

fn addr(number: usize) -> String {
    format!("n{number}:6379")
}

fn created(scheme: &str, masters: usize) -> Router {
    Router::create(Topology::new(scheme, (0..masters).map(|number| Node::new(addr(number)))), 0).unwrap()
}

fn cluster(masters: usize) -> Router {
    created("redis-cluster", masters)
}

fn listed(nodes: &str) -> Router {
    Router::from_json(&format!(r#"{{"scheme": "redis-cluster", "nodes": [{nodes}]}}"#)).unwrap()
}

fn add(number: usize) -> Edit {
    Edit { add: vec![Node::new(addr(number))], ..Edit::default() }
}

fn remove(addr: &str) -> Edit {
    Edit { remove: vec![addr.into()], ..Edit::default() }
}

fn reach(before: &Router, after: &Router, batch: usize) -> shardroute::Result<Plan> {
    Planner::new(before, Some(after), &Edit::default(), Options { batch, ..Options::default() })?.finish()
}

fn counts(router: &Router) -> Vec<usize> {
    let mut counts = vec![0; router.nodes().len()];
    router.slot_owners().unwrap().iter().for_each(|&owner| counts[owner as usize] += 1);
    counts
}

/// Reading a plan back proves that its moves lead from one side to the other.
fn reopened(plan: &Plan) -> Plan {
    Plan::from_json(&serde_json::to_string(plan).unwrap()).unwrap()
}

fn one_way<'a>(moves: impl Iterator<Item = &'a shardroute::plan::Move>) -> bool {
    let (givers, takers): (HashSet<_>, HashSet<_>) = moves.map(|step| (&step.from, &step.to)).unzip();
    givers.is_disjoint(&takers)
}

/// Checks all that balancing by count promises, and gives the router afterwards.
fn balanced(before: &Router, edit: &Edit) -> (Plan, Router) {
    let plan = plan(before, edit).unwrap();
    let after = plan.routers().unwrap().1;
    assert_eq!(reopened(&plan).batches, plan.batches);
    assert!(one_way(plan.moves()) && plan.batches.iter().all(|batch| batch.slots <= 500));

    let (old, new, slots) = (counts(before), counts(&after), before.slot_count().unwrap());
    let total: f64 = after.nodes().iter().map(|node| after.effective_weight(node)).sum();
    let (mut beyond_ceilings, mut below_floors) = (0, 0);
    for node in after.nodes() {
        let due = slots as f64 * after.effective_weight(node) / total;
        assert!((new[node.index] as f64 - due).abs() < 1.0, "{} slots for a due of {due}", new[node.index]);
        let held = old.get(node.index).copied().unwrap_or(0);
        beyond_ceilings += held.saturating_sub((due - 1e-9).ceil() as usize);
        below_floors += ((due + 1e-9).floor() as usize).saturating_sub(held);
    }
    assert_eq!(plan.summary.slots, Some(beyond_ceilings.max(below_floors) as u32), "not the fewest");
    (plan, after)
}

#[test]
fn a_fifth_master_takes_3276_slots_in_full_batches_from_all_sources() {
    let (plan, after) = balanced(&cluster(4), &add(4));
    assert_eq!(counts(&after), [3277, 3277, 3277, 3277, 3276]);
    assert_eq!(plan.batches.iter().map(|batch| batch.slots).collect::<Vec<_>>(), [500, 500, 500, 500, 500, 500, 276]);
    assert!(plan.batches.iter().all(|batch| batch.moves.iter().map(|m| &m.from).collect::<HashSet<_>>().len() == 4));
    assert_eq!(cluster(4).edit(&add(4)).unwrap().topology(), &plan.after);
}

#[test]
fn draining_one_of_four_moves_4096() {
    for drained in 0..4 {
        let (plan, after) = balanced(&cluster(4), &remove(&addr(drained)));
        assert_eq!(plan.summary.slots, Some(4096));
        assert_eq!(counts(&after).into_iter().filter(|&count| count > 0).collect::<Vec<_>>(), [5462, 5461, 5461]);
    }
}

#[test]
fn a_balanced_cluster_gets_an_empty_plan() {
    for masters in [1, 3, 5, 7, 12, 77] {
        assert!(balanced(&cluster(masters), &Edit::default()).0.is_empty(), "{masters}");
    }
}

#[test]
fn growing_from_3_to_8_leaves_few_ranges() {
    let grown = (3..8).fold(cluster(3), |router, number| balanced(&router, &add(number)).1);
    let ranges = grown.slot_owners().unwrap().chunk_by(|a, b| a == b).count();
    println!("{ranges} ranges");
    assert!(ranges <= 17, "{ranges}");
}

/// `redis-cli --cluster rebalance`: the largest surplus feeds the largest deficit, lowest slots first.
fn by_redis_cli_rule(owners: &mut [usize], masters: &[usize]) {
    let target = (owners.len() / masters.len()) as i32;
    let mut surplus: BTreeMap<_, _> = masters.iter().map(|&master| (master, -target)).collect();
    owners.iter().for_each(|&owner| *surplus.entry(owner).or_default() += 1);
    let mut spare: i32 = surplus.values().sum();
    while spare > 0 {
        for (_, surplus) in surplus.iter_mut().filter(|(_, surplus)| **surplus <= 0).take(spare as usize) {
            (*surplus, spare) = (*surplus - 1, spare - 1);
        }
    }
    let mut order: Vec<_> = surplus.into_iter().collect();
    order.sort_by_key(|&(_, surplus)| surplus);
    let mut wanted = order.iter().flat_map(|&(node, surplus)| (surplus..0).map(move |_| node));
    for &(giver, surplus) in order.iter().rev() {
        let slots = owners.iter_mut().filter(|owner| **owner == giver).take(surplus.max(0) as usize);
        slots.for_each(|owner| *owner = wanted.next().unwrap());
    }
}

#[test]
fn a_long_series_of_adds_and_drains_leaves_far_fewer_ranges_than_redis_cli() {
    let start = |masters| cluster(masters).slot_owners().unwrap().iter().map(|&o| o as usize).collect::<Vec<_>>();
    let mut theirs = start(3);
    (4..=8).for_each(|masters| by_redis_cli_rule(&mut theirs, &Vec::from_iter(0..masters)));
    assert_eq!(theirs.chunk_by(|a, b| a == b).count(), 28, "the model has to match the real program");

    let mut random = fastrand::Rng::with_seed(1);
    let (mut ours, mut theirs, mut masters) = (cluster(6), start(6), Vec::from_iter(0..6));
    for step in 1..=200 {
        let edit = if masters.len() == 3 || (masters.len() < 20 && random.bool()) {
            masters.push(ours.nodes().len());
            add(ours.nodes().len())
        } else {
            remove(&addr(masters.remove(random.usize(..masters.len()))))
        };
        let (plan, after) = balanced(&ours, &edit);
        ours = after;
        by_redis_cli_rule(&mut theirs, &masters);
        if step % 50 == 0 {
            let (few, many) = (plan.summary.ranges_after.unwrap() as usize, theirs.chunk_by(|a, b| a == b).count());
            println!("after {step} changes, {} masters: {few} ranges against {many}", masters.len());
            assert!(few * 2 < many);
        }
    }
}

#[test]
fn any_weights_end_within_one_slot_of_their_due() {
    let mut random = fastrand::Rng::with_seed(2);
    for scheme in ["redis-cluster", "codis"] {
        let mut router = created(scheme, 9);
        for _ in 0..20 {
            let weight = |_| {
                let weight = random.choice(["0", "0.1", "0.3", "1", "2.5", "7", "1e-9"]).unwrap();
                (addr(random.usize(1..9)), weight.parse().unwrap())
            };
            router = balanced(&router, &Edit { weights: (0..3).map(weight).collect(), ..Edit::default() }).1;
        }
    }
}

#[test]
fn the_largest_clusters_are_planned() {
    assert_eq!(balanced(&cluster(1000), &add(1000)).0.summary.slots, Some(16));
    let crowd = Edit { add: (3..16384).map(|number| Node::new(addr(number))).collect(), ..Edit::default() };
    let full = balanced(&cluster(3), &crowd).1;
    assert!(balanced(&full, &add(16384)).0.is_empty());
    assert_eq!(balanced(&full, &remove(&addr(7))).0.summary.slots, Some(1));
}

#[test]
fn a_master_that_has_joined_keeps_its_place_and_id() {
    let before = listed(r#"{"addr": "a:1", "slots": [[0, 16383]]}, {"addr": "n1:6379", "name": "id"}"#);
    let (plan, after) = balanced(&before, &add(1));
    assert_eq!((counts(&after), after.nodes()[1].name.as_deref()), (vec![8192, 8192], Some("id")));
    assert!(plan.warnings.is_empty());
    assert_eq!(before.edit(&add(1)).unwrap().fingerprint(), after.fingerprint());
    assert!(balanced(&before, &Edit::default()).0.warnings[0].contains("an empty master gets its share"));
}

#[test]
fn a_receiver_with_fewer_replicas_than_its_peers_is_named() {
    let before = listed(r#"{"addr": "a:1", "replicas": ["a:2"], "slots": [[0, 16383]]}"#);
    let mut edit = add(1);
    assert!(plan(&before, &edit).unwrap().warnings[0].contains("peers' 1: \"n1:6379\" has 0"));
    edit.add[0].replicas.push("n1:6380".into());
    assert!(plan(&before, &edit).unwrap().warnings.is_empty());
}

#[test]
fn a_replacement_moves_no_slot_even_in_an_uneven_cluster() {
    let before = listed(
        r#"{"addr": "a:1", "replicas": ["a:2"], "slots": [[0, 9]]}, {"addr": "b:1", "slots": [[10, 16383]]}, "spare:1""#,
    );
    for (to, steps) in [("new:1", 4), ("spare:1", 4), ("a:2", 3)] {
        let edit = Edit { replace: vec![("a:1".into(), to.into())], ..Edit::default() };
        let replaced = plan(&before, &edit).unwrap();
        assert_eq!((replaced.batches.len(), replaced.flows.len()), (0, 0));
        assert_eq!((replaced.after.nodes[0].addr.as_str(), replaced.replacements[0].steps.len()), (to, steps));
        assert_eq!(reopened(&replaced), replaced);
        let grown = reopened(&plan(&before, &Edit { add: add(9).add, ..edit }).unwrap());
        assert!(grown.moves().any(|step| step.to == to));
    }
}

#[test]
fn any_topology_is_reached_with_no_cycle_in_a_batch_and_no_master_emptied() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut scattered = || {
        let mut nodes: Vec<_> = (0..5).map(|n| Node { slots: Some(vec![]), ..Node::new(addr(n)) }).collect();
        for run in 0..32 {
            let node = if run < 5 { run as usize } else { random.usize(..5) };
            nodes[node].slots.as_mut().unwrap().push([run * 512, run * 512 + 511]);
        }
        Router::new(Topology::new("redis-cluster", nodes)).unwrap()
    };
    let halves =
        |a, b| listed(&format!(r#"{{"addr": "{a}", "slots": [[0, 99]]}}, {{"addr": "{b}", "slots": [[100, 199]]}}"#));
    let pairs = (0..10).map(|_| [scattered(), scattered()]).chain([[halves("a:1", "b:1"), halves("b:1", "a:1")]]);
    for [before, after] in pairs {
        let plan = reopened(&reach(&before, &after, 300).unwrap());
        let mut held: BTreeMap<_, _> = plan.nodes.iter().map(|n| (&n.addr, n.slots_before.unwrap() as i32)).collect();
        for batch in &plan.batches {
            assert!(one_way(batch.moves.iter()) && (1..=300).contains(&batch.slots));
            for step in &batch.moves {
                *held.get_mut(&step.from).unwrap() -= step.slots().len() as i32;
                *held.get_mut(&step.to).unwrap() += step.slots().len() as i32;
            }
            assert!(held.values().all(|&slots| slots > 0));
        }
    }
}

#[test]
fn what_cannot_be_done_safely_is_refused() {
    let half = listed(r#"{"addr": "n0:6379", "slots": [[0, 8191]]}"#);
    let failed =
        listed(r#"{"addr": "a:1", "slots": [[0, 9]]}, {"addr": "b:1", "state": "down", "slots": [[10, 16383]]}"#);
    let onto_a_master = Edit { replace: vec![(addr(0), addr(1))], ..Edit::default() };
    for (result, says) in [
        (plan(&half, &add(1)), "no node owns slots 8192-16383"),
        (reach(&cluster(1), &half, 500), "its keys would be lost"),
        (reach(&half, &cluster(1), 500), "no node owns slot 8192 today"),
        (plan(&failed, &remove("b:1")), "\"b:1\" is down"),
        (plan(&cluster(1), &remove(&addr(0))), "no node would be left"),
        (plan(&cluster(2), &add(1)), "is already a node"),
        (plan(&cluster(2), &onto_a_master), "holds slots"),
        (reach(&half, &half, 0), "batch: got 0"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn other_schemes_get_flows_and_no_batches() {
    let pool = Router::new(Topology::new("modulo", (0..4).map(|number| Node::new(addr(number))))).unwrap();
    let grown = reopened(&plan(&pool, &add(4)).unwrap());
    assert!((grown.summary.moved - 0.8).abs() < 1e-6 && grown.batches.is_empty() && grown.flows.len() == 16);
    for before in [pool, created("codis", 3)] {
        let clustered = reopened(&reach(&before, &cluster(3), 500).unwrap());
        assert!(!clustered.moves_slots() && !clustered.is_empty() && clustered.script().is_err());
    }
}
