//! One `mcp.pool` of memcached 1.6's built-in proxy: `mcplib_pool`, `proxy_jump_hash.c` and `proxy_ring_hash.c`.

use alloc::{format, string::String};

use super::{
    Clues, Guesses, Protocol, Rules, Scheme, Spec,
    labels::{by_index, host_and_port},
    points::Labels,
};
use crate::{
    Node, Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring},
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Memcached), popularity: 24, guesses, ..Scheme::new("memcached-proxy", build) };

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Default,
    Ketama,
    Twemproxy,
    Evcache,
}

const MODES: [(&str, Mode); 4] =
    [("default", Mode::Default), ("ketama", Mode::Ketama), ("twemproxy", Mode::Twemproxy), ("evcache", Mode::Evcache)];

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let is_ring = spec.choice("dist", &[("dist_jump_hash", false), ("dist_ring_hash", true)], "dist_jump_hash")?;
    let is_md5 = spec.choice("hash", &[("xxh3", false), ("md5", true)], "xxh3")?;
    let seed = spec.text("seed")?.map_or(0, |seed| Hash::Xxh3(0).of(seed.as_bytes()));
    let tag = filter(spec)?;
    let hash = match (is_md5, is_ring) {
        (true, _) => Hash::Md5,
        (false, true) => Hash::Xxh3Low(seed),
        (false, false) => Hash::Xxh3(seed),
    };
    let placement = match is_ring {
        true => Placement::Ring(ring(spec)?),
        false => {
            Placement::Jump(spec.members(Rules::default(), &by_index)?.iter().map(|member| member.owner).collect())
        }
    };
    Ok(Lookup::hashed(Locator::new(hash).tagged(tag), placement))
}

fn guesses(clues: &Clues) -> Guesses {
    let guess = |filter: Option<&'static str>, pairs: &[Option<&'static str>]| {
        let filtered = || Guesses::defaults().each("filter", [filter]).each("filter_conf", pairs.iter().copied());
        let ring = filtered().each("dist", ["dist_ring_hash"]).each("omode", MODES.map(|mode| mode.0));
        filtered().or(ring.each("hash", ["xxh3", "md5"]))
    };
    let pairs: alloc::vec::Vec<_> = clues.tag_delimiters.iter().copied().map(Some).collect();
    guess(None, &[None]).or(guess(Some("tags"), &pairs))
}

fn filter(spec: &mut Spec<'_>) -> Result<TagRule> {
    let Some(is_stop) = spec.optional("filter", |field| field.choice(&[("stop", true), ("tags", false)]))? else {
        return Ok(TagRule::Whole);
    };
    const EXPECTED: &str = "2 to 5 bytes, such as \"{}\" for tags or \"|#|\" for stop";
    let field = spec.require("filter_conf", EXPECTED)?;
    match field.text()?.as_bytes() {
        conf @ &[open, close, ..] if conf.len() <= 5 => {
            Ok(if is_stop { TagRule::stop(conf) } else { TagRule::AnyBetween([open, close]) })
        }
        _ => Err(field.unexpected(EXPECTED)),
    }
}

fn ring(spec: &mut Spec<'_>) -> Result<Ring<u32>> {
    let mode = spec.choice("omode", &MODES, "default")?;
    let field = spec.setting("obuckets", 160.into());
    let buckets = field.whole(1..=u32::MAX.into())?;
    if mode != Mode::Default && buckets % 4 != 0 {
        return Err(field.unexpected("a multiple of 4 in this omode, or the proxy leaves part of its ring unset"));
    }
    let members = spec.members(Rules::default(), &|_, node| label(node, mode))?;
    let points = match mode {
        Mode::Default => Labels::new(&members, "-", &|_| buckets).hashed(Hash::Xxh3Low(0))?,
        _ => Labels::new(&members, "-", &|_| buckets / 4).md5_words(4)?,
    };
    Ok(Ring::new(points, OnCollision::FirstWins))
}

fn label(node: &Node, mode: Mode) -> Result<String> {
    let (host, port) = host_and_port(node)?;
    let host = host.trim_matches(['[', ']']);
    Ok(match (mode, port.unwrap_or(11211)) {
        (Mode::Twemproxy, 11211) => host.into(),
        (Mode::Evcache, port) => format!("{host}/{host}:{port}"),
        (_, port) => format!("{host}:{port}"),
    })
}
