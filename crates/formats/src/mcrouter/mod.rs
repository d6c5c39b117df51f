//! mcrouter's configuration, as `makePoolRoute` and `createHashRoute` read it. Only one pool's hash route is followed.

mod comments;

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashSet;
use shardroute::{Error, ErrorKind, Node, Result, Router, Topology, Weight, document::Value, limits};
use shardroute_core::{
    document::{self, Field},
    text::quote,
};

use crate::pools;

/// Fields of a pool, a route or its `hash` that change where keys go.
const NOT_MODELLED: [&str; 7] = [
    "bucketize",
    "useBucketHashSelector",
    "shard_splits",
    "additional_fanout",
    "port_override",
    "port_override_within_dc",
    "port_override_cross_dc",
];

const EXPAND_MACROS: &str = "give the reply to `get __mcrouter__.preprocessed_config`, in which they are expanded";

pub(crate) fn recognises(document: &Value) -> bool {
    let has = |name: &str| document.get(name).is_some();
    !has("scheme") && (has("route") || has("routes") || has("pools"))
}

/// The configuration in text that is not plain JSON, if it looks like one.
pub(crate) fn with_comments(text: &str) -> Option<Result<Value>> {
    let looks_like_one = text.trim_start().starts_with(['{', '/']) && text.contains("\"servers\"");
    let parsed = looks_like_one.then(|| document::from_json(&comments::blank_out(text)))?;
    parsed.as_ref().map_or(text.contains("\"pools\""), recognises).then_some(parsed)
}

/// The pools over which some route hashes keys.
pub(crate) fn choices(config: &Value) -> Result<Vec<String>> {
    let routes = HashRoute::all(&Field::root(config, ErrorKind::InvalidTopology))?;
    Ok(pool_names(&routes).into_iter().map(String::from).collect())
}

pub(crate) fn read(config: &Value, pool: Option<&str>) -> Result<Router> {
    let config = Field::root(config, ErrorKind::InvalidTopology);
    let routes = HashRoute::all(&config)?;
    let top = top_route(&config)?;
    let plain = HashRoute::of(&top);
    let pool = match (pool, &plain) {
        (None, Some(route)) => route.pool,
        (Some(_), _) if !routes.is_empty() => {
            let names = pool_names(&routes);
            names[pools::choose(&names, pool)?]
        }
        _ => return Err(decline_tree(&top, &pool_names(&routes))),
    };
    let is_whole = plain.is_some_and(|route| route.pool == pool);
    let mut topologies = routes.iter().filter(|route| route.pool == pool).map(|route| route.topology(&config));
    let (topology, mut warnings) = topologies.next().expect("a route names the pool")?;
    for other in topologies {
        if other?.0 != topology {
            return Err(not_modelled(
                &config,
                &format!("several routes hash the pool {} in different ways", quote(pool)),
            ));
        }
    }
    if !is_whole {
        warnings.push(format!(
            "these figures are for the keys that reach the pool {}; the routes around it are not modelled",
            quote(pool)
        ));
    }
    Ok(Router::new(topology)
        .map_err(|error| error.within(format_args!("pool {}", quote(pool))))?
        .with_warnings(warnings))
}

fn pool_names<'a>(routes: &[HashRoute<'a>]) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    routes.iter().map(|route| route.pool).filter(|name| seen.insert(*name)).collect()
}

/// The route that every request starts at, or the list of routes for each routing prefix.
fn top_route<'a>(config: &Field<'a>) -> Result<Field<'a>> {
    let top = config.get("route").or_else(|| config.get("routes"));
    let top = top.ok_or_else(|| {
        config.error("got an mcrouter configuration with no `route`, expected one such as \"PoolRoute|A\"")
    })?;
    let handle = top.value.as_str().zip(config.get("named_handles")).and_then(|(name, handles)| {
        handles.get(name).or_else(|| handles.items().ok()?.find(|handle| handle.value["name"] == name))
    });
    Ok(handle.unwrap_or(top))
}

fn decline_tree(top: &Field<'_>, pools: &[&str]) -> Error {
    let kind = top.value.as_str().or(top.value["type"].as_str()).and_then(|kind| kind.split('|').next());
    let found = match kind {
        Some(kind) if kind.starts_with('@') => return not_modelled(top, &format!("it uses macros; {EXPAND_MACROS}")),
        Some(kind) => format!("the route {} is not modelled", quote(kind)),
        None => "a choice of route by routing prefix is not modelled".into(),
    };
    let advice = match pools {
        [] => "expected a PoolRoute, or a HashRoute over one pool".into(),
        _ => format!(
            "for the keys that reach one pool, pick {} with `pool`",
            shardroute_core::text::list(pools.iter().map(|name| quote(name)), "or")
        ),
    };
    top.locate(ErrorKind::Unsupported.error(format!("{found}; {advice}")).mentioning(&["pool"]))
}

fn not_modelled(field: &Field<'_>, what: &str) -> Error {
    field.locate(ErrorKind::Unsupported.error(format!("not modelled: {what}")))
}

/// A `PoolRoute`, or a `HashRoute` whose children are one pool.
struct HashRoute<'a> {
    route: Field<'a>,
    pool: &'a str,
    /// Only a `PoolRoute` takes the pool's own `weights`, and has its options in `hash`.
    is_pool_route: bool,
}

