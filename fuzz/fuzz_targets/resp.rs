//! A reply needs all its bytes and no others. Whatever it holds is safe as a topology, a command or a command table.

#![no_main]

use std::sync::LazyLock;

use shardroute::document::from_json;
use shardroute::{Router, command::CommandTable, document::Value};
use shardroute_formats::{cluster, resp};

const TOPOLOGIES: [&str; 2] = [
    r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 8000]]}, {"addr": "b:1", "slots": [[9000, 16383]]}]}"#,
    r#"{"scheme": "twemproxy", "hash_tag": "{}", "nodes": ["a:1", "b:1"]}"#,
];
static ROUTERS: LazyLock<[Router; 2]> = LazyLock::new(|| TOPOLOGIES.map(|text| Router::from_json(text).unwrap()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Some((value, used))) = resp::parse_prefix(bytes) {
        assert_eq!(resp::parse(&bytes[..used]).unwrap(), value);
        assert_eq!(resp::parse_prefix(&bytes[..used - 1]).unwrap(), None);
        take(&value);
    }
    if let Ok(text) = str::from_utf8(bytes) {
        [resp::parse_terminal(text), from_json(text)].iter().flatten().for_each(take);
    }
});

fn take(value: &Value) {
    _ = cluster::from_reply(value, None);
    let mut table = CommandTable::new();
    if table.extend(value).is_ok()
        && let Some(name) = value[0][0].as_str()
    {
        let args = [name, "2", "a", "keys", "{a}b", "1", "c"];
        (1..=args.len()).for_each(|count| route(&table, &args[..count]));
    }
    route(&table, &value.as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>());
}

/// Each key of a command goes to its own node, whether or not the command is split.
fn route(table: &CommandTable, args: &[&str]) {
    for router in &*ROUTERS {
        let Ok(route) = table.route(router, args) else { continue };
        route.describe(router);
        for (place, at) in route.keys.iter().enumerate() {
            let part = route.parts.iter().find(|part| part.positions.contains(&place));
            assert_eq!(route.node.or(part.map(|part| part.node)), router.route_index(args[at]));
        }
    }
}
