//! One router, used from many threads at once.

mod common;

use std::{sync::Barrier, thread};

use shardroute::Router;

const THREADS: usize = 8;

#[test]
fn threads_that_share_a_new_router_get_the_answers_of_one_thread() {
    let keys = common::mixed_keys();
    let answers = |router: &Router| {
        let mut indexes = vec![0; keys.len()];
        router.clone().route_into(&keys, &mut indexes);
        (indexes, keys.iter().map(|key| router.route_index(key)).collect::<Vec<_>>())
    };
    let mut topologies = common::topologies();
    topologies.dedup_by(|a, b| a["scheme"] == b["scheme"]);
    for topology in topologies {
        let [alone, shared] = [(); 2].map(|()| common::build(&topology).unwrap());
        let (expected, start) = (answers(&alone), Barrier::new(THREADS));
        thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| {
                    start.wait();
                    assert_eq!(answers(&shared), expected, "{topology}");
                });
            }
        });
    }
}