impl<'a> HashRoute<'a> {
    fn of(route: &Field<'a>) -> Option<Self> {
        let (pool, is_pool_route) = match (route.value.as_str(), route.value["type"].as_str()) {
            (Some(short), _) => match short.strip_prefix("PoolRoute|") {
                Some(pool) => (pool, true),
                None => (short.strip_prefix("HashRoute|Pool|")?, false),
            },
            (_, Some("PoolRoute")) => (route.value["pool"].as_str().or(route.value["pool"]["name"].as_str())?, true),
            (_, Some("HashRoute")) => {
                let children = &route.value["children"];
                let only = children.as_array().filter(|list| list.len() == 1).map_or(children, |list| &list[0]);
                (only.as_str()?.strip_prefix("Pool|")?, false)
            }
            _ => return None,
        };
        Some(Self { route: route.clone(), pool, is_pool_route })
    }

    /// Those anywhere in the tree of routes.
    fn all(config: &Field<'a>) -> Result<Vec<Self>> {
        if let Some(macros) = config.get("macros") {
            return Err(not_modelled(&macros, &format!("it uses macros; {EXPAND_MACROS}")));
        }
        let mut routes = Vec::new();
        let mut pending: Vec<_> =
            ["named_handles", "routes", "route"].iter().filter_map(|name| config.get(name)).collect();
        while let Some(field) = pending.pop() {
            routes.extend(Self::of(&field));
            match field.value {
                Value::Array(_) => pending.extend(field.list(Ok)?.into_iter().rev()),
                Value::Object(_) => pending.extend(field.entries()?.into_iter().rev().map(|entry| entry.1)),
                _ => {}
            }
        }
        Ok(routes)
    }

    /// The pool's object, and then those that it inherits from.
    fn pool_objects(&self, config: &Field<'a>) -> Result<Vec<Field<'a>>> {
        let named = |name: &str| config.get("pools").and_then(|pools| pools.get(name));
        let missing = |name: &str| self.route.error(format!("there is no pool {} in `pools`", quote(name)));
        let inline = self.route.get("pool").filter(|pool| pool.value.is_object());
        let mut objects = Vec::from([named(self.pool).or(inline).ok_or_else(|| missing(self.pool))?]);
        while let Some(parent) = objects[objects.len() - 1].get("inherit") {
            limits::DEPTH.check(objects.len()).map_err(|error| parent.locate(error))?;
            let name = parent.text()?;
            objects.push(named(name).ok_or_else(|| missing(name))?);
        }
        Ok(objects)
    }

    fn topology(&self, config: &Field<'a>) -> Result<(Topology, Vec<String>)> {
        let objects = self.pool_objects(config)?;
        let of_pool = |name| objects.iter().find_map(|object| object.get(name));
        let hash = if self.is_pool_route { self.route.get("hash") } else { Some(self.route.clone()) };
        let of_hash = |name| hash.as_ref().and_then(|hash| hash.get(name));
        for name in NOT_MODELLED {
            let mut settings = [of_pool(name), of_hash(name), self.route.get(name)].into_iter().flatten();
            if let Some(setting) = settings.find(|setting| *setting.value != false && *setting.value != 0) {
                return Err(not_modelled(&setting, &format!("{name} changes which server gets a key")));
            }
        }

        let servers = of_pool("servers").ok_or_else(|| objects[0].error("this pool has no `servers`"))?;
        let mut topology = Topology::new("mcrouter", servers.list(|server| node(&server))?);
        let pool_weights = of_pool("weights").filter(|_| self.is_pool_route);
        let hash_func =
            of_hash("hash_func").or(hash.clone().filter(|hash| self.is_pool_route && hash.value.is_string()));
        let hash_func = match &hash_func {
            Some(field) if !["Ch3", "WeightedCh3", "Crc32"].contains(&field.text()?) => {
                let found = quote(field.text()?);
                return Err(not_modelled(field, &format!("the hash_func {found}; expected Ch3, WeightedCh3 or Crc32")));
            }
            Some(field) => field.text()?,
            None if pool_weights.is_some() => "WeightedCh3",
            None => "Ch3",
        };
        let mut warnings = Vec::new();
        if hash_func == "WeightedCh3" {
            let weights =
                of_hash("weights").or(pool_weights).ok_or_else(|| self.route.error("WeightedCh3 needs `weights`"))?;
            let mut weights = weights.list(|weight| Weight::read(&weight))?;
            let servers = topology.nodes.len();
            if weights.len() < servers {
                warnings.push(format!(
                    "there are {} weights for {servers} servers, so mcrouter gives the rest 0.5",
                    weights.len()
                ));
            }
            weights.resize(servers, "0.5".parse()?);
            topology.nodes.iter_mut().zip(weights).for_each(|(node, weight)| node.weight = Some(weight));
        }
        let salt = of_hash("salt").map(|salt| salt.text()).transpose()?.unwrap_or_default();
        Ok((topology.with("hash_func", hash_func).with("salt", salt), warnings))
    }
}

/// `host:port` or `unix:path`, which a protocol and other settings may follow after more colons.
fn node(server: &Field<'_>) -> Result<Node> {
    let Some(text) = server.value.as_str() else { return Err(not_modelled(server, "a route in place of a server")) };
    if text.starts_with(['@', '%']) {
        return Err(not_modelled(server, &format!("it uses macros; {EXPAND_MACROS}")));
    }
    if let Some(path) = text.strip_prefix("unix:") {
        return Ok(Node::new(path.split(':').next().unwrap_or(path)));
    }
    let host_end = if text.starts_with('[') { text.find(']').map(|bracket| bracket + 1) } else { text.find(':') };
    let addr = host_end.filter(|&end| end > 0).and_then(|end| {
        let port = text[end..].strip_prefix(':')?.split(':').next()?;
        port.parse::<u16>().is_ok().then(|| &text[..end + 1 + port.len()])
    });
    addr.map(Node::new).ok_or_else(|| server.unexpected("host:port, or unix: and a path"))
}
