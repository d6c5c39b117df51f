//! A change of configuration.

use alloc::{borrow::Cow, format, string::String, vec::Vec};

use super::{Router, document::unpacked};
use crate::{
    ErrorKind, Node, Result, State, Topology, Weight,
    document::{Field, Fields, Packed, TABLES, Value},
    lookup::Lookup,
    scheme,
    text::quote,
};

/// Changes to a configuration. An existing node is given by its name or address, as it is before the edit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    /// Nodes to append.
    pub add: Vec<Node>,
    /// Nodes to take out. Each keeps its index, and owns nothing.
    pub remove: Vec<String>,
    /// Nodes and their new addresses. Each keeps its name, weight and index.
    pub replace: Vec<(String, String)>,
    /// Nodes and their new weights.
    pub weights: Vec<(String, Weight)>,
    /// Options and their new values; null restores a default. Setting `scheme` drops the old scheme's options.
    pub options: Vec<(String, Value)>,
}

impl Edit {
    /// Reads `add`, `remove`, `replace`, `weights` and `options` from a request.
    #[doc(hidden)]
    pub fn read(fields: &mut Fields<'_>) -> Result<Self> {
        fn pairs<T>(field: Option<Field<'_>>, read: impl Fn(&Field<'_>) -> Result<T>) -> Result<Vec<(String, T)>> {
            let entries = field.map(|field| field.entries()).transpose()?.unwrap_or_default();
            entries.iter().map(|(name, value)| Ok(((*name).into(), read(value)?))).collect()
        }
        let text = |field: &Field<'_>| field.text().map(String::from);
        Ok(Self {
            add: fields.optional("add", |nodes| nodes.list(|node| Node::read(&node)))?.unwrap_or_default(),
            remove: fields.optional("remove", |nodes| nodes.list(|node| text(&node)))?.unwrap_or_default(),
            replace: pairs(fields.get("replace"), text)?,
            weights: pairs(fields.get("weights"), Weight::read)?,
            options: pairs(fields.get("options"), |value| Ok(value.value.clone()))?,
        })
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Router {
    /// The router after a change of configuration. Every node keeps its index.
    ///
    /// ```
    /// use shardroute::{Edit, Node, Router};
    ///
    /// let before = Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1", "b:1", "c:1", "d:1"]}"#)?;
    /// let after = before.edit(&Edit { add: vec![Node::new("e:1")], ..Edit::default() })?;
    /// assert!((shardroute::diff(&before, &after).moved - 0.8).abs() < 1e-6);
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn edit(&self, edit: &Edit) -> Result<Self> {
        self.derive(|router| router.edit_as_written(&self.written_edit(edit)))
    }

    fn edit_as_written(&self, edit: &Edit) -> Result<Self> {
        let changes_nodes = !(edit.add.is_empty() && edit.remove.is_empty() && edit.weights.is_empty());
        let advice = match self.lookup() {
            Lookup::Prefixes(_) => {
                Some("this proxy has several clusters; read the one to change by its name, as a pool")
            }
            Lookup::Ramp(_) => Some("a ramp's nodes follow from its `before` and `after`; change one of those"),
            _ => None,
        };
        if let Some(advice) = advice.filter(|_| changes_nodes || !edit.replace.is_empty()) {
            return Err(ErrorKind::InvalidEdit.error(advice));
        }
        let mut topology = self.edited_outline(edit)?;
        match scheme::find(&topology.scheme)?.slots {
            Some(_) if topology.scheme != self.scheme().name => super::rebalance::split_slots(&mut topology)?,
            Some(_) if changes_nodes => topology = super::rebalance::rebalanced(self, topology)?,
            _ => {}
        }
        crate::cluster::mark_replacements(self, &mut topology);
        let listed = topology.nodes.len();
        let edited = Self::build(topology, &self.tables_kept_by(edit))?.with_aliases(self.aliases().clone());
        let (kept, added) = edited.nodes()[..listed].split_at(self.nodes().len());
        added.iter().try_for_each(|node| edited.check_newcomer(node, kept))?;
        let reweighted = edit.weights.iter().flat_map(|(node, _)| self.find_nodes(node).unwrap_or_default());
        reweighted.map(|node| &kept[node.index]).chain(added).try_for_each(|node| edited.check_weight(node))?;
        if edited.refers_to_nodes() && edit.options.is_empty() && (changes_nodes || edited.nodes().len() > listed) {
            let scheme = edited.scheme().name;
            let message = format!("in {scheme}, the options say which node gets which keys; change those as well");
            return Err(ErrorKind::InvalidEdit.error(message));
        }
        Ok(edited)
    }

    /// Whether its options name its nodes, so that the list of nodes alone places nothing.
    #[doc(hidden)]
    pub fn refers_to_nodes(&self) -> bool {
        matches!(self.lookup(), Lookup::Ranges(_) | Lookup::Layers(_) | Lookup::Prefixes(_) | Lookup::Ramp(_))
    }

    /// Its topology with an edit written into it, but neither checked nor rebalanced.
    #[doc(hidden)]
    pub fn edited_topology(&self, edit: &Edit) -> Result<Topology> {
        Ok(unpacked(self.edited_outline(edit)?, &self.tables_kept_by(edit)))
    }

    fn tables_kept_by(&self, edit: &Edit) -> Cow<'_, Packed> {
        let sets_tables = edit.options.iter().any(|(name, _)| name == TABLES);
        if sets_tables { Cow::default() } else { Cow::Borrowed(self.packed_tables()) }
    }

