//! What is known of a cluster.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};

use shardroute_core::{
    ErrorKind, Result, Router, address,
    cluster::{Form, Health, Member, SlotSet, View},
};

/// What is known of a cluster: some views, and whatever else was learnt while asking for them.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The views, each with what to call it, such as its file's name.
    pub views: Vec<(String, View)>,
    /// The host that was asked, which stands in for an empty one.
    pub host: Option<String>,
    /// Whether the views are fresh from asking every node.
    pub is_live: bool,
    /// The nodes that were asked and gave no view.
    pub unreachable: Vec<Unreachable>,
    /// For each replica that was asked, by ID, whether it is linked to its master or was until the master went down.
    pub in_sync: BTreeMap<String, bool>,
    /// The slots that are being migrated atomically, which no view shows, by the IDs of their source and target.
    pub atomic_migrations: BTreeMap<(String, String), SlotSet>,
    /// `cluster-require-full-coverage`, if it is known.
    pub requires_full_coverage: Option<bool>,
    /// If the one view stands for a topology document, the weight of each master, by ID.
    pub document_weights: Option<BTreeMap<String, f64>>,
}

/// A node that gave no view.
#[derive(Clone, Debug)]
pub struct Unreachable {
    /// Its ID.
    pub id: String,
    /// What went wrong.
    pub reason: String,
}

impl Evidence {
    /// What a `redis-cluster` topology says: masters, slots and replicas.
    pub fn from_router(router: &Router) -> Result<Self> {
        let scheme = router.scheme().name;
        if !router.is_cluster() {
            let message = format!(
                "got a {scheme} topology, expected a Redis Cluster; for any other scheme, use `diff` with `fail`"
            );
            return Err(ErrorKind::Unsupported.error(message).mentioning(&["fail"]));
        }
        let mut members = Vec::new();
        let mut weights = BTreeMap::new();
        for node in router.nodes().iter().filter(|node| node.is_configured()) {
            let id = String::from(node.name_or_addr());
            weights.insert(id.clone(), node.weight.as_ref().map_or(1.0, shardroute_core::Weight::as_f64));
            members.extend(node.replicas.iter().map(|addr| Member { master: Some(id.clone()), ..member_at(addr) }));
            let health = if node.is_up() { Health::Online } else { Health::Failed };
            let slots = node.slots.clone().unwrap_or_default();
            members.push(Member { id, is_master: true, health, slots, ..member_at(&node.addr) });
        }
        let views = vec![("the document".into(), View { form: Form::Slots, members })];
        Ok(Self { views, document_weights: Some(weights), ..Self::default() })
    }

    /// The one view that the cluster will settle on.
    pub(super) fn merged(&self) -> Result<View> {
        match self.views.as_slice() {
            [] => Err(ErrorKind::InvalidArgument.error("got no view, expected one or more")),
            [(_, view)] => Ok(view.clone()),
            [(_, first), ..] => {
                let views = self.views.iter().map(|(_, view)| view);
                // Where views with no epochs disagree, any reference serves to say how.
                let settled =
                    View::merge(views.clone()).or_else(|_| View::merge(views.filter(|view| view.form.shows_epochs())));
                Ok(settled.unwrap_or_else(|_| first.clone()))
            }
        }
    }
}

fn member_at(addr: &str) -> Member {
    let split = address::split_port(addr).and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = split.unwrap_or((addr, 0));
    Member { id: addr.into(), host: host.into(), port, ..Member::default() }
}
