//! Finding keys, against what real servers answered to `COMMAND GETKEYS`.

use serde_json::{Value, json};
use shardroute::{
    ErrorKind, Router,
    command::{CommandTable, Merge, RouteKind},
};

fn sample(name: &str) -> Value {
    let path = format!("{}/../../tests/samples/commands/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn cases() -> Vec<(Vec<String>, Option<Vec<String>>)> {
    serde_json::from_value(sample("getkeys")["cases"].take()).unwrap()
}

fn keys(table: &CommandTable, args: &[impl AsRef<str>]) -> Option<Vec<String>> {
    let args: Vec<_> = args.iter().map(AsRef::as_ref).collect();
    Some(table.keys(&args).ok()?.iter().map(|at| args[at].into()).collect())
}

fn halves() -> Router {
    let nodes = json!([{"addr": "a:1", "slots": [[0, 8191]]}, {"addr": "b:1", "slots": [[8192, 16383]]}]);
    Router::from_json(&json!({"scheme": "redis-cluster", "nodes": nodes}).to_string()).unwrap()
}

/// A real reply, with its commands renamed so that they are a module's.
fn as_module(protocol: u8) -> CommandTable {
    fn rename(commands: &mut Value) {
        for command in commands.as_array_mut().unwrap() {
            command[0] = format!("M.{}", command[0].as_str().unwrap()).into();
            rename(&mut command[9]);
        }
    }
    let (mut table, mut reply) = (CommandTable::new(), sample(&format!("info-resp{protocol}"))["reply"].take());
    rename(&mut reply);
    assert_eq!(table.extend(&reply).unwrap(), 21);
    assert_eq!(table.extend(&reply).unwrap(), 0);
    table
}

#[test]
fn keys_are_those_that_the_servers_find() {
    let cases = cases();
    assert!(cases.len() > 600);
    for (args, expected) in cases {
        // For a script, GETKEYS calls an impossible number of keys no keys. The script itself is refused.
        let is_bad_script = args.len() > 2 && args[1] == "body" && ["9", "-1"].contains(&args[2].as_str());
        assert_eq!(keys(&CommandTable::new(), &args), expected.filter(|_| !is_bad_script), "{args:?}");
    }
}

/// `COMMAND GETKEYS` only searches for a keyword, and is misled by these. The commands themselves parse their options.
#[test]
fn a_value_spelt_like_a_keyword_is_no_keyword() {
    for (line, expected) in [
        ("XREADGROUP COUNT 1 GROUP streams c STREAMS k 0", "k"),
        ("SORT k STORE store ALPHA", "k store"),
        ("GEORADIUS k 1 2 3 km STORE a STORE b", "k b"),
        ("GEORADIUS k 1 2 3 km STORE storedist ASC", "k storedist"),
        ("MIGRATE host 1 k 0 10 AUTH keys COPY", "k"),
    ] {
        let args: Vec<_> = line.split(' ').collect();
        assert_eq!(keys(&CommandTable::new(), &args).unwrap().join(" "), expected, "{line}");
    }
}

#[test]
fn a_reply_in_either_protocol_teaches_the_same_keys_and_routes() {
    let router = halves();
    let taught = "get mget mset msetnx blpop lcs eval zunionstore xread georadius object spublish";
    for table in [as_module(2), as_module(3)] {
        let mut compared = 0;
        for (args, _) in cases() {
            if taught.split(' ').any(|name| args[0].eq_ignore_ascii_case(name)) {
                let renamed = [&[format!("m.{}", args[0])], &args[1..]].concat();
                assert_eq!(keys(&table, &renamed), keys(&table, &args), "{args:?}");
                let route = |args| table.route(&router, args).ok().map(|r| (r.kind, r.slot, r.merge, r.read_only));
                assert_eq!(route(&renamed), route(&args), "{args:?}");
                compared += 1;
            }
        }
        assert!(compared > 50);
        let dbsize = table.route(&router, &["m.dbsize"]).unwrap();
        assert_eq!((dbsize.kind, dbsize.merge), (RouteKind::AllMasters, Merge::Sum));
        for unknowable in [&["m.sort", "k"][..], &["m.scan", "0"], &["m.migrate", "h", "1", "k", "0", "1"]] {
            assert_eq!(table.route(&router, unknowable).unwrap_err().kind(), ErrorKind::InvalidCommand);
        }
    }
}

#[test]
fn a_reply_without_key_specs_gives_ranges_and_never_a_guess() {
    let mut table = CommandTable::new();
    let reply = json!([
        ["JSON.MSET", -4, ["write"], 1, -1, 3],
        null,
        ["m.two", 4, [], 2, 3, 1, ["@write"]],
        ["m.movable", -2, ["movablekeys"], 1, 1, 1],
        ["get", -2, [], 0, 0, 0],
    ]);
    assert_eq!(table.extend(&reply).unwrap(), 3);
    assert_eq!(keys(&table, &["json.mset", "a", "$", "1", "b", "$", "2"]).unwrap(), ["a", "b"]);
    assert_eq!(keys(&table, &["M.TWO", "x", "a", "b"]).unwrap(), ["a", "b"]);
    assert_eq!(keys(&table, &["m.movable", "a"]), None);
    assert_eq!(keys(&table, &["GET", "a", "NEWOPTION"]).unwrap(), ["a"]);
}

#[test]
fn a_malformed_reply_says_where_and_teaches_nothing() {
    let mut table = CommandTable::new();
    let error = table.extend(&json!([["m.a", 2, [], 1, 1, 1], ["m.b", "2", [], 1, 1, 1]])).unwrap_err();
    assert_eq!(error.location(), Some("[1][1]"));
    assert_eq!(table.keys(&["m.a", "k"]).unwrap_err().kind(), ErrorKind::UnknownCommand);
}

#[test]
fn no_reply_and_no_arguments_cause_a_panic() {
    fn scramble(value: &mut Value, rng: &mut fastrand::Rng) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| scramble(item, rng)),
            Value::Number(_) if rng.u8(..4) == 0 => *value = rng.choice([-32767, -3, -1, 0, 1, 2, 5, 32767]).into(),
            _ => {}
        }
    }
    let (mut rng, router, cases) = (fastrand::Rng::with_seed(1), halves(), cases());
    let words = ["0", "1", "2", "-1", "18446744073709551615", "", "a", "b", "STREAMS", "STORE", "KEYS", "GROUP", "NX"];
    let (reply, mut routed) = (sample("info-resp2")["reply"].take(), 0);
    for _ in 0..2000 {
        let (mut table, mut command) = (CommandTable::new(), rng.choice(reply.as_array().unwrap()).unwrap().clone());
        command[0] = "m.x".into();
        scramble(&mut command, &mut rng);
        _ = table.extend(&json!([command]));
        for _ in 0..50 {
            let mut args = vec![if rng.bool() { "m.x" } else { &rng.choice(&cases).unwrap().0[0] }];
            args.extend((0..rng.usize(..9)).map(|_| rng.choice(words).unwrap()));
            if let Ok(route) = table.route(&router, &args) {
                assert!(route.keys.iter().all(|at| at < args.len()), "{args:?}");
                routed += 1;
            }
        }
    }
    assert!(routed > 5000, "{routed}");
}

#[test]
fn a_server_that_allows_fewer_arguments_gives_no_key_past_the_last() {
    let (router, mut table) = (halves(), CommandTable::new());
    let cases = cases();
    table.extend(&cases.iter().map(|(args, _)| json!([args[0], -1, [], 0, 0, 0])).collect()).unwrap();
    for (args, _) in &cases {
        for args in (1..args.len()).map(|count| &args[..count]) {
            let found = table.route(&router, args).map(|route| route.keys).unwrap_or_default();
            assert!(found.iter().all(|at| at < args.len()), "{args:?}");
        }
    }
}
