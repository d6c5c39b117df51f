//! Asking the nodes of a Redis Cluster what they know.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    thread,
};

use redis::{Value, cmd};
use shardroute::{
    ErrorKind, Result, Router,
    cluster::{Health, Member, SlotSet, View},
    health::{Evidence, Unreachable},
    limits,
};
use shardroute_formats::cluster::{read_nodes, read_reply, router};

use crate::{
    Access, Connection, Url,
    connection::says,
    transfers::{Dialect, Transfer},
};

/// How many nodes are asked at once.
const WIDTH: usize = 64;

/// The router of the cluster at a URL, as that node sees it.
pub fn read_router(access: &Access, url: &Url) -> Result<Router> {
    let view = read_view(&mut connect(access, url.addr())?)?;
    router(&view, Some(url.host())).map_err(|error| error.within(url.addr()))
}

fn connect(access: &Access, addr: &str) -> Result<Connection> {
    let mut connection = access.connect(addr)?;
    connection.set_reply_limit(limits::TEXT.max);
    Ok(connection)
}

/// One node's `CLUSTER NODES`, with the hosts that it gives to clients. An empty one stands for the host that was asked.
///
/// A user who may not run that command gets the view of `CLUSTER SHARDS`, or else of `CLUSTER SLOTS`.
pub fn read_view(connection: &mut Connection) -> Result<View> {
    let ask = |connection: &mut Connection, what| match connection.call(cmd("CLUSTER").arg(what))? {
        Value::ServerError(refusal) => Ok(Err(refusal)),
        reply => read_reply(&to_json(reply)).map(Ok).map_err(|error| error.within(connection.addr())),
    };
    let nodes = ask(connection, "NODES")?;
    if nodes.as_ref().is_err_and(|error| says(error, "cluster support disabled") || says(error, "unknown command")) {
        let message = "got a standalone server, expected a node of a Redis Cluster; a pool that is sharded by its \
                       clients or a proxy is described by a file, such as nutcracker.yml";
        return Err(ErrorKind::Unsupported.error(message).at(connection.addr()));
    }
    let endpoints = match ask(connection, "SHARDS")? {
        Err(_) => ask(connection, "SLOTS")?,
        shards => shards,
    };
    match (nodes, endpoints) {
        (Ok(view), Ok(endpoints)) => Ok(with_hosts(view, &endpoints)),
        (Ok(view), Err(_)) | (Err(_), Ok(view)) => Ok(view),
        (Err(refusal), Err(_)) => Err(connection.refusal("CLUSTER NODES", &refusal)),
    }
}

/// A node's view, and its own line of it.
pub(crate) fn read_own_view(connection: &mut Connection) -> Result<(View, Member)> {
    let command = cmd("CLUSTER").arg("NODES").take();
    let text: String = match connection.call(&command)? {
        Value::ServerError(error) if says(&error, "cluster support disabled") => {
            let message = "it is not a cluster node; start it with cluster-enabled yes";
            return Err(ErrorKind::Unsafe.error(message).at(connection.addr()));
        }
        reply => connection.convert(&command, reply)?,
    };
    let view = read_nodes(&text).map_err(|error| error.within(connection.addr()))?;
    let me = view.myself().cloned();
    Ok((view, me.ok_or_else(|| ErrorKind::Io.error("its CLUSTER NODES has no myself line").at(connection.addr()))?))
}

fn with_hosts(mut view: View, endpoints: &View) -> View {
    let hosts: HashMap<_, _> = endpoints.members.iter().map(|member| (&member.id, &member.host)).collect();
    for member in &mut view.members {
        if let Some(host) = hosts.get(&member.id) {
            member.host.clone_from(host);
        }
    }
    view
}

fn to_json(reply: Value) -> serde_json::Value {
    match reply {
        Value::Int(number) => number.into(),
        Value::BulkString(bytes) => String::from_utf8_lossy(&bytes).into(),
        Value::SimpleString(text) => text.into(),
        Value::Array(items) => items.into_iter().map(to_json).collect(),
        _ => serde_json::Value::Null,
    }
}

