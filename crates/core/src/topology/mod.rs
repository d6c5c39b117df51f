//! The topology document: a scheme, its options and its nodes.

pub(crate) mod node;

use alloc::{format, string::String, vec::Vec};

use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    ErrorKind, Node, Result, State,
    document::{self, Field, Value, limits},
    scheme, text,
};

/// The version of the documents that we write.
pub const FORMAT: u64 = 1;

/// A description of a deployment. [`Router::new`](crate::Router::new) checks it against its scheme.
///
/// ```
/// use shardroute::{Node, Router, Topology};
///
/// let nodes = [Node::new("redis1:6379").named("server1"), Node::new("redis2:6379").named("server2")];
/// let router = Router::new(Topology::new("twemproxy", nodes).with("hash", "crc16"))?;
/// assert_eq!(router.nodes().len(), 2);
/// # Ok::<(), shardroute::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Topology {
    /// The system whose placement to follow, such as `twemproxy`.
    pub scheme: String,
    /// The scheme's options, in the original's spelling. Null stands for the default.
    pub options: Vec<(String, Value)>,
    /// The nodes, in the order that gives them their indexes.
    pub nodes: Vec<Node>,
}

impl Topology {
    /// A topology with the scheme's default options.
    pub fn new(scheme: impl Into<String>, nodes: impl IntoIterator<Item = Node>) -> Self {
        Self { scheme: scheme.into(), options: Vec::new(), nodes: nodes.into_iter().collect() }
    }

    /// Sets an option.
    pub fn with(mut self, option: &str, value: impl Into<Value>) -> Self {
        self.options.retain(|(name, _)| name != option);
        self.options.push((option.into(), value.into()));
        self
    }

    /// The value of an option, unless it is absent or null.
    pub fn option(&self, option: &str) -> Option<&Value> {
        self.options.iter().find(|(name, value)| name == option && !value.is_null()).map(|(_, value)| value)
    }

    /// Reads a document from JSON text.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_document(document::from_json(text)?)
    }

    /// Reads a document.
    pub fn from_value(value: &Value) -> Result<Self> {
        let mut topology = Self::without_options(value)?;
        let options = value.as_object().into_iter().flatten().filter(|(name, _)| is_option(name));
        topology.options.extend(options.map(|(name, value)| (name.clone(), value.clone())));
        Ok(topology)
    }

    /// The same, without a copy of the options, which may be most of the document.
    pub(crate) fn from_document(mut value: Value) -> Result<Self> {
        let mut topology = Self::without_options(&value)?;
        let options = value.as_object_mut().into_iter().flatten().filter(|(name, _)| is_option(name));
        topology.options.extend(options.map(|(name, value)| (name.clone(), value.take())));
        Ok(topology)
    }

    fn without_options(value: &Value) -> Result<Self> {
        let document = Field::root(value, ErrorKind::InvalidTopology);
        if !value.is_object() {
            return Err(document.unexpected("a topology: an object with `scheme` and `nodes`"));
        }
        let mut fields = document.fields()?;
        fields.optional("format", |format| check_format(&format))?;
        let scheme =
            fields.require("scheme", text::list(Vec::from_iter(scheme::names()).as_slice(), "or"))?.text()?.into();
        let nodes = fields.optional("nodes", |nodes| {
            limits::NODES.check(nodes.items()?.len()).map_err(|error| nodes.locate(error))?;
            nodes.list(|node| Node::read(&node))
        })?;
        Ok(Self { scheme, options: Vec::new(), nodes: nodes.unwrap_or_default() })
    }
}

/// Any field but those that `without_options` reads.
fn is_option(field: &str) -> bool {
    !["format", "scheme", "nodes"].contains(&field)
}

/// Refuses a stored document that a later release wrote.
pub fn check_format(format: &Field<'_>) -> Result<()> {
    match format.whole(1..=u32::MAX.into())? {
        FORMAT => Ok(()),
        later => Err(format
            .locate(ErrorKind::Unsupported.error(format!(
                "got format {later}, and this release reads only format {FORMAT}; upgrade shardroute"
            )))),
    }
}

impl Serialize for Topology {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("format", &FORMAT)?;
        map.serialize_entry("scheme", &self.scheme)?;
        for (name, value) in &self.options {
            map.serialize_entry(name.as_str(), value)?;
        }
        map.serialize_entry("nodes", &self.nodes.iter().map(Written).collect::<Vec<_>>())?;
        map.end()
    }
}

/// A node as a document has it: no index, and only the fields that say something.
struct Written<'a>(&'a Node);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Node { index: _, addr, name, weight, replicas, state, slots } = self.0;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("addr", addr)?;
        if let Some(name) = name {
            map.serialize_entry("name", name)?;
        }
        if let Some(weight) = weight {
            map.serialize_entry("weight", weight)?;
        }
        if !replicas.is_empty() {
            map.serialize_entry("replicas", replicas)?;
        }
        if *state != State::Up {
            map.serialize_entry("state", state)?;
        }
        if let Some(slots) = slots {
            map.serialize_entry("slots", slots)?;
        }
        map.end()
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Topology {
    fn schema_name() -> alloc::borrow::Cow<'static, str> {
        "Topology".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"description": "A topology document.", "type": "object"})
    }
}
