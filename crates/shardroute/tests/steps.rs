//! Cutting a change into steps that the database can bear.

mod common;

use common::{addrs, router};
use serde_json::{Value, json};
use shardroute::{
    DatabaseEffect, DiffRequest, Error, PlanRequest, Result, Router,
    plan::Plan,
    workload::{Entry, LoadSummary, Measures, Sink},
};

/// 100,000 reads a second, of which 1,000 miss.
const QPS: Option<f64> = Some(100_000.0);
const HIT_RATE: Option<f64> = Some(0.99);

type Rows = [(String, u64)];

fn pool(mut options: Value, nodes: usize) -> Router {
    options["nodes"] = addrs(nodes).into();
    router(options)
}

fn grown(options: Value, from: usize, to: usize) -> [Router; 2] {
    [from, to].map(|nodes| pool(options.clone(), nodes))
}

fn feed(sink: &mut dyn Sink, rows: &Rows) -> Result<Option<LoadSummary>> {
    let entries: Vec<_> =
        rows.iter().map(|(key, requests)| Entry { requests: *requests, ..Entry::key(key.as_bytes()) }).collect();
    sink.add_rows(&entries, Measures { requests: true, ..Measures::KEYS })?;
    Ok((!rows.is_empty()).then(LoadSummary::default))
}

fn effect([before, after]: [&Router; 2], capacity: f64, rows: &Rows) -> DatabaseEffect {
    let request = DiffRequest {
        after: Some(after.clone()),
        qps: QPS,
        hit_rate: HIT_RATE,
        db_capacity: Some(capacity),
        ..DiffRequest::new(before.clone())
    };
    request.run_on(|sink| feed(sink, rows)).unwrap().database.unwrap()
}

fn plan([before, after]: &[Router; 2], steps: Option<u64>, capacity: Option<f64>, rows: &Rows) -> Result<Plan> {
    let [qps, hit_rate] = [QPS, HIT_RATE].map(|figure| capacity.and(figure));
    let request = PlanRequest {
        after: Some(after.clone()),
        steps,
        qps,
        hit_rate,
        db_capacity: capacity,
        ..PlanRequest::new(before.clone())
    };
    request.run_on::<Error>(|sink| if rows.is_empty() { Ok(None) } else { feed(sink, rows) })
}

/// The database's reads after each step, as a diff of that step alone gives them.
fn replay(before: &Router, steps: impl IntoIterator<Item = shardroute::Topology>, rows: &Rows) -> (Vec<f64>, Router) {
    let mut current = before.clone();
    let reads = steps.into_iter().map(|topology| {
        let last = std::mem::replace(&mut current, Router::new(topology).unwrap());
        effect([&last, &current], 1e9, rows).reads_after
    });
    (reads.collect(), current)
}

