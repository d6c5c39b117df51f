//! One of Envoy's clusters: its load balancer and its hosts.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::net::{IpAddr, SocketAddr};

use shardroute::{ErrorKind, Node, Result, State, Topology};
use shardroute_core::{document::Field, text::quote};

use super::{ASK_FOR_DUMP, message::Message};

/// Settings of `common_lb_config` or of a typed policy, and what each does.
const NOT_MODELLED: [(&[&str], &str); 5] = [
    (&["locality_weighted_lb_config"], "locality_weighted_lb_config shares keys out by locality"),
    (&["hash_balance_factor"], BOUNDED_LOAD),
    (&["consistent_hashing_lb_config", "hash_balance_factor"], BOUNDED_LOAD),
    (&["consistent_hashing_lb_config", "hash_policy"], "hash_policy hashes something other than the key"),
    (&["zone_aware_lb_config", "fail_traffic_on_panic"], "fail_traffic_on_panic changes what happens in panic"),
];
const BOUNDED_LOAD: &str = "hash_balance_factor moves keys off a host while it is busy";

/// `dumped` is the cluster's endpoints in a dump, which are the ones in use.
pub(super) fn read(
    cluster: &Field<'_>,
    name: &str,
    dumped: Option<&Field<'_>>,
    warnings: &mut Vec<String>,
) -> Result<Topology> {
    refuse_custom_type(cluster)?;
    let Balancer { policy, config, is_typed } = Balancer::of(cluster)?;
    let common = cluster.find(&["common_lb_config"]);
    [&common, &config].into_iter().flatten().try_for_each(refuse_unmodelled)?;
    if !cluster.repeated(&["lb_subset_config", "subset_selectors"])?.is_empty() {
        return Err(cluster.not_modelled("lb_subset_config splits the hosts into subsets"));
    }
    let by_hostname = match if is_typed { &config } else { &common } {
        Some(settings) => {
            settings.is_true(&["consistent_hashing_lb_config", "use_hostname_for_hashing"])?
                || settings.is_true(&["use_hostname_for_hashing"])?
        }
        None => false,
    };
    let assignment = dumped.cloned().or_else(|| cluster.find(&["load_assignment"]));
    let assignment =
        assignment.ok_or_else(|| cluster.error(format!("{} has no endpoints here; {ASK_FOR_DUMP}", quote(name))))?;
    let mut topology = Topology::new("envoy", hosts(&assignment, by_hostname, warnings)?);

    match (&*policy, topology.nodes.len()) {
        (_, 0) => return Err(assignment.error(format!("{} has no endpoints, expected at least one", quote(name)))),
        ("RING_HASH" | "MAGLEV", _) => topology = topology.with("lb_policy", &*policy),
        (_, 1) => {
            warnings.push(format!(
                "{} has one host and the policy {}, and is read as RING_HASH; set that before you add a host",
                quote(name),
                quote(&policy)
            ));
            return Ok(topology.with("lb_policy", "RING_HASH"));
        }
        _ => {
            let found = format!("{} has the lb_policy {}, which gives a key no owner", quote(name), quote(&policy));
            return Err(cluster.locate(ErrorKind::Unsupported.error(format!("{found}; expected RING_HASH or MAGLEV"))));
        }
    }
    let Some(config) = config else { return Ok(topology) };
    for option in ["minimum_ring_size", "maximum_ring_size", "table_size"] {
        topology.options.extend(config.number(&[option])?.map(|size| (option.into(), size.into())));
    }
    let function = config.word(&["hash_function"])?.filter(|function| function != "DEFAULT_HASH");
    topology.options.extend(function.map(|function| ("hash_function".into(), function.into())));
    Ok(topology)
}

struct Balancer<'a> {
    /// As `lb_policy` spells it.
    policy: String,
    config: Option<Field<'a>>,
    /// Whether it comes from `load_balancing_policy`, which takes the place of the older fields.
    is_typed: bool,
}

impl<'a> Balancer<'a> {
    fn of(cluster: &Field<'a>) -> Result<Self> {
        if let Some(first) = cluster.repeated(&["load_balancing_policy", "policies"])?.first() {
            let config = first.find(&["typed_extension_config", "typed_config"]);
            let url = config.as_ref().map_or(Ok(None), |config| config.string(&["@type"]))?;
            let policy = match url.and_then(|url| url.rsplit('.').next()) {
                Some("RingHash") => "RING_HASH",
                Some("Maglev") => "MAGLEV",
                Some(other) => other,
                None => {
                    return Err(
                        first.error("expected `typed_extension_config`, with a `typed_config` that has an `@type`")
                    );
                }
            };
            return Ok(Self { policy: policy.into(), config, is_typed: true });
        }
        let policy = cluster.word(&["lb_policy"])?.unwrap_or_else(|| "ROUND_ROBIN".into());
        let config = cluster.find(&[if policy == "MAGLEV" { "maglev_lb_config" } else { "ring_hash_lb_config" }]);
        Ok(Self { policy, config, is_typed: false })
    }
}

