//! Codis 3's slot tables: resolved (`--slots-status`), or as stored (`--config-dump`, and the dashboard's `stats`).
//!
//! Only the fields that decide an owner are read, since the rest vary between versions.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};

use shardroute::{ErrorKind, Node, Result, Router, Topology, document::Value};
use shardroute_core::document::{Field, Fields};

const SLOTS: u64 = 1024;

/// The states of a move, and whether the target owns the slot by then.
const STATES: &[(&str, bool)] =
    &[("pending", false), ("preparing", false), ("prepared", true), ("migrating", true), ("finished", true)];

pub(crate) fn recognises(export: &Value) -> bool {
    let export = export.get("stats").unwrap_or(export);
    export.get("scheme").is_none() && export.get("slots").unwrap_or(export)[0]["id"].is_number()
}

pub(crate) fn read(export: &Value) -> Result<Router> {
    let root = Field::root(export.get("stats").unwrap_or(export), ErrorKind::InvalidTopology);
    let (slots, mut groups) = match root.fields() {
        Ok(mut fields) => {
            (fields.require("slots", "a list of slots")?, fields.optional("group", stored_groups)?.unwrap_or_default())
        }
        Err(_) => (root, BTreeMap::new()),
    };
    let mut owners = vec![None; SLOTS as usize];
    for slot in slots.items()? {
        let mut fields = slot.fields()?;
        let id = fields.require("id", "a slot's number")?.whole(0..=SLOTS - 1)?;
        let group = match fields.get("backend_addr") {
            Some(addr) => resolved_group(&addr, &mut fields, &mut groups)?,
            None => stored_group(&mut fields)?,
        };
        if group != 0 && !groups.contains_key(&group) {
            let advice = "export the groups too, with `codis-admin --config-dump` or `--slots-status`";
            return Err(slot.error(format!("it belongs to group {group}, whose servers are not here; {advice}")));
        }
        if owners[id as usize].replace(group).is_some() {
            return Err(slot.error(format!("slot {id} appears twice; keep one")));
        }
    }
    let mut first = 0;
    for run in owners.chunk_by(|a, b| a == b) {
        let last = first + run.len() as u16 - 1;
        if let Some(node) = run[0].and_then(|group| groups.get_mut(&group)) {
            node.slots.get_or_insert_default().push([first, last]);
        }
        first = last + 1;
    }
    let node = |(id, node): (u64, Node)| Node {
        slots: Some(node.slots.clone().unwrap_or_default()),
        ..node.named(format!("group-{id}"))
    };
    Router::new(Topology::new("codis", groups.into_iter().map(node)))
}

fn group_id(field: Field<'_>) -> Result<u64> {
    field.whole(0..=9999)
}

/// The first server of a group is its master.
fn stored_groups(field: Field<'_>) -> Result<BTreeMap<u64, Node>> {
    let models = field.fields().ok().and_then(|mut fields| fields.get("models"));
    let mut groups = BTreeMap::new();
    for group in models.unwrap_or(field).items()? {
        let mut fields = group.fields()?;
        let addr = |server: Field<'_>| Ok(String::from(server.fields()?.require("server", "an address")?.text()?));
        let servers: Vec<_> = fields.optional("servers", |servers| servers.list(addr))?.unwrap_or_default();
        if let Some((master, replicas)) = servers.split_first() {
            groups.insert(
                group_id(fields.require("id", "a group's number")?)?,
                Node { replicas: replicas.into(), ..Node::new(master) },
            );
        }
    }
    Ok(groups)
}

fn stored_group(slot: &mut Fields<'_>) -> Result<u64> {
    if let Some(action) = slot.get("action") {
        let mut action = action.fields()?;
        if action.optional("state", |state| state.choice(STATES))? == Some(true) {
            return group_id(action.require("target_id", "the group that the slot is moving to")?);
        }
    }
    Ok(slot.optional("group_id", group_id)?.unwrap_or(0))
}

fn resolved_group(addr: &Field<'_>, slot: &mut Fields<'_>, groups: &mut BTreeMap<u64, Node>) -> Result<u64> {
    let id = slot.require("backend_addr_group_id", "the owner's group")?.whole(1..=9999)?;
    let master = addr.text()?;
    let readers = slot.optional("replica_groups", |lists| lists.list(|list| list.list(|addr| addr.text())))?;
    let replicas = readers.into_iter().flatten().flatten().filter(|reader| *reader != master).map(String::from);
    match groups.entry(id).or_insert_with(|| Node { replicas: replicas.collect(), ..Node::new(master) }) {
        node if node.addr == master => Ok(id),
        node => {
            Err(addr
                .unexpected(format!("{}, as for group {id}'s other slots", shardroute_core::text::quote(&node.addr))))
        }
    }
}
