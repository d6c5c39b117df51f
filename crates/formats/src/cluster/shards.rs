//! `CLUSTER SHARDS`: a list of maps, each with `slots` and `nodes`.

use alloc::{format, vec::Vec};
use core::cmp::Reverse;

use hashbrown::HashMap;
use shardroute::{
    Result,
    cluster::{Form, Health, Member, SlotSet, View},
    document::Value,
    limits,
};
use shardroute_core::{document::Field, text::quote};

use super::{
    tell_apart_twin,
    values::{self, Named},
};

/// The manual says `failed`, Redis sends `fail`, and Garnet `offline`.
const HEALTH: &[(&str, Health)] = &[
    ("online", Health::Online),
    ("loading", Health::Loading),
    ("fail", Health::Failed),
    ("failed", Health::Failed),
    ("offline", Health::Failed),
];
const IS_MASTER: &[(&str, bool)] = &[("master", true), ("primary", true), ("replica", false), ("slave", false)];

pub(super) fn is_shard(entry: &Value) -> bool {
    entry.is_object() || entry[0].as_str().is_some_and(|name| !super::is_number(name))
}

pub(super) fn read(reply: &Field<'_>) -> Result<View> {
    let mut members = Vec::new();
    let mut ids = HashMap::new();
    let mut has_id = false;
    for entry in reply.items()? {
        let shard = Named::new(&entry)?;
        // Valkey closes each shard with its ID, so one with none has lost its end.
        has_id |= shard.get("id").is_some();
        if has_id {
            shard.require("id")?;
        }
        let first = members.len();
        for node in shard.require("nodes")?.items()? {
            let mut node = member(&node)?;
            tell_apart_twin(&mut node, &ids, &members);
            if ids.insert(node.id.clone(), members.len()).is_some() {
                return Err(entry.error(format!("got the node {} again, expected each once", quote(&node.id))));
            }
            limits::NODES.check(members.len() + 1)?;
            members.push(node);
        }
        assign(&mut members[first..], slots(shard.require("slots")?)?).map_err(|problem| entry.error(problem))?;
    }
    Ok(View { form: Form::Shards, members })
}

/// After a failover a shard still lists its dead master. If its heir has died too, the heir has replicated more.
fn assign(nodes: &mut [Member], slots: Vec<[u16; 2]>) -> Result<(), &'static str> {
    let rank = |node: &Member| (!node.is_master, node.health == Health::Failed, Reverse(node.replication_offset));
    let Some(owner) = nodes.iter_mut().min_by_key(|node| rank(node)).filter(|node| node.is_master) else {
        return if slots.is_empty() {
            Ok(())
        } else {
            Err("got a shard with slots and no master; is the reply cut short?")
        };
    };
    let id = owner.id.clone();
    let best = rank(owner);
    let has_slots = !slots.is_empty();
    owner.slots = slots;
    if has_slots && nodes.iter().filter(|node| rank(node) == best).count() > 1 {
        return Err("got a shard in which either of two masters could own the slots; use CLUSTER NODES or SLOTS");
    }
    nodes.iter_mut().filter(|node| !node.is_master).for_each(|replica| replica.master = Some(id.clone()));
    Ok(())
}

/// First and last slots in turn, which redis-py puts in pairs.
fn slots(list: &Field<'_>) -> Result<Vec<[u16; 2]>> {
    let mut ends = Vec::new();
    for item in list.items()? {
        match item.value.as_array() {
            Some(pair) if pair.len() == 2 => ends.append(&mut values::items(&item)?),
            _ => ends.push(item),
        }
    }
    let (pairs, []) = ends.as_chunks() else { return Err(list.unexpected("a first and a last slot for each range")) };
    let mut ranges = Vec::new();
    for [first, last] in pairs {
        ranges.push(values::range(first, last)?);
    }
    Ok(SlotSet::from_ranges(&ranges)?.ranges())
}

fn member(node: &Field<'_>) -> Result<Member> {
    let node = Named::new(node)?;
    let port = |name| node.get(name).map(values::port).transpose().map(|port| port.filter(|&port| port != 0));
    let ip = node.text("ip")?;
    let tls_port = port("tls-port")?;
    let port = port("port")?.or(tls_port);
    // Garnet has only `address`.
    let endpoint = node.get("endpoint").or(node.get("address")).map_or_else(|| node.require("ip"), Ok)?;
    Ok(Member {
        id: values::text(node.require("id")?)?.into(),
        host: values::text(endpoint)?.into(),
        port: port.unwrap_or(0),
        noaddr: port.is_none(),
        ip,
        hostname: node.text("hostname")?,
        tls_port,
        is_master: values::word(node.require("role")?, IS_MASTER)?,
        health: values::word(node.require("health")?, HEALTH)?,
        replication_offset: node
            .get("replication-offset")
            .map(|offset| values::number(offset, u64::MAX))
            .transpose()?,
        ..Member::default()
    })
}
