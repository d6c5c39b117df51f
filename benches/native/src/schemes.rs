//! A topology of each scheme, with the peer that gives the same answers.

use anyhow::Result;
use serde_json::{Value, json};
use shardroute::hash::{fnv, hsieh, murmur};
use shardroute::{Router, Topology};
use twox_hash::XxHash3_64;

use crate::by_hand::{self, Ring, crc16, crc32, highest, md5_words, xxh64};
use crate::contest::Peer;
use crate::peers::{self, Behavior, PORT, addrs, hosts, tag};

pub struct Case {
    pub name: String,
    pub router: Router,
    pub peer: Peer<i32>,
    /// Makes the key that the scheme expects from a workload's, if those will not do as they are.
    pub reshape: Option<fn(&[u8]) -> String>,
}

/// A router for these options, on equal nodes.
pub fn router(mut options: Value, nodes: usize) -> Result<Router> {
    options["nodes"] = json!(addrs(nodes));
    Ok(Router::create(Topology::from_json(&options.to_string())?, 0)?)
}

pub fn all(nodes: usize) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (name, options, peer) in
        [libraries(nodes)?, rings(nodes), others(nodes)?, memcached_clients(nodes)].into_iter().flatten()
    {
        cases.push(Case { name, router: router(options, nodes)?, peer, reshape: None });
    }
    cases.extend([range(nodes)?, layered(nodes)?]);
    Ok(cases)
}

type Spec = (String, Value, Peer<i32>);

fn by_hand(scheme: &str, how: &str, call: impl Fn(&[u8]) -> i32 + 'static) -> Spec {
    (scheme.into(), json!({"scheme": scheme}), Peer::new(format!("by hand: {how}"), call))
}

fn libraries(nodes: usize) -> Result<Vec<Spec>> {
    let mut specs = Vec::new();
    let mut libmemcached = |name: &str, mut options: Value, behaviors: &[Behavior]| {
        options["scheme"] = json!("libmemcached");
        peers::libmemcached(nodes, behaviors).map(|peer| specs.push((name.to_owned(), options, peer)))
    };
    // The library aborts on a larger ring.
    if nodes <= 100 {
        libmemcached("ketama", json!({"ketama_weighted": true}), &[Behavior::KETAMA_WEIGHTED])?;
        libmemcached("libmemcached, consistent", json!({"ketama": true}), &[Behavior::KETAMA])?;
        libmemcached("libmemcached, spy", json!({"distribution": "consistent_ketama_spy"}), &[Behavior::SPY])?;
    }
    for (hash, behavior) in Behavior::HASHES {
        libmemcached(&format!("libmemcached, modula, {hash}"), json!({"hash": hash}), &[behavior])?;
    }
    let continuum = peers::continuum(nodes);
    let pingora = Peer::new(peers::PINGORA, move |key| continuum.node(key).map_or(-1, peers::index_of));
    specs.push(("CRC-32 ring".into(), json!({"scheme": "nginx", "consistent": true}), pingora));
    let jump = Peer::new("jumpch 2.0.0", move |key| jumpch::hash(xxh64(key), nodes as u32) as i32);
    specs.push(("jump".into(), json!({"scheme": "jump"}), jump));
    Ok(specs)
}

