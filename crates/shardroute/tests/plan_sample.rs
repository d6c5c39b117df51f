//! Plans from a sample of requests, judged by the traffic that the sample was drawn from.

use fastrand::Rng;
use shardroute::{
    Edit, Node, Router, Topology,
    plan::{Options, Plan, Planner},
    workload::{Entry, Measure},
};

/// Keys, and the chance that a request is for each.
struct Traffic {
    keys: Vec<String>,
    chances: Vec<f64>,
    cumulative: Vec<f64>,
    /// How many requests for one key come together.
    burst: usize,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Even,
    Zipf(f64),
    /// One key has this share, over a long tail.
    HotKey(f64),
    /// The first node's keys are three times as busy as the others.
    BusyNode,
    /// As `Zipf(1.0)`, with four requests at a time.
    Bursts,
}

const SHAPES: [Shape; 7] = [
    Shape::Even,
    Shape::Zipf(0.8),
    Shape::Zipf(1.1),
    Shape::Zipf(1.4),
    Shape::HotKey(0.41),
    Shape::BusyNode,
    Shape::Bursts,
];

impl Traffic {
    fn new(shape: Shape, router: &Router, rng: &mut Rng) -> Self {
        let keys: Vec<_> = (0..20_000).map(|_| format!("user:{}", rng.u32(..))).collect();
        let weight = |(key, rank): (&String, u32)| match shape {
            Shape::Even => 1.0,
            Shape::Zipf(skew) => f64::from(rank).powf(-skew),
            Shape::HotKey(_) => f64::from(rank).powf(-0.7),
            Shape::BusyNode => 1.0 + 2.0 * f64::from(router.route_index(key) == Some(0)),
            Shape::Bursts => 1.0 / f64::from(rank),
        };
        let mut chances: Vec<_> = keys.iter().zip(1..).map(weight).collect();
        if let Shape::HotKey(share) = shape {
            chances[0] = chances[1..].iter().sum::<f64>() * share / (1.0 - share);
        }
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        let mut sum = 0.0;
        let running = |chance: &f64| {
            sum += chance;
            sum
        };
        let cumulative = chances.iter().map(running).collect();
        Self { keys, chances, cumulative, burst: if matches!(shape, Shape::Bursts) { 4 } else { 1 } }
    }

    /// What MONITOR would show.
    fn log(&self, requests: usize, rng: &mut Rng) -> Vec<Entry<'_>> {
        let draw = |_| {
            let point = rng.f64();
            let key = &self.keys[self.cumulative.partition_point(|&sum| sum < point).min(self.keys.len() - 1)];
            std::iter::repeat_n(Entry { key: key.as_bytes(), requests: 1, ..Entry::default() }, self.burst)
        };
        (0..requests / self.burst).flat_map(draw).collect()
    }

    /// The busiest node's load over its due, in the long run.
    fn peak(&self, router: &Router) -> f64 {
        let mut loads = vec![0.0; router.nodes().len()];
        router
            .route_indexes(&self.keys)
            .iter()
            .zip(&self.chances)
            .for_each(|(&node, chance)| loads[node as usize] += chance);
        loads
            .iter()
            .zip(router.fair_shares())
            .filter(|(_, due)| *due > 0.0)
            .map(|(load, due)| load / due)
            .fold(0.0, f64::max)
    }
}

fn cluster(masters: usize) -> Router {
    Router::create(Topology::new("redis-cluster", (0..masters).map(|n| Node::new(format!("n{n}:1")))), 0).unwrap()
}

fn add() -> Edit {
    Edit { add: vec![Node::new("new:1")], ..Edit::default() }
}

fn edits() -> [Edit; 3] {
    [Edit::default(), add(), Edit { remove: vec!["n1:1".into()], ..Edit::default() }]
}

