//! The servers behind a topology, checked before a workload is taken from them.

use std::collections::HashSet;

use redis::{Value, cmd};
use shardroute::{ErrorKind, Node, Result, Router};
use shardroute_core::{
    ServerFault,
    address::{credentials::endpoint, split_port},
    scheme::Protocol,
};

use crate::{Access, Connection, Url, cluster::read_own_view, parallel::all_at_once};

/// A master, or a memcached server.
#[derive(Clone)]
pub struct Server {
    /// Its address as the topology has it.
    pub addr: String,
    /// What it speaks.
    pub protocol: Protocol,
    pub(crate) access: Access,
    /// Where to connect.
    pub(crate) endpoint: String,
    pub(crate) replicas: Vec<String>,
    /// Empty for memcached, and if we may not ask.
    info: String,
}

impl Server {
    /// Finds out what is at a node's address. If `protocol` is not known, the server is asked.
    pub fn find(access: &Access, node: &Node, protocol: Option<Protocol>) -> Result<Self> {
        let mut endpoint = String::from(endpoint(&node.addr));
        if split_port(&endpoint).is_none() && !endpoint.contains('/') {
            endpoint += if protocol == Some(Protocol::Memcached) { ":11211" } else { ":6379" };
        }
        let protocol = protocol.map_or_else(|| ask_protocol(access, &endpoint), Ok)?;
        let access = match (protocol, Url::parse(&node.addr)) {
            (Protocol::Memcached, _) => access.without_login(),
            (_, Ok(url)) => access.clone().with_database(url.database()),
            _ => access.clone(),
        };
        let replicas = node.replicas.iter().map(|replica| self::endpoint(replica).into()).collect();
        let mut server = Self { addr: node.addr.clone(), protocol, access, endpoint, replicas, info: String::new() };
        if protocol == Protocol::Redis {
            server.info = read_info(&mut server.connect()?)?;
            if server.replicas.is_empty() {
                server.replicas = online_replicas(&server.info).collect();
            }
        }
        Ok(server)
    }

    pub(crate) fn connect(&self) -> Result<Connection> {
        self.access.connect(&self.endpoint)
    }

    /// The host and port, or the socket's path, at which it is reached.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Whether it is a node of a Redis Cluster.
    pub fn is_in_cluster(&self) -> bool {
        self.field("cluster_enabled") == Some("1")
    }

    /// The same for a server under any of its addresses.
    pub(crate) fn identity(&self) -> &str {
        self.field("run_id").unwrap_or(&self.endpoint)
    }

    /// Each database that has keys, and how many, from lines such as `db2:keys=7,expires=0`.
    pub(crate) fn databases(&self) -> impl Iterator<Item = (u32, u64)> {
        self.info.lines().filter_map(|line| {
            let (database, rest) = line.strip_prefix("db")?.split_once(":keys=")?;
            Some((database.parse().ok()?, rest.split(',').next()?.parse().ok()?))
        })
    }

    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        field(&self.info, name)
    }
}

/// Each server that owns keys in a topology, once.
pub fn of(access: &Access, router: &Router) -> Result<Vec<Server>> {
    let database = router.only_database()?;
    let access = access.clone().with_database(database.map_or(access.database(), |database| database as u32));
    let mut addrs = HashSet::new();
    // Where keys are placed by what they say, a node with no share of ordinary keys still has its own.
    let is_by_content = router.refers_to_nodes() && router.scheme().name != "ramp";
    let owns_keys = |node: &Node, share: f64| share > 0.0 || (is_by_content && node.is_up());
    let owners = router.nodes().iter().zip(router.shares()).filter(|&(node, share)| owns_keys(node, share));
    let nodes = owners.map(|(node, _)| node).filter(|node| addrs.insert(&node.addr));
    let mut servers = all_at_once(nodes, |node| Server::find(&access, node, router.protocol()))?;
    let mut seen = HashSet::new();
    servers.retain(|server| seen.insert((server.identity().to_owned(), server.access.database())));
    if router.is_cluster() {
        require_every_master(&servers)?;
    }
    Ok(servers)
}

/// A saved topology may lack a master that has been added since, or name one that has become a replica.
fn require_every_master(servers: &[Server]) -> Result<()> {
    let count = |slots: &[[u16; 2]]| slots.iter().map(|&[first, last]| usize::from(last - first) + 1).sum::<usize>();
    let in_cluster = servers.iter().filter(|server| server.is_in_cluster());
    let views = all_at_once(in_cluster, |server| Ok(read_own_view(&mut server.connect()?).ok()))?;
    // A user who may not run CLUSTER NODES goes without this check.
    let Some(views) = views.into_iter().collect::<Option<Vec<_>>>() else { return Ok(()) };
    let Some((view, _)) = views.first() else { return Ok(()) };
    let owned: usize = view.members.iter().map(|member| count(&member.slots)).sum();
    let reached: usize = views.iter().map(|(_, myself)| count(&myself.slots)).sum();
    let others = view.members.iter().filter(|member| views.iter().all(|(_, myself)| myself.id != member.id));
    if others.map(|member| count(&member.slots)).sum::<usize>() == 0 {
        return Ok(());
    }
    Err(ErrorKind::InvalidTopology.error(format!(
        "the topology is out of date: its masters own {reached} of the cluster's {owned} slots; \
         give the redis:// URL of a node in its place"
    )))
}

/// Both answer an inline `PING` with one line, and neither needs a password to do so.
fn ask_protocol(access: &Access, endpoint: &str) -> Result<Protocol> {
    let mut connection = access.without_login().connect(endpoint)?;
    connection.send(b"PING\r\n")?;
    let mut first = [0];
    match (connection.read_raw(&mut first, access.timeout())?, first) {
        (Some(1), [b'+' | b'-']) => Ok(Protocol::Redis),
        (Some(1), [b'E' | b'C']) => Ok(Protocol::Memcached),
        _ => {
            let message = "got no answer to PING, expected Redis, Valkey or memcached itself, and not a proxy; \
                           if it uses TLS, pass --tls";
            Err(ErrorKind::Io.error(message).at(endpoint))
        }
    }
}

/// Empty if the server refuses.
pub(crate) fn read_info(connection: &mut Connection) -> Result<String> {
    match connection.call(&cmd("INFO")) {
        Ok(Value::BulkString(info)) => Ok(String::from_utf8_lossy(&info).into()),
        Ok(Value::ServerError(error)) if error.code() == "NOAUTH" => Err(connection.refusal("INFO", &error)),
        Ok(_) => Ok(String::new()),
        // twemproxy hangs up on a command that it does not know.
        Err(error) if error.fault() == Some(ServerFault::Closed) => {
            Err(ErrorKind::Io.error(format!("{error}; if this is a proxy, give the servers behind it")))
        }
        Err(error) => Err(error),
    }
}

pub(crate) fn field<'a>(info: &'a str, name: &str) -> Option<&'a str> {
    info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
}

/// From lines such as `slave0:ip=10.0.0.2,port=6379,state=online,offset=14,lag=0`.
fn online_replicas(info: &str) -> impl Iterator<Item = String> {
    info.lines().filter_map(|line| {
        let (host, rest) = line.strip_prefix("slave")?.split_once(":ip=")?.1.split_once(",port=")?;
        let (port, _) = rest.split_once(",state=online")?;
        Some(format!("{host}:{port}"))
    })
}