fn rings(nodes: usize) -> Vec<Spec> {
    let addrs = addrs(nodes);
    let ketama = |scheme, last_wins| {
        let ring = Ring::ketama(&addrs, 40, last_wins);
        by_hand(scheme, "md-5, binary search", move |key| ring.at_or_above(md5_words(key)[0]))
    };
    let numbered = |label: &dyn Fn(usize, usize) -> String, count: usize, hash: fn(&[u8]) -> u64| {
        Ring::new((0..nodes).map(|node| (0..count).map(move |number| hash(label(node, number).as_bytes()))), true)
    };
    let twemproxy = |name: &str, hash: fn(&[u8]) -> u32| {
        let ring = Ring::ketama(&hosts(nodes), (1.0 / nodes as f32 * 40.0 * nodes as f32) as usize, false);
        let peer = Peer::new("by hand: a loop, binary search", move |key| ring.at_or_above(hash(key).into()));
        (format!("twemproxy, {name}"), json!({"scheme": "twemproxy", "hash": name}), peer)
    };
    let murmur = |bytes: &[u8]| murmur::murmur64a(bytes, 0x1234_ABCD);
    let jedis = numbered(&|node, number| format!("SHARD-{node}-NODE-{number}"), 160, murmur);
    let uhashring = numbered(&|node, number| format!("{}-{number}", addrs[node]), 160, by_hand::md5_wide);
    let dalli = numbered(&|node, number| format!("{}:{number}", addrs[node]), 160, by_hand::sha1);
    let predis = numbered(&|node, number| format!("{}:{number}", addrs[node]), 128, crc32);
    let redis_rb = numbered(&|node, number| format!("redis://{}:{number}", addrs[node]), 160, |label| {
        by_hand::md5_wide(label) >> 32
    });
    let django = numbered(&|node, number| format!("redis://{}:{number}", addrs[node]), 128, by_hand::sha256);
    vec![
        envoy(&addrs),
        by_hand("redis-rb", "crc32fast, binary search", move |key| {
            redis_rb.at_or_below(crc32(if key.starts_with(b"{") { tag(key) } else { key }))
        }),
        by_hand("django-redis", "sha2, binary search", move |key| {
            django.at_or_below(by_hand::sha256(by_hand::last_tag(key)))
        }),
        twemproxy("fnv1a_64", |key| fnv::fnv1a(fnv::BITS_64, key)),
        twemproxy("hsieh", hsieh::twemproxy),
        ketama("libketama", false),
        ketama("spymemcached", true),
        ketama("node-hashring", false),
        by_hand("uhashring", "md-5, binary search", move |key| uhashring.at_or_above(by_hand::md5_wide(key) + 1)),
        by_hand("jedis", "a loop, binary search", move |key| jedis.at_or_above(murmur(key))),
        by_hand("dalli", "crc32fast, binary search", move |key| dalli.at_or_below(crc32(key))),
        by_hand("predis", "crc32fast, binary search", move |key| predis.at_or_below(crc32(tag(key)))),
    ]
}

fn envoy(addrs: &[String]) -> Spec {
    // Envoy adds up each host's part of 1,024 points as a float, and rounds the running sum up.
    let share = 1.0 / addrs.len() as f64;
    let scale = (share * 1024.0).ceil() / share;
    let mut target = 0.0f64;
    let points = addrs.iter().map(|addr| {
        let made = target.ceil();
        target += scale * share;
        (0..(target.ceil() - made) as usize).map(move |number| xxh64(format!("{addr}_{number}").as_bytes()))
    });
    let ring = Ring::new(points, false);
    let owner = move |key: &[u8]| ring.at_or_above(murmur::murmur64a(key, 0xC70F_6907));
    let options = json!({"scheme": "envoy", "lb_policy": "RING_HASH"});
    ("envoy".into(), options, Peer::new("by hand: a loop, binary search", owner))
}

fn memcached_clients(nodes: usize) -> Vec<Spec> {
    let count = nodes as u64;
    let points = |addr| (0..160).map(move |number| crc32(format!("{addr}-{number}").as_bytes()));
    let ring = Ring::new(addrs(nodes).into_iter().map(points), false);
    let php: Vec<_> = (0..1024).map(|bucket| ring.at_or_above(bucket * u64::from(u32::MAX / 1024))).collect();
    let jump = Peer::new("jumpch 2.0.0", move |key| jumpch::hash(XxHash3_64::oneshot(key), nodes as u32) as i32);
    vec![
        ("memcached-proxy".into(), json!({"scheme": "memcached-proxy"}), jump),
        by_hand("gomemcache", "crc32fast", move |key| (crc32(&key[..key.len().min(256)]) % count) as i32),
        by_hand("python-memcached", "crc32fast", move |key| ((crc32(key) >> 16 & 0x7FFF) % count) as i32),
        by_hand("memjs", "a loop", move |key| (by_hand::java_string(key) % count) as i32),
        by_hand("php-memcache", "crc32fast, a table", move |key| php[by_hand::php_crc32(key) as usize % 1024]),
    ]
}

