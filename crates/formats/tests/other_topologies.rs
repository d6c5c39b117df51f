//! Topologies as other tools and servers give them, and the usual slips in a pasted file.

use shardroute::{Result, Router};
use shardroute_formats::{ParseOptions, cluster::read_view, parse, pools};

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(text: &str, pool: Option<&str>) -> Result<Router> {
    parse(text.as_bytes(), &ParseOptions { pool, host: None })
}

/// Each node as `ADDR SLOTS REPLICA...`.
#[track_caller]
fn layout(text: &str) -> Vec<String> {
    let router = read(text, None).unwrap();
    let describe = |node: &shardroute::Node| format!("{} {} {}", node.addr, node.slot_count(), node.replicas.join(" "));
    router.nodes().iter().map(|node| describe(node).trim().into()).collect()
}

#[track_caller]
fn same_nodes(text: &str, expected: &str) {
    assert_eq!(read(text, None).unwrap().nodes(), read(expected, None).unwrap().nodes());
}

#[track_caller]
fn refused(text: &str, says: &str) {
    let error = read(text, None).unwrap_err().to_string();
    assert!(error.contains(says), "{error}");
}

#[test]
fn a_check_report_gives_what_cluster_nodes_does() {
    let report = sample("reported/cluster-check.txt");
    assert_eq!(layout(&report), ["192.0.2.1:6379 8192 192.0.2.3:6379", "192.0.2.2:6379 8192"]);
    same_nodes(&report.replace(['[', ']'], ""), &report);
    let nodes = sample("tools/nodes.txt");
    for name in ["check.txt", "check-valkey.txt", "check-open-slot.txt"] {
        same_nodes(&sample(&format!("tools/{name}")), &nodes);
    }
    assert_eq!(
        layout(&sample("tools/create.txt")),
        ["127.0.0.1:27911 5461", "127.0.0.1:27912 5462", "127.0.0.1:27913 5461"]
    );
}

#[test]
fn a_check_report_that_is_partial_or_stale_is_refused() {
    let report = sample("reported/cluster-check.txt");
    refused(&report[..report.find("] (8192").unwrap()], "line 3: got 8192 slots");
    refused(&report[..report.find("   slots:[8192").unwrap()], "no `slots:` line");
    refused(&report.repeat(2), "a second check");
    let unreachable: Vec<_> = report.lines().skip(4).collect();
    refused(&unreachable.join("\n"), "could not reach it");
    refused(&sample("tools/add-node.txt"), "is changed after the check");
}

#[test]
fn kubectls_notices_are_passed_over() {
    same_nodes(&sample("reported/kubectl-notice.nodes.txt"), &sample("reported/two.nodes.txt"));
    for name in ["healthy-redis7.nodes.txt", "healthy-redis7.slots-raw.txt", "healthy-redis7.shards-json2.json"] {
        let reply = sample(&format!("cluster/{name}"));
        let notice = "Unable to use a TTY - input is not a terminal or the right kind of file";
        same_nodes(&format!("{notice}\n{reply}\npod \"client\" deleted\n"), &reply);
    }
}

