//! A password in a document's address is never printed, and hiding it changes no key's owner.

use serde_json::json;
use shardroute::Router;

use crate::run::{Ran, Saved, feed, run};

const SECRET: &str = "hunter2";
const ADDRS: [&str; 5] = [
    "redis://:hunter2@a:6379",
    "rediss://app:p@ss/hunter2@b:6379/0",
    "tcp://c:6379?timeout=1&auth=hunter2",
    "app:hunter2@d:11211",
    "e:6379,password=hunter2",
];

fn pool(scheme: &str) -> String {
    json!({"scheme": scheme, "nodes": ADDRS}).to_string()
}

fn keys() -> String {
    (0..300).map(|number| format!("user:{number}\n")).collect()
}

#[track_caller]
fn keeps_the_secret(ran: &Ran) {
    let printed = format!("{}{}", String::from_utf8_lossy(&ran.stdout), ran.stderr);
    assert!(!printed.contains(SECRET), "{printed}");
}

#[test]
fn an_address_with_parameters_can_be_on_either_side_of_a_replacement() {
    let file = Saved::new(pool("modulo"));
    for (node, index) in [(ADDRS[4], 4), ("e:6379,password=***", 4), (ADDRS[2], 2), (ADDRS[3], 3)] {
        let ran = run(&["show", file.path(), "--replace", &format!("{node}=tcp://z:1?auth={SECRET}"), "--json"]);
        assert_eq!(ran.status, 0, "{node}: {}", ran.stderr);
        let shown: serde_json::Value = serde_json::from_slice(&ran.stdout).unwrap();
        assert_eq!(shown["nodes"][index]["addr"], "tcp://z:1?auth=***");
    }
    let nodes = json!([{"addr": "a:1", "name": "my node"}, format!("password={SECRET},c:1"), "tcp://d:1?db=1"]);
    let file = Saved::new(json!({"scheme": "modulo", "nodes": nodes}).to_string());
    for (index, node) in ["my node", "password=***,c:1", "tcp://d:1?db=1"].into_iter().enumerate() {
        let ran = run(&["show", file.path(), "--replace", &format!("{node}=tcp://z:1?auth={SECRET}=="), "--json"]);
        assert_eq!(ran.status, 0, "{node}: {}", ran.stderr);
        let shown: serde_json::Value = serde_json::from_slice(&ran.stdout).unwrap();
        assert_eq!(shown["nodes"][index]["addr"], "tcp://z:1?auth=***");
    }
}