    fn edited_outline(&self, edit: &Edit) -> Result<Topology> {
        let mut topology = self.with_options(&edit.options)?;
        for (node, weight) in &edit.weights {
            self.change(&mut topology, "weights", node, |node| node.weight = Some(weight.clone()))?;
        }
        for (node, addr) in &edit.replace {
            self.change(&mut topology, "replace", node, |node| {
                let old = core::mem::replace(&mut node.addr, self.known_as(addr).into());
                node.state = State::Up;
                if self.refers_to_nodes() {
                    node.name.get_or_insert(old);
                }
            })?;
        }
        for node in &edit.remove {
            self.change(&mut topology, "remove", node, |node| node.state = State::Removed)?;
        }
        topology
            .nodes
            .extend(edit.add.iter().map(|node| Node { addr: self.known_as(&node.addr).into(), ..node.clone() }));
        Ok(topology)
    }

    /// Its outline with other options. Those at their defaults are left out, since one may follow from another.
    fn with_options(&self, changes: &[(String, Value)]) -> Result<Topology> {
        let mut topology = Topology::new(self.scheme().name, self.nodes().to_vec());
        topology.options.extend(self.chosen_options().cloned());
        let (scheme, options): (Vec<_>, Vec<_>) = changes.iter().partition(|(name, _)| name == "scheme");
        if let Some((_, scheme)) = scheme.last().filter(|(_, scheme)| *scheme != *topology.scheme) {
            let scheme = Field::root(scheme, ErrorKind::InvalidEdit).text().map_err(|error| error.at("scheme"))?;
            topology = Topology::new(scheme, topology.nodes.into_iter().map(|node| Node { slots: None, ..node }));
        }
        Ok(options.into_iter().fold(topology, |topology, (name, value)| topology.with(name, value.clone())))
    }

    fn change(&self, topology: &mut Topology, what: &str, node: &str, mut change: impl FnMut(&mut Node)) -> Result<()> {
        let found = self.find_nodes(node).map_err(|error| error.at(what))?;
        found.iter().for_each(|node| change(&mut topology.nodes[node.index]));
        Ok(())
    }

    /// Refuses a new node that is probably not the one that will be deployed.
    fn check_newcomer(&self, node: &Node, kept: &[Node]) -> Result<()> {
        let addr = quote(&node.addr);
        let refuse = |message: String| Err(ErrorKind::InvalidEdit.error(message).at("add"));
        if node.name.is_some() {
            return Ok(());
        }
        if self.0.rules.hashes_names && kept.iter().all(|node| node.name.is_some()) {
            return refuse(format!(
                "{addr} has no name, and every other node has one; {} places a node by its name, \
                 so give it the name that it will be deployed with",
                self.scheme().name
            ));
        }
        if kept.iter().any(|old| old.is_configured() && old.addr == node.addr) {
            return refuse(format!("{addr} is already a node; expected a new address"));
        }
        Ok(())
    }

    /// Refuses a weight that the scheme ignores, or reads as another.
    fn check_weight(&self, node: &Node) -> Result<()> {
        let (Some(written), read) = (&node.weight, self.0.rules.weights.effective(node)) else { return Ok(()) };
        if written.as_f64() == read {
            return Ok(());
        }
        let advice =
            if written.as_f64() == 0.0 { "to empty a node, remove it" } else { "weights need another distribution" };
        let scheme = self.scheme().name;
        let message = format!("got {written} for {}, which {scheme} would read as {read}; {advice}", quote(&node.addr));
        Err(ErrorKind::InvalidEdit.error(message).at("weights"))
    }
}
