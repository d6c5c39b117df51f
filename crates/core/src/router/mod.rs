//! The router: a topology that has been checked and made ready to answer.

mod aliases;
mod candidates;
mod create;
mod document;
mod edit;
mod explain;
mod failure;
mod fields;
mod find_tag;
mod fingerprint;
mod group;
mod hidden;
mod masks;
mod origin;
pub mod rebalance;
mod ring;
mod shares;
mod slots;
mod spans;
mod urls;
mod warnings;

use alloc::{format, string::String, sync::Arc, vec, vec::Vec};

pub(crate) use aliases::{Alias, significant_bytes};
pub use edit::Edit;
pub use explain::{Explanation, Step};
pub use find_tag::FoundTag;
pub use group::{Group, Groups};
use once_cell::race::OnceBox;
pub use spans::{OwnedSpan, Span};

use crate::{
    ErrorKind, NO_OWNER, Node, Result, Topology,
    document::{Field, Packed, Value, limits},
    hash::BATCH,
    lookup::Lookup,
    scheme::{self, Protocol, Rules, Scheme, Setting, Spec},
    text::{self, quote},
};

/// Says where keys go. It never changes, is cheap to clone, and can be shared between threads.
///
/// ```
/// let router = shardroute::Router::from_json(
///     r#"{"scheme": "redis-cluster", "nodes": [
///         {"addr": "a:6379", "slots": [[0, 8191]]},
///         {"addr": "b:6379", "slots": [[8192, 16383]]}]}"#,
/// )?;
/// assert_eq!(router.route("foo").unwrap().addr, "b:6379");
/// # Ok::<(), shardroute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Router(Arc<Built>);

#[derive(Clone, Debug)]
struct Built {
    lookup: Lookup,
    scheme: &'static Scheme,
    /// With every option spelt out, but for the items of `tables`.
    outline: Topology,
    tables: Packed,
    /// The options that are at their defaults, which an edit of another option may change.
    defaults: Vec<&'static str>,
    rules: Rules,
    database: Option<u64>,
    /// Those found while reading and building. The rest are worked out when asked for.
    warnings: Vec<String>,
    /// Set if it hides credentials.
    hidden: Option<Arc<hidden::Hidden>>,
    origin: origin::Origin,
    /// Empty unless it comes from a cluster's reply.
    aliases: Arc<Vec<Alias>>,
    /// To be emptied whenever the lookup, the outline or the tables change.
    derived: Derived,
}

/// What takes a walk over a whole ring or every table, and so is kept once it has been asked for.
#[derive(Clone, Debug, Default)]
struct Derived {
    topology: OnceBox<Topology>,
    fingerprint: OnceBox<String>,
    shares: OnceBox<Vec<f64>>,
}

impl Router {
    /// Checks a topology against its scheme, and builds its ring or table.
    pub fn new(topology: Topology) -> Result<Self> {
        Self::build(topology, &Packed::default())
    }

    fn build(topology: Topology, tables: &Packed) -> Result<Self> {
        let Topology { scheme: name, options, mut nodes } = topology;
        let scheme = scheme::find(&name)?;
        limits::NODES.check(nodes.len()).map_err(|error| error.at("nodes"))?;
        nodes.iter_mut().enumerate().for_each(|(index, node)| node.index = index);

        let mut given = Value::Object(options.into_iter().collect());
        let mut spec = Spec::new(scheme, Field::root(&given, ErrorKind::InvalidTopology).fields()?, tables, &nodes);
        let lookup = (scheme.build)(&mut spec)?;
        let Spec { settings, rules, database, warnings, mut appended, spelt_tables, .. } = spec;
        nodes.append(&mut appended);

        if scheme.slots.is_some() {
            nodes.iter_mut().for_each(|node| _ = node.slots.get_or_insert_default());
        }
        let mut defaults = Vec::new();
        let mut options = Vec::new();
        for Setting { name, value, is_default } in settings {
            if is_default {
                defaults.push(name);
            }
            options.push((name.into(), value.or_else(|| given.get_mut(name).map(Value::take)).unwrap_or_default()));
        }
        let outline = Topology { scheme: name, options, nodes };
        Ok(Self(Arc::new(Built {
            lookup,
            scheme,
            outline,
            tables: spelt_tables,
            defaults,
            rules,
            database,
            warnings,
            aliases: Arc::default(),
            hidden: None,
            origin: origin::Origin::default(),
            derived: Derived::default(),
        })))
    }

    /// The node that owns a key, or `None` if none does.
    #[inline]
    pub fn route(&self, key: impl AsRef<[u8]>) -> Option<&Node> {
        self.node(self.0.lookup.owner(key.as_ref()))
    }

    /// The index of the node that owns a key, or `None` if none does.
    #[inline(always)]
    pub fn route_index(&self, key: impl AsRef<[u8]>) -> Option<usize> {
        self.0.lookup.owner(key.as_ref()).try_into().ok()
    }

    /// The owner of each key, in order. Much faster than a loop where the hash is MD5.
    pub fn route_many<K: AsRef<[u8]>>(&self, keys: &[K]) -> Vec<Option<&Node>> {
        self.route_indexes(keys).into_iter().map(|index| self.node(index)).collect()
    }

