//! The schemes and usual options that are worth trying, the commoner first.

use alloc::{vec, vec::Vec};

use crate::{Node, Topology, document::Value, tag::TagRule};

/// Each option and the values to try, as JSON or bare words. Every combination is tried.
type Options = &'static [(&'static str, &'static str)];

const TWEMPROXY_HASHES: &str =
    "fnv1a_64 md5 murmur crc16 crc32 crc32a fnv1_64 fnv1_32 fnv1a_32 one_at_a_time hsieh jenkins";
const LIBMEMCACHED_HASHES: &str = "null md5 crc fnv1_32 fnv1a_32 fnv1_64 fnv1a_64 murmur murmur3 jenkins";
const KEY_TYPES: (&str, &str) = ("key_type", "string bytes");

const GUESSES: &[(&str, Options)] = &[
    ("twemproxy", &[("distribution", "ketama modula"), ("hash", TWEMPROXY_HASHES)]),
    ("libmemcached", &[("ketama_weighted", "true"), ("distribution", "null consistent consistent_ketama_spy")]),
    (
        "libmemcached",
        &[
            ("distribution", "modula consistent consistent_weighted consistent_ketama_spy"),
            ("hash", LIBMEMCACHED_HASHES),
        ],
    ),
    ("libmemcached", &[("sort_hosts", "true")]),
    ("libketama", &[]),
    ("jedis", &[("version", "3 2.9"), ("hash", "murmur md5"), ("key_tag_pattern", "false true")]),
    ("spymemcached", &[("node_key_format", "spymemcached libmemcached")]),
    ("node-hashring", &[("compatibility", "null hash_ring"), ("default_port", "null 11211")]),
    ("uhashring", &[("hash_fn", "null ketama"), KEY_TYPES]),
    ("pymemcache", &[KEY_TYPES]),
    ("go-redis", &[]),
    ("dalli", &[]),
    ("predis", &[("distributor", "hashring ketama")]),
    ("phpredis", &[("consistent", "false true")]),
    ("nginx", &[("consistent", "true false")]),
    ("modulo", &[("hash", "crc32 crc16 xxh64")]),
    ("jump", &[]),
    ("rendezvous", &[]),
];

/// Some are not valid for these nodes, and some are the same.
pub(super) fn all(nodes: &[Node], keys: &[Vec<u8>]) -> Vec<Topology> {
    let (named, weighted) =
        (nodes.iter().any(|node| node.name.is_some()), nodes.iter().any(|node| node.weight.is_some()));
    // An option about tags is worth trying only if it changes how some key is read.
    let tags = ["{}", "[]", "()", "<>", "::", "$$"].into_iter().filter(|pair| {
        let rule = TagRule::Between([pair.as_bytes()[0], pair.as_bytes()[1]]);
        keys.iter().any(|key| rule.find(key).is_some())
    });
    let tags: Vec<_> = tags.collect();

    let mut all = Vec::new();
    for &(scheme, options) in GUESSES {
        let mut guesses = vec![Topology::new(scheme, nodes.to_vec())];
        for &(option, values) in options {
            let is_moot = (option == "key_tag_pattern" && !tags.contains(&"{}")) || (option == "version" && !named);
            let values = values.split(' ').take(if is_moot { 1 } else { usize::MAX }).map(|word| value(option, word));
            guesses = values
                .flat_map(|value| guesses.iter().map(move |guess| guess.clone().with(option, value.clone())))
                .collect();
        }
        if scheme == "twemproxy" {
            let tagged = tags.iter().flat_map(|tag| guesses.iter().map(|guess| guess.clone().with("hash_tag", *tag)));
            guesses.extend(tagged.collect::<Vec<_>>());
        }
        // A hint may come from another system, whose names or weights this client was never given.
        let mut vary = |change: fn(&mut Node)| {
            let mut varied = guesses.clone();
            varied.iter_mut().for_each(|guess| guess.nodes.iter_mut().for_each(change));
            guesses.extend(varied);
        };
        if named
            && ["twemproxy", "jedis", "spymemcached", "node-hashring", "uhashring", "go-redis", "rendezvous"]
                .contains(&scheme)
        {
            vary(|node| node.name = None);
        }
        if weighted {
            vary(|node| node.weight = None);
        }
        all.extend(guesses);
    }
    all
}

fn value(option: &str, word: &str) -> Value {
    serde_json::from_str(word).ok().filter(|_| option != "version").unwrap_or_else(|| word.into())
}