#[test]
fn a_plan_has_as_many_topologies_as_steps_and_opens_again() {
    let sides = [pool(json!({"scheme": "dalli"}), 3), pool(json!({"scheme": "memjs"}), 4)];
    let made = plan(&sides, Some(7), None, &[]).unwrap();
    let numbers: Vec<_> = made.steps.iter().map(|step| step.option("step").unwrap().as_u64().unwrap()).collect();
    assert_eq!(numbers, [1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(Router::new(made.steps[6].clone()).unwrap().fingerprint(), sides[1].fingerprint());
    let stored = Plan::from_json(&serde_json::to_string(&made).unwrap()).unwrap();
    assert_eq!((&stored.ramp, stored.steps.len()), (&made.ramp, 7));
    assert_eq!(plan(&sides, Some(0), None, &[]).unwrap_err().to_string(), "steps: got 0, expected 1 to 1000");
}

#[test]
fn the_capacity_picks_the_fewest_steps_that_all_fit() {
    let sides = grown(json!({"scheme": "libketama"}), 4, 5);
    let made = plan(&sides, None, Some(3500.0), &[]).unwrap();
    let count = made.steps.len() as u64;
    assert_eq!(effect(sides.each_ref(), 3500.0, &[]).steps, Some(count));
    let (reads, _) = replay(&sides[0], made.steps, &[]);
    assert!(reads.iter().all(|&reads| reads <= 3500.0) && Some(reads) == made.ramp.unwrap().reads);
    assert_eq!(plan(&sides, Some(count - 1), Some(3500.0), &[]).unwrap().ramp.unwrap().fits, Some(false));
    assert!(plan(&sides, None, Some(900.0), &[]).unwrap_err().message().contains("no room today"));
}

#[test]
fn hot_keys_take_more_steps_and_one_that_is_too_hot_takes_any_number() {
    let sides = grown(json!({"scheme": "modulo"}), 2, 3);
    let mut rows: Vec<_> = (0..3000).map(|n| (format!("key:{n}"), if n < 30 { 100 } else { 1 })).collect();
    let even = effect(sides.each_ref(), 9000.0, &[]).steps.unwrap();
    let made = plan(&sides, None, Some(9000.0), &rows).unwrap();
    assert!(
        made.steps.len() as u64 > even
            && effect(sides.each_ref(), 9000.0, &rows).steps == Some(made.steps.len() as u64)
    );
    let (reads, _) = replay(&sides[0], made.steps, &rows);
    assert!(reads.iter().zip(made.ramp.unwrap().reads.unwrap()).all(|(a, b)| *a <= 9000.0 && (a - b).abs() < 0.01));

    let moving = rows.iter_mut().find(|(key, _)| sides[0].route(key) != sides[1].route(key)).unwrap();
    moving.1 = 2000;
    let hopeless = effect(sides.each_ref(), 9000.0, &rows);
    assert!(hopeless.steps.is_none() && hopeless.obstacle.unwrap().contains("one key or tag"));
}

#[test]
fn a_workload_too_large_to_keep_still_shows_its_hot_key() {
    let sides =
        [router(json!({"scheme": "modulo", "nodes": ["a:1"]})), router(json!({"scheme": "modulo", "nodes": ["b:1"]}))];
    let rows: Vec<_> = (0..300_000).map(|n| (format!("k{n}"), if n == 7 { 100_000 } else { 1 })).collect();
    let mut cold = plan(&sides, Some(4), None, &rows).unwrap().ramp.unwrap().cold;
    cold.sort_by(f64::total_cmp);
    assert!((cold[0] - 0.1875).abs() < 0.005 && (cold[3] - 0.4375).abs() < 0.005, "{cold:?}");
}

#[test]
fn native_steps_fit_when_they_are_taken_and_end_at_the_target() {
    let chances = |nodes| {
        let nodes: Vec<_> = addrs(nodes).iter().map(|addr| json!({"addr": addr, "weight": 1})).collect();
        router(json!({"scheme": "mcrouter", "hash_func": "WeightedCh3", "nodes": nodes}))
    };
    for (sides, capacity) in [
        (grown(json!({"scheme": "envoy", "lb_policy": "RING_HASH"}), 4, 5), 6000.0),
        (grown(json!({"scheme": "twemproxy", "hash": "md5"}), 8, 12), 16_000.0),
        (grown(json!({"scheme": "redis-rb"}), 9, 6), 19_000.0),
        ([chances(2), chances(3)], 21_000.0),
    ] {
        let steps = effect(sides.each_ref(), capacity, &[]).native_steps.unwrap();
        let (reads, last) = replay(&sides[0], steps.iter().map(|step| step.topology.clone()), &[]);
        assert!(steps.len() > 1 && last.fingerprint() == sides[1].fingerprint(), "{}", sides[0].to_json());
        for (step, reads) in steps.iter().zip(reads) {
            assert!(step.reads <= capacity && (step.reads / reads - 1.0).abs() < 0.03, "{} {reads}", step.reads);
        }
    }
}

#[test]
fn native_steps_say_what_to_change() {
    let changes = |sides: [Router; 2], capacity| -> Vec<String> {
        effect(sides.each_ref(), capacity, &[]).native_steps.unwrap().into_iter().map(|step| step.change).collect()
    };
    assert_eq!(changes(grown(json!({"scheme": "redis-rb"}), 2, 4), 40_000.0), ["add n2:1", "add n3:1"]);

    let pools = |scheme: &str, sides: [Value; 2]| sides.map(|nodes| router(json!({"scheme": scheme, "nodes": nodes})));
    let named = |name: &str| (0..3).map(|n| json!({"addr": format!("n{n}:1"), "name": format!("{name}{n}")})).collect();
    let renames = changes(pools("redis-rb", [named("old"), named("new")]), 55_000.0).join("; ");
    assert_eq!(renames, r#"name n0:1 "new0"; name n1:1 "new1"; name n2:1 "new2""#);

    let repeated = [json!(["a:1", "a:1"]), json!(["a:1", "a:1", "b:1", "c:1"])];
    assert_eq!(changes(pools("jump", repeated), 40_000.0), ["add b:1", "add c:1"]);

    let at_the_front = [json!(["n0:1", "n1:1"]), json!(["n2:1", "n3:1", "n0:1", "n1:1"])];
    assert_eq!(
        changes(pools("redis-rb", at_the_front), 40_000.0)[0],
        "add n2:1; list the nodes in the new topology's order"
    );
}

#[test]
fn no_native_steps_are_advised_where_none_fit() {
    // Ketama shares its points out by weight, so a fifth server disturbs the other four however light it is.
    for scheme in ["twemproxy", "modulo"] {
        let advice = effect(grown(json!({"scheme": scheme}), 4, 5).each_ref(), 3500.0, &[]);
        assert!(advice.steps.is_some() && advice.native_steps == Some(Vec::new()));
    }
}

#[test]
fn no_ramp_is_advised_where_one_server_changes_its_database() {
    let sides = [2, 3].map(|db| {
        let nodes =
            json!([{"addr": "a:1", "name": "redis://a:1/1"}, {"addr": "b:1", "name": format!("redis://b:1/{db}")}]);
        router(json!({"scheme": "django-redis", "nodes": nodes}))
    });
    assert_eq!(effect(sides.each_ref(), 20_000.0, &[]).steps, None);
    assert!(plan(&sides, None, Some(20_000.0), &[]).unwrap_err().message().contains("changes its database"));
}

#[test]
fn no_ramp_is_advised_where_none_can_be_taken() {
    let cluster = |nodes| {
        Router::create(
            shardroute::Topology::new("redis-cluster", addrs(nodes).into_iter().map(shardroute::Node::new)),
            0,
        )
        .unwrap()
    };
    let in_database = |db| pool(json!({"scheme": "twemproxy", "redis_db": db}), 3);
    for (sides, words) in [([cluster(3), cluster(4)], "one cluster"), ([in_database(0), in_database(1)], "database")] {
        let advice = effect(sides.each_ref(), 3500.0, &[]);
        assert!(advice.steps.is_none() && advice.obstacle.unwrap().contains(words));
        assert!(plan(&sides, None, Some(3500.0), &[]).unwrap_err().message().contains(words));
    }
}
