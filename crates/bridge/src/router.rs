//! Calls on one topology.

use alloc::{string::String, vec::Vec};

use serde::Serialize;
use shardroute::{Edit, Node, Result, Router, Topology};

use crate::request::{Request, read_key_fields, reply};

pub(crate) const CALLS: crate::Calls =
    &[("new", new), ("pools", pools), ("show", show), ("explain", explain), ("edit", edit), ("without", without)];

/// `topology`, a document with no slots yet, and optionally `replicas`. Gives the whole document.
fn new(request: &mut Request<'_>) -> Result<String> {
    let topology = request.fields.require("topology", "a document with `scheme` and `nodes`")?;
    let replicas = request.fields.optional("replicas", |replicas| replicas.whole(0..=u16::MAX.into()))?;
    request.finish()?;
    let topology = Topology::from_value(topology.value).map_err(|error| topology.locate(error))?;
    reply(Router::create(topology, replicas.unwrap_or(0) as usize)?.topology())
}

/// `text`, of a file. Gives the names that `pool` can pick from.
fn pools(request: &mut Request<'_>) -> Result<String> {
    let text = request.fields.require("text", "the text of a file")?.text()?;
    request.finish()?;
    reply(&shardroute_formats::pools(text.as_bytes())?)
}

/// `topology`. Gives its document, nodes, shares, warnings and fingerprint.
fn show(request: &mut Request<'_>) -> Result<String> {
    #[derive(Serialize)]
    struct Shown<'a> {
        topology: &'a Topology,
        nodes: &'a [Node],
        shares: Vec<f64>,
        warnings: Vec<String>,
        fingerprint: String,
    }
    let router = request.router("topology")?;
    request.finish()?;
    let shares = router.shares();
    let warnings = router.warnings();
    let fingerprint = router.fingerprint();
    reply(&Shown { topology: router.topology(), nodes: router.nodes(), shares, warnings, fingerprint })
}

/// `topology`, and `key` or `key_hex`.
fn explain(request: &mut Request<'_>) -> Result<String> {
    let router = request.router("topology")?;
    let key = read_key_fields(&mut request.fields)?;
    request.finish()?;
    reply(&router.explain(key))
}

/// `topology` and the fields of an edit. Gives the new document.
fn edit(request: &mut Request<'_>) -> Result<String> {
    let router = request.router("topology")?;
    let edit = Edit::read(&mut request.fields)?;
    request.finish()?;
    reply(router.edit(&edit)?.topology())
}

/// `topology` and `nodes`. Gives the new document.
fn without(request: &mut Request<'_>) -> Result<String> {
    request.fields.require("nodes", "a list of names or addresses")?;
    let router = request.router("topology")?;
    let nodes = request.texts("nodes")?;
    request.finish()?;
    reply(router.without(&nodes)?.topology())
}
