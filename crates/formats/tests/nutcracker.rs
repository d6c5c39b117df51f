//! nutcracker.yml, and our own document in YAML.

use shardroute::{Error, ErrorKind, Router};
use shardroute_formats::{ParseOptions, parse};

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../tests/samples/twemproxy/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(text: &str, pool: Option<&str>) -> Result<Router, Error> {
    parse(text.as_bytes(), &ParseOptions { pool, host: None })
}

fn pool(lines: &str) -> Result<Router, Error> {
    read(&format!("alpha:\n  listen: 127.0.0.1:1\n{lines}"), None)
}

fn servers(router: &Router) -> Vec<String> {
    let line = |node: &shardroute::Node| format!("{} {} {:?}", node.addr, node.weight.as_ref().unwrap(), node.name);
    router.nodes().iter().map(line).collect()
}

#[test]
fn a_hand_edited_file_reads_the_same_however_it_is_saved() {
    let clean = sample("hand-edited.yml");
    for text in [clean.clone(), clean.replace('\n', "\r\n"), format!("\u{FEFF}{clean}"), clean.replace('\n', "  \n\n")]
    {
        let prices = read(&text, Some("prices")).unwrap();
        let expected =
            ["127.21.22.1:11211 10 None", "127.21.22.2:11211 5 None", "127.21.22.3:11211 5 Some(\"price#3\")"];
        assert_eq!(servers(&prices), expected);
        assert_eq!(prices.topology().option("hash_tag").unwrap(), "$$");
        assert_eq!(prices.warnings(), [""; 0]);
        assert_eq!(read(&text, Some("rate limits")).unwrap().topology().option("redis").unwrap(), true);
        assert_eq!(read(&text, Some("legacy_counters")).unwrap().nodes()[3].name.as_deref(), Some("shard1"));
    }
}

#[test]
fn sockets_ipv6_and_the_empty_name_are_split_from_the_right() {
    let router = pool("  servers:\n  - /a.sock:2\n  - ::1:6379:1 six\n  - 'h:1:1 '\n").unwrap();
    assert_eq!(servers(&router), ["/a.sock 2 None", "::1:6379 1 Some(\"six\")", "h:1 1 Some(\"\")"]);
}

#[test]
fn the_error_lists_the_pools_when_none_is_picked() {
    let error = read(&sample("web-shop.yml"), None).unwrap_err().to_string();
    assert!(error.contains("\"sessions\", \"carts\" and \"fragments\""), "{error}");
    assert!(
        read(&sample("web-shop.yml"), Some("cart")).unwrap_err().message().starts_with("there is no pool \"cart\"")
    );
}

#[test]
fn a_random_pool_is_declined_and_its_neighbours_are_not() {
    assert_eq!(read(&sample("sidecar.yml"), Some("replicas")).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(read(&sample("sidecar.yml"), Some("feeds")).unwrap().topology().option("hash_tag").unwrap(), "[]");
}

#[test]
fn what_twemproxy_refuses_is_an_error_with_its_line() {
    let servers = ["h:1", "h:1:0", "h:0:1", "h:x:1", "h:1:1  two", "h:1:1\ttab", "h:1:+1", "/s:1:1", "a:1:1", "{a: b}"];
    for server in servers {
        let error = pool(&format!("  servers:\n  - a:1:1\n  - {server}\n")).unwrap_err();
        assert!(error.to_string().starts_with("line 5: "), "{error}");
    }
    for line in
        ["hash: MD5", "hash:", "hash_tag: {}", "hash_tag: abc", "redis: yes", "timeout: 1s", "hsah: md5", "listen: x"]
    {
        let error = pool(&format!("  {line}\n  servers:\n  - a:1:1\n")).unwrap_err();
        assert!(error.to_string().starts_with("line 3: "), "{error}");
    }
}

#[test]
fn what_twemproxy_refuses_with_no_doubt_of_its_meaning_is_a_warning() {
    assert!(
        pool("  servers: [a:1:1]\n").unwrap().warnings()[0].starts_with("line 3: twemproxy refuses a file with flow")
    );
    assert_eq!(read("---\np:\n  servers:\n  - a:1:1\n", None).unwrap().warnings().len(), 2);
}

#[test]
fn a_password_reaches_no_document_and_no_error() {
    let slips = [
        "  redis_auth: hunter2",
        "  redis_auth:hunter2: x",
        "  redis_auth:hunter2",
        "  redis_auht: hunter2",
        "redis_auth: hunter2",
        "  redis_auth: [hunter2]",
        "  redis_auth: \"hunter2",
        "  redis_auth: *hunter2",
        "  hash: md5\n    redis_auth:hunter2",
    ];
    for slip in slips {
        let shown = match pool(&format!("{slip}\n  servers:\n  - a:1:1\n")) {
            Ok(router) => format!("{router:?}"),
            Err(error) => format!("{error:?}"),
        };
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_yaml_document_equals_its_json() {
    let json = r#"{"scheme": "jedis", "version": "2.10", "key_tag_pattern": true, "nodes": [{"addr": "a", "name": "01", "weight": 2}, "7"]}"#;
    let block = "# ours\n---\nscheme: jedis\nversion: 2.10\nkey_tag_pattern: true\nnodes:\n- {addr: a, name: 01, weight: 2}\n- 7\n...\n";
    let flow =
        "{scheme: jedis, version: '2.10', key_tag_pattern: True, nodes: [{addr: a, name: '01', weight: 2}, '7']}";
    for yaml in [block, flow] {
        assert_eq!(read(yaml, None).unwrap().to_json(), read(json, None).unwrap().to_json());
    }
}

#[test]
fn other_text_is_refused_with_its_cause() {
    let kind = |bytes: &[u8]| parse(bytes, &ParseOptions::default()).unwrap_err().kind();
    for text in ["", "hello", "requirepass x\n", "a: b\n", "[1, 2]"] {
        assert_eq!(kind(text.as_bytes()), ErrorKind::UnknownFormat, "{text}");
    }
    let utf16: Vec<u8> = "scheme: modulo".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(parse(&utf16, &ParseOptions::default()).unwrap_err().message().contains("UTF-16"));
    assert_eq!(kind(b"scheme: modulo\nnodes: [a\n"), ErrorKind::Syntax);
}
