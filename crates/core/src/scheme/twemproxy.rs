//! twemproxy (nutcracker) 0.5.0 on x86-64: `server_pool_idx`, `ketama_update` and `modula_update`.

use alloc::{format, string::String};

use super::{
    Clues, Guesses, OnFailure, Rules, Scheme, Spec, Weights,
    labels::host_and_port,
    points::{Labels, check_total_weight, single_precision_digests},
};
use crate::{
    ErrorKind, Node, Result,
    document::Field,
    hash::Hash,
    key::{
        locator::{EmptyKey, Locator},
        tag::TagRule,
    },
    lookup::Lookup,
    placement::{Modulo, OnCollision, Placement, Ring},
    sort::sort_by,
    text::quote,
};

pub(super) const SCHEME: Scheme = Scheme {
    splits_multi_key_commands: true,
    sorts_nodes: true,
    popularity: 1,
    guesses,
    ..Scheme::new("twemproxy", build)
};

const HASHES: &[(&str, Hash)] = &[
    ("one_at_a_time", Hash::OneAtATime),
    ("md5", Hash::Md5),
    ("crc16", Hash::TwemproxyCrc16),
    ("crc32", Hash::Crc32Fifteen),
    ("crc32a", Hash::Crc32),
    ("fnv1_64", Hash::Fnv1_64),
    ("fnv1a_64", Hash::Fnv1a64),
    ("fnv1_32", Hash::Fnv1_32),
    ("fnv1a_32", Hash::Fnv1a32),
    ("hsieh", Hash::Hsieh),
    ("murmur", Hash::Murmur2),
    ("jenkins", Hash::Lookup3),
];

/// The room that `ketama_update` has for a point's label.
const LABEL_ROOM: usize = 272;

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let hash = spec.choice("hash", HASHES, "fnv1a_64")?;
    let ketama = is_ketama(&spec.setting("distribution", "ketama".into()))?;
    let tag = spec.optional("hash_tag", tag_rule)?.unwrap_or_default();
    let on_failure = if spec.flag("auto_eject_hosts", false)? { OnFailure::Remap } else { OnFailure::KeysFail };
    // These two say what the servers hold. They matter to a migration, and not to placement.
    spec.optional("redis", |field| field.flag())?;
    spec.database = Some(spec.whole("redis_db", 0..=i32::MAX as u64, 0)?);

    let rules = Rules { weights: Weights::Positive(i32::MAX as u64), on_failure, hashes_names: true };
    let mut members = spec.members(rules, &|_, node| label(node))?;
    sort_by(&mut members, |a, b| (a.label.len(), &a.label).cmp(&(b.label.len(), &b.label)));
    check_total_weight(&members, u32::MAX.into())?;

    let placement = if ketama {
        let labels = Labels::new(&members, "-", &single_precision_digests(&members)).cut_at(LABEL_ROOM);
        Placement::Ring(Ring::new(labels.md5_words(4)?, OnCollision::FirstWins).of_sorted_nodes(true))
    } else {
        Placement::Modulo(Modulo::new(members.iter().map(|member| (member.owner, member.weight))))
    };
    Ok(Lookup::hashed(Locator { empty_key: EmptyKey::Zero, ..Locator::new(hash).tagged(tag) }, placement))
}

fn guesses(clues: &Clues) -> Guesses {
    let hashes = [
        "fnv1a_64",
        "md5",
        "murmur",
        "crc16",
        "crc32",
        "crc32a",
        "fnv1_64",
        "fnv1_32",
        "fnv1a_32",
        "one_at_a_time",
        "hsieh",
        "jenkins",
    ];
    let tags = [None].into_iter().chain(clues.tag_delimiters.iter().copied().map(Some));
    Guesses::defaults()
        .each("distribution", ["ketama", "modula"])
        .each("hash", hashes)
        .each("hash_tag", tags)
        .may_hash_names()
}

fn is_ketama(field: &Field<'_>) -> Result<bool> {
    if field.value == "random" {
        let reason = "\"random\" picks a server afresh for each request, so a key has no owner to compute; \
                      expected ketama or modula";
        return Err(field.locate(ErrorKind::Unsupported.error(reason)));
    }
    field.choice(&[("ketama", true), ("modula", false)])
}

fn tag_rule(field: &Field<'_>) -> Result<TagRule> {
    let pair = field.value.as_str().and_then(|pair| pair.as_bytes().try_into().ok());
    pair.map(TagRule::Between).ok_or_else(|| field.unexpected("exactly two bytes, in quotes, such as \"{}\""))
}

fn label(node: &Node) -> Result<String> {
    let from_addr = match (!node.addr.starts_with('/')).then(|| host_and_port(node)).transpose()? {
        // `conf_add_server` takes one byte past a socket's path, where it expects a port to follow.
        None => format!("{}:", node.addr),
        Some((host, Some(11211))) => host.into(),
        Some((_, Some(1..))) => node.addr.clone(),
        _ => {
            return Err(node.invalid_addr("host:port with a port from 1 to 65535, or a socket path that starts with /"));
        }
    };
    match &node.name {
        Some(name) if name.contains(' ') => {
            Err(node.invalid("name", format!("got {}, expected a name with no space", quote(name))))
        }
        Some(name) => Ok(name.clone()),
        None => Ok(from_addr),
    }
}
