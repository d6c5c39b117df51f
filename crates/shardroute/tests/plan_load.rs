//! Plans that balance a workload.

use shardroute::{
    Edit, Node, PlanRequest, Router, Topology,
    plan::{Options, Plan, Planner},
    workload::{Covers, Entry, Measure},
};

/// A key, its bytes and its requests.
type Row = (String, u64, u64);

fn cluster(masters: usize) -> Router {
    Router::create(Topology::new("redis-cluster", (0..masters).map(|n| Node::new(format!("n{n}:1")))), 0).unwrap()
}

fn add() -> Edit {
    Edit { add: vec![Node::new("new:1")], ..Edit::default() }
}

fn remove(node: &str) -> Edit {
    Edit { remove: vec![node.into()], ..Edit::default() }
}

fn plan(before: &Router, edit: &Edit, rows: &[Row], by: Measure) -> Plan {
    let mut planner = Planner::new(before, None, edit, Options { by: Some(by), ..Options::default() }).unwrap();
    let entries =
        rows.iter().map(|&(ref key, bytes, requests)| Entry { bytes, requests, ..Entry::key(key.as_bytes()) });
    planner.add(&entries.collect::<Vec<_>>());
    planner.covers(Covers::EveryNode);
    let plan = planner.finish().unwrap();
    assert_eq!(Plan::from_json(&serde_json::to_string(&plan).unwrap()).unwrap().after, plan.after);
    plan
}

/// The requests on each serving node afterwards, least first, found by routing every key.
fn requests_after(plan: &Plan, rows: &[Row]) -> Vec<f64> {
    let after = plan.routers().unwrap().1;
    let mut loads = vec![0.0; after.nodes().len()];
    rows.iter().for_each(|(key, _, requests)| loads[after.route_index(key).unwrap()] += *requests as f64);
    let mut loads: Vec<_> = after.nodes().iter().filter(|node| node.is_up()).map(|node| loads[node.index]).collect();
    loads.sort_by(f64::total_cmp);
    loads
}

fn total(rows: &[Row]) -> f64 {
    rows.iter().map(|row| row.2 as f64).sum()
}

#[test]
fn skewed_tags_end_within_two_percent_of_the_best_possible() {
    let mut random = fastrand::Rng::with_seed(4);
    for (tags, skew) in [(200, 0.5), (300, 0.8), (300, 1.0), (500, 1.3)] {
        for masters in [3, 5, 8, 16, 30] {
            let tag =
                |rank| (format!("{{{}}}", random.u32(..)), random.u64(1..9999), (1e6 / f64::powf(rank, skew)) as u64);
            let rows: Vec<Row> = (1..=tags).map(f64::from).map(tag).collect();
            let mut slots = vec![0; 16384];
            rows.iter().for_each(|row| slots[usize::from(shardroute::slot(&row.0).get())] += row.2);
            for edit in [Edit::default(), add(), remove("n1:1")] {
                let loads = requests_after(&plan(&cluster(masters), &edit, &rows, Measure::Requests), &rows);
                let best = (total(&rows) / loads.len() as f64).max(*slots.iter().max().unwrap() as f64);
                let over = loads[loads.len() - 1] / best;
                assert!(over <= 1.02, "{over} with {tags} tags at {skew} on {masters} masters, {edit:?}");
            }
        }
    }
}

#[test]
fn an_even_workload_moves_its_share_in_few_ranges_and_is_then_left_alone() {
    let rows: Vec<Row> = (0..50_000).map(|n| (format!("k{n}"), 10_000, 1)).collect();
    let grown = plan(&cluster(4), &add(), &rows, Measure::Bytes);
    let bytes = grown.summary.bytes.unwrap();
    assert!((98_000_000..=100_100_000).contains(&bytes), "{bytes}");
    assert!(grown.summary.ranges_after.unwrap() <= 16, "{:?}", grown.summary);
    assert_eq!(grown.batches.iter().map(|batch| batch.bytes.unwrap()).sum::<u64>(), bytes);
    assert_eq!(grown.summary.seconds, Some(bytes as f64 / 125e6));
    assert!(plan(&grown.routers().unwrap().1, &Edit::default(), &rows, Measure::Bytes).is_empty());

    let drained = plan(&cluster(4), &remove("n1:1"), &rows, Measure::Bytes);
    assert!(drained.moves().all(|step| step.from == "n1:1") && drained.summary.ranges_after.unwrap() <= 12);
}

#[test]
fn of_equally_busy_slots_the_smaller_move() {
    let before = cluster(2);
    let keys = (0..).map(|n| format!("k{n}")).filter(|key| before.route_index(key) == Some(0));
    let rows: Vec<Row> = keys.zip([1_000_000, 10].repeat(10)).map(|(key, bytes)| (key, bytes, 100)).collect();
    assert_eq!(plan(&before, &Edit::default(), &rows, Measure::Requests).summary.bytes, Some(100));
}

#[test]
fn a_slot_too_heavy_to_balance_is_named() {
    let rows: Vec<Row> = (0..500).map(|n| (format!("k{n}"), 1, 1)).chain([("foo".into(), 1, 500)]).collect();
    let plan = plan(&cluster(4), &Edit::default(), &rows, Measure::Requests);
    assert!(plan.warnings[0].contains("slot 12182 has 50."), "{:?}", plan.warnings);
    assert_eq!(plan.balance.as_ref().unwrap().heavy_slots[0].slot, 12182);
    assert!(requests_after(&plan, &rows)[3] <= 511.0);
}