fn plan(before: &Router, edit: &Edit, rows: &[Entry<'_>]) -> Plan {
    let mut planner = Planner::new(before, None, edit, Options::default()).unwrap();
    planner.add(rows);
    planner.finish().unwrap()
}

fn needed(plan: &Plan) -> Option<u64> {
    plan.balance.as_ref().unwrap().sample.as_ref().unwrap().needed
}

/// How the plans that did not call their sample too thin fared.
#[derive(Debug, Default)]
struct Record {
    plans: usize,
    thin: usize,
    /// The real peak over the predicted one, less 1.
    misses: Vec<f64>,
    /// The real peak over the best possible, less 1.
    shortfalls: Vec<f64>,
    max_ranges: u32,
}

fn record(masters: usize, requests: usize, seeds: u64) -> Record {
    let before = cluster(masters);
    let mut record = Record::default();
    for (seed, shape) in (0..seeds).flat_map(|seed| SHAPES.map(|shape| (seed, shape))) {
        let mut rng = Rng::with_seed(seed * 1000 + masters as u64);
        let traffic = Traffic::new(shape, &before, &mut rng);
        for edit in edits() {
            let plan = plan(&before, &edit, &traffic.log(requests, &mut rng));
            let after = plan.routers().unwrap().1;
            record.plans += 1;
            record.max_ranges = record.max_ranges.max(plan.summary.ranges_after.unwrap());
            if needed(&plan).is_some() {
                record.thin += 1;
                continue;
            }
            let peak = traffic.peak(&after);
            let best = (traffic.chances[0] / after.fair_shares()[0]).max(1.0);
            record.misses.push(peak / plan.balance.unwrap().after - 1.0);
            record.shortfalls.push(peak / best - 1.0);
        }
    }
    record
}

fn largest(figures: &[f64]) -> f64 {
    figures.iter().map(|figure| figure.abs()).fold(0.0, f64::max)
}

fn mean(figures: &[f64]) -> f64 {
    figures.iter().sum::<f64>() / figures.len().max(1) as f64
}

#[test]
fn a_small_sample_predicts_fresh_traffic_and_leaves_few_ranges() {
    let record = record(3, 2855, 3);
    assert!(largest(&record.misses) <= 0.1 && record.max_ranges <= 50, "{record:?}");
    assert!(record.thin * 5 < record.plans && mean(&record.shortfalls) < 0.04, "{record:?}");
}

#[test]
fn a_large_sample_comes_close_to_the_best_possible() {
    let record = record(8, 100_000, 1);
    assert!(record.thin == 0 && largest(&record.misses) <= 0.05 && mean(&record.shortfalls) < 0.02, "{record:?}");
}

#[test]
#[ignore = "prints the table in docs/plan.md, and takes minutes"]
fn accuracy() {
    println!("masters requests plans thin over-10% largest-miss mean-miss above-best most-ranges");
    for masters in [3, 6, 16] {
        for requests in [300, 1000, 2855, 10_000, 100_000] {
            let Record { plans, thin, misses, shortfalls, max_ranges } = record(masters, requests, 10);
            let over = misses.iter().filter(|miss| miss.abs() > 0.1).count();
            let percents =
                [largest(&misses), mean(&misses), mean(&shortfalls)].map(|share| format!("{:.1}%", share * 100.0));
            println!("{masters} {requests} {plans} {thin} {over} {} {max_ranges}", percents.join(" "));
            assert!(over * 100 <= plans);
        }
    }
}

#[test]
fn even_traffic_is_left_alone() {
    let before = cluster(4);
    let mut rng = Rng::with_seed(1);
    let traffic = Traffic::new(Shape::Even, &before, &mut rng);
    let changed = (0..40).filter(|_| !plan(&before, &Edit::default(), &traffic.log(2855, &mut rng)).is_empty());
    assert!(changed.count() <= 2);
}

#[test]
fn a_thin_sample_says_how_much_is_needed_and_that_much_is_enough() {
    let before = cluster(6);
    for shape in SHAPES {
        let mut rng = Rng::with_seed(2);
        let traffic = Traffic::new(shape, &before, &mut rng);
        let thin = plan(&before, &add(), &traffic.log(200, &mut rng));
        let more = needed(&thin).unwrap();
        assert!(thin.warnings[0].contains("too thin") && thin.warnings[0].contains(&format!("about {more} requests")));
        assert_eq!(Plan::from_json(&serde_json::to_string(&thin).unwrap()).unwrap(), thin);
        assert_eq!(needed(&plan(&before, &add(), &traffic.log(more as usize, &mut rng))), None, "{shape:?}");
    }
}

#[test]
fn with_next_to_no_evidence_an_edit_follows_the_slot_counts() {
    let before = cluster(4);
    let rows = [b"foo", b"bar"].map(|key| Entry { key, requests: 1, ..Entry::default() });
    assert!(plan(&before, &Edit::default(), &rows).is_empty());
    for edit in &edits()[1..] {
        let after = plan(&before, edit, &rows).routers().unwrap().1;
        assert!(after.shares().iter().zip(after.fair_shares()).all(|(share, due)| (share - due).abs() <= 0.03 * due));
    }
}

#[test]
fn a_table_and_a_key_list_are_samples_as_a_log_is() {
    let before = cluster(3);
    let mut rng = Rng::with_seed(3);
    let traffic = Traffic::new(Shape::HotKey(0.41), &before, &mut rng);
    let log = traffic.log(2855, &mut rng);
    let mut counts = std::collections::BTreeMap::new();
    log.iter().for_each(|row| *counts.entry(row.key).or_insert(0) += 1);
    let table: Vec<_> = counts.into_iter().map(|(key, requests)| Entry { requests, ..Entry::key(key) }).collect();
    let list: Vec<_> = log.iter().map(|row| Entry::key(row.key)).collect();
    for rows in [table, list] {
        let plan = plan(&before, &Edit::default(), &rows);
        let balance = plan.balance.as_ref().unwrap();
        let peak = traffic.peak(&plan.routers().unwrap().1);
        assert!(balance.by == Measure::Requests && (peak / balance.after - 1.0).abs() < 0.1, "{peak} {balance:?}");
        assert!(peak < 1.3 && plan.summary.ranges_after.unwrap() <= 12, "{peak} {:?}", plan.summary);
    }
}

#[test]
fn split_points_from_a_sample_hold_on_fresh_traffic() {
    let before = Router::from_json(
        r#"{"scheme": "range", "nodes": ["R0", "R1", "R2"], "tables": [{"prefix": "user:", "ranges": [
            {"first": 0, "last": 2999999999, "node": "R0"}, {"first": 3000000000, "last": 3999999999, "node": "R1"},
            {"first": 4000000000, "node": "R2"}]}]}"#,
    )
    .unwrap();
    for seed in 0..5 {
        let mut rng = Rng::with_seed(seed);
        let traffic = Traffic::new(Shape::Zipf(0.9), &before, &mut rng);
        let plan = plan(&before, &Edit::default(), &traffic.log(2855, &mut rng));
        let peak = traffic.peak(&plan.routers().unwrap().1);
        assert!(peak < 1.1 && (peak / plan.balance.unwrap().after - 1.0).abs() < 0.1, "{peak}");
    }
}
