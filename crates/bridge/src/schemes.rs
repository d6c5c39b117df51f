//! Calls that belong to some schemes, and telling schemes apart.

use alloc::{string::String, vec::Vec};

use shardroute::{
    ErrorKind, Identifier, Node, Result, Topology,
    document::{Field, Value},
};

use crate::request::{Request, read_key, reply};

pub(crate) const CALLS: crate::Calls =
    &[("tag", tag), ("route_span", route_span), ("route_fields", route_fields), ("identify", identify)];

/// `topology`, and `slot` or `node`.
fn tag(request: &mut Request<'_>) -> Result<String> {
    let (router, node) = (request.router("topology")?, request.text("node")?);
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

/// `observed`, and optionally `hint`: a topology, or a list of nodes.
///
/// `observed` is the text of a file (with `hex`), or a list of `[key, addr]`; or, beside the keys that the binding
/// handed over, a list of their addresses.
fn identify(request: &mut Request<'_>) -> Result<String> {
    let observed = request.fields.require("observed", "lines of KEY<TAB>ADDR, or a list of [key, addr]")?;
    let hex = request.fields.optional("hex", |hex| hex.flag())?.unwrap_or(false);
    let hint = match request.fields.get("hint") {
        Some(nodes) if nodes.value.is_array() => Some(Topology::new("modulo", nodes.list(|node| Node::read(&node))?)),
        Some(topology) => Some(request.read_router(&topology)?.topology().clone()),
        None => None,
    };
    request.finish()?;

    let mut identifier = Identifier::default();
    match (observed.value, request.inputs.keys) {
        (Value::String(text), _) => {
            shardroute_formats::read_observed(text.as_bytes(), hex, &mut identifier)
                .map_err(|error| observed.locate(error))?;
        }
        (_, Some(keys)) if observed.items()?.len() != keys.len() => {
            return Err(observed.unexpected("an address for each key"));
        }
        (_, Some(keys)) => {
            observed.items()?.zip(keys).try_for_each(|(addr, key)| identifier.observe(key, addr.text()?))?
        }
        (_, None) => observed.items()?.try_for_each(|pair| observe_pair(&pair, &mut identifier))?,
    }
    reply(&identifier.identify(hint.as_ref())?)
}

fn observe_pair(pair: &Field<'_>, identifier: &mut Identifier) -> Result<()> {
    match &pair.items()?.collect::<Vec<_>>()[..] {
        [key, addr] => identifier.observe(&read_key(key)?, addr.text()?),
        _ => Err(pair.unexpected("[key, addr]")),
    }
}