fn others(nodes: usize) -> Result<Vec<Spec>> {
    let owners =
        |scheme| router(json!({"scheme": scheme}), nodes).map(|r| r.slot_owners().unwrap_or_default().to_vec());
    let (cluster, codis, count) = (owners("redis-cluster")?, owners("codis")?, nodes as u64);
    let seeds: Vec<_> = addrs(nodes).iter().map(|addr| xxh64(addr.as_bytes())).collect();
    let (go_seeds, labels) = (seeds.clone(), addrs(nodes));
    Ok(vec![
        by_hand("redis-cluster", "crc 3.4.0, a table", move |key| cluster[usize::from(peers::slot_by_crc(key))]),
        by_hand("codis", "crc32fast, a table", move |key| codis[crc32(tag(key)) as usize % 1024]),
        by_hand("modulo", "crc32fast", move |key| (crc32(key) % count) as i32),
        by_hand("phpredis", "crc32fast", move |key| (crc32(tag(key)) * count / u64::from(u32::MAX)) as i32),
        by_hand("go-redis", "a loop over nodes", move |key| {
            let position = xxh64(tag(key));
            highest(go_seeds.iter().map(|seed| by_hand::xorshift(position ^ seed)))
        }),
        by_hand("rendezvous", "a loop over nodes", move |key| {
            let position = xxh64(tag(key));
            highest(seeds.iter().map(|seed| (by_hand::draw(position ^ seed), !seed)))
        }),
        by_hand("pymemcache", "a loop over nodes", move |key| {
            let mut text = format!("{}-", labels[0]).into_bytes();
            text.extend(String::from_utf8_lossy(key).chars().map(|letter| letter as u8));
            highest(labels.iter().map(|label| {
                text[..label.len()].copy_from_slice(label.as_bytes());
                murmur::murmur3(&text, 0)
            }))
        }),
    ])
}

fn range(nodes: usize) -> Result<Case> {
    const IDS: u64 = 999_999_000;
    let lasts: Vec<_> = (1..=nodes as u64).map(|node| IDS / nodes as u64 * node - 1).collect();
    let ranges = lasts.iter().zip(addrs(nodes));
    let ranges = ranges.map(|(last, addr)| json!({"first": last + 1 - IDS / nodes as u64, "last": last, "node": addr}));
    let options = json!({"scheme": "range", "tables": [{"prefix": "user:", "ranges": ranges.collect::<Vec<_>>()}]});
    let owner = move |key: &[u8]| {
        let id: u64 = str::from_utf8(key).ok()?.strip_prefix("user:")?.split(':').next()?.parse().ok()?;
        Some(lasts.partition_point(|&last| last < id) as i32)
    };
    Ok(Case {
        name: "range".into(),
        router: router(options, nodes)?,
        peer: Peer::new("by hand: parse, binary search", move |key| owner(key).unwrap_or(-1)),
        reshape: Some(|key| format!("user:{}:{}", xxh64(key) % IDS, String::from_utf8_lossy(key))),
    })
}

/// The layout of examples/tenants.yaml, which has five nodes for each partition.
fn layered(nodes: usize) -> Result<Case> {
    let partitions = nodes.div_ceil(5);
    let data = json!({"hash": "rest", "with": "crc16", "buckets": 4, "as": "q", "then": format!("{{p}}-{{q}}:{PORT}")});
    let kinds = json!({"match": "kind", "cases": {"session": format!("{{p}}-4:{PORT}")}, "else": data});
    let route = json!({"hash": "tenant", "with": "crc16", "buckets": partitions, "as": "p", "then": kinds});
    let topology = json!({"scheme": "layered", "fields": ["tenant", "kind", "rest"], "route": route});
    let router = Router::from_json(&topology.to_string())?;
    let index = |node: usize| Ok(router.find_nodes(&format!("{}-{}:{PORT}", node / 5, node % 5))?[0].index as i32);
    let indexes = (0..5 * partitions).map(index).collect::<Result<Vec<_>>>()?;
    let owner = move |key: &[u8]| {
        let mut fields = key.splitn(3, |&byte| byte == b':');
        let (tenant, kind, rest) = (fields.next()?, fields.next()?, fields.next()?);
        Some(indexes[crc16(tenant) % partitions * 5 + if kind == b"session" { 4 } else { crc16(rest) % 4 }])
    };
    Ok(Case {
        name: "layered".into(),
        router,
        peer: Peer::new("by hand: split, crc16", move |key| owner(key).unwrap_or(-1)),
        reshape: Some(|key| format!("tenant{}:{}:1", xxh64(key) % 5000, String::from_utf8_lossy(key))),
    })
}
