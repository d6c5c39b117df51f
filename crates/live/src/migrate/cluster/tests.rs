//! The decisions, on clusters that are only described. Node `a` has the address `a:1` and the ID `aaaa...`.

use serde_json::json;
use shardroute::plan::Plan;
use shardroute_formats::cluster::read_nodes;

use super::{
    checks::reads,
    goal::Goal,
    join::Arrivals,
    schedule::{self, Facts, Method, Round, Route},
    state::{Stage, State},
    survey::{Seen, Survey},
};
use crate::transfers::Dialect;

/// Slots 0-9 start on `a`, whose replica is `d`, 10-19 on `b`, whose replica is `e`, and 20-29 on `c`.
/// A batch is a list of moves: first slot, last slot, source, target.
fn goal(batches: &[&[(u16, u16, char, char)]]) -> Goal {
    let addr = |node: char| format!("{node}:1");
    let side = |owners: &[char]| {
        let node = |name| {
            let slots: Vec<_> = (0..30).filter(|&slot| owners[slot] == name).map(|slot| [slot, slot]).collect();
            let replicas = [('a', "d:1"), ('b', "e:1")].into_iter().filter(|pair| pair.0 == name).map(|pair| pair.1);
            let replicas: Vec<_> = replicas.collect();
            (!slots.is_empty()).then(|| json!({"addr": addr(name), "slots": slots, "replicas": replicas}))
        };
        json!({"scheme": "redis-cluster", "nodes": "abcf".chars().filter_map(node).collect::<Vec<_>>()})
    };
    let before = [['a'; 10], ['b'; 10], ['c'; 10]].concat();
    let mut after = before.clone();
    batches.concat().iter().for_each(|&(first, last, _, to)| after[first.into()..=last.into()].fill(to));
    let step = |&(first, last, from, to): &_| json!({"first": first, "last": last, "from": addr(from), "to": addr(to)});
    let batch = |moves: &&[(u16, u16, char, char)]| json!({"moves": moves.iter().map(step).collect::<Vec<_>>()});
    let plan = json!({"before": side(&before), "after": side(&after), "batches": batches.iter().map(batch).collect::<Vec<_>>()});
    Goal::new(&Plan::from_json(&plan.to_string()).unwrap()).unwrap()
}

fn id(node: &str) -> String {
    node.repeat(40)
}

/// Each node's own line: its letter, and then `dead`, `of X`, or its slots, with `0>b` and `0<a` for marks.
fn survey(nodes: &[&str]) -> Survey {
    let line = |(epoch, node): (usize, &&str), me: &str| {
        let (name, rest) = node.split_at(1);
        let item = |item: &str| match (item.split_once('>'), item.split_once('<')) {
            (Some((slot, peer)), _) => format!("[{slot}->-{}]", id(peer)),
            (_, Some((slot, peer))) => format!("[{slot}-<-{}]", id(peer)),
            _ => item.into(),
        };
        let (flags, master, items) = match rest.split_whitespace().collect::<Vec<_>>()[..] {
            ["of", master] => ("slave", id(master), Vec::new()),
            ["dead", ref slots @ ..] => ("master,fail", "-".into(), slots.iter().copied().map(item).collect()),
            ref slots => ("master", "-".into(), slots.iter().copied().map(item).collect()),
        };
        let myself = if name == me { "myself," } else { "" };
        format!("{} {name}:1@2 {myself}{flags} {master} 0 0 {epoch} connected {}\n", id(name), items.join(" "))
    };
    let mut survey = Survey::default();
    for name in nodes.iter().filter(|node| !node.contains("dead")).map(|node| &node[..1]) {
        let view = read_nodes(&nodes.iter().enumerate().map(|node| line(node, name)).collect::<String>()).unwrap();
        survey.roster = view.clone();
        survey.ids.insert(format!("{name}:1"), id(name));
        let me = view.myself().unwrap().clone();
        survey.members.insert(id(name), Seen { addr: format!("{name}:1"), me, view, is_up: true });
    }
    survey
}

/// Of a plan that moves slot 0 from `a` to `b`.
fn assess(nodes: &[&str]) -> Result<State, String> {
    let survey = survey(&[nodes, &["c 20-29"]].concat());
    State::assess(&goal(&[&[(0, 0, 'a', 'b')]]), &survey).map_err(|error| error.to_string())
}

/// Each slot weighs a byte.
struct Uniform(Method, u64);

impl Facts for Uniform {
    fn method(&self, _: Route) -> Method {
        self.0
    }

