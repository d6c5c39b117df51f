//! `diff` and `report`, from the same requests.

use serde_json::{Value, json};

fn call(name: &str, request: &Value) -> Result<Value, String> {
    let reply = shardroute_bridge::call(name, &request.to_string(), Default::default());
    reply.map(|reply| serde_json::from_str(&reply).unwrap()).map_err(|error| error.to_string())
}

fn drawn(request: Value) -> String {
    call("report", &request).unwrap().as_str().unwrap().into()
}

fn cluster() -> Value {
    json!({"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 16383]]}]})
}

#[test]
fn a_diff_takes_the_options_of_the_command_line() {
    let mut request = json!({
        "before": cluster(), "fail": ["a:1"], "load": [{"key": "foo", "bytes": 7, "requests": 2}], "list": true,
        "max_moved": "25%", "qps": 100, "reads_per_request": 10, "hit_rate": 0.5, "db_capacity": 1000,
    });
    let diff = call("diff", &request).unwrap();
    assert_eq!(diff["list"], json!([{"key": "foo", "from": "a:1", "to": null}]));
    assert_eq!((&diff["moved_bytes"], &diff["within_limit"]), (&json!(7), &json!(false)));
    assert_eq!((&diff["database"]["extra_reads"], &diff["database"]["fits"]), (&json!(500.0), &json!(true)));

    request["of"] = "diff".into();
    assert!(drawn(request).contains("That fits its capacity of 1,000."));
    assert!(call("diff", &json!({"before": cluster(), "fail": ["a:1"], "qps": 1})).unwrap_err().contains("hit_rate"));
    assert!(call("diff", &json!({"before": cluster(), "fail": ["a:1"], "list": true})).unwrap_err().contains("`keys`"));
}

#[test]
fn a_marked_key_is_pinned_at_its_slot() {
    let map = drawn(json!({"of": "show", "router": cluster(), "mark": ["foo"], "sections": ["map"]}));
    // Slot 12182 of 16384.
    assert!(map.starts_with("<div") && map.contains("left:74.36%\">1</b>") && !map.contains("<h1>"));
}

#[test]
fn a_stored_plan_is_drawn_as_its_request_is() {
    let plan = call("plan", &json!({"before": cluster(), "add": ["b:1"]})).unwrap();
    let page = drawn(json!({"of": "plan", "plan": plan, "page": true}));
    assert!(page.contains("<title>Move 8,192 slots in 17 batches</title>"));
    assert_eq!(page, drawn(json!({"of": "plan", "before": cluster(), "add": ["b:1"], "page": true})));
}

#[test]
fn an_analysis_names_its_hottest_key() {
    assert!(drawn(json!({"of": "analyze", "router": cluster(), "load": ["hot", "hot", "b"]})).contains("<code>hot<"));
}

#[test]
fn a_figure_for_one_class_of_key_is_not_titled_as_all() {
    let pool = |tag| json!({"scheme": "twemproxy", "hash_tag": tag, "nodes": ["a:1", "b:1"]});
    let page = drawn(json!({"of": "diff", "before": pool("{}"), "after": pool("[]")}));
    assert!(page.contains("<h1>0% of keys with no tag move</h1>"));
}

#[test]
fn an_outage_is_not_titled_as_a_move() {
    assert!(
        drawn(json!({"of": "diff", "before": cluster(), "fail": ["a:1"]}))
            .contains("<h1>100% of keys are unreachable<")
    );
}

#[test]
fn a_limit_holds_for_what_goes_cold_in_one_pool_or_all() {
    let file = |host| format!("a:\n  listen: 127.0.0.1:1\n  servers:\n    - {host}:1:1 s\n");
    for name in ["diff", "diff_pools"] {
        let mut request = json!({"before": file("x"), "after": file("y"), "max_moved": 0.01});
        assert_eq!(call(name, &request).unwrap()["within_limit"], false);
        request["readdressed_keep_data"] = true.into();
        assert_eq!(call(name, &request).unwrap()["within_limit"], true);
        request["max_moved"] = 1.into();
        assert!(call(name, &request).unwrap_err().starts_with("max_moved: got \"1\", expected 1% or 100%"));
    }
}

#[test]
fn no_drawing_holds_a_password() {
    let long = format!("redis://:{}@c:1", "S3CRET".repeat(30));
    for addr in ["redis://:S3CRET@a:1", "u:<S3CRET> x@a:1", "tcp://a:1?auth=S3CRET&database=1", &long] {
        let node = json!({"addr": addr, "replicas": ["redis://:S3CRET@r:1"], "name": "redis://:S3CRET@n:1"});
        let mut cluster = json!({"scheme": "redis-cluster", "nodes": [node]});
        cluster["nodes"][0]["slots"] = json!([[0, 16383]]);
        for router in [cluster, json!({"scheme": "libketama", "nodes": [addr]})] {
            for request in [
                json!({"of": "show", "router": router}),
                json!({"of": "analyze", "router": router, "load": ["foo"]}),
                json!({"of": "diff", "before": router, "add": ["redis://:S3CRET@b:1"]}),
                json!({"of": "plan", "before": router, "add": ["redis://:S3CRET@b:1"]}),
                json!({"of": "plan", "before": router, "replace": {addr: "redis://:S3CRET@b:1"}}),
            ] {
                let page = drawn(request.clone());
                assert!(page.contains("***") && !page.contains("S3CRET"), "{request}");
            }
        }
    }
}
