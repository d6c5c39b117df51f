//! Cluster replies against what the same node's `CLUSTER SLOTS` said at the same moment.

use std::{env, fs};

use serde_json::{Value, json};
use shardroute::{
    Router,
    cluster::{Direction, Form, Health, RedirectKind, View, parse_redirect},
    diff,
};
use shardroute_formats::{
    ParseOptions,
    cluster::{from_reply, read_server_reply, read_view, recognise},
    parse, resp,
};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/samples/cluster");

fn sample(name: &str) -> String {
    fs::read_to_string(format!("{SAMPLES}/{name}")).unwrap()
}

fn view(name: &str) -> View {
    read_view(sample(name).as_bytes()).unwrap()
}

/// Each recording's name, text and expected summary. `CLUSTER_SAMPLES` names a folder of more.
fn recordings() -> Vec<(String, String, Value)> {
    let mut found = Vec::new();
    for folder in [SAMPLES.into()].into_iter().chain(env::var("CLUSTER_SAMPLES")) {
        for entry in fs::read_dir(&folder).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let text = |name: &str| fs::read_to_string(format!("{folder}/{name}")).unwrap();
            if let [state, form, _] = name.split('.').collect::<Vec<_>>()[..]
                && form != "expected"
            {
                let expected = serde_json::from_str(&text(&format!("{state}.expected.json"))).unwrap();
                found.push((name.clone(), text(&name), expected));
            }
        }
    }
    assert!(found.len() > 35);
    found
}

fn read(text: &str) -> Router {
    parse(text.as_bytes(), &ParseOptions::default()).unwrap()
}

fn summary(router: &Router) -> Value {
    let ranges = router.nodes().iter().flat_map(|node| node.slots.iter().flatten().map(|&[a, b]| (a, b, &node.addr)));
    let mut owners: Vec<_> = ranges.collect();
    owners.sort();
    let serving = router.nodes().iter().filter(|node| owners.iter().any(|owner| *owner.2 == node.addr));
    json!({"owners": owners, "replicas": serving.map(|node| (node.addr.clone(), json!(node.replicas))).collect::<Value>()})
}

/// What a recording gives. Those named `-py` are redis-py's dicts, and those named `-tls` came over TLS.
fn outcome(name: &str, text: &str) -> Result<Value, String> {
    let router = if name.contains("-py") {
        from_reply(&serde_json::from_str(text).unwrap(), None)
    } else if name.contains("-tls") {
        read_view(text.as_bytes()).and_then(|view| view.over_tls().router(None))
    } else {
        parse(text.as_bytes(), &ParseOptions::default())
    };
    let router = router.map_err(|error| error.to_string())?;
    assert!(router.nodes().is_sorted_by_key(|node| &node.addr));
    Ok(summary(&router))
}

