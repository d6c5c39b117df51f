//! The dicts into which redis-py's callbacks turn `CLUSTER NODES` and `CLUSTER SLOTS`.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Result,
    cluster::{Form, SlotSet, View},
    limits,
};
use shardroute_core::document::Field;

use super::{
    REPLY, nodes,
    slots::Table,
    values::{self, Named},
};

pub(super) fn read(reply: &Field<'_>) -> Result<View> {
    let entries = reply.entries()?;
    match entries.first().map(|(_, entry)| entry.value) {
        Some(entry) if entry.get("node_id").is_some() => read_nodes(&entries),
        Some(entry) if entry.get("primary").is_none() => Err(reply.unexpected(REPLY)),
        _ => read_slots(&entries),
    }
}

/// Each key is a tuple of the first and last slot, here as text: `(0, 5460)`, `[0,5460]` or `0-5460`.
fn read_slots(entries: &[(&str, Field<'_>)]) -> Result<View> {
    let mut table = Table::default();
    for (key, entry) in entries {
        let range = key.replace(['(', ')', '[', ']', ' '], "").replace(',', "-");
        let range = SlotSet::parse_range(&range).map_err(|error| entry.locate(error))?;
        let servers = Named::new(entry)?;
        table.add(range, servers.require("primary")?, &servers.require("replicas")?.list(Ok)?)?;
    }
    table.finish()
}

/// Each entry holds the words of a line, which are put together again.
fn read_nodes(entries: &[(&str, Field<'_>)]) -> Result<View> {
    limits::NODES.check(entries.len())?;
    let member = |(addr, entry): &(&str, Field<'_>)| {
        let node = Named::new(entry)?;
        let word = |name| values::text(node.require(name)?);
        let link = if node.require("connected")?.flag()? { "connected" } else { "disconnected" };
        let hostname = node.text("hostname")?.unwrap_or_default();
        let id = word("node_id")?;
        let flags = word("flags")?;
        let master = word("master_id")?;
        let epoch = word("epoch")?;
        let mut words = node.require("slots")?.list(|range| Ok(range.list(|end| values::text(&end))?.join("-")))?;
        words.extend(node.get("migrations").map(|list| list.list(open_slot)).transpose()?.unwrap_or_default());
        let line = format!("{id} {addr},{hostname} {flags} {master} 0 0 {epoch} {link} {}", words.join(" "));
        nodes::member(&line).map_err(|error| entry.locate(error))
    };
    Ok(View { form: Form::Nodes, members: entries.iter().map(member).collect::<Result<Vec<_>>>()? })
}

fn open_slot(migration: Field<'_>) -> Result<String> {
    let migration = Named::new(&migration)?;
    let arrow = migration.require("state")?.choice(&[("migrating", "->-"), ("importing", "-<-")])?;
    let word = |name| values::text(migration.require(name)?);
    Ok(format!("[{}{arrow}{}]", word("slot")?, word("node_id")?))
}
