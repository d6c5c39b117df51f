//! Codis's exports, nginx.conf, libketama's server file, and our own examples.

use shardroute::{ErrorKind, Result, Router, State};
use shardroute_formats::{ParseOptions, parse};

fn read(text: &str, pool: Option<&str>) -> Result<Router> {
    parse(text.as_bytes(), &ParseOptions { pool, host: None })
}

fn file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn weights(router: &Router) -> Vec<String> {
    router
        .nodes()
        .iter()
        .map(|node| format!("{} {}", node.addr, node.weight.as_ref().map_or(1, |w| w.as_u64().unwrap())))
        .collect()
}

#[track_caller]
fn refused(text: &str, pool: Option<&str>, says: &str) {
    let error = read(text, pool).unwrap_err().to_string();
    assert!(error.contains(says), "{error}");
}

#[test]
fn both_of_codiss_exports_give_the_same_owners() {
    let [resolved, stored] = ["slots-status", "config-dump"]
        .map(|name| read(&file(&format!("tests/samples/codis/{name}.json")), None).unwrap());
    assert_eq!(resolved.fingerprint(), stored.fingerprint());
    // Slot 0 is migrating, and is its target's already; slot 300 only waits to move.
    let owners = [0, 1, 300, 1020].map(|slot| stored.owner(slot).unwrap().map(|node| node.name_or_addr()));
    assert_eq!(owners, [Some("group-5"), Some("group-1"), Some("group-2"), None]);
    assert_eq!([&resolved, &stored].map(|router| router.nodes()[1].replicas.concat()), ["127.21.60.12:6379"; 2]);
    refused(r#"[{"id": 0, "group_id": 1, "action": {}}]"#, None, "--config-dump");
}

const NGINX: &str = r#"
# upstream old { server gone; }
events {}
http {
    log_format main '$remote_addr { "upstream x {" ;';
    upstream cache{
        server 10.0.0.9 backup;
        hash "${host}$request_uri" consistent; # don't reorder
        server 10.0.0.1:80 weight=3 max_fails=2;
        server
            unix:/run/a.sock;  server '10.0.0.3' down;
        keepalive 16;
    }
    upstream app { least_conn; server 10.0.1.1; }
    server { location ~ "^/a{2}\\" { content_by_lua_block { -- it's Lua
        ngx.say({1}) } } }
    upstream plain { hash ${arg_k}x; server 10.0.2.1; server 10.0.2.2 weight=2; }
}
"#;

#[test]
fn an_upstream_is_found_inside_a_whole_nginx_conf() {
    for text in [NGINX.into(), format!("\u{FEFF}{}", NGINX.replace('\n', " \r\n"))] {
        let cache = read(&text, Some("cache")).unwrap();
        assert_eq!(weights(&cache), ["10.0.0.1:80 3", "unix:/run/a.sock 1", "10.0.0.3 1"]);
        assert_eq!((cache.topology().option("consistent"), cache.nodes()[2].state), (Some(&true.into()), State::Down));
        assert_eq!(read(&text, Some("plain")).unwrap().topology().option("consistent"), Some(&false.into()));
    }
    refused(NGINX, None, r#""cache", "app" and "plain""#);
    assert_eq!(read(NGINX, Some("app")).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn an_upstream_that_cannot_be_followed_is_refused_with_its_line() {
    let faults = [
        ("server a weight=0;", "weight"),
        ("server a wieght=2;", "did you mean \"weight\""),
        ("server a\nserver b;", "expected `;`"),
        ("server a backup;", "refuses `backup`"),
        ("include servers.conf;", "included file"),
    ];
    for (line, says) in faults {
        let text = format!("upstream u {{\nhash $uri;\n{line}\n}}");
        refused(&text, None, says);
        refused(&text, None, "line 3: ");
    }
    refused("upstream u { hash $uri; server a;", None, "no closing");
}

#[test]
fn a_libketama_file_is_misread_as_the_library_misreads_it() {
    let clean = read("# servers: two\n\n10.0.1.1:11211\t600\r\n10.0.1.2:11211   300\n", None).unwrap();
    assert_eq!(
        (weights(&clean), clean.warnings().len()),
        (vec!["10.0.1.1:11211 600".into(), "10.0.1.2:11211 300".into()], 0)
    );
    let misread = read("10.0.1.1:11211 600 # big\n10.0.1.2:11211 300", None).unwrap();
    assert_eq!(weights(&misread), ["10.0.1.1:11211 60", "10.0.1.2:11211 30"]);
    assert!(misread.warnings()[1].starts_with("line 2: libketama reads the weight \"300\" as 30"));
}

#[test]
fn what_libketama_refuses_is_refused_with_its_cause() {
    let long = format!("#{}\n", "x".repeat(200));
    let faults = [
        ("\r\n", "CRLF"),
        ("#\rb:1 1\r", "CR alone"),
        ("b:1 0\n", "no weight"),
        ("b:1\n", "no weight"),
        ("b:1 1", "last digit"),
        (&long, "126 bytes"),
        ("a-very-long-host-name:11211 1\n", "23 bytes"),
        ("a:1 20\n", "duplicate"),
    ];
    for (line, says) in faults {
        refused(&format!("a:1 10\n{line}"), None, says);
        refused(&format!("a:1 10\n{line}"), None, "line 2: ");
    }
    refused("\u{FEFF}a:1 10\n", None, "byte-order mark");
}

#[test]
fn the_examples_route_as_they_say() {
    let addr = |example: &str, key: &str| {
        read(&file(&format!("examples/{example}")), None).unwrap().route(key).map(|node| node.addr.clone())
    };
    let users = ["user:1", "user:33", "user:34", "user:66", "user:67", "user:99", "user:100"]
        .map(|key| addr("ranges.yaml", key).unwrap_or_default());
    assert_eq!(users, ["R0", "R0", "R1", "R1", "R2", "R2", ""]);
    // CRC-16/XMODEM of `123456789` is 0x31C3.
    assert_eq!(addr("tenants.yaml", "123456789:session:x").unwrap(), "shard-3-session");
    assert_eq!(addr("pinned-tenant.yaml", "123456789:cart:123456789").unwrap(), "shard-3-data-3");
    assert!(addr("pinned-tenant.yaml", "acme:cart:1").unwrap().starts_with("acme-"));
}
