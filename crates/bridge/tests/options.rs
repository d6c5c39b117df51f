//! Options mean what they do on the command line, and none is ignored.

use serde_json::{Value, json};

const POOLS: &str = "one:\n  servers:\n    - a:1:1\ntwo:\n  servers:\n    - b:1:1\n";
const SINGLE: &str = "scheme: modulo\nnodes: ['c:1']";

fn call(name: &str, request: Value) -> Result<Value, String> {
    let reply = shardroute_bridge::call(name, &request.to_string(), Default::default());
    reply.map(|reply| serde_json::from_str(&reply).unwrap()).map_err(|error| error.to_string())
}

#[test]
fn a_pool_need_only_apply_to_one_side() {
    for name in ["diff", "plan"] {
        let flow =
            |request| call(name, request).map(|reply| json!([reply["flows"][0]["from"], reply["flows"][0]["to"]]));
        assert_eq!(flow(json!({"before": POOLS, "after": SINGLE, "pool": "two"})), Ok(json!(["b:1", "c:1"])));
        assert_eq!(flow(json!({"before": SINGLE, "after": POOLS, "pool": "two"})), Ok(json!(["c:1", "b:1"])));
        let both = json!({"before": POOLS, "after": POOLS, "pool": "one", "after_pool": "two"});
        assert_eq!(flow(both), Ok(json!(["a:1", "b:1"])));
        assert!(
            flow(json!({"before": SINGLE, "after": SINGLE, "pool": "two"})).unwrap_err().contains("single topology")
        );
    }
}

#[test]
fn hex_is_refused_where_there_is_no_file_to_read() {
    for (name, request) in [
        ("diff", json!({"before": SINGLE, "add": ["d:1"], "hex": true})),
        ("diff", json!({"before": SINGLE, "add": ["d:1"], "keys": ["61"], "hex": true})),
        ("plan", json!({"before": SINGLE, "add": ["d:1"], "load": ["61"], "hex": true})),
        ("analyze", json!({"router": SINGLE, "load": ["61"], "hex": true})),
        ("identify", json!({"observed": [["61", "a:1"]], "hex": true})),
    ] {
        assert!(call(name, request).unwrap_err().starts_with("hex: "), "{name}");
    }
}

#[test]
fn a_key_is_given_in_one_way() {
    let both = call("explain", json!({"topology": SINGLE, "key": "a", "key_hex": "62"}));
    assert!(both.unwrap_err().contains("got both `key` and `key_hex`"));
}

#[test]
fn a_diff_takes_traffic_as_capacity_does() {
    let diff = |qps, most| {
        call("diff", json!({"before": SINGLE, "add": ["d:1"], "hit_rate": 1, "qps": qps, "db_capacity": most}))
    };
    assert_eq!(diff(json!("120k"), json!("1.5k")).unwrap(), diff(json!(120_000), json!(1500)).unwrap());
}