/// Asks the node at a URL for its view, and then every node that any view lists for its own.
pub fn survey(access: &Access, url: &Url) -> Result<Evidence> {
    let mut answers = vec![Answer::get(access, url.addr())?];
    let mut asked: BTreeSet<_> = answers[0].view.myself().map(|myself| myself.id.clone()).into_iter().collect();
    let mut unreachable = Vec::new();
    let mut read = 0;
    while let Some(answer) = answers.get(read) {
        read += 1;
        let listed =
            answer.view.members.iter().filter(|member| !member.handshake && !member.noaddr && member.port != 0);
        let new: Vec<_> = listed.filter(|member| asked.insert(member.id.clone())).cloned().collect();
        limits::NODES.check(asked.len())?;
        for batch in new.chunks(WIDTH) {
            thread::scope(|scope| {
                let visits: Vec<_> =
                    batch.iter().map(|member| scope.spawn(|| visit(access, member, url.host()))).collect();
                for (member, visit) in batch.iter().zip(visits) {
                    match visit.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                        Ok(answer) => answers.push(answer),
                        // That it has failed is the finding.
                        Err(_) if member.health == Health::Failed => {}
                        Err(error) => {
                            unreachable.push(Unreachable { id: member.id.clone(), reason: error.message().into() })
                        }
                    }
                }
            });
        }
    }
    let settings: BTreeSet<_> = answers.iter().filter_map(|answer| answer.requires_full_coverage).collect();
    Ok(Evidence {
        host: Some(url.host().into()),
        is_live: true,
        unreachable,
        in_sync: in_sync(&answers),
        atomic_migrations: atomic_migrations(&answers),
        requires_full_coverage: settings.first().copied().filter(|_| settings.len() == 1),
        views: answers.into_iter().map(|answer| (answer.addr, answer.view)).collect(),
        ..Evidence::default()
    })
}

fn visit(access: &Access, member: &Member, asked_host: &str) -> Result<Answer> {
    let addr = match &member.ip {
        Some(ip) if member.host == "?" => format!("{ip}:{}", member.port),
        _ => member.addr(Some(asked_host)),
    };
    let answer = Answer::get(access, &addr)?;
    match answer.view.myself() {
        Some(myself) if myself.id != member.id => {
            Err(ErrorKind::Io.error(format!("another node, {}, answers at its address", myself.id)))
        }
        _ => Ok(answer),
    }
}

/// What one node says. All but the view is missing if the user may not ask for it.
struct Answer {
    addr: String,
    view: View,
    link: Option<Link>,
    requires_full_coverage: Option<bool>,
    transfers: Vec<Transfer>,
}

/// A replica's link to its master.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Up,
    Lost,
    NeverMade,
}

impl Answer {
    fn get(access: &Access, addr: &str) -> Result<Self> {
        let mut connection = connect(access, addr)?;
        let view = read_view(&mut connection)?;
        let info = connection.query::<String>(cmd("INFO").arg("replication")).ok();
        let link = info.filter(|info| info.contains("master_link_status:")).map(|info| match () {
            () if info.contains("master_link_status:up") => Link::Up,
            () if info.contains("master_link_down_since_seconds:-1") => Link::NeverMade,
            () => Link::Lost,
        });
        let setting = connection.setting("cluster-require-full-coverage").unwrap_or_default();
        let is_master = view.myself().is_some_and(|myself| myself.is_master);
        let dialect = Dialect::of(&mut connection).unwrap_or_default().filter(|_| is_master);
        let transfers = dialect.and_then(|dialect| dialect.transfers(&mut connection).ok()).unwrap_or_default();
        Ok(Self {
            addr: addr.into(),
            view,
            link,
            requires_full_coverage: setting.map(|value| value == "yes"),
            transfers,
        })
    }
}

/// A lost link is the replica's fault only if its master answers.
fn in_sync(answers: &[Answer]) -> BTreeMap<String, bool> {
    let answered: BTreeSet<_> = answers.iter().filter_map(|answer| Some(&answer.view.myself()?.id)).collect();
    let judge = |answer: &Answer| {
        let replica = answer.view.myself()?;
        let link = answer.link?;
        let is_orphan = !answered.contains(replica.master.as_ref()?);
        Some((replica.id.clone(), link == Link::Up || (link == Link::Lost && is_orphan)))
    };
    answers.iter().filter_map(judge).collect()
}

/// Both ends list a job, and two masters may have several between them.
fn atomic_migrations(answers: &[Answer]) -> BTreeMap<(String, String), SlotSet> {
    let mut routes: BTreeMap<_, SlotSet> = BTreeMap::new();
    for job in answers.iter().flat_map(|answer| &answer.transfers).filter(|job| job.is_running()) {
        let slots = routes.entry((job.source.clone(), job.target.clone())).or_default();
        *slots = &*slots | &job.slots;
    }
    routes
}