#[test]
fn an_unclear_edit_is_refused_without_printing_a_password() {
    let nodes = json!([{"addr": "a:1", "name": "x"}, {"addr": "b:1", "name": "x=y"}, format!("c:1,password={SECRET}")]);
    let file = Saved::new(json!({"scheme": "modulo", "nodes": nodes}).to_string());
    for (replacement, problem) in [
        ("x=y=n:1", r#"could be about "x" or "x=y""#),
        (&format!("a:1=n:1,password={SECRET}"), "to have no comma"),
        (&format!("a:1=password={SECRET},n:1"), "to have no comma"),
        (&format!("tcp://:{SECRET}==@z:1=n:1"), "starts with no node's name"),
        (&format!("user:{SECRET}=@z:1"), "starts with no node's name"),
        (&format!("c:1,password={SECRET}"), "expected NODE=ADDR"),
    ] {
        let ran = run(&["show", file.path(), "--replace", replacement]);
        assert!(ran.status == 2 && ran.stderr.contains(problem), "{}", ran.stderr);
        keeps_the_secret(&ran);
    }
    for (edit, problem) in [
        (&["--weight", "c:1,password=hunter2"][..], "expected NODE=W"),
        (&["--weight", "a:1=password=hunter2,n:1"], "expected NODE=W"),
        (&["--add", "h:1,replica=app:hunter2@r:1,wieght=2"], "expected ADDR["),
        (&["--add", "h:1,replica=tcp://:hunter2@r:1,weight"], "expected ADDR["),
        (&["--add", "app:x,hunter2=x@h:1"], "expected ADDR["),
        (&["--add", "app:x,weight=hunter2@h:1"], "expected ADDR["),
        (&["--add", "h:1,password:hunter2"], "expected ADDR["),
        (&["--replace", "a:1=h:1,password:hunter2"], "is not shown"),
        (&["--add", "password:hunter2,h:1"], "is not shown"),
        (&["--add", "h:1,password:8392"], "is not shown"),
        (&["--add", "h:1,weight:2"], r#"got "h:1,weight:2""#),
        (&["--add", "h:1,pasword=hunter2"], r#""h:1" has the field "pasword""#),
        (&["--add", "redis://h:1,wieght=2"], r#"did you mean "weight""#),
        (&["--add", "h:1", "replica=password=hunter2,r:1"], "replica=password=***,r:1"),
        (&["--weight", "h:1,replica=app:hunter2@r:1,weight=2"], "h:1,replica=***@r:1"),
        (&["--remove", "h:1,replica=r:1,replica=tcp://:hunter2@r:2"], "replica=r:1,replica=tcp://***@r:2"),
        (&["--replace", "a:1", "z:1,password=hunter2"], "z:1,password=***"),
        (&["--replace", "a:1", "z:1,password=x@hunter2"], "z:1,password=***"),
    ] {
        let ran = run(&[&["show", file.path()], edit].concat());
        ran.refuses(&[problem]);
        keeps_the_secret(&ran);
    }
}

#[test]
fn no_command_prints_a_password() {
    let cluster = json!({"scheme": "redis-cluster", "nodes": [{"addr": ADDRS[0], "slots": [[0, 16383]], "replicas": [ADDRS[1]]}]});
    let layered = json!({"scheme": "layered", "fields": ["tenant", "rest"], "route":
        {"match": "tenant", "cases": {"acme": ADDRS[0]}, "else": {"topology": {"scheme": "jump", "nodes": [ADDRS[1], ADDRS[3]]}}}});
    let range =
        json!({"scheme": "range", "nodes": ADDRS, "tables": [{"prefix": "user:", "ranges": [{"node": ADDRS[0]}]}]});
    let other = Saved::new(r#"{"scheme": "modulo", "nodes": ["z:1"]}"#);
    let load = Saved::new(keys());
    for document in [pool("modulo"), pool("rendezvous"), cluster.to_string(), layered.to_string(), range.to_string()] {
        let file = Saved::new(&document);
        for (command, rest, draws) in [
            ("show", &[][..], true),
            ("route", &["user:1"], false),
            ("explain", &["user:1"], false),
            ("diff", &[other.path()], true),
            ("plan", &[other.path()], true),
            ("analyze", &["--load", load.path()], true),
        ] {
            let page = Saved::new("");
            let html = if draws { &["--html", page.path()][..] } else { &[] };
            for output in [html, &["--json"]] {
                let ran = run(&[&[command, file.path()], rest, output].concat());
                assert_eq!(ran.status, 0, "{command} {document}: {}", ran.stderr);
                keeps_the_secret(&ran);
            }
            assert!(!std::fs::read_to_string(page.path()).unwrap().contains(SECRET));
        }
    }
}

#[test]
fn keys_go_where_the_written_addresses_put_them() {
    let router = Router::from_json(&pool("rendezvous")).unwrap();
    let file = Saved::new(pool("rendezvous"));
    let shown = [
        "redis://***@a:6379",
        "rediss://***@b:6379/0",
        "tcp://c:6379?timeout=1&auth=***",
        "***@d:11211",
        "e:6379,password=***",
    ];
    let line = |key| format!("{key}\t{}\n", shown[router.route_index(key).unwrap()]);
    assert_eq!(feed(&["route", file.path()], keys()).text(), keys().lines().map(line).collect::<String>());
    assert_eq!(run(&["show", file.path(), "--fingerprint"]).text().trim(), router.fingerprint());
}

#[test]
fn a_printed_document_places_keys_as_its_source_does_or_is_refused() {
    let keys: Vec<_> = keys().lines().map(String::from).collect();
    let mut reopened = Vec::new();
    for scheme in
        ["modulo", "jump", "rendezvous", "twemproxy", "nginx", "go-redis", "jedis", "uhashring", "pymemcache", "predis"]
    {
        let document = json!({"scheme": scheme, "nodes": ADDRS[..1].iter().chain(&["redis://:hunter2@b:6379"]).collect::<Vec<_>>()});
        let router = Router::from_json(&document.to_string()).unwrap();
        match Router::from_json(feed(&["show", "-", "--json"], document.to_string()).text()) {
            Ok(printed) => {
                assert_eq!(printed.route_indexes(&keys), router.route_indexes(&keys), "{scheme}");
                reopened.push(scheme);
            }
            Err(error) => assert!(error.message().contains("password hidden"), "{scheme}: {error}"),
        }
    }
    assert!(reopened.contains(&"modulo") && !reopened.contains(&"rendezvous"), "{reopened:?}");
}

#[test]
fn a_node_is_named_as_it_is_shown() {
    let ran = feed(&["show", "-", "--remove", "redis://***@a:6379", "--json"], pool("modulo"));
    assert_eq!(ran.json()["nodes"][0]["state"], "removed");
    let document = r#"{"scheme": "modulo", "nodes": ["redis://a:1?password=hunter2", "b:1"]}"#;
    feed(&["show", "-", "--remove", "redis://a:1?password=***"], document).exits(0);
}

#[test]
fn errors_and_identified_topologies_keep_the_password_out() {
    let twice = json!({"scheme": "rendezvous", "nodes": [ADDRS[0], ADDRS[0]]});
    let not_a_list = json!({"scheme": "modulo", "nodes": ADDRS[0]});
    for document in [twice, not_a_list] {
        let ran = feed(&["show", "-"], document.to_string());
        ran.refuses(&["redis://***@a:6379"]);
        keeps_the_secret(&ran);
    }
    let router = Router::from_json(&pool("jump")).unwrap();
    let observed: String = keys().lines().map(|key| format!("{key}\t{}\n", router.route(key).unwrap().addr)).collect();
    let ran = feed(&["identify", "--observed", "-", Saved::new(pool("jump")).path(), "--json"], observed);
    assert_eq!(ran.json()["matches"][0]["share"], 1.0);
    keeps_the_secret(&ran);
}

#[test]
fn edits_and_failures_work_on_addresses_with_passwords() {
    let cluster = json!({"scheme": "redis-cluster", "nodes": [{"addr": ADDRS[0], "slots": [[0, 16383]]}]});
    let plain = json!({"scheme": "rendezvous", "nodes": ["a:1"]});
    for document in [pool("rendezvous"), pool("modulo"), cluster.to_string(), plain.to_string()] {
        for command in ["show", "diff", "plan"] {
            let ran = feed(&[command, "-", "--add", "tcp://f:1?auth=hunter2", "--json"], &document);
            assert!(ran.text().contains("tcp://f:1?auth=***"));
            keeps_the_secret(&ran);
        }
    }
    let router = Router::from_json(&pool("rendezvous")).unwrap();
    let expected = shardroute::diff(&router, &router.without(&[ADDRS[0]]).unwrap());
    let failed = feed(&["diff", "-", "--fail", "redis://***@a:6379", "--json"], pool("rendezvous"));
    assert_eq!(failed.json()["moved"], expected.moved);
}

#[test]
fn hiding_a_password_merges_no_nodes() {
    let document = |addrs: [&str; 2]| json!({"scheme": "modulo", "nodes": addrs}).to_string();
    for [first, second] in [
        ["tcp://h:1?auth=hunter2&database=1", "tcp://h:1?auth=hunter2&database=2"],
        ["redis://a:hunter2@h:1", "redis://b:hunter2@h:1"],
    ] {
        let before = Saved::new(document([first, second]));
        let swapped = feed(&["diff", before.path(), "-", "--max-moved", "99%"], document([second, first]));
        assert!(swapped.exits(1).starts_with("100% of keys move"));
        keeps_the_secret(&swapped);
    }
    feed(&["show", "-", "--remove", "redis://***2@h:1"], document(["redis://a@h:1", "redis://b@h:1"])).exits(0);
}

#[test]
fn a_bad_observation_is_not_quoted() {
    for line in ["a redis://:hunter2@h:1", "a\t\"h:1,password=hunter2\"", "a\thunter2@h:1\rb\th:1"] {
        let ran = feed(&["identify", "--observed", "-"], line);
        ran.refuses(&["line 1"]);
        keeps_the_secret(&ran);
    }
}

#[test]
fn a_django_password_comes_from_the_environment_and_reaches_no_output() {
    let document = |password: &str| {
        let node = |n| json!({"addr": format!("c{n}:6379"), "name": format!("redis://:{password}@c{n}:6379/1")});
        Saved::new(json!({"scheme": "django-redis", "nodes": [node(1), node(2), node(3)]}).to_string())
    };
    let [old, new, literal] = ["${OLD}", "${NEW}", SECRET].map(document);
    let with_passwords = |args: &[&str]| {
        let output = crate::run::command(args).env("OLD", "hunter2a").env("NEW", "hunter2b").output().unwrap();
        let ran = Ran {
            status: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        };
        keeps_the_secret(&ran);
        ran
    };
    assert_eq!(with_passwords(&["show", old.path(), "--json"]).json()["nodes"][0]["name"], "redis://:${OLD}@c1:6379/1");
    assert!(with_passwords(&["explain", old.path(), "key", "--json"]).json()["point"].is_null());
    assert!(with_passwords(&["diff", old.path(), new.path()]).text().contains("a new password"));
    with_passwords(&["plan", old.path(), new.path(), "--steps", "2", "--json"]).exits(0);
    with_passwords(&["new", "django-redis", "c1:6379,name=redis://:${OLD}@c1:6379/1"]).exits(0);
    with_passwords(&["show", literal.path()]).refuses(&["nodes[0].name", "${REDIS_PASSWORD}"]);
    run(&["show", old.path()]).refuses(&["OLD is not set"]);
}
