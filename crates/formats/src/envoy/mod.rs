//! Envoy's bootstrap file, and the reply to its admin request `/config_dump?include_eds`.
//!
//! Only the redis_proxy filters and the clusters that they route to are looked at, or quoted.

mod cluster;
mod message;

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;
use message::Message;
use shardroute::{
    ErrorKind, Result, Router, Topology,
    document::{Map, Value},
};
use shardroute_core::{
    document::{Field, to_value},
    text::quote,
};

use crate::{pools, text};

/// The top-level names of a bootstrap file.
const SECTIONS: [&str; 4] = ["static_resources", "dynamic_resources", "staticResources", "dynamicResources"];

const ASK_FOR_DUMP: &str = "save the reply to /config_dump?include_eds from Envoy's admin port, and give that";

pub(crate) fn is_yaml_bootstrap(text: &str) -> bool {
    let opens_section = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| SECTIONS.contains(&key.trim_matches(['"', '\'', ' ', '{'])))
    };
    text::lines(text).any(|(_, line)| opens_section(line))
}

pub(crate) fn recognises(document: &Value) -> bool {
    let is_dump = document["configs"][0]["@type"].as_str().is_some_and(|url| url.contains("envoy."));
    is_dump || SECTIONS.iter().any(|section| document.get(section).is_some())
}

/// What `pool` can pick from: each cluster, and each listener that has several or picks among keys.
pub(crate) fn choices(document: &Value) -> Result<Vec<String>> {
    Ok(Config::read(document)?.choices().into_iter().map(|choice| choice.name).collect())
}

pub(crate) fn read(document: &Value, pool: Option<&str>) -> Result<Router> {
    let config = Config::read(document)?;
    let (proxy, cluster) = match (&config.proxies[..], pool) {
        ([only], None) => (only, None),
        _ => {
            let choices = config.choices();
            let choice = &choices[pools::choose(&Vec::from_iter(choices.iter().map(|choice| &*choice.name)), pool)?];
            (choice.proxy, choice.cluster)
        }
    };
    let mut warnings = Vec::new();
    let topology = match cluster.or(proxy.only_cluster()) {
        Some(name) => config.shared_cluster(proxy, name, &mut warnings)?,
        None => config.prefix_routes(proxy, &mut warnings)?,
    };
    let listen = proxy.listen.clone().filter(|_| cluster.is_none() || proxy.only_cluster().is_some());
    Ok(Router::new(topology)?.with_listen(listen).with_warnings(warnings))
}

#[derive(Default)]
struct Config<'a> {
    /// At least one.
    proxies: Vec<Proxy<'a>>,
    clusters: HashMap<&'a str, Field<'a>>,
    /// The endpoints that a dump lists for each cluster, by the name under which they are assigned.
    assignments: HashMap<&'a str, Field<'a>>,
}

/// A redis_proxy filter.
struct Proxy<'a> {
    listener: String,
    listen: Option<String>,
    enable_hashtagging: bool,
    case_insensitive: bool,
    /// At least one. The catch-all, if there is one, is the last.
    routes: Vec<Route<'a>>,
}

struct Route<'a> {
    field: Field<'a>,
    is_catch_all: bool,
    cluster: &'a str,
}

struct Choice<'a, 'b> {
    name: String,
    proxy: &'b Proxy<'a>,
    /// `None` for the whole proxy.
    cluster: Option<&'a str>,
}

impl<'a> Config<'a> {
    fn read(document: &'a Value) -> Result<Self> {
        let root = Field::root(document, ErrorKind::InvalidTopology);
        // A dump repeats its bootstrap's resources in the sections that follow it.
        let dumped = |lists: &[(&str, &[&str])]| -> Result<Vec<Field<'a>>> {
            let mut found = Vec::new();
            for section in root.repeated(&["configs"])? {
                for (list, path) in lists {
                    found.extend(section.repeated(&[list])?.iter().filter_map(|item| item.find(path)));
                }
            }
            Ok(found)
        };
        let listeners =
            dumped(&[("static_listeners", &["listener"]), ("dynamic_listeners", &["active_state", "listener"])])?;
        let clusters = dumped(&[("static_clusters", &["cluster"]), ("dynamic_active_clusters", &["cluster"])])?;
        let assignments = dumped(&[
            ("static_endpoint_configs", &["endpoint_config"]),
            ("dynamic_endpoint_configs", &["endpoint_config"]),
        ])?;