    fn stays_master(&self, _: usize) -> bool {
        false
    }

    fn bytes(&self, _: u16) -> u64 {
        1
    }

    fn least_atomic_bytes(&self) -> u64 {
        self.1
    }
}

const HAND_OVER: Uniform = Uniform(Method::HandOver, 0);
const START: &[&str] = &["a 0-9", "b 10-19", "c 20-29"];

fn next(goal: &Goal, nodes: &[&str], facts: &Uniform) -> Vec<(Route, Vec<u16>)> {
    let state = State::assess(goal, &survey(nodes)).unwrap();
    schedule::next(goal, &state, facts).unwrap().unwrap().routes.into_iter().collect()
}

#[test]
fn a_slots_stage_follows_from_the_two_ends() {
    for (source, target, stage) in [
        ("a 0-9", "b 10-19", Stage::Waiting),
        ("a 0-9", "b 10-19 0<a", Stage::Open),
        ("a 0-9 0>b", "b 10-19", Stage::Open),
        ("a 0-9 0>b", "b 10-19 0<a", Stage::Open),
        ("a 0-9 0>b", "b 0 10-19", Stage::Closing),
        ("a 1-9 0>b", "b 0 10-19", Stage::Closing),
        ("a 1-9", "b 10-19 0<a", Stage::Closing),
        ("a 1-9", "b 10-19", Stage::Closing),
        ("a 1-9 0<b", "b 0 10-19", Stage::Closing),
        ("a 1-9", "b 0 10-19", Stage::Done),
    ] {
        assert_eq!(assess(&[source, target]).unwrap().stages, [stage], "{source}; {target}");
    }
}

#[test]
fn a_shard_is_followed_through_a_failover() {
    for old in ["a dead", "a of d"] {
        let state = assess(&[old, "d 0-9", "b 10-19 0<a"]).unwrap();
        assert_eq!((&state.masters[0], state.stages), (&Some(id("d")), vec![Stage::Open]));
    }
    assert_eq!(assess(&["a dead", "9 0-9", "b 10-19"]).unwrap().masters[0], Some(id("9")));
    assert_eq!(assess(&["a dead 0-9", "d of a", "b 10-19"]).unwrap_err(), "a:1: it has failed");
}

#[test]
fn a_slot_that_was_given_up_to_a_dead_target_goes_to_its_successor() {
    let state = assess(&["a 1-9", "b dead 0", "e 10-19"]).unwrap();
    assert_eq!((&state.masters[1], state.stages), (&Some(id("e")), vec![Stage::Closing]));
    assert_eq!(assess(&["a 1-9", "b dead 0 10-19", "e of b"]).unwrap_err(), "b:1: it has failed");
    assert_eq!(assess(&["a 1-9", "b dead 0 10", "e 11-19"]).unwrap_err(), "b:1: it has failed");
}

#[test]
fn a_target_that_still_gives_a_slot_to_the_dead_source_is_told() {
    let goal = goal(&[&[(0, 0, 'a', 'b')]]);
    let mut seen = survey(&["a dead", "d 0-9", "b 10-19 0<a", "c 20-29"]);
    let told = |seen: &Survey| schedule::misattributed(&goal, seen, &State::assess(&goal, seen).unwrap());
    assert!(told(&seen).is_empty());
    seen.roster = survey(&["a dead 0", "d 1-9", "c 20-29", "b 10-19 0<a"]).roster;
    seen.members.get_mut(&id("b")).unwrap().view = seen.roster.clone();
    assert_eq!(told(&seen), [((1, 0), vec![0])].into());
}

#[test]
fn a_drained_master_that_became_a_replica_is_done() {
    let state =
        State::assess(&goal(&[&[(0, 9, 'a', 'b')]]), &survey(&["a of b", "d of a", "b 0-19", "c 20-29"])).unwrap();
    assert_eq!((state.count(Stage::Done), &state.masters[0]), (10, &None));
}

#[test]
fn a_stale_plan_is_refused_with_the_difference() {
    let refusal = assess(&["a 0-4", "b 5-7 10-19"]).unwrap_err();
    assert!(refusal.contains("b:1 owns slots 5-7, expected a:1; no node owns slots 8-9, expected a:1"), "{refusal}");
    assert!(assess(&["a 1-9", "b 10-19", "f 0"]).unwrap_err().contains("f:1 owns slot 0, expected a:1 or b:1"));
    assert!(assess(&["a of b", "b 0-19"]).unwrap_err().contains("one is a replica"));
}

