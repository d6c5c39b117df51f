//! Several clusters behind one redis_proxy filter: `PrefixRoutes::upstreamPool`.

use alloc::{format, string::String, vec::Vec};

use crate::{
    Result, Topology,
    document::{Field, limits},
    lookup::Lookup,
    placement::{PrefixRoute, Prefixes},
    scheme::{Spec, nesting},
    text::quote,
};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let option = spec.require("prefix_routes", "an object with `routes`")?;
    let listed = spec.require("clusters", "an object with a topology for each cluster's name")?.entries()?;
    let names: Vec<_> = listed.iter().map(|(name, _)| *name).collect();

    let mut fields = option.fields()?;
    let case_insensitive = fields.optional("case_insensitive", |field| field.flag())?.unwrap_or(false);
    let mut routes: Vec<PrefixRoute> = Vec::new();
    for field in fields.optional("routes", |routes| routes.list(Ok))?.unwrap_or_default() {
        limits::PREFIX_ROUTES.check(routes.len() + 1).map_err(|error| field.locate(error))?;
        let mut route = read_route(&field, &names)?;
        if case_insensitive {
            route.prefix.make_ascii_lowercase();
        }
        if routes.iter().any(|earlier| earlier.prefix == route.prefix) {
            return Err(field.error(format!("a second route for {}, which Envoy refuses", quote(&route.prefix))));
        }
        let rank = |route: &PrefixRoute| core::cmp::Reverse(route.prefix.len());
        let index = routes.partition_point(|other| (rank(other), &other.prefix) < (rank(&route), &route.prefix));
        routes.insert(index, route);
    }
    let catch_all = fields.optional("catch_all_route", |field| read_route(&field, &names))?;
    if catch_all.as_ref().is_some_and(|route| route.remove_prefix && !route.prefix.is_empty()) {
        return Err(option.error("the catch-all route removes a prefix, which is not modelled; leave its `prefix` out"));
    }
    // A route whose prefix is empty matches every key first.
    let catch_all = catch_all.filter(|_| routes.last().is_none_or(|last| !last.prefix.is_empty()));
    routes.extend(catch_all.map(|route| PrefixRoute { prefix: String::new(), ..route }));
    fields.finish("prefix_routes")?;
    if routes.is_empty() {
        return Err(option.unexpected("`routes` or a `catch_all_route`"));
    }

    let read = |(_, field): &(&str, Field<'_>)| match Topology::from_value(field.value) {
        Ok(topology) if topology.scheme == "envoy" && topology.option("prefix_routes").is_none() => Ok(topology),
        Ok(_) => Err(field.error("expected an envoy topology with `lb_policy` and `nodes`")),
        Err(error) => Err(field.locate(error)),
    };
    let topologies = listed.iter().map(|cluster| Ok((read(cluster)?, &cluster.1))).collect::<Result<_>>()?;
    let clusters = names.into_iter().map(String::from).zip(nesting::build(spec, topologies)?).collect();
    Ok(Lookup::Prefixes(Prefixes { routes, clusters, case_insensitive }))
}

fn read_route(field: &Field<'_>, clusters: &[&str]) -> Result<PrefixRoute> {
    let mut fields = field.fields()?;
    let route = PrefixRoute {
        prefix: fields.optional("prefix", |prefix| prefix.text())?.unwrap_or_default().into(),
        remove_prefix: fields.optional("remove_prefix", |flag| flag.flag())?.unwrap_or(false),
        cluster: fields.require("cluster", "the name of one of `clusters`")?.place_among(clusters)?,
    };
    fields.finish("a route").map(|()| route)
}
