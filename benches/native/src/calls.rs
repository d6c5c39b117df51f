//! The other calls that a client makes for each request.

use std::hint::black_box;

use anyhow::{Context, Result};
use serde_json::json;
use shardroute::Router;
use shardroute::cluster::{RedirectRef, parse_redirect};

use crate::contest::{Contender, Contest};
use crate::schemes::{Case, router};
use crate::{BATCH, CALL, peers};

/// Sorts the keys by owner, and then walks each group as a client would.
pub fn walk_groups(router: &Router, keys: &[&[u8]], owners: &mut [usize]) {
    for group in router.group(keys).iter() {
        group.positions.iter().for_each(|&position| owners[position] = group.node.index);
    }
}

/// `ours` does what [`walk_groups`] does, and so does the peer's loop.
pub fn group(contest: Contest, Case { name, peer, .. }: &Case, ours: impl Fn(&[&[u8]], &mut [usize])) -> Result<()> {
    let ours = Contender::batch(BATCH, ours);
    let theirs = Contender::batch(&peer.name, |keys, owners| {
        let mut groups = vec![Vec::new(); contest.nodes];
        keys.iter().enumerate().for_each(|(position, key)| groups[(peer.call)(key) as usize].push(position));
        for (owner, group) in groups.iter().enumerate() {
            group.iter().for_each(|&position| owners[position] = owner);
        }
    });
    Contest { case: &format!("group, {name}"), ..contest }.run(vec![ours], [theirs])
}

pub fn candidates(contest: Contest) -> Result<()> {
    let router = router(json!({"scheme": "nginx", "consistent": true}), contest.nodes)?;
    let continuum = peers::continuum(contest.nodes);
    let ours = Contender::call(CALL, |key| {
        let mut found = [-1; 3];
        router.candidates_into(key, &mut found);
        found
    });
    let theirs = Contender::call(peers::PINGORA, |key| {
        let (mut found, mut walk) = ([-1; 3], continuum.node_iter(key).map(|&addr| peers::index_of(addr)));
        (0..3).for_each(|at| found[at] = walk.find(|index| !found.contains(index)).unwrap_or(-1));
        found
    });
    Contest { case: "3 candidates, CRC-32 ring", unstable_ties: true, ..contest }.run(vec![ours], [theirs])
}

pub fn commands(contest: Contest) -> Result<()> {
    let router = router(json!({"scheme": "redis-cluster"}), contest.nodes)?;
    let owners = router.slot_owners().context("a cluster has slots")?;
    let ours = Contender::call(CALL, |key| router.route_command(&[black_box(&b"get"[..]), key]).ok()?.node);
    let theirs =
        Contender::call("by hand: a match, crc 3.4.0", |key| match &black_box(&b"get"[..]).to_ascii_uppercase()[..] {
            b"GET" | b"SET" | b"DEL" | b"HGET" | b"HSET" => Some(owners[usize::from(peers::slot_by_crc(key))] as usize),
            _ => None,
        });
    Contest { case: "route a command", ..contest }.run(vec![ours], [theirs])
}

pub fn redirects(contest: Contest) -> Result<()> {
    const BY_HAND: &str = "by hand: split, parse";
    let addrs = peers::addrs(contest.nodes);
    let reply = |(key, addr)| format!("MOVED {} {addr}", shardroute::slot(key));
    let replies: Vec<_> = contest.keys.iter().zip(addrs.iter().cycle()).map(reply).collect();
    let replies: Vec<_> = replies.iter().map(String::as_bytes).collect();
    let ours = Contender::call(CALL, |reply| {
        let redirect = black_box(parse_redirect(reply, None))?;
        redirect.slot.zip(redirect.port)
    });
    let theirs = Contender::call(BY_HAND, |reply| {
        let (slot, host, port) = split_moved(reply)?;
        black_box(host.to_owned());
        Some((slot, port))
    });
    Contest { case: "parse a redirect", keys: &replies, ..contest }.run(vec![ours], [theirs])?;

    let ours = Contender::call(CALL, |reply| {
        let redirect = black_box(RedirectRef::parse(reply, None))?;
        redirect.slot.zip(redirect.port)
    });
    let theirs = Contender::call(BY_HAND, |reply| black_box(split_moved(reply)).map(|(slot, _, port)| (slot, port)));
    Contest { case: "parse a redirect, borrowed", keys: &replies, ..contest }.run(vec![ours], [theirs])
}

#[inline]
fn split_moved(reply: &[u8]) -> Option<(u16, &str, u16)> {
    let (slot, addr) = str::from_utf8(reply).ok()?.strip_prefix("MOVED ")?.split_once(' ')?;
    let (host, port) = addr.rsplit_once(':')?;
    Some((slot.parse().ok()?, host, port.parse().ok()?))
}
