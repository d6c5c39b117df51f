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
fn a_plan_names_its_pool() {
    let page = drawn(json!({"of": "plan", "before": "alpha:\n  servers: [a:1:1]\n", "add": ["b:1"]}));
    assert!(page.contains("<dt>Pool</dt><dd>alpha</dd>"));
}

#[test]
fn a_name_that_is_a_connection_string_loses_its_password() {
    let router = json!({"scheme": "rendezvous", "nodes": [{"addr": "a:1", "name": "a:1,password=S3CRET"}]});
    let added = json!({"addr": "b:1", "name": "b:1?auth=S3CRET"});
    let hidden = shardroute::Router::from_json(&router.to_string()).unwrap().hide_credentials();
    assert_eq!(hidden.nodes()[0].name.as_deref(), Some("a:1,password=***"));
    for request in [json!({"of": "show", "router": router}), json!({"of": "diff", "before": router, "add": [added]})] {
        let page = drawn(request);
        assert!(page.contains("=***") && !page.contains("S3CRET"));
    }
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
                json!({"of": "analyze", "router": router, "load": ["foo"], "page": true}),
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

/// The text of the part of a page that has this heading, with a space for each tag.
fn part(page: &str, heading: &str) -> String {
    let markup = page.split_once(&format!("<h2>{heading}</h2>")).unwrap().1.split_once("</section>").unwrap().0;
    let texts = markup.split('<').map(|piece| piece.split_once('>').map_or("", |(_, text)| text.trim()));
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_diff_of_two_texts_says_how_they_differ() {
    let pool = |hash, servers| format!("alpha:\n  hash: {hash}\n  servers: {servers}\n");
    let before = pool("md5", r#"["a:1:1 one", "b:1:1 two", "c:1:1 three", "d:1:1 four", "d:1:1 five", "e:1:1 six"]"#);
    let after = pool("crc16", r#"["b:1:3 two", "x:1:1 one", "c:1:1 trois", "d:1:1 five", "y:1:2 new", "e:1:1 six"]"#);
    let page = drawn(json!({"of": "diff", "before": before, "after": after, "fail": ["six"], "source": "<a>.yml"}));
    assert_eq!(
        part(&page, "What changes"),
        "Node Change hash: md5 → crc16 The nodes are listed in another order d:1 Removed (name four, weight 1) \
         b:1 weight: 1 → 3 x:1 Replaces a:1 c:1 name: three → trois y:1 Added (name new, weight 2) e:1 Goes down"
    );
    assert!(page.contains("<dd>&#60;a&#62;.yml</dd><dt>Pool</dt><dd>alpha</dd>"));
}

#[test]
fn a_cluster_diff_lists_the_slots_that_move_or_fail_over() {
    let nodes = json!([
        {"addr": "a:1", "slots": [[0, 99], [16000, 16383]], "replicas": ["a:2"]},
        {"addr": "b:1", "slots": [[100, 7999]]},
        {"addr": "c:1", "slots": [[8000, 15999]]},
    ]);
    let page = drawn(json!({"of": "diff", "before": {"scheme": "redis-cluster", "nodes": nodes}, "fail": ["a:1"]}));
    assert_eq!(part(&page, "Slots that fail over"), "Slots Count From To 0-99 100 a:1 a:2 16000-16383 384 a:1 a:2");
    assert_eq!(part(&page, "What changes"), "Node Change a:1 Goes down a:2 Promoted from replica to master");

    let page = drawn(json!({"of": "diff", "before": cluster(), "add": ["b:1"]}));
    assert_eq!(part(&page, "Slots that change hands"), "Slots Count From To 8192-16383 8,192 a:1 b:1");
}

#[test]
fn an_overload_is_not_preceded_by_word_that_nothing_goes_cold() {
    let request =
        json!({"of": "diff", "before": cluster(), "add": ["b:1"], "qps": 100, "hit_rate": 1, "db_capacity": 1});
    let page = drawn(request);
    let (above, _) = page.split_once("does not fit its capacity").unwrap();
    assert!(above.contains("reassigned without migrating their keys") && !above.contains("<h2>Notes"));
}

#[test]
fn an_analysis_names_its_busiest_node() {
    let pool = json!({"scheme": "modulo", "nodes": ["a:1", "b:1"]});
    let request = json!({"router": pool, "load": [{"key": "foo", "requests": 9}], "whole_load": true});
    let busiest = call("analyze", &request).unwrap()["skew"][0]["busiest"].as_str().unwrap().to_owned();
    let page = drawn(json!({"of": "analyze", "router": pool, "load": request["load"], "whole_load": true}));
    assert!(page.contains(&format!("<h1>The busiest node, {busiest}, has 2.00×")));
}
