//! Calls that belong to some schemes.

use alloc::string::String;

use shardroute::{ErrorKind, Result};

use crate::request::{Request, read_key, reply};

pub(crate) const CALLS: crate::Calls = &[("tag", tag), ("route_span", route_span), ("route_fields", route_fields)];

/// `topology`, and `slot` or `node`.
fn tag(request: &mut Request<'_>) -> Result<String> {
    let router = request.router("topology")?;
    let node = request.text("node")?;
    let slot = request.fields.optional("slot", |slot| slot.whole(0..=u16::MAX.into()))?;
    request.finish()?;
    match (slot, node) {
        (Some(slot), None) => reply(&router.tag_for_slot(slot as u16)?),
        (None, Some(node)) => reply(&router.tag_for_node(node)?),
        _ => Err(ErrorKind::InvalidArgument.error("expected either `slot` or `node`")),
    }
}

/// `topology`, `prefix`, and bounds as in that table's ranges: `first` and `last`, or `start` and `end`.
fn route_span(request: &mut Request<'_>) -> Result<String> {
    let router = request.router("topology")?;
    let prefix = request.fields.require("prefix", "a table's prefix")?.text()?;
    let parts = router.read_span(prefix, &mut request.fields)?;
    request.finish()?;
    reply(&parts)
}

/// `topology` and `fields`, a list of keys. Gives a node, or null.
fn route_fields(request: &mut Request<'_>) -> Result<String> {
    let router = request.router("topology")?;
    let fields = request.fields.require("fields", "a list of a key's fields")?.list(|field| read_key(&field))?;
    request.finish()?;
    reply(&router.route_fields(&fields)?)
}
