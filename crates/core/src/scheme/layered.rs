//! Our own multi-tenant routing: reading the `route` option, and expanding it for every bucket.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{Scheme, Spec, directory::Directory};
use crate::{
    NO_OWNER, Result, Router, State, Topology,
    document::{Field, Fields, Value, limits, to_json},
    hash::Hash,
    lookup::Lookup,
    placement::{Layers, Level, MAX_FIELDS, Nested},
    sort::sort_by,
    text::{self, quote},
};

pub(super) const SCHEME: Scheme = Scheme::new("layered", build);

const LEVEL: &str = "a node's name, or an object with `hash`, `match` or `topology`";
const HASHES: &[(&str, Hash)] = &[("crc16", Hash::Crc16), ("crc32", Hash::Crc32), ("xxh64", Hash::Xxh64)];

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let listed = spec.require("fields", "the names of a key's fields, such as [tenant, kind, key]")?;
    let separator = separator(&spec.setting("separator", ":".into()))?;
    let route = spec.require("route", LEVEL)?;
    let fields = listed.list(|field| field.text())?;
    if !(1..=MAX_FIELDS).contains(&fields.len()) || (1..fields.len()).any(|at| fields[..at].contains(&fields[at])) {
        return Err(listed.unexpected(format!("1 to {MAX_FIELDS} different names")));
    }

    let directory = Directory::listed_or_open(spec)?;
    let mut expander = Expander { fields: &fields, directory, ..Expander::default() };
    let root = expander.level(&route)?;
    spec.appended = expander.directory.nodes.split_off(spec.nodes.len());
    if spec.nodes.is_empty() && spec.appended.is_empty() {
        return Err(route.error("names no node, expected at least one"));
    }
    Ok(Lookup::Layers(Layers { fields: fields.iter().map(|&name| name.into()).collect(), separator, root }))
}

fn separator(field: &Field<'_>) -> Result<String> {
    match field.text()? {
        text if (1..=16).contains(&text.len()) => Ok(text.into()),
        _ => Err(field.unexpected("text of 1 to 16 bytes")),
    }
}

#[derive(Default)]
struct Expander<'a> {
    fields: &'a [&'a str],
    directory: Directory,
    /// The buckets that the levels above have picked and named, outermost first.
    buckets: Vec<(&'a str, u64)>,
    /// Nested topologies that are built already, and their indexes by their JSON.
    pools: Vec<Router>,
    pool_indexes: HashMap<String, usize>,
    spent: usize,
    points: usize,
}

impl<'a> Expander<'a> {
    fn level(&mut self, field: &Field<'a>) -> Result<Level> {
        self.spend(field, 1)?;
        if let Value::String(template) = field.value {
            let name = self.fill(template, field)?;
            let index = self.directory.find(&name, field)?;
            return Ok(Level::Node(self.directory.nodes[index].owner()));
        }
        let mut fields = field.fields().map_err(|_| field.unexpected(LEVEL))?;
        let (level, kind) = match ["hash", "match", "topology"].into_iter().find(|kind| field.value.get(kind).is_some())
        {
            Some("hash") => (self.hash_level(&mut fields)?, "a hash level"),
            Some("match") => (self.match_level(&mut fields)?, "a match level"),
            Some(_) => (self.pool(&fields.require("topology", "a topology")?)?, "a nested topology"),
            None => return Err(field.unexpected(LEVEL)),
        };
        fields.finish(kind).map(|()| level)
    }

    fn hash_level(&mut self, fields: &mut Fields<'a>) -> Result<Level> {
        let field = fields.require("hash", "a field's name")?.place_among(self.fields)?;
        let hash = fields.require("with", "crc16, crc32 or xxh64")?.choice(HASHES)?;
        let count = fields.require("buckets", "how many buckets")?.whole(1..=limits::NODES.max as u64)?;
        let name = fields.require("as", "a name for the bucket, which the levels below use as {name}")?.text()?;
        let then = fields.require("then", LEVEL)?;
        let mut buckets = Vec::new();
        for bucket in 0..count {
            self.buckets.push((name, bucket));
            buckets.push(self.level(&then)?);
            self.buckets.pop();
        }
        Ok(Level::Hash { field, hash, buckets })
    }