#[test]
fn a_foreign_mark_is_refused() {
    for (source, target) in [("a 0-9 1>b", "b 10-19"), ("a 0-9 0>c", "b 10-19"), ("a 0-9", "b 10-19 0<c")] {
        assert!(assess(&[source, target]).unwrap_err().contains("not this plan's"), "{source}; {target}");
    }
}

#[test]
fn half_moved_slots_are_closed_first_and_then_repaired() {
    let goal = goal(&[&[(0, 4, 'a', 'b')], &[(20, 24, 'c', 'b')]]);
    let repairs = |nodes| schedule::repairs(&goal, &State::assess(&goal, &survey(nodes)).unwrap());
    let round = |method, batch, route, slot| Some(Round { method, batch, routes: [(route, vec![slot])].into() });
    assert_eq!(repairs(START), None);
    assert_eq!(repairs(&["a 0-9", "b 10-19 22<c", "c 20-29"]), round(Method::Repair, 1, (2, 1), 22));
    assert_eq!(repairs(&["a 0-9 3>b", "b 3 10-19 22<c", "c 20-29"]), round(Method::Close, 0, (0, 1), 3));
}

#[test]
fn sources_work_at_once_but_never_in_a_cycle() {
    let fan_in = goal(&[&[(0, 0, 'a', 'b'), (20, 20, 'c', 'b')]]);
    assert_eq!(next(&fan_in, START, &HAND_OVER), [((0, 1), vec![0]), ((2, 1), vec![20])]);
    let cycle = goal(&[&[(0, 0, 'a', 'b'), (10, 10, 'b', 'c'), (20, 20, 'c', 'a')]]);
    assert_eq!(next(&cycle, START, &HAND_OVER), [((0, 1), vec![0])]);
}

#[test]
fn a_master_with_slots_to_come_keeps_its_last() {
    let swap = goal(&[&[(0, 9, 'a', 'b'), (10, 19, 'b', 'a')]]);
    assert_eq!(next(&swap, START, &HAND_OVER), [((0, 1), (0..9).collect())]);
    let start = State::assess(&swap, &survey(START)).unwrap();
    assert_eq!(schedule::peak_growth(&swap, &start, &HAND_OVER).unwrap(), [1, 9, 0]);
}

#[test]
fn only_atomic_migration_runs_batches_together() {
    let goal = goal(&[&[(0, 1, 'a', 'b')], &[(2, 3, 'a', 'b')], &[(4, 5, 'a', 'b')]]);
    let size = |method, least| next(&goal, START, &Uniform(method, least))[0].1.len();
    let atomic = Method::Atomic(Dialect::Redis);
    assert_eq!([size(Method::HandOver, 9), size(atomic, 0), size(atomic, 3)], [2, 2, 4]);
}

#[test]
fn only_a_lone_empty_server_is_joined() {
    let goal = goal(&[&[(0, 4, 'a', 'f')]]);
    let joining = |its_cluster| {
        let mut seen = survey(START);
        seen.ids.insert("f:1".into(), id("f"));
        seen.outsiders.insert(id("f"), survey(its_cluster).members[&id("f")].clone());
        Arrivals::find(&goal, &seen, &State::assess(&goal, &seen).unwrap()).map(|found| found.joining).ok()
    };
    assert_eq!(joining(&["f"]), Some(vec!["f:1".into()]));
    assert_eq!(joining(&["f", "a 0-9"]), Some(vec!["f:1".into()]));
    assert_eq!((joining(&["f 0-99"]), joining(&["f", "9 0-99"])), (None, None));
}

#[test]
fn a_hand_over_waits_for_the_sources_epoch_to_be_known_and_its_own() {
    let is_stable = |epoch_of: &str, epoch| {
        let mut seen = survey(START);
        seen.members.get_mut(&id(epoch_of)).unwrap().me.epoch = epoch;
        seen.require_stable(&seen.members[&id("a")], &seen.members[&id("b")]).is_ok()
    };
    assert_eq!([is_stable("c", 7), is_stable("a", 7), is_stable("c", 0)], [true, false, false]);
}

#[test]
fn redis_7_payloads_go_anywhere_and_newer_ones_only_to_their_own_make() {
    let redis7 = 10;
    let redis8 = 13;
    let valkey9 = 80;
    assert!(reads(redis8, redis7) && reads(valkey9, redis7) && reads(valkey9, valkey9));
    assert!(!reads(redis7, redis8) && !reads(valkey9, redis8) && !reads(redis8, valkey9));
}
