//! What holds for every scheme, checked on every recorded topology.

mod common;

use shardroute::{Router, diff};

fn routers() -> impl Iterator<Item = Router> {
    common::topologies().into_iter().map(common::router)
}

#[test]
fn a_batch_of_any_size_equals_a_loop() {
    let keys = common::mixed_keys();
    for router in routers() {
        for size in [0, 1, 3, 4, 17, 64, 256, 257, 600] {
            let looped: Vec<_> = keys[..size].iter().map(|key| router.route(key)).collect();
            assert_eq!(router.route_many(&keys[..size]), looped);
        }
    }
}

#[test]
fn the_document_that_we_write_gives_the_same_router() {
    let keys = common::mixed_keys();
    for router in routers() {
        let again = Router::from_json(&router.to_json()).unwrap();
        assert_eq!(again.to_json(), router.to_json());
        assert_eq!(again.fingerprint(), router.fingerprint());
        assert_eq!(again.route_indexes(&keys), router.route_indexes(&keys));
    }
}

#[test]
fn explain_agrees_with_route() {
    let keys = common::mixed_keys();
    for router in routers() {
        for key in keys.iter().step_by(13) {
            assert_eq!(router.explain(key).node.as_ref(), router.route(key));
        }
    }
}

#[test]
fn nothing_moves_between_a_router_and_itself() {
    for router in routers().step_by(11) {
        let diff = diff(&router, &router);
        assert_eq!((diff.moved, diff.readdressed, diff.flows.len()), (0.0, 0.0, 0));
    }
}

#[test]
fn every_scheme_is_covered() {
    let topologies = common::topologies();
    shardroute::schemes()
        .for_each(|scheme| assert!(topologies.iter().any(|topology| topology["scheme"] == scheme), "{scheme}"));
}

#[test]
fn groups_hold_every_key_once_with_its_owner_and_slot() {
    let keys = common::mixed_keys();
    for router in routers() {
        let groups = router.group(&keys);
        let mut found = vec![None; keys.len()];
        groups.unowned().iter().for_each(|&position| found[position] = Some((None, router.slot(&keys[position]))));
        for group in groups.iter() {
            assert!(group.positions.is_sorted());
            for (at, &position) in group.positions.iter().enumerate() {
                assert!(found[position].replace((Some(group.node), group.slots.map(|slots| slots[at]))).is_none());
            }
        }
        assert_eq!(found, keys.iter().map(|key| Some((router.route(key), router.slot(key)))).collect::<Vec<_>>());
    }
}

#[test]
fn candidates_are_distinct_and_start_with_the_owner() {
    let keys = common::mixed_keys();
    for router in routers() {
        let owning = router.shares().iter().filter(|&&share| share > 0.0).count();
        for key in keys.iter().step_by(41) {
            let all = router.candidates(key, usize::MAX);
            assert_eq!(all.first().copied(), router.route(key));
            assert_eq!(all.iter().map(|node| node.index).collect::<std::collections::BTreeSet<_>>().len(), all.len());
            assert_eq!(router.candidates(key, 2), all[..all.len().min(2)]);
            let mut indexes = [-1; 12];
            let found = router.candidates_into(key, &mut indexes);
            assert!(
                indexes[..found].iter().map(|&index| index as usize).eq(all.iter().take(12).map(|node| node.index))
            );
            assert!(
                all.is_empty()
                    || all.len() >= owning
                    || ["layered", "ramp"].contains(&&*router.topology().scheme)
                    || router.topology().option("clusters").is_some()
            );
        }
    }
}

#[test]
fn the_second_candidate_is_the_owner_after_a_failure_where_the_docs_say_so() {
    for mut topology in
        ["go-redis", "pymemcache", "rendezvous", "nginx"].map(|scheme| serde_json::json!({"scheme": scheme}))
    {
        topology["nodes"] = common::addrs(7).into();
        if topology["scheme"] == "nginx" {
            topology["consistent"] = true.into();
        }
        let router = common::router(topology);
        for key in common::keys("text").iter().step_by(40) {
            let [owner, next] = router.candidates(key, 2)[..] else { panic!() };
            assert_eq!(router.without(&[&owner.addr]).unwrap().route_index(key), Some(next.index));
        }
    }
}

#[test]
fn shares_agree_with_counting_keys() {
    let mut rng = fastrand::Rng::with_seed(7);
    let keys: Vec<_> = (0..20_000).map(|_| format!("{}:{}:{}", rng.u64(..), rng.u64(..), rng.u64(..))).collect();
    for router in routers().filter(|router| !["range", "pymemcache"].contains(&&*router.topology().scheme)).step_by(3) {
        let (groups, shares) = (router.group(&keys), router.shares());
        let reads_tags = router.tag_delimiters().is_some();
        for group in groups.iter().filter(|_| !reads_tags || router.tag_delimiters() == Some(*b"{}")) {
            let counted = group.positions.len() as f64 / keys.len() as f64;
            assert!((counted - shares[group.node.index]).abs() < 0.02, "{}", router.to_json());
        }
    }
}
