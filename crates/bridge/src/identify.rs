//! Telling schemes apart.

use alloc::{string::String, vec::Vec};

use shardroute::{Identifier, IdentifyRequest, Node, Result, document::Value};
use shardroute_core::document::Field;
use shardroute_formats::workload::Options;

use crate::{
    load::refuse_file_options,
    request::{Request, read_key, reply},
};

pub(crate) const CALLS: crate::Calls = &[("identify", identify)];

/// `observed`, and optionally `hint`: a topology, or a list of nodes.
///
/// `observed` is the text of a file (with `hex`), or a list of `[key, addr]`; or, beside the keys that the binding
/// handed over, a list of their addresses.
fn identify(request: &mut Request<'_>) -> Result<String> {
    let observed = request.fields.require("observed", "lines of KEY<TAB>ADDR, or a list of [key, addr]")?;
    let hex = request.flag("hex")?;
    let identify = read_hint(request)?;
    request.finish()?;
    if !observed.value.is_string() {
        refuse_file_options(Options { hex, ..Options::default() })?;
    }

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
    reply(&identify.run(&identifier)?)
}

pub(crate) fn read_hint(request: &mut Request<'_>) -> Result<IdentifyRequest> {
    Ok(match request.fields.get("hint") {
        Some(nodes) if nodes.value.is_array() => IdentifyRequest::with_nodes(nodes.list(|node| Node::read(&node))?),
        Some(topology) => IdentifyRequest { hint: Some(request.read_router(&topology)?.topology().clone()) },
        None => IdentifyRequest::default(),
    })
}

fn observe_pair(pair: &Field<'_>, identifier: &mut Identifier) -> Result<()> {
    match &pair.items()?.collect::<Vec<_>>()[..] {
        [key, addr] => identifier.observe(&read_key(key)?, addr.text()?),
        _ => Err(pair.unexpected("[key, addr]")),
    }
}