#[test]
fn every_recording_gives_its_expected_owners_and_replicas() {
    let wrong = recordings().into_iter().filter_map(|(name, text, expected)| {
        let found = outcome(&name, &text);
        (found != Ok(expected)).then(|| format!("{name}: {:?}", found.map(|summary| summary.to_string())))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_paste_reads_as_the_clean_reply_does() {
    for (name, text, _) in recordings().into_iter().filter(|(name, ..)| !name.contains("-py")) {
        let clean = read_view(text.as_bytes());
        let unix = text.replace("\r\n", "\n");
        let mut pastes = vec![
            format!("\u{FEFF}127.0.0.1:7000> CLUSTER SLOTS\n{unix}\n127.0.0.1:7000> ").replace('\n', " \r\n"),
            format!("\nme@box:~$ cat saved\nWarning: Using a password may not be safe.\n{text}me@box:~$ "),
            format!("[root@box ~]# redis-cli -c cluster shards\n{text}[root@box ~]# "),
            format!("$ redis-cli -p 7000 cluster nodes\n{text}\n\n\n"),
            unix.replace('\n', "\t\n"),
            unix.replace('\n', "\r"),
        ];
        if !name.ends_with(".bin") {
            pastes.push(text.trim().into());
        }
        for (i, paste) in pastes.iter().enumerate().filter(|_| clean.is_ok()) {
            let pasted = read_view(paste.as_bytes()).unwrap_or_else(|error| panic!("{name}, paste {i}: {error}"));
            assert_eq!(Some(&pasted), clean.as_ref().ok(), "{name}, paste {i}");
        }
    }
}

#[test]
fn nested_values_read_the_same_with_numbers_as_text() {
    fn as_text(value: Value) -> Value {
        match value {
            Value::Number(number) => number.to_string().into(),
            Value::Array(items) => items.into_iter().map(as_text).collect(),
            Value::Object(map) => map.into_iter().map(|(name, value)| (name, as_text(value))).collect(),
            other => other,
        }
    }
    for name in ["healthy-redis7.slots-resp2", "healthy-valkey9.shards-resp3", "migrating-redis8.nodes-resp3"] {
        let text = sample(&format!("{name}.bin"));
        let router = from_reply(&as_text(resp::parse(text.as_bytes()).unwrap()), None).unwrap();
        assert_eq!(router.nodes(), read(&text).nodes());
    }
}

#[test]
fn bytes_or_json_cut_anywhere_are_an_error() {
    for name in
        ["healthy-redis7.slots-resp2.bin", "uncovered-redis8.nodes-resp2.bin", "uncovered-redis8.slots-json2.json"]
    {
        let text = sample(name);
        for cut in 0..text.trim_end().len() {
            assert!(parse(&text.as_bytes()[..cut], &ParseOptions::default()).is_err(), "{name} at {cut}");
        }
    }
}

#[test]
fn printed_text_cut_anywhere_keeps_its_owners_or_says_that_it_is_cut() {
    for name in ["healthy-redis7.nodes.txt", "healthy-redis7.slots-tty.txt", "healthy-valkey9.shards-raw3.txt"] {
        let text = sample(name);
        let (whole, mut refused) = (read(&text), 0);
        assert_eq!(whole.warnings(), [""; 0]);
        for cut in (0..text.len()).filter(|&cut| text[cut..].starts_with(['\n', ' ', '3'])) {
            match parse(&text.as_bytes()[..cut], &ParseOptions::default()) {
                Ok(router) if router.warnings().concat().contains("cut short") => {}
                Ok(router) => assert_eq!(summary(&router)["owners"], summary(&whole)["owners"], "{name} at {cut}"),
                Err(error) => refused += usize::from(error.message().contains("cut short")),
            }
        }
        assert!(refused > 0, "{name}");
    }
}

#[test]
fn printed_text_cut_inside_a_node_is_an_error() {
    for (name, inside) in [
        ("healthy-redis7.slots-tty.txt", "(integer) 712"),
        ("healthy-redis7.slots-raw.txt", "\n712"),
        ("empty-master-redis7.shards-raw.txt", "\nrole"),
        ("empty-master-redis7.shards-raw.txt", "\nport"),
        ("failed-over-redis8.shards-tty.txt", "\"role"),
        ("healthy-valkey9.shards-raw3.txt", "\nid "),
        ("healthy-valkey9.shards-tty3.txt", "   3# \"id"),
        ("migrating-redis8.nodes.txt", "->-"),
    ] {
        let text = sample(name);
        let at = text.rfind(inside).unwrap();
        for cut in [at, at + inside.len()] {
            assert!(read_view(&text.as_bytes()[..cut]).is_err(), "{name} at {cut}");
        }
    }
}

#[test]
fn an_error_reply_says_what_the_server_said() {
    for (reply, advice) in [
        ("NOAUTH Authentication required.", "right password"),
        ("ERR This instance has cluster support disabled", "not part of a Redis Cluster"),
    ] {
        for text in
            [format!("-{reply}\r\n"), format!("(error) {reply}"), format!("{reply}\n\n"), format!("error:{reply:?}")]
        {
            let error = parse(text.as_bytes(), &ParseOptions::default()).unwrap_err().to_string();
            assert!(error.contains(reply) && error.contains(advice), "{error}");
        }
    }
    let echo = read_view(b"-ERR unknown command 'auht', with args beginning with: 'hunter2'\r\n").unwrap_err();
    assert!(!echo.to_string().contains("hunter2"));
}

#[test]
fn other_formats_are_not_taken_for_a_reply() {
    for text in [
        "",
        r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 16383]]}]}"#,
        r#"[{"id": 0, "backend_addr": "a:1"}]"#,
        r#"{"slots": [{"id": 0, "group_id": 1}]}"#,
        "slots:\n  listen: a:1\n  servers:\n  - b:1:1",
        "# cluster nodes\nscheme: modulo\nnodes: [a]",
        "10.0.0.1:11211\t600\n",
        "upstream cache {\n server a:1;\n}",
    ] {
        assert!(recognise(text).is_none(), "{text}");
    }
}