    fn match_level(&mut self, fields: &mut Fields<'a>) -> Result<Level> {
        let field = fields.require("match", "a field's name")?.place_among(self.fields)?;
        let mut cases = Vec::new();
        for (value, then) in &fields.require("cases", "an object with a level for each value")?.entries()? {
            self.spend(then, value.len() / 16)?;
            cases.push((String::from(*value), self.level(then)?));
        }
        sort_by(&mut cases, |a, b| a.0.cmp(&b.0));
        let otherwise = fields.optional("else", |then| self.level(&then))?.unwrap_or(Level::Node(NO_OWNER));
        Ok(Level::Match { field, cases, otherwise: Box::new(otherwise) })
    }

    fn pool(&mut self, field: &Field<'a>) -> Result<Level> {
        let mut topology = Topology::from_value(field.value).map_err(|error| field.locate(error))?;
        if topology.scheme == "layered" {
            return Err(
                field.error("got a layered topology inside another, expected any other scheme; nest its levels")
            );
        }
        if topology.scheme == "ramp" || topology.option("prefix_routes").is_some() {
            return Err(
                field.error("got a topology that holds others, expected one pool; a ramp can hold two layered ones")
            );
        }
        let mut owners = Vec::new();
        for node in &mut topology.nodes {
            node.addr = self.fill(&node.addr, field)?;
            node.name = node.name.as_ref().map(|name| self.fill(name, field)).transpose()?;
            let index = node.is_configured().then(|| self.directory.adopt(node)).transpose()?;
            let ours = index.map(|index| &self.directory.nodes[index]);
            if ours.is_some_and(|ours| !ours.is_up()) {
                node.state = State::Down;
            }
            owners.push(ours.map_or(NO_OWNER, |ours| ours.owner()));
        }
        let json = to_json(&topology);
        self.spend(field, json.len() / 16)?;
        let pool_index = self.pool_indexes.get(&json).copied().unwrap_or(self.pools.len());
        if pool_index == self.pools.len() {
            let router = Router::new(topology).map_err(|error| field.locate(error))?;
            self.points =
                limits::POINTS.check(self.points + router.lookup().size()).map_err(|error| field.locate(error))?;
            self.pool_indexes.insert(json, pool_index);
            self.pools.push(router);
        }
        Ok(Level::Pool(Nested { router: self.pools[pool_index].clone(), owners }))
    }

    /// Puts each bucket's number in place of its `{name}`.
    fn fill(&mut self, template: &str, field: &Field<'_>) -> Result<String> {
        self.spend(field, template.len() / 16)?;
        let mut pieces = template.split('{');
        let mut filled = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (name, rest) =
                piece.split_once('}').ok_or_else(|| field.error(format!("{} has a {{ with no }}", quote(template))))?;
            let (_, bucket) = self.buckets.iter().rfind(|(known, _)| *known == name).ok_or_else(|| {
                let known = text::quoted_list(&Vec::from_iter(self.buckets.iter().map(|bucket| bucket.0)), "and");
                let known = if known.is_empty() { "none".into() } else { known };
                field.error(format!("no level above has `as: {}`; those above have {known}", quote(name)))
            })?;
            filled = filled + itoa::Buffer::new().format(*bucket) + rest;
        }
        Ok(filled)
    }

    /// Buckets multiply, so a short document can stand for a huge tree.
    fn spend(&mut self, field: &Field<'_>, values: usize) -> Result<()> {
        self.spent = limits::VALUES.check(self.spent + values).map_err(|error| field.locate(error))?;
        Ok(())
    }
}
