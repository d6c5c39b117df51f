//! Every answer recorded from the real programs.

mod common;

use shardroute::{NO_OWNER, slot, slot_many};

#[test]
fn every_recorded_answer_matches_one_by_one_and_in_a_batch() {
    for case in common::cases() {
        let mut keys = common::keys(&case.keys);
        assert_eq!(keys.len(), case.owners.len());
        keys.extend(case.extra.iter().map(|extra| hex::decode(&extra.key_hex).unwrap()));
        let expected: Vec<_> = case.owners.iter().chain(case.extra.iter().map(|extra| &extra.owner)).collect();

        let (singly, batched): (Vec<i32>, Vec<i32>) = match (&case.topology, case.scheme.as_str()) {
            (Some(topology), _) => {
                let router = common::build(topology).unwrap_or_else(|error| panic!("{}: {error}", case.name));
                let index = |key| router.route(key).map_or(NO_OWNER, |node| node.index as i32);
                (keys.iter().map(index).collect(), router.route_indexes(&keys))
            }
            (None, "redis-cluster") => (
                keys.iter().map(|key| slot(key).get().into()).collect(),
                slot_many(&keys).iter().map(|slot| slot.get().into()).collect(),
            ),
            (None, "codis") => {
                let one_slot_each =
                    (0..1024).map(|slot| serde_json::json!({"addr": format!("n{slot}"), "slots": [[slot, slot]]}));
                let router =
                    common::router(serde_json::json!({"scheme": "codis", "nodes": one_slot_each.collect::<Vec<_>>()}));
                (keys.iter().map(|key| router.slot(key).unwrap().into()).collect(), router.route_indexes(&keys))
            }
            (None, scheme) => panic!("{scheme} has a case with no topology"),
        };
        for (i, key) in keys.iter().enumerate() {
            let (scheme, name, key) = (&case.scheme, &case.name, key.escape_ascii());
            assert_eq!([singly[i], batched[i]], [*expected[i]; 2], "{scheme}, {name}: {key}");
        }
    }
}