    /// The index of each key's owner, or [`NO_OWNER`].
    pub fn route_indexes<K: AsRef<[u8]>>(&self, keys: &[K]) -> Vec<i32> {
        let mut indexes = vec![NO_OWNER; keys.len()];
        self.route_into(keys, &mut indexes);
        indexes
    }

    /// Writes the index of each key's owner, or [`NO_OWNER`], without allocating.
    ///
    /// # Panics
    ///
    /// If the two slices differ in length.
    pub fn route_into<K: AsRef<[u8]>>(&self, keys: &[K], indexes: &mut [i32]) {
        assert_eq!(keys.len(), indexes.len(), "one index for each key");
        if !self.0.lookup.pays_to_batch(keys.len()) {
            return keys.iter().zip(indexes).for_each(|(key, index)| *index = self.0.lookup.owner(key.as_ref()));
        }
        let mut batch: [&[u8]; BATCH] = [&[]; BATCH];
        for (keys, indexes) in keys.chunks(BATCH).zip(indexes.chunks_mut(BATCH)) {
            batch.iter_mut().zip(keys).for_each(|(bytes, key)| *bytes = key.as_ref());
            self.0.lookup.owners(&mut batch[..keys.len()], indexes);
        }
    }

    /// Every node, by index, those that are down or removed included.
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.0.outline.nodes
    }

    /// The node at an index, or `None` for [`NO_OWNER`].
    ///
    /// An index is a `usize`. Only the batch calls pack theirs as `i32`, for C and Arrow, and this takes those too.
    #[inline]
    pub fn node(&self, index: impl TryInto<usize>) -> Option<&Node> {
        self.nodes().get(index.try_into().ok()?)
    }

    /// The configured nodes with this name or address. Several may share an address.
    pub fn find_nodes(&self, name_or_addr: &str) -> Result<Vec<&Node>> {
        let configured = || self.nodes().iter().filter(|node| node.is_configured());
        let addr = self.known_as(name_or_addr);
        let found: Vec<_> =
            configured().filter(|node| node.addr == addr || node.name_or_addr() == name_or_addr).collect();
        let problem = match found.as_slice() {
            [first, rest @ ..] if rest.iter().all(|node| node.addr == first.addr) => return Ok(found),
            [] => {
                let mut known = Vec::new();
                for node in configured() {
                    known.extend(node.name.as_deref());
                    known.push(&node.addr);
                }
                let hint = text::nearest(name_or_addr, known.iter().copied())
                    .map(|near| format!(" (nearest: {})", quote(near)));
                let all = text::quoted_list(&known, "or");
                format!("is no node's name or address{}; expected {all}", hint.unwrap_or_default())
            }
            _ => {
                let addrs: Vec<_> = found.iter().map(|node| node.addr.as_str()).collect();
                format!("could be {}; use one that is unique", text::quoted_list(&addrs, "or"))
            }
        };
        Err(ErrorKind::UnknownNode.error(format!("{} {problem}", quote(name_or_addr))))
    }

    /// The weight that a node's fair share follows: as the scheme reads it, and 0 for a node that is out.
    #[doc(hidden)]
    pub fn effective_weight(&self, node: &Node) -> f64 {
        match self.lookup() {
            _ if !node.is_up() => 0.0,
            Lookup::Ramp(ramp) => ramp.fair_shares.get(node.index).copied().unwrap_or(0.0),
            _ => self.0.rules.weights.effective(node),
        }
    }

    /// The options of its [`outline`](Self::outline) that are not at their defaults.
    #[doc(hidden)]
    pub fn chosen_options(&self) -> impl Iterator<Item = &(String, Value)> {
        self.outline().options.iter().filter(|(name, _)| !self.0.defaults.contains(&name.as_str()))
    }

    /// Whether the nodes are one Redis Cluster, and not servers that know nothing of each other.
    pub fn is_cluster(&self) -> bool {
        self.scheme().is_cluster
    }

    /// What its servers speak, if the scheme or its `redis` option says.
    #[doc(hidden)]
    pub fn protocol(&self) -> Option<Protocol> {
        if let Some(ramp) = self.lookup().as_ramp() {
            let [old, new] = ramp.ends().map(Self::protocol);
            return old.filter(|_| old == new);
        }
        let is_redis = || self.outline().option("redis")?.as_bool();
        self.scheme().protocol.or_else(|| Some(if is_redis()? { Protocol::Redis } else { Protocol::Memcached }))
    }

    /// The Redis database that holds the keys, if the topology decides it and it is the same on every node.
    #[doc(hidden)]
    pub fn database(&self) -> Option<u64> {
        self.0.database
    }

    pub(crate) fn hashes_names(&self) -> bool {
        self.0.rules.hashes_names
    }

    /// The facts of its scheme.
    #[doc(hidden)]
    pub fn scheme(&self) -> &'static Scheme {
        self.0.scheme
    }

    pub(crate) fn lookup(&self) -> &Lookup {
        &self.0.lookup
    }
}

/// Refuses a batch's result if any key in it has no owner.
///
/// For languages where -1 is a valid index, and would silently pick the last node.
pub fn require_owners(indexes: &[i32]) -> Result<()> {
    let Some(position) = indexes.iter().position(|&index| index == NO_OWNER) else { return Ok(()) };
    let message = "no node owns this key; set `unowned` to -1 to get -1 for such keys";
    Err(ErrorKind::Unowned.error(message).at(format!("keys[{position}]")))
}