#[test]
fn a_load_in_too_few_pieces_gets_the_best_split_and_a_warning() {
    let rows: Vec<Row> = ["a", "d", "e", "h", "i"].map(|key| (key.into(), 1, 100_000)).into();
    let plan = plan(&cluster(4), &Edit::default(), &rows, Measure::Requests);
    assert_eq!(requests_after(&plan, &rows)[3], 200_000.0);
    assert!(plan.warnings[0].contains("too few pieces"));
}

#[test]
fn split_points_even_out_a_workload_larger_than_the_sketch() {
    let before = Router::from_json(
        r#"{"scheme": "range", "nodes": ["R0", "R1", "R2"], "tables": [
            {"prefix": "user:", "ranges": [{"first": 1, "last": 150000, "node": "R0"}, {"first": 150001, "node": "R1"}]},
            {"prefix": "name:", "by": "bytes", "ranges": [{"end": "m", "node": "R0"}, {"start": "x", "node": "R2"}]}]}"#,
    )
    .unwrap();
    let users = (1..=160_000).map(|id| (format!("user:{id}"), 100, 1 + 2000 / (id + 9)));
    let rows: Vec<Row> = users.chain((0..40_000).map(|n| (format!("name:a{n}"), 100, 3))).collect();
    for edit in [Edit::default(), add(), remove("R0")] {
        let plan = plan(&before, &edit, &rows, Measure::Requests);
        let loads = requests_after(&plan, &rows);
        assert!(loads[loads.len() - 1] <= 1.02 * total(&rows) / loads.len() as f64, "{loads:?}");
        let after = plan.routers().unwrap().1;
        let ranges: usize = after.range_tables().unwrap().iter().map(|table| table.ranges.len()).sum();
        assert!(ranges <= 10, "{ranges}");
        assert!(after.route("user:0").is_none() && after.route("name:p").is_none(), "gaps stay gaps");
        assert!(after.route("user:99999999").is_some() && after.route("name:z").is_some());
    }
}

fn plan_within(before: &Router, edit: Edit, rows: &[Row], max_memory: &str) -> shardroute::Result<Plan> {
    let options = Options { by: Some(Measure::Requests), ..Options::default() };
    let max_memory = Some(max_memory.parse()?);
    let request = PlanRequest { edit, options, max_memory, whole_load: true, ..PlanRequest::new(before.clone()) };
    request.run_on(|sink| {
        for &(ref key, bytes, requests) in rows {
            sink.add(&[Entry { bytes, requests, ..Entry::key(key.as_bytes()) }]);
        }
        Ok(Some(Default::default()))
    })
}

/// The bytes on the fullest node afterwards, found by routing every key.
fn fullest_after(plan: &Plan, rows: &[Row]) -> f64 {
    let as_requests: Vec<_> = rows.iter().map(|(key, bytes, _)| (key.clone(), 0, *bytes)).collect();
    requests_after(plan, &as_requests).pop().unwrap()
}

/// Keys of one size, of which those in the first quarter of the slots get 20 times the requests.
fn hot_quarter() -> Vec<Row> {
    let row = |key: String| {
        let requests = if shardroute::slot(&key).get() < 4096 { 20_000 } else { 1000 };
        (key, 1000, requests)
    };
    (0..20_000).map(|n| row(format!("k{n}"))).collect()
}

#[test]
fn requests_are_evened_out_within_a_bound_on_memory() {
    let rows = hot_quarter();
    let unbounded = plan(&cluster(4), &Edit::default(), &rows, Measure::Requests);
    assert!(fullest_after(&unbounded, &rows) > 1.2 * 5e6);
    for (edit, masters) in [(Edit::default(), 4.0), (add(), 5.0), (remove("n1:1"), 3.0)] {
        let plan = plan_within(&cluster(4), edit, &rows, "105%").unwrap();
        let fullest = fullest_after(&plan, &rows);
        assert!(fullest <= 1.05 * 20e6 / masters, "{masters}: {fullest}");
        assert_eq!(plan.balance.as_ref().unwrap().memory.as_ref().unwrap().after as f64, fullest);
        let busiest = requests_after(&plan, &rows).pop().unwrap() / total(&rows) * masters;
        assert!(busiest < 1.03, "{masters}: {busiest}");
        assert!(plan.summary.ranges_after < Some(60), "{masters}: {:?}", plan.summary);
        assert!(Plan::from_json(&serde_json::to_string(&plan).unwrap()).is_ok());
    }
}

#[test]
fn the_bound_on_memory_comes_before_evenness() {
    let mut rows = hot_quarter();
    rows.push(("hot".into(), 1, 60_000_000));
    let plan = plan_within(&cluster(4), Edit::default(), &rows, "5.2MB").unwrap();
    assert!(fullest_after(&plan, &rows) <= 5.2e6);
    assert!(plan.warnings.iter().any(|warning| warning.contains("max_memory")), "{:?}", plan.warnings);
}

#[test]
fn a_bound_on_memory_that_cannot_be_met_is_refused() {
    let mut rows = hot_quarter();
    let refusal = |rows: &[Row], max| plan_within(&cluster(4), Edit::default(), rows, max).unwrap_err().to_string();
    assert!(refusal(&rows, "4MB").contains("16.0 MB in all, and there are 20.0 MB"));
    assert!(refusal(&rows, "90%").contains("100% or more"));
    assert!(refusal(&[("a".into(), 0, 1)], "1GB").contains("needs the sizes"));
    rows.push(("foo".into(), 20_000_000, 1));
    assert!(refusal(&rows, "150%").contains("at most 15.0 MB, and slot 12182 alone"));
}