#[test]
fn a_view_holds_what_its_form_shows() {
    let migrating = view("migrating-redis8.nodes.txt");
    let open: Vec<_> = migrating.myself().unwrap().open_slots.iter().map(|open| (open.slot, open.direction)).collect();
    assert_eq!(open, [(42, Direction::Migrating), (43, Direction::Migrating), (5468, Direction::Importing)]);
    assert_eq!(migrating.owner(42), migrating.myself());

    let troubled = view("noaddr-handshake-valkey9.nodes.txt");
    let [joining, lost, ..] = &troubled.members[..] else { panic!() };
    assert!(joining.handshake && joining.disconnected && joining.bus_port == Some(17179));
    assert!(lost.noaddr && lost.health == Health::Failed && !lost.is_master);

    let named = view("hostname-preferred-redis7.slots-json3.json");
    let owner = named.owner(0).unwrap();
    assert_eq!((named.form, named.myself()), (Form::Slots, None));
    assert_eq!((owner.ip.as_deref(), owner.hostname.as_deref()), (Some("127.0.0.1"), Some("node-0.cache.example")));
    assert_eq!(view("uncovered-redis8.slots-json2.json").unowned().to_string(), "5000-5460 16383");
}

#[test]
fn nodes_with_no_endpoint_and_one_port_are_told_apart_by_ip() {
    let reply = json!([[0, 9, [null, 6379, "a", ["ip", "10.0.0.1"]]], [10, 19, [null, 6379, "b", {"ip": "10.0.0.2"}]]]);
    let router = from_reply(&reply, Some("balancer")).unwrap();
    assert_eq!(router.owner(10).unwrap().unwrap().addr, "10.0.0.2:6379");
}

#[test]
fn views_from_before_and_after_a_failover_merge_into_the_later() {
    let [before, after] = ["failed-master-redis8.nodes.txt", "failed-over-redis8.nodes.txt"].map(view);
    for views in [[&before, &after], [&after, &before]] {
        assert_eq!(View::merge(views).unwrap().router(None).unwrap().nodes(), after.router(None).unwrap().nodes());
    }
}

#[test]
fn every_recorded_error_is_a_redirect() {
    let errors = sample("errors.tsv");
    for reply in errors.lines().skip(1).map(|line| line.rsplit('\t').next().unwrap()) {
        let redirect = parse_redirect(reply, None).unwrap();
        for spelling in [reply[1..].into(), format!("{reply}\r\n"), format!("(error) {}", &reply[1..])] {
            assert_eq!(parse_redirect(spelling, None).as_ref(), Some(&redirect));
        }
        let words: Vec<_> = reply[1..].split(' ').collect();
        assert_eq!(json!(redirect.kind), words[0].to_lowercase());
        if matches!(redirect.kind, RedirectKind::Moved | RedirectKind::Ask) {
            assert_eq!(redirect.slot, words[1].parse().ok());
            assert_eq!(redirect.addr.as_deref(), Some(words[2]).filter(|addr| !addr.starts_with('?')));
        }
    }
}

#[test]
fn the_host_that_was_asked_fills_an_empty_address() {
    let options = ParseOptions { host: Some("db"), pool: None };
    assert_eq!(parse(sample("lone-redis7.nodes.txt").as_bytes(), &options).unwrap().nodes()[0].addr, "db:7120");
}

#[test]
fn a_recorded_failover_moves_nothing() {
    let diff = diff(&read(&sample("failed-master-redis8.nodes.txt")), &read(&sample("failed-over-redis8.nodes.txt")));
    assert_eq!((diff.moved, diff.failovers.len()), (0.0, 1));
}

#[test]
fn a_damaged_line_is_an_error_with_its_number() {
    let text = sample("lone-redis7.nodes.txt");
    for damaged in
        [text.replace("16383", "16384"), text.replace(":7120", ""), text.replace(" connected", ""), "junk".into()]
    {
        let error = parse(format!("{text}{damaged}").as_bytes(), &ParseOptions::default()).unwrap_err();
        assert_eq!(error.location(), Some("line 2"), "{error}");
    }
}

#[test]
fn the_small_reader_takes_all_that_a_server_sends_and_names_the_rest() {
    for (name, text, _) in recordings().into_iter().filter(|(name, ..)| !name.contains("-py")) {
        let reply = if name.ends_with(".json") { serde_json::from_str(&text).unwrap() } else { json!(text) };
        match read_server_reply(&reply) {
            Err(error) if name.contains("-raw") || name.contains("-tty") => {
                assert!(error.message().contains("redis-cli"), "{name}: {error}");
            }
            view => assert_eq!(view.unwrap(), read_view(text.as_bytes()).unwrap(), "{name}"),
        }
    }
}
