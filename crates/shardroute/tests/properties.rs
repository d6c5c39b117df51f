//! What holds for every scheme, checked on every recorded topology.

mod common;

use shardroute::{Router, diff};

fn routers() -> impl Iterator<Item = Router> {
    common::cases().into_iter().filter_map(|case| case.topology).map(common::router)
}

#[test]
fn a_batch_of_any_size_equals_a_loop() {
    let keys = common::keys("binary");
    for router in routers() {
        for size in [0, 1, 3, 4, 17, 256, 257, 600] {
            let looped: Vec<_> = keys[..size].iter().map(|key| router.route(key)).collect();
            assert_eq!(router.route_many(&keys[..size]), looped);
        }
    }
}

#[test]
fn the_document_that_we_write_gives_the_same_router() {
    let keys = common::keys("binary");
    for router in routers() {
        let again = Router::from_json(&router.to_json()).unwrap();
        assert_eq!(again.to_json(), router.to_json());
        assert_eq!(again.fingerprint(), router.fingerprint());
        assert_eq!(again.route_indexes(&keys), router.route_indexes(&keys));
    }
}

#[test]
fn explain_agrees_with_route() {
    let keys = [common::keys("binary"), common::keys("text")].concat();
    for router in routers() {
        for key in keys.iter().step_by(97) {
            assert_eq!(router.explain(key).node.as_ref(), router.route(key));
        }
    }
}

#[test]
fn nothing_moves_between_a_router_and_itself() {
    for router in routers().step_by(5) {
        let diff = diff(&router, &router);
        assert_eq!((diff.moved, diff.readdressed, diff.flows.len()), (0.0, 0.0, 0));
    }
}
