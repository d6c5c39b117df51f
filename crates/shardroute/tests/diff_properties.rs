//! Exact figures against counted keys, over random topologies and edits.

mod common;

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};
use shardroute::{CountedDiff, Diff, Method, Router, diff};

const KEYS: usize = 12_000;

fn node(rng: &mut Rng, at: usize, named: bool, weighted: bool) -> Value {
    json!({"addr": format!("10.0.{}.{at}:11211", rng.u8(..)), "name": named.then(|| format!("s{at}")), "weight": weighted.then(|| rng.u8(1..4))})
}

/// A random change, unless the scheme refuses it.
fn change(rng: &mut Rng, scheme: &str) -> Option<[Router; 2]> {
    let (count, named, weighted) = (rng.usize(2..9), rng.bool(), rng.bool());
    let nodes: Vec<_> = (0..count).map(|at| node(rng, at, named, weighted)).collect();
    let mut options = json!({"scheme": scheme});
    if scheme == "twemproxy" {
        options["hash"] = json!(rng.choice(["md5", "murmur", "crc32", "crc32a", "jenkins"]));
        options["distribution"] = json!(rng.choice(["ketama", "modula"]));
        options["auto_eject_hosts"] = json!(rng.bool());
    }
    match scheme {
        "envoy" => options["lb_policy"] = json!(rng.choice(["RING_HASH", "MAGLEV"])),
        "mcrouter" => options["hash_func"] = json!("Crc32"),
        "memcached-proxy" => options["dist"] = json!("dist_ring_hash"),
        "php-memcache" => options["hash_strategy"] = json!(rng.choice(["consistent", "standard"])),
        "python-memcached" => options["version"] = json!(rng.choice(["1.59", "1.60"])),
        _ => {}
    }
    let plain = common::build(&json!({"scheme": "rendezvous", "nodes": nodes})).ok()?;
    let before = common::edit(&plain, json!({"options": options})).ok()?;
    let some = before.nodes()[rng.usize(..count)].addr.clone();
    let edit = match rng.u8(..7) {
        0 => return Some([before.clone(), before.without(&[some]).ok()?]),
        1 => json!({"remove": [some]}),
        2 => json!({"weights": {some: rng.u8(1..6)}}),
        3 => json!({"replace": {some: "10.9.9.9:11211"}}),
        4 => json!({"remove": [some], "add": [node(rng, 20, named, weighted), node(rng, 21, named, weighted)]}),
        5 => json!({"options": {"scheme": rng.choice(["libketama", "spymemcached", "dalli", "modulo"])}}),
        _ => json!({"add": [node(rng, 20, named, weighted)]}),
    };
    Some([before.clone(), common::edit(&before, edit).ok()?])
}

/// Within five standard deviations, and a few keys more for tiny shares.
fn assert_near(exact: f64, counted: f64, context: &str) {
    let allowed = 5.0 * (exact * (1.0 - exact).max(0.0) / KEYS as f64).sqrt() + 4.0 / KEYS as f64;
    assert!((exact - counted).abs() <= allowed, "{exact} against {counted}: {context}");
}

fn assert_adds_up(diff: &Diff, context: &str) {
    assert!((diff.flows.iter().map(|flow| flow.share).sum::<f64>() - diff.moved).abs() < 1e-9, "{context}");
    assert!(diff.least <= diff.moved && diff.between_unchanged <= diff.moved, "{context}");
}

#[test]
fn exact_figures_agree_with_counting_keys() {
    let mut rng = Rng::with_seed(5);
    let keys: Vec<_> = (0..KEYS).map(|_| format!("{:x}", rng.u128(..))).collect();
    let mut exact_schemes = HashSet::new();
    let never_exact = ["pymemcache", "go-redis", "jump", "rendezvous", "ramp"];
    for scheme in shardroute::schemes().filter(|scheme| !never_exact.contains(scheme)).cycle().take(720) {
        let Some([before, after]) = change(&mut rng, scheme) else { continue };
        let exact = diff(&before, &after);
        if exact.method != Method::Exact {
            continue;
        }
        exact_schemes.insert(scheme);
        let context = format!("{} to {}", before.to_json(), after.to_json());
        let mut counted = CountedDiff::new(&before, &after);
        counted.add(&keys);
        let counted = counted.finish().unwrap();
        [&exact, &counted].iter().for_each(|diff| assert_adds_up(diff, &context));

        let figures = |diff: &Diff| {
            let nodes = diff.nodes.iter().flat_map(|node| [node.before, node.after]);
            nodes.chain([diff.moved, diff.readdressed, diff.orphaned, diff.cold]).collect::<Vec<_>>()
        };
        figures(&exact).into_iter().zip(figures(&counted)).for_each(|(a, b)| assert_near(a, b, &context));
        for flow in &counted.flows {
            let twin = exact.flows.iter().find(|twin| (&twin.from, &twin.to) == (&flow.from, &flow.to));
            assert_near(twin.expect(&context).share, flow.share, &context);
        }
        assert_eq!((&exact.slots, &exact.arcs), (&counted.slots, &counted.arcs));
    }
    assert!(exact_schemes.len() >= 22, "{exact_schemes:?}");
}

#[test]
fn a_key_moves_exactly_when_its_slot_or_arc_is_listed() {
    let mut rng = Rng::with_seed(6);
    let mut moved = 0;
    for scheme in ["redis-cluster", "codis", "libketama"].into_iter().cycle().take(90) {
        let Some([before, after]) = change(&mut rng, scheme) else { continue };
        let change = diff(&before, &after);
        if after.topology().scheme != scheme || change.readdressed > 0.0 {
            continue;
        }
        let slots = change.slots.iter().map(|run| (u64::from(run.first)..=run.last.into(), [&run.from, &run.to]));
        let arcs = change
            .arcs
            .iter()
            .map(|arc| (arc.first.parse().unwrap()..=arc.last.parse().unwrap(), [&arc.from, &arc.to]));
        let listed: Vec<_> = slots.chain(arcs).collect();
        for key in (0..300).map(|_| rng.u64(..).to_string()) {
            let digest = <md5::Md5 as md5::Digest>::digest(&key);
            let on_ring = u32::from_le_bytes(digest[..4].try_into().unwrap()).into();
            let position = before.slot(&key).map_or(on_ring, u64::from);
            let owners = [&before, &after].map(|router| router.route(&key).map(|node| node.addr.as_str()));
            let found = listed.iter().find(|(range, _)| range.contains(&position));
            assert_eq!(
                found.map(|(_, ends)| ends.map(|end| end.as_deref())),
                (owners[0] != owners[1]).then_some(owners)
            );
            moved += usize::from(found.is_some());
        }
    }
    assert!(moved > 1000);
}