#[test]
fn replicas_that_share_an_id_are_both_kept() {
    let slots = r#"[[0, 16383, ["192.0.2.1", 6379, "m"], ["192.0.2.2", 6379, "r"], ["192.0.2.3", 6379, "r"]]]"#;
    let node = |id, host, role| {
        format!(r#"{{"id": "{id}", "ip": "192.0.2.{host}", "port": 6379, "role": "{role}", "health": "online"}}"#)
    };
    let nodes = [node("m", 1, "master"), node("r", 2, "replica"), node("r", 3, "replica")].join(",");
    let shards = format!(r#"[{{"slots": [0, 16383], "nodes": [{nodes}]}}]"#);
    for reply in [&sample("reported/dragonfly-twin-replicas.nodes.txt"), slots, &shards] {
        assert_eq!(layout(reply), ["192.0.2.1:6379 16384 192.0.2.2:6379 192.0.2.3:6379"]);
    }
}

#[test]
fn masters_at_one_address_are_one_node() {
    let nodes = sample("reported/one-address.nodes.txt");
    assert_eq!(layout(&nodes), ["192.0.2.1:6379 16384"]);
    assert!(read(&nodes, None).unwrap().warnings()[0].contains("read as one node"));
    let replica = format!("{} 192.0.2.9:6379@16379 slave {} 0 0 2 connected", "c".repeat(40), "b".repeat(40));
    assert_eq!(layout(&(nodes + &replica)), ["192.0.2.1:6379 16384 192.0.2.9:6379"]);
}

#[test]
fn garnets_shards_are_read() {
    let shards = sample("reported/garnet.shards.json");
    assert_eq!(layout(&shards), ["192.0.2.1:7000 16384"]);
    let offline = shards.replace("online", "offline");
    assert_eq!(layout(&offline), ["192.0.2.1:7000 16384"]);
    assert!(read(&offline, None).unwrap().warnings()[0].contains("has failed"));
}

#[test]
fn custom_ids_and_ranges_in_migration_marks_are_read() {
    let nodes = "master-1 a:1@2 myself,master - 0 0 0 connected 0-99 [10-20->-master-2]\n\
                 master-2 b:1@2 master - 0 0 0 connected 100-16383\n\
                 replica-1 c:1@2 slave master-1 0 0 0 connected\n";
    assert_eq!(layout(nodes), ["a:1 100 c:1", "b:1 16284"]);
    let open = &read_view(nodes.as_bytes()).unwrap().members[0].open_slots;
    assert!(open.iter().map(|open| (open.slot, &*open.peer)).eq((10..=20).map(|slot| (slot, "master-2"))));
    refused(&sample("reported/two.nodes.txt")[3..], "cut off");
}

#[test]
fn a_config_map_gives_the_file_inside_it() {
    let manifest = sample("reported/configmap-twemproxy.yaml");
    assert_eq!(pools(manifest.as_bytes()).unwrap(), ["carts"]);
    let json = r#"{"kind": "List", "items": [{"kind": "ConfigMap", "data": {"motd": "hello",
        "n.yml": "carts:\n  servers:\n   - 192.0.2.1:6379:1\n   - 192.0.2.2:6379:1\n"}}]}"#;
    for text in [&manifest, &format!("kind: Service\n---\n{manifest}---\nkind: Deployment\n"), json] {
        assert_eq!(layout(text), ["192.0.2.1:6379 0", "192.0.2.2:6379 0"]);
    }
    let both = format!("{manifest}  nginx.conf: |\n    upstream pages {{ hash $uri; server 192.0.2.7; }}\n");
    refused(&both, "there are 2 pools");
    assert_eq!(read(&both, Some("pages")).unwrap().nodes()[0].addr, "192.0.2.7");
    refused(&manifest.replace("2:6379:1", "2:6379"), "data[\"pools.yml\"]: line 5");
    refused(&manifest.replace("ConfigMap", "Secret"), "of the kind \"Secret\"");
    refused("kind: ConfigMap\ndata:\n  motd: hello\n", "no topology in its `data`");
}

#[test]
fn nginx_hashes_a_key_again_when_its_server_is_down() {
    let router = read(&sample("reported/nginx-down.conf"), None).unwrap();
    let ports = ["/k0", "/k1", "/k2", "/k3", "/k4", "/k5"].map(|key| &router.route(key).unwrap().addr[10..]);
    assert_eq!(ports, ["7673", "7671", "7671", "7673", "7673", "7673"]);
    assert!(router.route("").is_none());
}

/// nginx 1.22.1 routed 600 keys alike for each pair.
#[test]
fn a_server_repeated_on_nginxs_ring_counts_once() {
    let upstream = |servers| format!("upstream u {{ hash $uri consistent; {servers} }}");
    same_nodes(&sample("reported/nginx-twice.conf"), &upstream("server 127.0.0.1:7671; server 127.0.0.1:7673;"));
    for repeated in ["server a; server b; server a weight=3;", "server a weight=3 down; server b; server a;"] {
        same_nodes(&upstream(repeated), &upstream("server a weight=3; server b;"));
    }
}

#[test]
fn an_error_names_the_cause() {
    for (name, says) in [
        ("lost-indent.yml", "line 2: `listen` has lost its indentation"),
        ("nginx-module-hash.conf", "`consistent_hash`"),
        ("nginx-heavy-weight.conf", "line 2: nodes[0].weight: more than the limit of 16777216 ring points"),
        ("nginx-heavy-weight.conf", "got 200000"),
        ("fresh.nodes.conf", "the only master has no slots and no address"),
        ("comment.json", "a comment"),
    ] {
        refused(&sample(&format!("reported/{name}")), says);
    }
    refused("carts:\nhash: md5\nservers:\n - a:1:1\n", "line 3: `servers` has lost its indentation");
    refused("upstream u { my_hash $uri; server a; }", "unless \"my_hash\"");
    refused("{\"scheme\": \"jump\", // ours\n\"nodes\": [\"a\"]}", "got a comment");
    refused("{\"scheme\": “jump”}", "a curly quote");
    assert_eq!(layout("servers:\n  listen: a:1\n  servers:\n  - b:1:1\n"), ["b:1 0"]);
}
