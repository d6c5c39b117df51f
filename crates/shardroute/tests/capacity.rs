//! The tiers and the formula.

use shardroute::capacity::{CapacityTier, Demand, capacity};

const GB: u64 = 1_000_000_000;

#[test]
fn the_larger_tier_wins_at_each_edge() {
    for (data, qps, expected) in [
        (10 * GB - 1, 49_999, (3, 4, 8)),
        (10 * GB, 0, (6, 8, 16)),
        (GB, 50_000, (6, 8, 16)),
        (50 * GB, 150_000, (6, 8, 16)),
        (50 * GB + 1, 1, (10, 16, 32)),
        (GB, 150_001, (10, 16, 32)),
    ] {
        let size = capacity(&Demand::new(data, qps)).unwrap();
        assert_eq!((size.shards, size.instance_cores, size.instance_size_bytes / GB), expected, "{data} {qps}");
    }
}

#[test]
fn the_count_is_the_first_at_which_each_instance_fits() {
    for (data, copies, overhead) in [(1000, 2, 2), (300, 1, 2), (301, 1, 2), (5000, 3, 40)] {
        let demand =
            Demand { copies, overhead: overhead * GB, buffer: 0, fork_percent: 0, ..Demand::new(data * GB, 1) };
        let shard = |shards: u64| (data * copies) as f64 / shards as f64 + overhead as f64;
        let size = capacity(&demand).unwrap();
        assert_eq!(Some(size.shards), (10..).find(|&shards| shard(shards) / copies as f64 <= 32.0));
        assert!((size.shard_memory_bytes as f64 - shard(size.shards) * 1e9).abs() < 1.01);
    }
}

#[test]
fn an_instance_has_room_for_what_its_fork_copies() {
    for fork_percent in [25, 60, 100] {
        let size = capacity(&Demand { fork_percent, buffer: 0, overhead: 0, ..Demand::new(1000 * GB, 1) }).unwrap();
        let peak = |shards: u64| 1000.0 / shards as f64 * (1.0 + fork_percent as f64 / 100.0);
        assert_eq!(Some(size.shards), (10..).find(|&shards| peak(shards) <= 32.0));
        assert!(((size.instance_memory_bytes + size.fork_memory_bytes) as f64 - peak(size.shards) * 1e9).abs() < 3.0);
    }
}

#[test]
fn the_working_ends_with_the_memory_that_the_answer_gives() {
    for data in [40, 400] {
        let size = capacity(&Demand::new(data * GB, 1)).unwrap();
        let answer = format!("= {} a shard", shardroute::units::bytes(size.shard_memory_bytes));
        assert!(size.working.last().unwrap().contains(&answer), "{:?}", size.working);
    }
}

#[test]
fn larger_instances_do_if_they_have_the_memory_and_the_cores() {
    let tier = |data, qps, shards| {
        capacity(&Demand { shards: Some(shards), ..Demand::new(data * GB, qps) }).unwrap().today.unwrap().tier
    };
    assert_eq!(tier(40, 120_000, 3), Some(CapacityTier::Large));
    assert_eq!(tier(40, 120_000, 6), Some(CapacityTier::Medium));
    assert_eq!((tier(200, 1000, 3), tier(1, 400_000, 3)), (None, None));
}

#[test]
fn impossible_demands_are_refused() {
    let usual = Demand::new(GB, 1);
    for (demand, at) in [
        (Demand { overhead: 16 * GB, ..usual }, Some("overhead")),
        (Demand { copies: 0, ..usual }, Some("copies")),
        (Demand { shards: Some(0), ..usual }, Some("shards")),
        (Demand { data: u64::MAX, buffer: u64::MAX, overhead: 64 * GB - 1, ..usual }, None),
    ] {
        assert_eq!(capacity(&demand).unwrap_err().location(), at);
    }
}