        let mut config = Self::default();
        for (index, listener) in root.repeated(&["static_resources", "listeners"])?.iter().chain(&listeners).enumerate()
        {
            config.add_listener(index, listener)?;
        }
        for cluster in root.repeated(&["static_resources", "clusters"])?.into_iter().chain(clusters) {
            config.clusters.extend(cluster.string(&["name"])?.map(|name| (name, cluster)));
        }
        for assignment in assignments {
            config.assignments.extend(assignment.string(&["cluster_name"])?.map(|name| (name, assignment)));
        }
        if config.proxies.is_empty() {
            let advice =
                root.find(&["dynamic_resources"]).map(|_| format!("; if its listeners are dynamic, {ASK_FOR_DUMP}"));
            let found = "got an Envoy configuration with no redis_proxy filter, expected one in a listener";
            return Err(ErrorKind::InvalidTopology.error(format!("{found}{}", advice.unwrap_or_default())));
        }
        Ok(config)
    }

    fn add_listener(&mut self, index: usize, listener: &Field<'a>) -> Result<()> {
        for chain in listener.repeated(&["filter_chains"])?.into_iter().chain(listener.find(&["default_filter_chain"]))
        {
            let filters = chain.repeated(&["filters"])?;
            for filter in filters
                .iter()
                .filter_map(|filter| filter.find(&["typed_config"]))
                .filter(|config| config.is_a("RedisProxy"))
            {
                let mut routes = Vec::new();
                let listed = filter.repeated(&["prefix_routes", "routes"])?.into_iter().map(|field| (field, false));
                let catch_all = filter.find(&["prefix_routes", "catch_all_route"]).map(|field| (field, true));
                for (field, is_catch_all) in listed.chain(catch_all) {
                    let cluster =
                        field.string(&["cluster"])?.ok_or_else(|| field.error("this route has no `cluster`"))?;
                    routes.push(Route { field, is_catch_all, cluster });
                }
                if routes.is_empty() {
                    return Err(
                        filter.error("got no routes, expected `prefix_routes` with `routes` or a `catch_all_route`")
                    );
                }
                self.proxies.push(Proxy {
                    listener: listener.string(&["name"])?.map_or_else(|| format!("{index}"), String::from),
                    listen: cluster::address(listener).ok().map(|address| address.text),
                    enable_hashtagging: filter.is_true(&["settings", "enable_hashtagging"])?,
                    case_insensitive: filter.is_true(&["prefix_routes", "case_insensitive"])?,
                    routes,
                });
            }
        }
        Ok(())
    }

    fn choices(&self) -> Vec<Choice<'a, '_>> {
        let mut choices = Vec::new();
        let mut uses = HashMap::new();
        for proxy in &self.proxies {
            let whole = proxy.only_cluster().is_none().then(|| (format!("listener:{}", proxy.listener), None));
            for (name, cluster) in
                proxy.routes.iter().map(|route| (route.cluster.into(), Some(route.cluster))).chain(whole)
            {
                // A listener with several filter chains has a proxy in each.
                match (*uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1), cluster) {
                    (1, _) => choices.push(Choice { name, proxy, cluster }),
                    (count, None) => choices.push(Choice { name: format!("{name}:{count}"), proxy, cluster }),
                    (_, Some(_)) => {}
                }
            }
        }
        choices
    }

    /// A cluster by itself, for keys as it stores them. Every proxy that routes to it has to read them alike.
    fn shared_cluster(&self, proxy: &Proxy<'a>, name: &str, warnings: &mut Vec<String>) -> Result<Topology> {
        let uses_it = |route: &&Route<'_>| route.cluster == name;
        for other in &self.proxies {
            for route in other.routes.iter().filter(uses_it) {
                route.check(warnings)?;
                if other.enable_hashtagging != proxy.enable_hashtagging {
                    return Err(route
                        .field
                        .not_modelled("two listeners share this cluster and differ in enable_hashtagging"));
                }
            }
        }
        self.cluster(proxy, proxy.routes.iter().find(uses_it).expect("it is one of the proxy's"), warnings)
    }

    fn cluster(&self, proxy: &Proxy<'a>, route: &Route<'a>, warnings: &mut Vec<String>) -> Result<Topology> {
        let Some(cluster) = self.clusters.get(route.cluster) else {
            let name = quote(route.cluster);
            return Err(route
                .field
                .error(format!("there is no cluster {name} here; if it is dynamic, {ASK_FOR_DUMP}")));
        };
        let service = cluster.string(&["eds_cluster_config", "service_name"])?;
        let dumped = service.into_iter().chain([route.cluster]).find_map(|name| self.assignments.get(name));
        let topology = cluster::read(cluster, route.cluster, dumped, warnings)?;
        Ok(topology.with("enable_hashtagging", proxy.enable_hashtagging))
    }

    fn prefix_routes(&self, proxy: &Proxy<'a>, warnings: &mut Vec<String>) -> Result<Topology> {
        let mut option = Map::from_iter([("case_insensitive".into(), proxy.case_insensitive.into())]);
        let mut routes = Vec::new();
        let mut clusters = Map::new();
        for route in &proxy.routes {
            route.check(warnings)?;
            if !clusters.contains_key(route.cluster) {
                clusters.insert(route.cluster.into(), to_value(&self.cluster(proxy, route, warnings)?));
            }
            let mut written = Map::from_iter([("cluster".into(), route.cluster.into())]);
            written.extend(route.field.string(&["prefix"])?.map(|prefix| ("prefix".into(), prefix.into())));
            written.insert("remove_prefix".into(), route.field.is_true(&["remove_prefix"])?.into());
            if route.is_catch_all {
                option.insert("catch_all_route".into(), written.into());
            } else {
                routes.push(Value::Object(written));
            }
        }
        option.insert("routes".into(), routes.into());
        Ok(Topology::new("envoy", []).with("prefix_routes", option).with("clusters", clusters))
    }
}

impl<'a> Proxy<'a> {
    /// The cluster that gets every key as it is, if there is one.
    fn only_cluster(&self) -> Option<&'a str> {
        match &self.routes[..] {
            [only] if only.is_catch_all && only.field.find(&["prefix"]).is_none() => Some(only.cluster),
            _ => None,
        }
    }
}

impl Route<'_> {
    fn check(&self, warnings: &mut Vec<String>) -> Result<()> {
        if self.field.string(&["key_formatter"])?.is_some() {
            return Err(self.field.not_modelled("key_formatter rewrites each key"));
        }
        if self.field.find(&["read_command_policy"]).is_some() {
            return Err(self.field.not_modelled("read_command_policy sends reads to another cluster"));
        }
        if !self.field.repeated(&["request_mirror_policy"])?.is_empty() {
            let name = quote(self.cluster);
            warnings
                .push(format!("a route to {name} has a request_mirror_policy; the copies that it makes are not shown"));
        }
        Ok(())
    }
}