fn refuse_custom_type(cluster: &Field<'_>) -> Result<()> {
    match cluster.string(&["cluster_type", "name"])? {
        Some("envoy.clusters.redis") => Err(cluster.locate(ErrorKind::Unsupported.error(
            "the type envoy.clusters.redis is a Redis Cluster, whose slots are not in this file; \
             give a node's redis:// URL, or the output of CLUSTER NODES",
        ))),
        None | Some("envoy.cluster.dns" | "envoy.clusters.dns") => Ok(()),
        Some(other) => Err(cluster.not_modelled(&format!("its cluster_type is {}", quote(other)))),
    }
}

fn refuse_unmodelled(settings: &Field<'_>) -> Result<()> {
    for (path, what) in NOT_MODELLED {
        if settings.find(path).is_some_and(|field| *field.value != false) {
            return Err(settings.not_modelled(what));
        }
    }
    match settings.find(&["healthy_panic_threshold"]) {
        Some(threshold) if threshold.value["value"].as_f64() != Some(50.0) => {
            Err(settings.not_modelled("healthy_panic_threshold is not the default of 50"))
        }
        _ => Ok(()),
    }
}

fn hosts(assignment: &Field<'_>, by_hostname: bool, warnings: &mut Vec<String>) -> Result<Vec<Node>> {
    let mut nodes = Vec::new();
    for locality in assignment.repeated(&["endpoints"])? {
        if locality.number(&["priority"])?.is_some_and(|priority| priority > 0) {
            return Err(locality.not_modelled("these endpoints have a priority other than 0"));
        }
        if locality.find(&["leds_cluster_locality_config"]).is_some() {
            return Err(locality.not_modelled("leds_cluster_locality_config lists these endpoints elsewhere"));
        }
        for host in locality.repeated(&["lb_endpoints"])? {
            nodes.push(node(&host, by_hostname, warnings)?);
        }
    }
    Ok(nodes)
}

fn node(host: &Field<'_>, by_hostname: bool, warnings: &mut Vec<String>) -> Result<Node> {
    let endpoint = host.find(&["endpoint"]).ok_or_else(|| host.error("expected an `endpoint` with an address"))?;
    let Address { text: addr, dns_name } = address(&endpoint)?;
    // These two names are keys of a map, so they have only one spelling.
    let hash_key =
        host.find(&["metadata", "filter_metadata"]).and_then(|filters| filters.get("envoy.lb")?.get("hash_key"));
    if hash_key.as_ref().is_some_and(|key| !key.value.is_string()) {
        warnings.push(format!("Envoy ignores the hash_key of {}, which is not text; put it in quotes", quote(&addr)));
    }
    let hash_key = hash_key.and_then(|key| key.value.as_str()).filter(|key| !key.is_empty());
    let name = hash_key.or(endpoint.string(&["hostname"])?.or(dns_name).filter(|_| by_hostname));
    match (name, dns_name) {
        (None, _) if by_hostname => {
            return Err(endpoint.error("use_hostname_for_hashing is set, and this has no `hostname`"));
        }
        (None, Some(_)) => {
            let found = format!("Envoy places {} by the IP address that it resolves to", quote(&addr));
            return Err(endpoint.locate(ErrorKind::Unsupported.error(format!("{found}; {ASK_FOR_DUMP}"))));
        }
        _ => {}
    }
    let state = match host.word(&["health_status"])?.as_deref() {
        None | Some("UNKNOWN" | "HEALTHY") => State::Up,
        Some("UNHEALTHY" | "DRAINING" | "TIMEOUT") => State::Down,
        Some(other) => return Err(host.not_modelled(&format!("its health_status is {}", quote(other)))),
    };
    let weight = host.number(&["load_balancing_weight"])?.map(Into::into);
    Ok(Node { name: name.map(String::from), weight, state, ..Node::new(addr) })
}

pub(super) struct Address<'a> {
    /// As Envoy prints and hashes it.
    pub text: String,
    /// The host, unless it is an IP address.
    dns_name: Option<&'a str>,
}

/// The `address` of an endpoint or a listener.
pub(super) fn address<'a>(owner: &Field<'a>) -> Result<Address<'a>> {
    if let Some(path) = owner.string(&["address", "pipe", "path"])? {
        return Ok(Address { text: path.into(), dns_name: None });
    }
    let host = owner.string(&["address", "socket_address", "address"])?;
    let port = owner.number(&["address", "socket_address", "port_value"])?.and_then(|port| u16::try_from(port).ok());
    let (host, port) = host
        .zip(port)
        .ok_or_else(|| owner.error("expected a `socket_address` with an `address` and a `port_value` up to 65535"))?;
    Ok(match host.parse::<IpAddr>() {
        Ok(ip) => Address { text: SocketAddr::new(ip, port).to_string(), dns_name: None },
        Err(_) => Address { text: format!("{host}:{port}"), dns_name: Some(host) },
    })
}
